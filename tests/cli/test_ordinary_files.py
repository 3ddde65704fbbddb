"""MuData, PICRUSt2, the places of gene symbols, and the formats that are refused with a recipe."""

import json
import re

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from corpora import convert, refusal, save
from peers import needs_peers, run_python
from support import histograms

COUNTS, GROUPS = histograms(60, 20, classes=3)
CELLS = [f"c{row}" for row in range(60)]
IDS, SYMBOLS = [f"ENSG{bin:011}" for bin in range(20)], [f"SYM{bin}" for bin in range(20)]


def cells(aitch, name, genes=SYMBOLS, counts=COUNTS, **var):
    obs = pd.DataFrame({"kind": [f"kind{group}" for group in GROUPS]}, CELLS)
    anndata.AnnData(counts.astype("f4"), obs, pd.DataFrame(var, genes)).write_h5ad(aitch.folder / name)
    return name


def mudata(aitch, **modalities):
    with h5py.File(aitch.folder / "all.h5mu", "w", userblock_size=512) as file:
        for name, counts in modalities.items():
            with h5py.File(aitch.folder / cells(aitch, "part.h5ad", SYMBOLS[: counts.shape[1]], counts)) as part:
                file.copy(part, f"mod/{name}")
        file.copy(file[f"mod/{name}/obs"], "obs")
        file["obs"].move("kind", "donor")
    return "all.h5mu"


def test_mudata_gives_its_rna_or_the_modality_that_is_named(aitch):
    name = mudata(aitch, prot=COUNTS[:, :5], rna=COUNTS)
    corpus = convert(aitch, name, "--labels", "donor", ranks=2)
    assert np.array_equal(corpus.counts, COUNTS) and (corpus.samples, corpus.features) == (CELLS, SYMBOLS)
    assert corpus.labels == convert(aitch, name, "--labels", "kind").labels == [f"kind{group}" for group in GROUPS]
    for dataset in ("prot", "mod/prot", "/mod/prot/X"):
        assert convert(aitch, name, "--dataset", dataset).features == SYMBOLS[:5]
    assert "mod/atac, mod/prot" in refusal(aitch, mudata(aitch, prot=COUNTS[:, :5], atac=COUNTS))


@pytest.mark.parametrize("heading", ["pathway", "function"])
def test_picrust2s_samples_are_its_columns(aitch, heading):
    table = pd.DataFrame(COUNTS.T / 7, pd.Index([f"PWY-{bin}" for bin in range(20)], name=heading), CELLS)
    table.insert(0, "description", [f"path {bin}" for bin in range(20)])
    table.to_csv(aitch.folder / "unstrat.tsv.gz", sep="\t")
    corpus = convert(aitch, "unstrat.tsv.gz")
    assert np.allclose(corpus.counts, COUNTS / 7) and corpus.samples == CELLS and corpus.descriptions[1] == "path 1"
    table.rename(columns={"description": "sequence"}).to_csv(aitch.folder / "strat.tsv", sep="\t")
    assert "unstrat" in refusal(aitch, "strat.tsv")


@pytest.mark.parametrize("column", ["feature_name", "gene_symbols", "Gene.Symbol"])
def test_markers_are_shown_by_symbol(aitch, column):
    data = cells(aitch, "cells.h5ad", IDS, **{column: pd.Categorical(SYMBOLS)})
    assert "SYM" in aitch("atlas", data, "--metric", "fisher", "-o", "out").stdout
    picture = (aitch.folder / "out/markers.svg").read_text()
    assert "SYM" in picture and "ENSG" not in picture
    aitch("export", "out", "--markers", "-o", "markers.csv")
    best = pd.read_csv(aitch.folder / "markers.csv").iloc[0]
    assert (best["feature"], best["description"]) == (IDS[best["bin"]], SYMBOLS[best["bin"]])


SIDES = [
    ({"genes": SYMBOLS}, {"genes": IDS, "gene_symbols": SYMBOLS}),
    ({"genes": IDS}, {"genes": SYMBOLS, "gene_ids": IDS}),
]


@pytest.mark.parametrize(("reference", "queries"), SIDES + [sides[::-1] for sides in SIDES])
def test_ids_meet_symbols(aitch, reference, queries):
    aitch("index", cells(aitch, "known.h5ad", **reference), "--metric", "fisher", "-o", "index.h5")
    cells(aitch, "new.h5ad", counts=COUNTS[:, ::-1], **{key: names[::-1] for key, names in queries.items()})
    assert "by their" in aitch("query", "index.h5", "new.h5ad", "--align-bins", "-o", "answers.h5").stderr
    indices, distances = aitch.read("answers.h5", "indices", "distances")
    assert indices[:, 0].tolist() == list(range(60)) and distances[:, 0].max() < 1e-3


def test_taxa_do_not_stand_for_their_variants(aitch):
    taxa = [f"k__Bacteria; g__Genus{bin}" for bin in range(20)]
    for name in "ab":
        aitch.corpus(
            COUNTS, f"{name}.h5", feature_names=[f"{name}{bin}" for bin in range(20)], feature_descriptions=taxa
        )
    assert len(convert(aitch, "a.h5", "b.h5", "--align-bins").features) == 40


@needs_peers
def test_zarr_is_refused_by_name_with_a_recipe_that_works(aitch):
    cells(aitch, "cells.h5ad")
    run_python(aitch.folder, "import anndata; anndata.read_h5ad('cells.h5ad').write_zarr('cells.zarr')")
    recipe = re.search(r"Zarr.* (anndata\.read_zarr.*)", refusal(aitch, "cells.zarr"))[1]
    run_python(aitch.folder, f"import anndata; STORE = 'cells.zarr'; {recipe}")
    assert np.array_equal(convert(aitch, "counts.h5ad").counts, COUNTS)


@pytest.mark.parametrize("rows", [1, 60])
def test_json_lines_is_refused_by_name_with_a_recipe_that_works(aitch, monkeypatch, rows):
    lines = [{SYMBOLS[bin]: int(row[bin]) for bin in np.flatnonzero(row)} for row in COUNTS[:rows]]
    save(aitch, "rows.jsonl", "".join(json.dumps(line) + "\r\n" for line in lines))
    recipe = re.search(r"JSON Lines.* (pandas\.read_json.*\))", refusal(aitch, "rows.jsonl"))[1]
    monkeypatch.chdir(aitch.folder)
    exec(recipe, {"pandas": pd, "FILE": "rows.jsonl"})
    corpus = convert(aitch, "counts.csv")
    assert np.array_equal(corpus.counts, COUNTS[:rows, [SYMBOLS.index(name) for name in corpus.features]])
