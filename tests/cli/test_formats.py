"""Every format gives the matrix that its own library wrote, and damaged files are refused."""

import gzip
import json
import struct

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from corpora import convert, refusal, save
from sklearn.datasets import dump_svmlight_file
from support import histograms

COUNTS, LABELS = histograms(23, 12, depth=15)
SAMPLES = [f"s{row}" for row in range(23)]
FEATURES = [f"f{column}" for column in range(12)]


def idx(array):
    return struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.astype("u1").tobytes()


def test_idx_images_and_labels(aitch):
    images = idx(COUNTS.reshape(23, 3, 4))
    save(aitch, "labels.gz", gzip.compress(idx(LABELS)))
    for name, content, ranks in [("images", images, 1), ("images.gz", gzip.compress(images), 3)]:
        corpus = convert(aitch, save(aitch, name, content), "--labels-file", "labels.gz", ranks=ranks)
        assert np.array_equal(corpus.counts, COUNTS) and corpus.dtype == "u1"
        assert corpus.labels == [str(label) for label in LABELS]
    assert "--labels-file" in refusal(aitch, "labels.gz")
    assert "truncated" in refusal(aitch, save(aitch, "cut", images[:-1]))


@pytest.mark.parametrize(
    ("kind", "order", "transpose"), [(">i4", "C", False), ("f2", "F", False), ("f8", "C", True), ("u2", "F", True)]
)
def test_npy(aitch, kind, order, transpose):
    np.save(aitch.folder / "x.npy", np.array(COUNTS.T if transpose else COUNTS, kind, order=order))
    np.save(aitch.folder / "y.npy", np.array(["é", "b", "c", "d"])[LABELS])
    corpus = convert(aitch, "x.npy", "--labels-file", "y.npy", *["--transpose"] * transpose)
    assert np.array_equal(corpus.counts, COUNTS) and corpus.labels == ["ébcd"[label] for label in LABELS]


def test_matrix_market(aitch):
    square = COUNTS.T @ COUNTS
    for matrix in (sp.coo_matrix(COUNTS / 4), COUNTS, sp.coo_matrix(square), square):
        scipy.io.mmwrite(aitch.folder / "m.mtx", matrix)
        assert np.array_equal(convert(aitch, "m.mtx").counts, sp.csr_matrix(matrix).toarray())
    banner = "%%MatrixMarket matrix coordinate integer general\n"
    assert "truncated" in refusal(aitch, save(aitch, "m.mtx", banner + "2 2 2\n1 1 5\n"))
    assert "line 3" in refusal(aitch, save(aitch, "m.mtx", banner + "2 2 1\n0 1 5\n"))


def test_a_10x_folder(aitch):
    (aitch.folder / "run").mkdir()
    scipy.io.mmwrite(aitch.folder / "run/GSM1_matrix.mtx", sp.coo_matrix(COUNTS.T))
    save(aitch, "run/GSM1_barcodes.tsv.gz", gzip.compress("\n".join(SAMPLES).encode()))
    save(aitch, "run/GSM1_genes.tsv", "".join(f"{name}\t{name.upper()}\n" for name in FEATURES))
    corpus = convert(aitch, "run", ranks=2)
    assert np.array_equal(corpus.counts, COUNTS) and corpus.sparse
    assert (corpus.samples, corpus.features, corpus.descriptions[3]) == (SAMPLES, FEATURES, "F3")
    assert "no matrix.mtx" in refusal(aitch, ".")


def test_10x_hdf5(aitch):
    matrix = sp.csc_matrix(COUNTS.T)
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}
    with h5py.File(aitch.folder / "cells.h5", "w") as file:
        for name, values in (parts | {"barcodes": SAMPLES, "features/id": FEATURES}).items():
            file[f"matrix/{name}"] = values
    corpus = convert(aitch, "cells.h5")
    assert np.array_equal(corpus.counts, COUNTS) and (corpus.samples, corpus.features) == (SAMPLES, FEATURES)


def test_docword_finds_its_vocabulary(aitch):
    save(aitch, "docword.toy.txt.gz", gzip.compress(b"2\n3\n3\n1 1 2\n1 3 1\n2 2 500\n"))
    save(aitch, "vocab.toy.txt", 'a,b\n#tag\n"\n')
    corpus = convert(aitch, "docword.toy.txt.gz")
    assert corpus.counts.tolist() == [[2, 0, 1], [0, 500, 0]] and corpus.features == ["a,b", "#tag", '"']


@pytest.mark.parametrize("zero_based", [False, True])
def test_svmlight(aitch, zero_based):
    dump_svmlight_file(COUNTS, LABELS - 1, str(aitch.folder / "x.svm"), zero_based=zero_based, comment="made: here")
    corpus = convert(aitch, "x.svm")
    assert np.array_equal(corpus.counts, COUNTS) and corpus.classes == ["-1", "0", "1", "2"]
    assert corpus.labels == [str(label - 1) for label in LABELS]
    assert "line 2" in refusal(aitch, save(aitch, "x.svm", "1 1:2\n0 2:1 2:3\n"))


def test_biom_in_both_versions(aitch):
    biom = pytest.importorskip("biom")
    taxa = [{"taxonomy": ["k__A", f"p__{name}"]} for name in FEATURES]
    table = biom.Table(COUNTS.T, FEATURES, SAMPLES, taxa, [{"site": f"site{label}"} for label in LABELS])
    with h5py.File(aitch.folder / "two.biom", "w") as file:
        table.to_hdf5(file, "test")
    save(aitch, "one.biom", table.to_json("test"))
    dense = json.loads(table.to_json("test")) | {"matrix_type": "dense", "data": COUNTS.T.tolist()}
    save(aitch, "dense.biom", json.dumps(dense, sort_keys=True, indent=1))
    for name in ("one.biom", "dense.biom", "two.biom"):
        corpus = convert(aitch, name, "--labels", "site")
        assert np.array_equal(corpus.counts, COUNTS) and (corpus.samples, corpus.features) == (SAMPLES, FEATURES)
        assert corpus.descriptions[1] == "k__A; p__f1" and corpus.labels == [f"site{label}" for label in LABELS]
    assert "truncated" in refusal(aitch, save(aitch, "cut.biom", table.to_json("test")[:-40]))


def test_anndata_layouts_layers_and_columns(aitch):
    anndata, pandas = pytest.importorskip("anndata"), pytest.importorskip("pandas")
    kinds = [None, *(f"kind{label}" for label in LABELS[1:])]
    columns = {"kind": pandas.Categorical(kinds), "day": pandas.array([None, *LABELS[1:] - 1], dtype="Int64")}
    cells = anndata.AnnData(
        (COUNTS - 1).astype("f4"),
        obs=pandas.DataFrame(columns, index=SAMPLES),
        var=pandas.DataFrame(index=FEATURES),
        layers={"dense": COUNTS, "csr": sp.csr_matrix(COUNTS), "csc": sp.csc_matrix(COUNTS)},
    )
    cells.write_h5ad(aitch.folder / "cells.h5ad", compression="gzip")
    for layer, ranks in [("/layers/dense", 1), ("csr", 1), ("layers/csc", 3)]:
        corpus = convert(aitch, "cells.h5ad", "--dataset", layer, "--labels", "kind", ranks=ranks)
        assert np.array_equal(corpus.counts, COUNTS)
        assert (corpus.samples, corpus.features, corpus.labels) == (SAMPLES, FEATURES, kinds)
    days = convert(aitch, "cells.h5ad", "--dataset", "csr", "--labels", "obs/day").labels
    assert days == [None, *map(str, LABELS[1:] - 1)]
    genes = convert(aitch, "cells.h5ad", "--dataset", "csr", "--transpose")
    assert np.array_equal(genes.counts, COUNTS.T) and genes.samples == FEATURES
    message = refusal(aitch, "cells.h5ad")
    assert "negative" in message and "/layers/csc, /layers/csr, /layers/dense" in message
    assert "'day', 'kind'" in refusal(aitch, "cells.h5ad", "--labels", "type")


def test_csr_reads_alike_however_it_is_stored_unless_it_is_damaged(aitch):
    def stored(data, indices, indptr, kind="i4"):
        with h5py.File(aitch.folder / "csr.h5", "w") as file:
            file["X/data"], file["X/indices"], file["X/indptr"] = data, np.array(indices, kind), np.array(indptr, kind)
            file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": (3, 3)})
        return "csr.h5"

    for parts in [([1, 2, 3, 4], [0, 2, 1, 2], [0, 2, 3, 4]), ([2, 1, 0, 3, 4], [2, 0, 0, 1, 2], [0, 2, 4, 5], "i8")]:
        assert convert(aitch, stored(*parts)).counts.tolist() == [[1, 0, 2], [0, 3, 0], [0, 0, 4]]
    assert "falls" in refusal(aitch, stored([1, 2, 3, 4], [0, 2, 1, 2], [0, 3, 2, 4]), ranks=3)
    assert "out of range" in refusal(aitch, stored([1, 2, 3, 4], [0, 2, 1, 3], [0, 2, 3, 4]), ranks=3)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", ">i4", "i8", "f4", "f8"])
def test_gzipped_chunks_of_any_shape_give_the_stored_counts(aitch, dtype):
    counts = histograms(150, 13, depth=40)[0].astype(dtype)
    counts[64:128] = 1
    for chunks, shuffle, ranks in [((64, 13), True, 1), ((32, 5), True, 3), ((150, 1), False, 2)]:
        for flipped in (False, True):
            with h5py.File(aitch.folder / "packed.h5", "w") as file:
                shape, tile = (counts.shape[::-1], chunks[::-1]) if flipped else (counts.shape, chunks)
                table = file.create_dataset("X", shape, dtype, chunks=tile, compression=1, shuffle=shuffle, fillvalue=1)
                for rows in (np.s_[:64], np.s_[128:]):  # the chunks between stay unwritten
                    table[np.s_[:, rows] if flipped else rows] = counts[rows].T if flipped else counts[rows]
            options = ["--transpose"] if flipped else []
            assert np.array_equal(convert(aitch, "packed.h5", *options, ranks=ranks).counts, counts)


def test_all_ranks_stop_on_a_missing_cut_or_damaged_file(aitch):
    assert "No such file" in refusal(aitch, "absent.h5", ranks=3)
    with h5py.File(aitch.folder / "packed.h5", "w") as file:
        counts = histograms(300, 12)[0]
        last_chunk = file.create_dataset("X", data=counts, chunks=(100, 12), compression="gzip").id.get_chunk_info(2)
        file.create_dataset("lzf", data=counts, compression="lzf")
    content = bytearray((aitch.folder / "packed.h5").read_bytes())
    assert "truncated" in refusal(aitch, save(aitch, "cut.h5", content[:-100]), ranks=3)
    assert "lzf" in refusal(aitch, "packed.h5", "--dataset", "lzf", ranks=3)
    content[last_chunk.byte_offset + 20 : last_chunk.byte_offset + 60] = bytes(40)
    assert "damaged" in refusal(aitch, save(aitch, "damaged.h5", content), ranks=3)


@pytest.mark.parametrize("shape", [(10**12, 5), (5, 10**12), (10**9, 5)])
def test_a_tiny_file_that_claims_a_vast_shape_is_refused(aitch, shape):
    rows, bins = shape
    with open(aitch.folder / "vast.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with h5py.File(aitch.folder / "dense.h5", "w") as file:
        file.create_dataset("X", shape, "f4", chunks=(1, 1))
    with h5py.File(aitch.folder / "csc.h5", "w") as file:
        file["X/data"], file["X/indices"], file["X/indptr"] = [1], [0], [0, 1, 1, 1, 1, 1]
        file["X"].attrs.update({"encoding-type": "csc_matrix", "shape": shape})
    table = {"shape": shape, "matrix_type": "sparse", "data": [], "rows": [], "columns": []}
    texts = {
        "vast.mtx": f"%%MatrixMarket matrix coordinate real general\n{rows} {bins} 1\n1 1 1\n",
        "docword": f"{rows}\n{bins}\n1\n1 1 1\n",
        "vast.biom": json.dumps(table),
        "vast.svm": f"1 {max(shape)}:1\n",
    }
    for name in ["vast.npy", "dense.h5", "csc.h5", *(save(aitch, *text) for text in texts.items())]:
        assert str(max(shape)) in refusal(aitch, name)
