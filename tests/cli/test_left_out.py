"""Rows that cannot be judged are left out of an atlas, and no others."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from faults import results
from support import histograms

FISHER = ["--metric", "fisher"]


def groups(totals, kinds=4, bins=200, seed=0):
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(bins, 0.2), kinds)
    return random.multinomial(np.ceil(totals).astype(int), shares[np.arange(len(totals)) % kinds])


def soup(counts, totals):
    return np.random.default_rng(1).multinomial(totals, counts.sum(0) / counts.sum())


def reasons(aitch, counts, *options, ranks=1, output="out", **datasets):
    said = aitch("atlas", aitch.corpus(counts, **datasets), *FISHER, *options, "-o", output, ranks=ranks).stdout
    aitch("export", output, "-o", "rows.csv", "--force")
    table = pd.read_csv(aitch.folder / "rows.csv")
    assert table["cluster"].isna().equals(table["left_out"].notna())
    assert np.allclose(table["total"], np.ravel(counts.sum(1)))
    return table["left_out"].fillna("").tolist(), " ".join(said.split())


RANDOM = np.random.default_rng(0)
CELLS = groups(RANDOM.lognormal(8, 0.4, 200))


@pytest.mark.parametrize(
    "totals",
    [
        RANDOM.geometric(0.15, 3000),
        np.r_[RANDOM.geometric(0.5, 3000), RANDOM.poisson(70, 2000)],
        RANDOM.poisson(25, 90),
    ],
    ids=["stray reads", "stray reads and ambient", "a minority"],
)
def test_empty_droplets_change_nothing_for_the_cells(aitch, totals):
    found, said = reasons(aitch, sp.csr_matrix(np.r_[CELLS, soup(CELLS, totals)]), ranks=3)
    assert found == [""] * 200 + ["too few counts"] * len(totals)
    assert f"{len(totals):,} rows are left out" in said and "The 200 rows" in said
    assert f"{len(totals):,} rows are left out" in (aitch.folder / "out/report.html").read_text()
    aitch("atlas", aitch.corpus(sp.csr_matrix(CELLS), "cells.h5"), *FISHER, "-o", "cells")
    for name, dataset in (("graph.h5", "indices"), ("clusters.h5", "assignments"), ("map.h5", "X")):
        assert np.array_equal(aitch.read(f"out/{name}", dataset)[:200], aitch.read(f"cells/{name}", dataset))


def test_failed_samples_loners_and_empty_rows_each_have_their_reason(aitch):
    counts = groups(np.r_[RANDOM.lognormal(10, 0.5, 27), 4, 35, 220, 0])
    counts = sp.block_diag([counts, [[9000, 8000]]], "csr")
    found, _ = reasons(aitch, counts)
    assert found == [""] * 27 + ["too few counts"] * 3 + ["empty", "no bin in common"]
    data = json.loads((aitch.folder / "out/summary.json").read_text())["data"]
    assert (data["empty_rows"], data["left_out"]["too_few_counts"], data["left_out"]["no_bin_in_common"]) == (1, 3, 1)
    reasons(aitch, counts, output="five", ranks=5)
    assert results(aitch.folder / "five") == results(aitch.folder / "out")

    assert reasons(aitch, counts, "--min-total", 0, output="all")[0] == [""] * 30 + ["empty", ""]
    assert reasons(aitch, counts, "--min-total", 10, output="ten")[0][27:30] == ["too few counts", "", ""]
    assert "no row remains" in aitch.refusal("atlas", "corpus.h5", "--min-total", 1e9, "-o", "none")


@pytest.mark.parametrize(
    "totals",
    [
        RANDOM.geometric(0.15, 600),
        np.r_[RANDOM.geometric(0.15, 1500), RANDOM.lognormal(7.5, 0.3, 60)],
        RANDOM.lognormal(8, 2, 400),
        10 ** RANDOM.uniform(0.5, 5, 400),
        np.repeat([300, 3000], 100),
        np.repeat([3000, 600_000], [30, 200]),
        np.r_[1, 3, 150, np.geomspace(470, 9000, 60), np.geomspace(9000, 90_000, 340)],
    ],
    ids=[
        "short texts",
        "short texts and a few long",
        "wide",
        "very wide",
        "two depths",
        "two technologies",
        "a long tail",
    ],
)
def test_short_texts_and_spread_depths_lose_no_row(aitch, totals):
    assert set(reasons(aitch, groups(totals, bins=60))[0]) == {""}


def test_droplets_that_have_barcodes_go_whatever_they_hold(aitch):
    counts = np.r_[CELLS, groups(RANDOM.geometric(0.1, 2000))]
    barcodes = ["".join(letters) + "-1" for letters in RANDOM.choice(list("ACGT"), (len(counts), 16))]
    assert reasons(aitch, counts, sample_names=barcodes)[0].count("") == 200


def test_rarefied_rows_have_one_total_and_do_not_depend_on_the_ranks(aitch):
    counts = histograms(40, 30, depth=5000)[0] * (np.arange(40) % 3 + 1)[:, None]
    counts[7] = np.eye(30)[0]
    kernel = ["kernel", aitch.corpus(counts), "--metric", "tv", "--rarefy"]
    least = np.delete(counts.sum(1), 7).min()
    done = aitch(*kernel, "-o", "one.h5")
    assert f"thinned to {least} counts" in done.stderr and "1 row is left out" in done.stdout
    aitch(*kernel, "-o", "three.h5", ranks=3)
    distances = aitch.read("one.h5", "X")
    assert np.array_equal(distances, aitch.read("three.h5", "X"), equal_nan=True) and np.isnan(distances[7]).all()
    moved = distances[np.isfinite(distances)] * least  # under total variation, the counts that differ
    assert np.allclose(moved, moved.round(), atol=0.01) and np.nanmax(np.diag(distances)) == 0
    assert "whole counts" in aitch.refusal("kernel", aitch.corpus(counts / 7), *FISHER, "--rarefy", "-o", "no.h5")
