"""Runs the examples of the docstrings and of the manual. Generated counts stand in for what they download."""

import ast
import doctest
import re
from pathlib import Path

import aitch
import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scipy.sparse as sp
from matplotlib import pyplot
from sklearn.metrics import adjusted_rand_score
from support import ROOT, histograms

pytestmark = pytest.mark.filterwarnings("ignore")


REFERENCE, EXAMPLE = (ROOT / "docs" / "python.md").read_text().split("\n## From an AnnData")


def follow(text, **variables):
    for code in re.findall(r"^```python\n(.*?)^```", text, re.S | re.M):
        exec(code, variables)
    return variables


def stand_in_cells():
    counts, types = histograms(300, 500, classes=5, depth=1500)
    known = pd.DataFrame({"type": pd.Categorical(types)}, [f"cell{row}" for row in range(300)])
    genes = pd.DataFrame(index=[f"GENE{gene}" for gene in range(500)])
    return anndata.AnnData(sp.csr_matrix(counts, dtype="f4"), known, genes)


@pytest.mark.parametrize("public", [aitch, *(getattr(aitch, name) for name in aitch.__all__)], ids=lambda p: p.__name__)
def test_docstrings(program, public):
    test = doctest.DocTestParser().get_doctest(public.__doc__, vars(aitch) | {"np": np, "pd": pd}, "", None, None)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0 and failed == 0


def test_the_tutorial(program, monkeypatch):
    monkeypatch.setattr(sc.datasets, "pbmc3k", stand_in_cells)
    pyplot.close("all")
    cells = follow(EXAMPLE)["cells"]
    assert all(adjusted_rand_score(cells.obs["type"], cells.obs[name]) > 0.9 for name in ("aitch", "leiden"))
    assert len(pyplot.get_fignums()) == 4 and Path("blood/report.html").exists()
    assert "X_aitch" in anndata.read_h5ad("blood.h5ad").obsm


def test_the_readme_and_the_reference(program):
    cells = stand_in_cells()
    cells.write_h5ad("cells.h5ad")
    cells.to_df().to_csv("table.csv")
    cells.to_df().iloc[:20, ::-1].to_csv("new.csv")
    assert "aitch" in follow((ROOT / "README.md").read_text())["cells"].obs
    counts, labels = histograms(200, 30)
    cells.obs["sample"] = [f"s{row % 6}" for row in range(300)]
    cells.obs["condition"] = ["ab"[row % 2] for row in range(300)]
    left = follow(REFERENCE, adata=cells, counts=counts, labels=labels)
    assert np.array_equal(left["clusters"], left["atlas"].labels_[:20]) and left["accuracy"] > 0.95
    assert len(left["found"].shares) == 5 and len(left["changed"]) < 5


def test_the_stub_lists_what_the_extension_has():
    def names_in(body):
        return {node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_") for node in body}

    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse(Path(aitch.__file__).with_name("_core.pyi").read_text()).body
    assert public(names_in(stub)) == public(dir(aitch._core))
    for node in stub:
        if isinstance(node, ast.ClassDef):
            assert public(names_in(node.body)) == public(dir(getattr(aitch._core, node.name)))
    assert Path(aitch.__file__).with_name("py.typed").exists()
