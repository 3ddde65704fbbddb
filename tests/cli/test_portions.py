"""A large file is read by several ranks at once, and gives what one would."""

import gzip

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from support import needs_mpi

ROWS, BINS = 3000, 240
SMALL_PORTIONS = ("--memory", "128M", "--threads", 4)


def counts():
    return np.random.default_rng(0).poisson(0.7, (ROWS, BINS)) * np.random.default_rng(1).integers(1, 99, (ROWS, BINS))


def table_lines(matrix, lines="cell", columns="gene", corner="id"):
    header = ",".join([corner, *(f"{columns}{i}" for i in range(matrix.shape[1]))])
    return [header, *(",".join([f"{lines}{i}", *map(str, row)]) for i, row in enumerate(matrix))]


def market_lines(order="by rows", extra=()):
    matrix = sp.coo_matrix(counts())
    entries = [f"{i + 1} {j + 1} {value}" for i, j, value in zip(matrix.row, matrix.col, matrix.data, strict=True)]
    places = {
        "by rows": np.arange(matrix.nnz),
        "by columns": np.argsort(matrix.col, kind="stable"),
        "shuffled": np.random.default_rng(2).permutation(matrix.nnz),
    }[order]
    header = ["%%MatrixMarket matrix coordinate integer general", "% a remark"]
    return [*header, f"{ROWS} {BINS} {matrix.nnz + len(extra)}", *(entries[i] for i in places), *extra]


def write(aitch, name, lines, ending="\n"):
    text = (ending.join(lines) + ending).encode()
    (aitch.folder / name).write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)
    return name


def contents(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()].tolist()} if hasattr(item, "shape") else {}))
    return found


def convert_both_ways(aitch, name, *options, **launch):
    """Returns whether the portions were joined, and the counts."""
    aitch("convert", name, "-o", "whole.h5", "--threads", 1, *options)
    many = ("--memory", "32M") if launch else SMALL_PORTIONS
    done = aitch("convert", name, "-o", "portions.h5", *many, *options, **launch)
    whole = contents(aitch.folder / "whole.h5")
    assert contents(aitch.folder / "portions.h5") == whole
    assert not list(aitch.folder.glob(".aitch-input-*"))
    joined = "portions at once" in done.stderr
    if "X" in whole:
        return joined, np.array(whole["X"])
    matrix = sp.csr_matrix((whole["X/data"], whole["X/indices"], whole["X/indptr"]))
    return joined, matrix.toarray()


@pytest.mark.parametrize(
    ("name", "order", "ending"),
    [("a.mtx", "by rows", "\n"), ("a.mtx", "by columns", "\r\n"), ("a.mtx.gz", "shuffled", "\r\n")],
)
def test_matrix_market(aitch, name, order, ending):
    joined, found = convert_both_ways(aitch, write(aitch, name, market_lines(order), ending))
    assert joined and np.array_equal(found, counts())


@pytest.mark.parametrize(("name", "ending"), [("a.csv", "\n"), ("a.csv", "\r"), ("a.csv.gz", "\r\n")])
def test_a_table_with_samples_in_its_lines(aitch, name, ending):
    joined, found = convert_both_ways(aitch, write(aitch, name, table_lines(counts()), ending))
    assert joined and np.array_equal(found, counts())


@needs_mpi
def test_a_table_with_samples_in_its_columns_on_mpi_ranks(aitch):
    name = write(aitch, "a.csv", table_lines(counts().T, "gene", "cell", "gene"))
    joined, found = convert_both_ways(aitch, name, "--transpose", ranks=3)
    assert joined and np.array_equal(found, counts())


def test_a_matrix_stored_by_columns(aitch):
    matrix = sp.csc_matrix(counts())
    with h5py.File(aitch.folder / "a.h5ad", "w") as file:
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csc_matrix", "shape": matrix.shape})
        for name in ("data", "indices", "indptr"):
            group[name] = getattr(matrix, name)
    joined, found = convert_both_ways(aitch, "a.h5ad")
    assert joined and np.array_equal(found, counts())


def test_entries_that_repeat_far_apart_add_up(aitch):
    expected = counts()
    expected[0] += 5
    name = write(aitch, "a.mtx", market_lines(extra=[f"1 {j + 1} 5" for j in range(BINS)]))
    assert np.array_equal(convert_both_ways(aitch, name)[1], expected)


def test_a_line_of_totals_is_still_left_out(aitch):
    lines = [*table_lines(counts()), ",".join(["Total", *map(str, counts().sum(0))])]
    assert np.array_equal(convert_both_ways(aitch, write(aitch, "a.csv", lines))[1], counts())


def test_quoted_text_that_looks_like_lines_is_not_read_as_lines(aitch):
    lines = table_lines(counts()[:600])
    remark = '"' + "\n".join(line + ",x" for line in lines[1:4]) + '\nend"'
    lines = [lines[0] + ",remark", *(f"{line},{remark}" for line in lines[1:])]
    assert np.array_equal(convert_both_ways(aitch, write(aitch, "a.csv", lines))[1], counts()[:600])


@pytest.mark.parametrize(
    ("name", "lines", "fault"),
    [
        ("a.mtx", lambda: market_lines()[:-7], "it is truncated"),
        ("a.mtx", lambda: [*market_lines(), "1 1 1"], "the header gives only"),
        ("a.csv", lambda: [*table_lines(counts()), "late,-1" + ",1" * (BINS - 1)], f"line {ROWS + 2}"),
    ],
)
def test_a_fault_in_a_late_portion_is_reported_as_ever(aitch, name, lines, fault):
    assert fault in aitch.refusal("convert", write(aitch, name, lines()), "-o", "a.h5", *SMALL_PORTIONS)
