"""Runs the recipes of docs/results.md."""

import re
import shlex

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from peers import needs_peers, run_python
from sklearn.metrics import adjusted_rand_score
from support import ROOT, Aitch, histograms

START, *RECIPES = (ROOT / "docs" / "results.md").read_text(encoding="utf-8").split("\n### ")


def follow(aitch, text):
    """Runs the blocks in order, and returns the variables that they leave."""
    variables = {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(code, variables)
        else:
            for line in code.splitlines():
                aitch(*shlex.split(line)[1:])
    return variables


@pytest.fixture(scope="module", params=[sp.csr_matrix, np.asarray])
def prepared(request, tmp_path_factory):
    aitch = Aitch(tmp_path_factory.mktemp("recipes"))
    counts, labels = histograms(320, 80, depth=100)
    for name, rows in (("cells.h5ad", range(300)), ("new.h5ad", range(300, 320))):
        table = pd.DataFrame({"type": [f"type {label}" for label in labels[rows]]}, [f"cell {row}" for row in rows])
        anndata.AnnData(request.param(counts[rows].astype("f4")), table).write_h5ad(aitch.folder / name)
    follow(aitch, START)
    return aitch


@pytest.fixture
def recipe(prepared, monkeypatch):
    monkeypatch.chdir(prepared.folder)
    return lambda name: follow(prepared, next(text for text in RECIPES if text.startswith(name)))


@needs_peers
def test_scanpy(prepared):
    code = re.search(r"```python\n(.*?)```", next(text for text in RECIPES if text.startswith("scanpy")), re.S)[1]
    run_python(prepared.folder, code + "cells.write_h5ad('left.h5ad')")
    cells = anndata.read_h5ad(prepared.folder / "left.h5ad")
    indices, distances = prepared.read("out/neighbors.h5", "indices", "distances")
    graph = cells.obsp["distances"].toarray()
    assert np.array_equal(np.take_along_axis(graph, indices, 1), distances) and np.count_nonzero(graph) == indices.size
    assert cells.uns["neighbors"]["params"]["n_neighbors"] == 16
    assert all(adjusted_rand_score(cells.obs["type"], cells.obs[name]) > 0.8 for name in ("aitch", "leiden"))


def test_scikit_learn(recipe):
    left = recipe("scikit-learn")
    assert left["accuracy"] > 0.9 and left["classifier"].score(left["counts"], left["labels"]) > 0.9
    assert abs(left["to_sphere"](left["counts"]) - sp.csr_matrix(left["mapped"])).max() < 1e-6


def test_faiss(prepared, recipe):
    pytest.importorskip("faiss")
    left = recipe("FAISS")
    prepared("knn", "cells.h5ad", "-m", "denoised.h5", "--queries", "new.h5ad", "-o", "own.h5")
    indices, distances = prepared.read("own.h5", "indices", "distances")
    assert np.array_equal(left["nearest"], indices) and np.allclose(left["angles"], distances, atol=1e-3)
