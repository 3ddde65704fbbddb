"""Runs every block of the tutorials, the page on exporting and the recipes for R. Small stand-ins take the place of
what a tutorial downloads."""

import io
import json
import os
import re
import shutil
import zipfile

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from peers import needs_peers, run_python, succeed
from sklearn.metrics import adjusted_rand_score
from support import BINARY, ROOT, histograms

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
DOCS = ROOT / "docs"


def follow(folder, text, r_last=""):
    """Runs the blocks in order, and returns what they print. R keeps its variables from block to block."""
    programs = folder / "programs"
    programs.mkdir()
    (programs / "aitch").symlink_to(BINARY)
    (programs / "curl").write_text('#!/bin/sh\ntest -f "${2##*/}"\n')  # the stand-in is already there
    (programs / "curl").chmod(0o755)
    environment = {"PATH": f"{programs}:{os.environ['PATH']}", "OMP_NUM_THREADS": "2"}
    printed, libraries = "", ""
    for language, code in [*re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M), ("r", r_last)]:
        if language == "sh":
            printed += succeed(folder, "bash", "-euc", code, env=environment)
        elif language == "python":
            printed += run_python(folder, code)
        elif code:
            assert language == "r"
            (folder / "block.R").write_text(f"{libraries}\n{code}\nsave.image()\n")
            printed += succeed(folder, "Rscript", "--restore", "block.R")
            libraries += "".join(re.findall(r"^library.*\n", code, re.M))
    return printed


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@needs_peers
def test_cells(tmp_path):
    random = np.random.default_rng(0)
    types, donors, treated = random.integers(4, size=1600), np.arange(1600) % 8, np.arange(1600) // 800
    levels = random.normal(0, 1, (4, 200))[types] + random.normal(0, 0.2, (8, 200))[donors]
    levels[:, :20] += 2 * treated[:, None]
    known = pd.DataFrame({"replicate": [f"patient_{donor}" for donor in donors]}, [f"c{row}" for row in range(1600)])
    known["label"] = np.array(["ctrl", "stim"])[treated]
    genes = pd.DataFrame(index=[f"GENE{gene}" for gene in range(200)])
    counts = sp.csc_matrix(random.poisson(2 * np.exp(levels)), dtype="f4")
    anndata.AnnData(counts, known, genes).write_h5ad(tmp_path / "kang_2018.h5ad")
    follow(tmp_path, (DOCS / "tutorial-cells.md").read_text())
    assert summary_of(tmp_path / "uncorrected")["clusters"]["count"] > 4
    found = pd.read_csv(tmp_path / "cells.csv")
    assert adjusted_rand_score(types[found["sample"].str[1:].astype(int)], found["cluster"]) > 0.95
    changed = pd.read_csv(tmp_path / "treatment" / "bins.csv").query("q < 0.05 and log2_change > 1")
    assert set(changed["feature"]) == set(genes.index[:20]) and changed["group"].nunique() == 5


def save_study(tmp_path, counts, sites):
    samples, variants = (
        [f"L{row}S" for row in range(len(counts))],
        [f"{bin * 7919:032x}" for bin in range(counts.shape[1])],
    )
    table = io.BytesIO()
    with h5py.File(table, "w") as file:
        biom.Table(counts.T, variants, samples).to_hdf5(file, "test")
    taxa = "".join(f"{name}\tk__Bacteria; g__Genus{bin}; s__\t0.9\n" for bin, name in enumerate(variants))
    for name, member, content in (
        ("table.qza", "feature-table.biom", table.getvalue()),
        ("taxonomy.qza", "taxonomy.tsv", "Feature ID\tTaxon\tConfidence\n" + taxa),
    ):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("0f3a/VERSION", "QIIME 2\n")
            archive.writestr("0f3a/metadata.yaml", "uuid: 0f3a\n")
            archive.writestr(f"0f3a/data/{member}", content)
    lines = [f"{name}\t{('gut', 'tongue', 'palm')[sites[row]]}\ts{row % 2}\n" for row, name in enumerate(samples)]
    header = "sample-id\tbody-site\tsubject\n#q2:types\tcategorical\tcategorical\n"
    (tmp_path / "sample_metadata.tsv").write_text(header + "".join(lines))


@needs_peers
def test_microbiome(tmp_path):
    counts, sites = histograms(34, 80, classes=3, depth=3000)
    save_study(tmp_path, counts, sites)
    printed = follow(tmp_path, (DOCS / "tutorial-microbiome.md").read_text())
    assert "follow “body-site”" in printed and "g__Genus" in printed
    assert pd.read_csv(tmp_path / "sites" / "overall.csv").set_index("term")["p"]["body-site"] < 0.01
    assert pd.read_csv(tmp_path / "sites" / "bins.csv").query("q < 0.05")["feature"].str.contains("g__").sum() > 5
    assert (
        adjusted_rand_score(sites, pd.read_csv(tmp_path / "clusters.tsv", sep="\t", comment="#")["aitch_cluster"]) == 1
    )


def permanova(distances, groups, random):
    squares = distances**2
    shuffles = np.array([groups, *(random.permutation(groups) for _ in range(199))], float)
    within = sum(((side @ squares) * side).sum(1) / side[0].sum() for side in (shuffles, 1 - shuffles))
    return np.mean(within <= within[0])


def test_exported_distances_do_not_take_depth_for_a_difference(aitch):
    command = re.search(r"^aitch (kernel .*)", (DOCS / "export.md").read_text(), re.M)[1].split()
    command = ["corpus.h5" if word.endswith(".h5ad") else word for word in command]
    random, groups = np.random.default_rng(0), np.arange(40) % 2
    found = {"thinned": 0, "unthinned": 0}
    for trial in range(40):
        shares = np.exp(random.normal(0, 2, 300) + random.normal(0, 1, (40, 300)))
        counts = random.multinomial(random.integers(3000, 6000, 40), shares / shares.sum(1, keepdims=True))
        aitch.corpus(random.binomial(counts, np.where(groups, 0.1, 1)[:, None]))
        if trial == 0:
            aitch("atlas", "corpus.h5", "-o", "out")
        for name, words in (("thinned", command), ("unthinned", [word for word in command if word != "--rarefy"])):
            aitch(*words, "--force")
            found[name] += permanova(aitch.read("distances.h5", "X"), groups, random) <= 0.05
    assert found["thinned"] <= 5 and found["unthinned"] > 20
    assert "--rarefy" in aitch("export", "distances.h5", "--qiime", "-o", "distances.tsv").stderr


def test_documents(tmp_path):
    random = np.random.default_rng(0)
    topics = {
        "sport": "striker scored coach team win cup".split(),
        "tech": "phone software network users digital chip".split(),
        "business": "shares market profit bank growth firm".split(),
    }
    common = ["the", "and", "that", "said"] * 4 + [word for words in topics.values() for word in words]
    with zipfile.ZipFile(tmp_path / "bbc-fulltext.zip", "w") as archive:
        archive.writestr("bbc/README.TXT", "About these stories")
        for section, words in topics.items():
            for number in range(1, 201):
                story = " ".join(random.choice(8 * words + common, random.integers(10, 80)))
                story += " £" if (section, number) == ("sport", 199) else ""
                archive.writestr(f"bbc/{section}/{number:03}.txt", story.encode("latin1"))
    follow(tmp_path, (DOCS / "tutorial-documents.md").read_text())
    assert summary_of(tmp_path / "topics")["labels"]["ari"] > 0.8
    keywords = set(pd.read_csv(tmp_path / "keywords.csv").query("rank == 1")["feature"])
    assert all(keywords & set(words) for words in topics.values())
    assert pd.read_csv(tmp_path / "answers.csv")[["sample", "label"]].values.tolist() == [["new", "sport"]]
    assert len(pd.read_csv(tmp_path / "similar.csv")) == 600 * 15


@needs_peers
def test_exporting(tmp_path):
    counts, _ = histograms(100, 30)
    anndata.AnnData(counts.astype("f4")).write_h5ad(tmp_path / "cells.h5ad")
    assert follow(tmp_path, (DOCS / "export.md").read_text().split("\n## R\n")[0]).count("Wrote ") == 7
    assert np.array_equal(anndata.read_h5ad(tmp_path / "annotated.h5ad").X, counts)


def recipe(name):
    return next(text for text in (DOCS / "export.md").read_text().split("\n### ") if text.startswith(name))


@needs_r
def test_seurat(tmp_path):
    last = 'write.csv(cbind(cells[[]], Embeddings(cells, "aitchmap")), "left.csv")'
    follow(tmp_path, recipe("Seurat"), r_last=last)
    left, found = pd.read_csv(tmp_path / "left.csv"), pd.read_csv(tmp_path / "atlas.csv")
    assert left["aitch"].equals(found["cluster"]) and np.allclose(left["aitch_2"], found["map_y"])
    assert adjusted_rand_score(left["aitch"], left["RNA_snn_res.1"]) > 0.3 and "groups" in found


@needs_r
def test_phyloseq(tmp_path):
    last = 'write.csv(cbind(as(sample_data(study), "data.frame"), ordination$vectors), "left.csv")'
    follow(tmp_path, recipe("phyloseq"), r_last=last)
    left = pd.read_csv(tmp_path / "left.csv")
    assert len(left) == 26 and left["Axis.1"].std() > 0 and left.groupby("SampleType")["aitch"].nunique().median() == 1
    assert "(" in summary_of(tmp_path / "atlas")["markers"]["clusters"][0][0]["name"]


@needs_r
def test_the_recipes_for_r_leave_numbers_as_names_unchanged(tmp_path):
    for name, start, renamed, last in (
        (
            "phyloseq",
            "study <- GlobalPatterns\n",
            'sample_names(study) <- sprintf("%03d", 26:1)\n',
            "stopifnot(identical(labels(distances), sample_names(study)), !anyNA(sample_data(study)$aitch))",
        ),
        (
            "Seurat",
            "cells <- pbmc_small\n",
            'cells <- RenameCells(cells, new.names = sprintf("%03d", 80:1))\n',
            'stopifnot(identical(rownames(places), sprintf("%03d", 80:1)), !anyNA(cells$aitch))',
        ),
    ):
        (tmp_path / name).mkdir()
        assert start in recipe(name)
        follow(tmp_path / name, recipe(name).replace(start, start + renamed), r_last=last)


SEURAT_5 = """
setClass("Assay5", representation(layers = "list"))
JoinLayers <- function(object) new("Assay5", layers = list(counts = do.call(cbind, object@layers)))
GetAssayData <- function(object, layer) object@layers[[grep(layer, names(object@layers))[1]]]
whole <- pbmc_small[["RNA"]]@counts
assay <- new("Assay5", layers = list(counts.1 = whole[, 1:30], counts.2 = whole[, 31:80]))
"""


@needs_r
def test_the_recipe_for_seurat_takes_all_split_layers(tmp_path):
    """Debian has Seurat 4, so a stand-in has the split layers of 5, of which GetAssayData gives only the first."""
    start = 'assay <- cells[["RNA"]]\n'
    assert start in recipe("Seurat")
    follow(tmp_path, recipe("Seurat").replace(start, SEURAT_5), r_last="stopifnot(ncol(counts) == 80)")


def test_the_recipe_for_near_duplicates_keeps_both_ends_of_a_chain(aitch, monkeypatch):
    text = next(text for text in (DOCS / "queries.md").read_text().split("\n## ") if text.startswith("Near-dup"))
    angles = np.array([0.1, 0.4, 0.7, 1.4, 1.4])  # the first three are a chain, at 0.3 from each to the next
    aitch.corpus(np.c_[np.cos(angles), np.sin(angles)] ** 2)
    for line in re.findall(r"^aitch (.* -o .*)", text, re.M):
        aitch(*line.split())
    monkeypatch.chdir(aitch.folder)
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], variables := {})
    assert variables["keep"].tolist() == [True, False, True, True, False]


def test_the_manuals_links_lead_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                anchor
            )
