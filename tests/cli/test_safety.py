"""What leaves the machine in a report, and what a rerun or an export must not lose."""

import re
import shutil

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from peers import needs_peers, run_python
from support import ROOT, histograms

FISHER = ["--metric", "fisher"]
COUNTS, GROUPS = histograms(90, 120, classes=3)
PAGES = ("report.html", "map.svg", "markers.svg")


def cells(counts=COUNTS, **fields):
    obs = pd.DataFrame(index=[f"c{row}" for row in range(len(counts))])
    obs["patient"] = np.array(["Quillfeather", "Marrowgate", "Thistlewood"])[GROUPS]
    obs["kind"] = [f"kind{group}" for group in GROUPS]
    obs["born"] = 19_000_101.5 + np.arange(len(counts))
    var = pd.DataFrame(index=[f"g{bin}" for bin in range(counts.shape[1])])
    return anndata.AnnData(sp.csr_matrix(counts, dtype="f4"), obs, var, **fields)


def saved(aitch, data, name="cells.h5ad"):
    data.write_h5ad(aitch.folder / name)
    return name


def pages(aitch, folder="out"):
    return "".join(
        (aitch.folder / folder / name).read_text() for name in PAGES if (aitch.folder / folder / name).exists()
    )


def test_a_report_has_the_values_of_named_columns_only(aitch):
    pd.DataFrame({"ward": ["Larkspur", "Foxglove"] * 45}, cells().obs_names).to_csv(aitch.folder / "sheet.csv")
    atlas = ["atlas", saved(aitch, cells()), *FISHER, "-o", "out"]
    aitch(*atlas, "--labels", "kind", "--metadata", "sheet.csv")
    page = pages(aitch)
    assert "kind1" in page and "Larkspur" in page and "Quillfeather" not in page and '"numbers"' not in page
    assert "“patient”" in page and "--show" in page

    aitch("report", "out", "--show", "Patient")
    assert "Quillfeather" in pages(aitch) and '"numbers"' not in pages(aitch)
    aitch(*atlas, "--show", "born,patient")
    assert "Quillfeather" in pages(aitch) and '"numbers"' in pages(aitch) and "Larkspur" not in pages(aitch)
    aitch(*atlas)
    assert not re.search("Quillfeather|Larkspur|kind1", pages(aitch))
    aitch(*atlas, "--show", "all")
    assert all(word in pages(aitch) for word in ("Quillfeather", "Larkspur", "kind1"))
    assert "'patient'" in aitch.refusal(*atlas, "--show", "nurse")


def test_the_other_columns_of_a_labels_file_are_not_shown(aitch):
    cells().obs.to_csv(aitch.folder / "sheet.csv")
    data = aitch.corpus(COUNTS, sample_names=list(cells().obs_names))
    aitch("atlas", data, *FISHER, "--labels-file", "sheet.csv", "--labels", "kind", "-o", "out")
    assert "kind1" in pages(aitch) and "Quillfeather" not in pages(aitch)


@pytest.mark.parametrize("command", ["atlas", "run", "compare"])
def test_no_page_names_a_folder(aitch, command):
    secret = aitch.folder / "ward seven" / "inner"
    secret.mkdir(parents=True)
    data = secret / saved(aitch, cells(COUNTS * (np.arange(90) > 0)[:, None]), secret / "cells.h5ad")
    cells().obs[:60].to_csv(secret / "sheet.csv")
    aitch("learn", data, "-o", secret / "model.h5")
    options = [f"--labels-file={secret}/sheet.csv", "--labels", "kind", "-m", secret / "model.h5"]
    assert str(secret) in aitch(command, data, *options, "-o", secret / "private/").stderr
    page = pages(aitch, secret / "private")
    assert "cells.h5ad" in page and "are left out of votes" in page
    assert not re.search(f"ward seven|inner/|private|{aitch.folder.name}", page)


def has_labels(aitch, reference):
    aitch("query", reference, "cells.h5ad", "-o", "answers.h5", "--force")
    with h5py.File(aitch.folder / "answers.h5") as file:
        return "labels" in file and np.mean(file["labels"][()] == GROUPS) > 0.9


@pytest.mark.parametrize("options", [[], ["--clusters", 5, "--force"], ["-k", 9, "--seed", 3, "--force"]])
def test_a_rerun_keeps_the_labels_and_the_metadata(aitch, options):
    pd.DataFrame({"type": GROUPS, "ward": ["a", "b"] * 45}, cells().obs_names).to_csv(aitch.folder / "sheet.csv")
    atlas = ["atlas", saved(aitch, cells()), *FISHER, "-o", "out"]
    aitch(*atlas, "--labels-file", "sheet.csv", "--labels", "type")
    for _ in range(2):
        assert "labels 'type' of the earlier atlas are kept" in aitch(*atlas, *options, ranks=2).stderr
    aitch("export", "out", "-o", "rows.csv")
    assert has_labels(aitch, "out") and pd.read_csv(aitch.folder / "rows.csv")["ward"].tolist() == ["a", "b"] * 45

    saved(aitch, cells(COUNTS[::-1]))
    aitch(*atlas, "--force")
    assert not has_labels(aitch, "out")


def test_a_rerun_keeps_the_labels_of_an_index(aitch):
    index = ["index", saved(aitch, cells()), *FISHER, "-o", "index.h5"]
    aitch(*index, "--labels", "kind")
    assert "is kept" in aitch(*index).stdout and has_labels(aitch, "index.h5")


@pytest.mark.parametrize("name", PAGES)
def test_an_edited_page_is_replaced_only_by_force(aitch, name):
    atlas = ["atlas", saved(aitch, cells()), *FISHER, "-o", "out"]
    aitch(*atlas)
    page = aitch.folder / "out" / name
    page.write_text(edited := page.read_text().replace("cluster", "Gruppe"))
    for command in (atlas, ["report", "out"], [*atlas, "--labels", "kind"]):
        assert f"{name} has been edited" in aitch(*command).stderr and page.read_text() == edited
    aitch(*atlas, "--force")
    assert "Gruppe" not in page.read_text()


def test_an_edited_summary_stops_a_rerun(aitch):
    atlas = ["atlas", saved(aitch, cells()), *FISHER, "-o", "out"]
    aitch(*atlas)
    summary = aitch.folder / "out/summary.json"
    summary.write_text(edited := summary.read_text().replace("{", '{"note": "for the thesis",', 1))
    assert "edited" in aitch.refusal(*atlas) and summary.read_text() == edited


def test_into_takes_the_same_cells_however_processed_and_no_others(aitch):
    aitch("atlas", saved(aitch, cells()), *FISHER, "--drop-bins", "^g1$", "-o", "out")
    logged = np.log1p(1e4 * COUNTS / COUNTS.sum(1, keepdims=True))
    redrawn = np.random.default_rng(1).multinomial(COUNTS.sum(1), COUNTS / COUNTS.sum(1, keepdims=True))
    into = ["export", "out", "--force", "-o", "both.h5ad", "--into"]
    for same in (
        cells()[::-1, ::-1].copy(),
        cells(logged)[:, 40:].copy(),
        cells((logged - logged.mean(0)) / logged.std(0)),
        cells(redrawn, layers={"counts": COUNTS}),
    ):
        aitch(*into, saved(aitch, same, "same.h5ad"))
    for other in (redrawn, np.log1p(COUNTS[::-1]), (logged - logged.mean(0))[::-1]):
        assert "other counts" in aitch.refusal(*into, saved(aitch, cells(other), "other.h5ad"))


@pytest.mark.parametrize("name", ["map.pdf", "rows.json", "rows.xlsx", "rows.csv.gz", "atlas.rds"])
def test_export_refuses_an_ending_that_it_does_not_know(aitch, name):
    aitch("atlas", aitch.corpus(COUNTS), *FISHER, "-o", "out")
    assert ".csv" in aitch.refusal("export", "out", "-o", name) and not (aitch.folder / name).exists()


def test_into_keeps_every_graph_usable(aitch):
    graphs = {
        name: sp.random(90, 90, 0.1, "csr", random_state=len(name)) for name in ("own", "distances", "connectivities")
    }
    uns = {
        "neighbors": {"connectivities_key": "own", "distances_key": "distances"},
        "second": {"connectivities_key": "connectivities"},
    }
    aitch("atlas", saved(aitch, cells(obsp=graphs, uns=uns)), *FISHER, "-o", "out")
    aitch("export", "out", "--into", "cells.h5ad", "-o", "both.h5ad")
    both = anndata.read_h5ad(aitch.folder / "both.h5ad")
    for entry, now in (("neighbors", "neighbors_before_aitch"), ("second", "second")):
        for key, name in uns[entry].items():
            assert (both.obsp[both.uns[now][key]] != graphs[name]).nnz == 0


@needs_peers
def test_the_manuals_line_lets_paga_run_on_an_export_with_a_row_left_out(aitch):
    aitch("atlas", saved(aitch, cells(COUNTS * (np.arange(90) > 0)[:, None])), *FISHER, "--clusters", 6, "-o", "out")
    aitch("export", "out", "--into", "cells.h5ad", "-o", "annotated.h5ad")
    line = re.search(r"^cells = cells\[.*", (ROOT / "docs/export.md").read_text(), re.M)[0]
    code = f"import scanpy as sc\ncells = sc.read_h5ad('annotated.h5ad')\n{line}\nsc.tl.paga(cells, 'aitch')\n"
    assert run_python(aitch.folder, code + "print(cells.uns['paga']['connectivities'].shape)").strip() == "(6, 6)"


def test_an_earlier_releases_folder_gives_a_safe_report_and_keeps_its_labels(aitch):
    shutil.copytree(ROOT / "tests/released/0.2.0", aitch.folder, dirs_exist_ok=True)
    assert "Quillfeather" in (aitch.folder / "atlas/view.json").read_text()
    aitch("report", "atlas")
    assert "kind1" in pages(aitch, "atlas") and not re.search("Quillfeather|ward_seven", pages(aitch, "atlas"))
    assert "are kept" in aitch("atlas", "ward_seven/cells.h5ad", "-o", "atlas").stderr
    assert not re.search("Quillfeather|ward_seven", pages(aitch, "atlas"))
