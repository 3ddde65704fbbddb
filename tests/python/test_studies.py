"""Batches, contrasts and raw texts give in Python what the program gives."""

import aitch
import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score


@pytest.fixture
def study(program):
    random = np.random.default_rng(0)
    types, donors = random.integers(3, size=720), np.arange(720) // 120
    levels = random.normal(0, 0.8, (3, 80))[types] + random.normal(0, 0.7, (2, 80))[donors % 2]
    levels[:, 0] += 1.5 * (donors < 3)
    known = {"type": types, "donor": donors, "run": donors % 2, "arm": np.where(donors < 3, "treated", "control")}
    obs = pd.DataFrame(known, [f"cell{row}" for row in range(720)]).astype(str).astype("category")
    genes = pd.DataFrame(index=[f"G{gene}" for gene in range(80)])
    cells = anndata.AnnData(random.poisson(8 * np.exp(levels)).astype("f4"), obs, genes)
    cells.write_h5ad("cells.h5ad")
    return cells


def test_batches_are_corrected_and_mapped(program, study):
    program("atlas", "cells.h5ad", "--batch-key", "run", "-o", "out")
    atlas = aitch.annotate(study.copy(), batch_key="run")
    assert_array_equal(atlas.embedding_, program.read("out/map.h5", "X"))
    assert adjusted_rand_score(study.obs["type"], atlas.labels_) > 0.95
    assert aitch.load("out").batch_key == "run"
    new = np.random.default_rng(1).poisson(study.X[:120] * np.random.default_rng(2).lognormal(0, 0.5, 80))
    assert np.mean(atlas.predict(pd.DataFrame(new, columns=study.var_names)) == atlas.labels_[:120]) > 0.95
    with pytest.raises(ValueError, match="batch_key"):
        aitch.Atlas(batch_key="lane").fit(study)


def test_a_contrast_gives_the_programs_tables(program, study):
    program(
        "contrast", "cells.h5ad", "--by", "arm", "--unit", "donor", "--adjust", "run", "--groups", "type", "-o", "out"
    )
    found = aitch.contrast(study, "arm", unit="donor", adjust="run", groups="type")
    found.save("saved")
    for name in ("overall", "bins", "shares"):
        table = pd.read_csv(f"out/{name}.csv")
        assert table.equals(pd.read_csv(f"saved/{name}.csv")) and list(table) == list(getattr(found, name))
        assert np.allclose(table["p"], getattr(found, name)["p"], rtol=1e-3, equal_nan=True)
    assert found.bins.query("group == 'all'").iloc[0]["feature"] == "G0"
    with pytest.raises(ValueError, match="unit"):
        aitch.contrast(study, "arm")


def test_a_list_of_texts_is_counted_as_a_file_of_them_is(program):
    random = np.random.default_rng(0)
    topics = ["Oak elm ash yew fir the".split(), "cod eel Ray gar koi the".split()]
    texts = [" ".join(random.choice(topics[row % 2], 15)) for row in range(100)]
    pd.DataFrame({"body": texts}).to_csv("texts.csv", index=False)
    program("atlas", "texts.csv", "--text", "body", "--clusters", 2, "-o", "out")
    atlas = aitch.Atlas(n_clusters=2).fit(texts)
    assert_array_equal(atlas.embedding_, program.read("out/map.h5", "X"))
    assert atlas.predict(["An OAK, and an elm", "the eel and the cod"]).tolist() == atlas.labels_[:2].tolist()
