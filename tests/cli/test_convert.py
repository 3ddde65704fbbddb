import json

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from corpora import convert, refusal, save


@pytest.mark.parametrize("ranks", [1, 3])
def test_filters_drop_rows_and_then_bins(aitch, ranks):
    save(aitch, "table.csv", "id,label,a,b,c,d\nw,p,0,1,1,0\nx,q,5,0,1,2\ny,q,4,3,0,1\nz,r,0,0,0,9\n")
    corpus = convert(aitch, "table.csv", "--min-total", 8, "--min-rows-per-bin", 2, ranks=ranks)
    assert corpus.counts.tolist() == [[5, 2], [4, 1], [0, 9]]
    assert (corpus.samples, corpus.features) == (["x", "y", "z"], ["a", "d"])
    assert (corpus.labels, corpus.classes) == (["q", "q", "r"], ["q", "r"])
    assert [numbers.tolist() for numbers in aitch.read("out.h5", "source_rows", "source_bins")] == [[1, 2, 3], [0, 3]]
    assert "leave 0 of 4 rows" in refusal(aitch, "table.csv", "--min-total", 100)


def test_several_inputs_are_joined(aitch):
    save(aitch, "one.csv", "id,a,b\nx,1,2\n")
    save(aitch, "two.tsv", "#OTU ID\ty\tz\nc\t3\t0\na\t4\t5\n")
    save(aitch, "labels.csv", "z,gut\ny,skin\n")
    assert "--align-bins" in refusal(aitch, "one.csv", "two.tsv")
    corpus = convert(aitch, "one.csv", "two.tsv", "--align-bins", "--labels-file", "labels.csv", ranks=2)
    assert corpus.counts.tolist() == [[1, 2, 0], [4, 0, 3], [5, 0, 0]]
    assert (corpus.samples, corpus.features) == (["x", "y", "z"], ["a", "b", "c"])
    assert corpus.labels == [None, "skin", "gut"]
    corpus = convert(aitch, save(aitch, "one.svm", "+1 1:7\n"), save(aitch, "two.svm", "1.0 0:1 2:2\n"))
    assert corpus.counts.tolist() == [[0, 7, 0], [1, 0, 2]] and corpus.labels == ["1", "1"]


@pytest.mark.parametrize(("value", "kind"), [(255, "u1"), (2**24 + 1, "i4"), (0.5, "f4"), (0.1, "f8"), (1e300, "f8")])
def test_values_are_stored_in_the_narrowest_exact_type(aitch, value, kind):
    corpus = convert(aitch, save(aitch, "table.csv", f"1,2\n3,{value}\n"))
    assert corpus.dtype == kind and corpus.counts.tolist() == [[1, 2], [3, value]]


def test_logarithms_are_undone_on_request(aitch):
    values = np.random.default_rng(0).gamma(2, size=(40, 12))
    corpus = convert(aitch, aitch.corpus(sp.csr_matrix(np.log1p(values).astype("f4"))), "--expm1")
    assert np.allclose(corpus.counts, values, rtol=1e-5) and corpus.messages == ""
    assert "too large" in refusal(aitch, aitch.corpus(100 * values), "--expm1")


def test_memory_does_not_grow_with_the_rows(aitch):
    no_quarantine = {"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=0"}  # a sanitizer keeps freed memory

    def peak(rows):
        save(aitch, "table.csv", "id,label,a,b,c\n" + "".join(f"sample-{row:020},x,1,2,3\n" for row in range(rows)))
        aitch("convert", "table.csv", "-o", "out.h5", "--force", env=no_quarantine)
        with h5py.File(aitch.folder / "out.h5") as file:
            assert file["sample_names"][rows - 1].decode() == f"sample-{rows - 1:020}"
            return json.loads(file.attrs["summary"])["performance"]["peak_memory_bytes"]

    assert peak(600_000) < peak(100_000) + 8e6  # the names alone would take 32 MB more
