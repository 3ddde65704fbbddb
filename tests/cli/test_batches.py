"""Sample sheets, the correction of batches, the quality of samples, and queries from another study."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score, roc_auc_score

BINS = 400
GENES = [f"MT-{bin}" if bin < 5 else f"G{bin}" for bin in range(BINS)]
PROFILES = np.random.default_rng(0).normal(0, 1, BINS) + np.random.default_rng(1).normal(0, 0.6, (6, BINS))


def sample(seed, types=(0, 1, 2), each=100, bias=0.5, depth=1500):
    random = np.random.default_rng([7, seed])
    kinds = np.repeat(types, each)
    rates = np.exp(PROFILES[kinds] + bias * random.normal(size=BINS) + 0.2 * random.normal(size=(len(kinds), BINS)))
    counts = random.poisson(depth * rates / rates.sum(1, keepdims=True))
    obs = pd.DataFrame({"type": [f"t{kind}" for kind in kinds], "run": f"r{seed}"})
    obs.index = [f"{seed}-{row}" for row in range(len(kinds))]
    return anndata.AnnData(sp.csr_matrix(counts, dtype="f4"), obs, pd.DataFrame(index=GENES))


def save(aitch, name, *samples):
    data = anndata.concat(samples)
    data.write_h5ad(aitch.folder / name)
    return data


def corrected(aitch, *samples, options=(), output="out", **how):
    """The rows' columns, with their clusters; and the summary."""
    rows = save(aitch, "study.h5ad", *samples).obs
    aitch("atlas", "study.h5ad", "--batch-key", "run", "--labels", "type", *options, "-o", output, **how)
    rows["cluster"] = aitch.read(f"{output}/clusters.h5", "assignments")
    return rows, json.loads((aitch.folder / output / "summary.json").read_text())


def answers(aitch, data, *options, **how):
    save(aitch, "new.h5ad", data)
    aitch("query", "out", "new.h5ad", *options, "-o", "answers.h5", "--force", **how)
    labels, classes, novelty = aitch.read("answers.h5", "labels", "class_names", "novelty")
    return np.r_[classes.astype(str), [""]][labels], novelty


def test_clusters_follow_types_and_a_type_of_one_batch_stays_its_own(aitch):
    rows, summary = corrected(aitch, sample(0, (0, 1, 2, 3)), sample(1, (0, 1, 2, 4)), sample(2))
    assert adjusted_rand_score(rows["type"], rows["cluster"]) > 0.98
    batches = summary["graph"]["batches"]
    assert batches["mixing_before"] < 0.2 < 0.7 < batches["mixing_after"]
    alone = [number for number, one in enumerate(summary["clusters"]["clusters"]) if one["of_one_batch"]]
    assert set(rows["type"][rows["cluster"].isin(alone)]) == {"t3", "t4"}
    assert "It comes from one batch" in (aitch.folder / "out/report.html").read_text()


def test_a_batch_that_is_all_a_new_type_is_not_pulled_in(aitch):
    rows, _ = corrected(aitch, sample(0, bias=0.2), sample(1, bias=0.2), sample(2, (5,), bias=0.2))
    assert adjusted_rand_score(rows["type"], rows["cluster"]) > 0.98


def test_batches_of_one_type_each_join_their_like_in_a_mixture(aitch):
    parts = sample(0, (0,), 200, 0.2), sample(1, (1,), 200, 0.2), sample(2, (0, 1), bias=0.2)
    rows, _ = corrected(aitch, *parts)
    assert adjusted_rand_score(rows["type"], rows["cluster"]) > 0.98


def test_batches_that_do_not_differ_are_left_alone(aitch):
    _, summary = corrected(aitch, sample(0, bias=0), sample(1, bias=0), sample(2, (0, 1, 3), bias=0))
    aitch("atlas", "study.h5ad", "-o", "plain")
    assert {batch["outcome"] for batch in summary["graph"]["batches"]["batches"]} == {"alike"}
    assert (aitch.read("out/graph.h5", "indices") == aitch.read("plain/graph.h5", "indices")).all()


def test_hundreds_of_tiny_batches(aitch):
    rows, _ = corrected(aitch, *(sample(seed, each=3, bias=0.4) for seed in range(200)), sample(200, (0,), 1))
    assert adjusted_rand_score(rows["type"], rows["cluster"]) > 0.95


def test_the_same_bits_on_any_ranks_and_after_a_restart(aitch):
    parts = sample(0), sample(1), sample(2, each=5), sample(3, (0, 1))
    for output, how in {"out": {}, "ranks": {"ranks": 3}, "threads": {"threads": 5}}.items():
        corrected(aitch, *parts, output=output, **how)
    for name in ("summary.json", "map.h5", "clusters.h5", "markers.h5"):
        (aitch.folder / "threads" / name).unlink()
    corrected(aitch, *parts, output="threads", ranks=2)
    for name, dataset in (("graph", "distances"), ("graph", "batch_factors"), ("map", "X"), ("markers", "effects")):
        first, *others = (aitch.read(f"{output}/{name}.h5", dataset) for output in ("out", "ranks", "threads"))
        assert all(np.array_equal(first, other, equal_nan=True) for other in others), dataset
    new = anndata.concat([sample(8), sample(9, depth=200)])
    assert (answers(aitch, new)[1] == answers(aitch, new, ranks=3)[1]).all()


def test_a_gene_of_one_batch_marks_no_cluster(aitch):
    parts = [sample(0, (0, 1, 2), each=[20, 100, 100]), sample(1, (0, 1, 2), each=[200, 20, 20])]
    for part, count in zip(parts, (0, 100), strict=True):
        counts = part.X.toarray()
        counts[:, 50] = count
        part.X = sp.csr_matrix(counts)
    _, summary = corrected(aitch, *parts)
    assert 50 not in aitch.read("out/markers.h5", "bins")[:, :10]
    assert summary["graph"]["batches"]["batches"][1]["lowered"][0]["name"] == "G50"


def test_without_a_key_nothing_is_corrected_and_the_report_names_the_option(aitch):
    save(aitch, "study.h5ad", sample(0), sample(1), sample(2))
    said = " ".join(aitch("atlas", "study.h5ad", "--clusters", 3, "-o", "out").stdout.split())
    columns = json.loads((aitch.folder / "out/summary.json").read_text())["metadata"]["columns"]
    (run,) = [column for column in columns if column["name"] == "run"]
    assert run["neighbors"]["followed"] and not run["followed"] and "--batch-key run" in said
    assert "--batch-key" in aitch.refusal("atlas", "study.h5ad", "--batch-key", "run", "--clusters", 3, "-o", "out")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_sheet_gives_each_file_its_columns(aitch, separator):
    (aitch.folder / "data").mkdir()
    for seed in range(3):
        save(aitch, f"data/s{seed}.h5ad", sample(seed, each=30))
    lines = ["Donor,Path,day", "ann,s0.h5ad,1", "", "bob,s1.h5ad,1", "ann,s2.h5ad,2"]
    (aitch.folder / "data/sheet.csv").write_bytes("\r\n".join(lines).replace(",", separator).encode())
    aitch("atlas", "--samples", "data/sheet.csv", "--batch-key", "donor,day", "-o", "out", ranks=2)
    aitch("export", "out", "-o", "rows.csv")
    rows = pd.read_csv(aitch.folder / "rows.csv")
    assert list(rows["Donor"][::90]) == ["ann", "bob", "ann"] and list(rows["source"][::90]) == ["s0", "s1", "s2"]
    assert list(aitch.read("out/graph.h5", "batch_names").astype(str)) == ["ann, 1", "ann, 2", "bob, 1"]
    assert "is an input" in aitch.refusal("convert", "data/s1.h5ad", "-o", "data/s1.h5ad", "--force")


@pytest.mark.parametrize(
    ("sheet", "options", "cause"),
    [
        ("path,d\na.h5ad,x\nc.h5ad,y", [], "line 3: there is no file c.h5ad"),
        ("path,d\na.h5ad,x\n./a.h5ad,y", [], "is on line 2 too"),
        ("file,d\na.h5ad,x", [], "no column 'path'"),
        ("path,d\na.h5ad,x\nb.h5ad,", ["--batch-key", "d"], "30 of the 60 rows have no value in the column 'd'"),
        ("path\na.h5ad\nb.h5ad", ["--batch-key", "barcode"], "60 values among 60 rows"),
        ("path\na.h5ad\nb.h5ad", ["--batch-key", "donor"], "there is no column 'donor'"),
        ("path\na.h5ad\nb.h5ad", ["--batch", "run"], "--batch-key run"),
        ("path\na.h5ad", ["b.h5ad"], "give no others"),
    ],
)
def test_a_bad_sheet_or_key_is_refused_before_any_work(aitch, sheet, options, cause):
    for seed, name in enumerate("ab"):
        data = sample(seed, each=10)
        data.obs["barcode"] = data.obs_names
        save(aitch, f"{name}.h5ad", data)
    (aitch.folder / "sheet.csv").write_text(sheet)
    assert cause in aitch.refusal("atlas", "--samples", "sheet.csv", *options, "-o", "out")
    assert not list(aitch.folder.glob("out/*.h5"))


def test_quality_is_reported_by_sample_marks_a_cluster_and_serves_where(aitch):
    good, dying = sample(0, bias=0), sample(1, (0,), 60, bias=0)
    counts = dying.X.toarray()
    counts[:, :5] += np.random.default_rng(0).poisson(200, (60, 5))
    dying.X = sp.csr_matrix(counts)
    save(aitch, "good.h5ad", good), save(aitch, "dying.h5ad", dying)
    said = " ".join(aitch("atlas", "good.h5ad", "dying.h5ad", "-o", "out").stdout.split())
    assert "Cluster 3 may merely be rows with many mitochondrial reads" in said
    samples = json.loads((aitch.folder / "out/summary.json").read_text())["quality"]["samples"]
    assert samples[1]["mito_percent"] == pytest.approx(100 * np.mean(counts[:, :5].sum(1) / counts.sum(1)))
    assert samples[1]["bins_in_use"] == pytest.approx(np.exp(np.log((counts > 0).sum(1)).mean()))
    aitch("atlas", "good.h5ad", "dying.h5ad", "--where", "mito_percent<20", "--where", "total>10", "-o", "clean")
    samples = json.loads((aitch.folder / "clean/summary.json").read_text())["quality"]["samples"]
    assert [(one["kept"], one["left_out"]) for one in samples] == [(300, 0), (0, 60)]


@pytest.mark.parametrize("with_batches", [True, False])
def test_another_study_gets_its_labels_and_its_new_type_is_the_most_novel(aitch, with_batches):
    save(aitch, "study.h5ad", sample(0), *([sample(1)] if with_batches else []))
    aitch("atlas", "study.h5ad", "--labels", "type", *(["--batch-key", "run"] if with_batches else []), "-o", "out")
    new = sample(5, (0, 1, 2, 4))
    labels, novelty = answers(aitch, new, *([] if with_batches else ["--batch-key", "all"]))
    known = (new.obs["type"] != "t4").to_numpy()
    assert np.mean(labels[known] == new.obs["type"][known]) > 0.9 and np.mean(labels[~known] == "") > 0.9
    assert roc_auc_score(~known, novelty) > 0.97
    alone = ["--independent"] if with_batches else []
    assert (answers(aitch, new, *alone)[1][:7] == answers(aitch, new[:7], *alone)[1]).all()


def test_shallow_queries_are_not_called_unknown(aitch):
    save(aitch, "study.h5ad", sample(0, bias=0, each=300))
    aitch("atlas", "study.h5ad", "--labels", "type", "-o", "out")
    new = sample(1, (0, 1, 2, 4), bias=0, depth=200)
    labels, novelty = answers(aitch, new)
    known = (new.obs["type"] != "t4").to_numpy()
    assert np.mean(labels[known] == new.obs["type"][known]) > 0.93 and roc_auc_score(~known, novelty) > 0.9


def test_a_panel_is_compared_on_its_own_bins_but_bins_that_were_not_seen_are_zeros(aitch):
    save(aitch, "study.h5ad", sample(0, bias=0))
    aitch("atlas", "study.h5ad", "--labels", "type", "-o", "out")
    new = sample(1, bias=0)
    assert np.mean(answers(aitch, new[:, ::6], "--align-bins")[0] == new.obs["type"]) > 0.95
    assert aitch.summary("answers.h5")["panel"]
    few = sample(2, (0,), 2, bias=0, depth=100)
    answers(aitch, few[:, few.X.getnnz(0) > 0], "--align-bins")
    assert not aitch.summary("answers.h5")["panel"]
