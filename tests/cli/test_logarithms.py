"""Values that are not counts are undone, passed over for a layer of counts, or refused."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from corpora import convert, refusal

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(np.exp(RANDOM.normal(0.5, 1.5, 300) + RANDOM.normal(0, 0.4, (60, 1))))
SHARES = COUNTS / COUNTS.sum(1, keepdims=True)
LENGTHS = RANDOM.lognormal(0, 0.6, 300)
UNDOABLE = {
    "counts": np.log1p(COUNTS),
    "per 10,000": np.log1p(1e4 * SHARES),
    "some genes of those": np.log1p(1e4 * SHARES)[:, :100],
    "base 2, by size factors": np.log2(1 + SHARES * COUNTS.sum(1).mean()),
    "base 10": np.log10(1 + 1e6 * SHARES),
    "one row": np.log1p(1e4 * SHARES)[:1],
}


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("logged", UNDOABLE.values(), ids=UNDOABLE)
def test_logarithms_give_back_the_very_counts(aitch, logged, layout):
    corpus = convert(aitch, aitch.corpus(layout(logged.astype("f4"))), "--quiet", ranks=2)
    assert np.array_equal(corpus.counts, COUNTS[: len(logged), : logged.shape[1]]) and "undone" in corpus.messages


def test_rounded_logarithms_in_a_text_file(aitch):
    pd.DataFrame(np.log1p(1e4 * SHARES)).add_prefix("g").to_csv(aitch.folder / "t.csv", float_format="%.3f")
    assert np.allclose(convert(aitch, "t.csv").counts, COUNTS, rtol=0.01)


def test_logarithms_of_estimates_give_back_their_shares(aitch):
    per_million = 1e6 * (COUNTS / LENGTHS) / (COUNTS / LENGTHS).sum(1, keepdims=True)
    assert np.allclose(convert(aitch, aitch.corpus(np.log2(1 + per_million))).counts, per_million, rtol=0.003)


AMOUNTS = {
    "few counts": COUNTS.clip(0, 5),
    "shares": SHARES,
    "rounded percents": 100 * SHARES.round(4),
    "some percents": 100 * SHARES[:, :200],
    "roots": np.sqrt(SHARES),
    "scaled counts": COUNTS / 13,
    "by length": 25 * COUNTS / LENGTHS / (COUNTS / LENGTHS).max(),
    "gamma": RANDOM.gamma(2, size=(20, 300)),
    "uniform": RANDOM.uniform(0, 10, (100, 300)),
}


@pytest.mark.parametrize("amounts", AMOUNTS.values(), ids=AMOUNTS)
def test_amounts_stay_as_they_are(aitch, amounts):
    corpus = convert(aitch, aitch.corpus(amounts))
    assert np.array_equal(corpus.counts, amounts) and "log" not in corpus.messages


def test_logarithms_that_leave_no_trace_are_refused_unless_the_user_insists(aitch):
    logged = np.log2(1 + 1e6 * SHARES / LENGTHS)[:, :200]
    message = refusal(aitch, aitch.corpus(logged), ranks=2)
    assert "logarithms" in message and "--expm1" in message and "--as-counts" in message
    assert np.array_equal(convert(aitch, "corpus.h5", "--as-counts").counts, logged)


@pytest.mark.parametrize("values", [np.log1p(1e4 * SHARES / LENGTHS), SHARES - SHARES.mean(0)], ids=["log", "scaled"])
def test_a_layer_that_plainly_holds_the_counts_is_taken(aitch, values):
    layers = {"spliced": COUNTS // 2, "counts": sp.csr_matrix(COUNTS), "shares": SHARES}
    anndata.AnnData(values.astype("f4"), layers=layers).write_h5ad(aitch.folder / "a.h5ad")
    corpus = convert(aitch, "a.h5ad", "--quiet")
    assert np.array_equal(corpus.counts, COUNTS) and "taken from /layers/counts" in corpus.messages

    cells = anndata.AnnData(values.astype("f4"), layers={"spliced": COUNTS // 2})
    cells.write_h5ad(aitch.folder / "b.h5ad")
    assert "/layers/spliced" in refusal(aitch, "b.h5ad")
    cells.raw = anndata.AnnData(COUNTS.astype("f4"))
    cells[:, :50].copy().write_h5ad(aitch.folder / "c.h5ad")
    assert np.array_equal(convert(aitch, "c.h5ad").counts, COUNTS)
