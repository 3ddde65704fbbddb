import json
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from support import command, histograms

ARRAYS = {
    "model.h5": ("alpha", "lambda"),
    "neighbors.h5": ("indices", "distances"),
    "clusters.h5": ("medoids", "assignments", "distances"),
}


def bits(aitch, folder):
    return [array.tobytes() for name, keys in ARRAYS.items() for array in aitch.read(f"{folder}/{name}", *keys)]


def summary(aitch, folder="out"):
    return json.loads((aitch.folder / folder / "summary.json").read_text())


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_the_same_bits_on_any_ranks_memory_and_round_size(aitch, layout):
    counts, labels = histograms(1001, 24, depth=6)
    counts[[0, 500]] = 0
    options = [aitch.corpus(layout(counts), labels=labels), "--search", "cells", "--components", 8]
    aitch("run", *options, "-o", "one")
    for ranks, more in ((2, ["--round-size", "1K"]), (3, ["--memory", "48M"]), (7, [])):
        aitch("run", *options, *more, "-o", ranks, ranks=ranks)
        assert bits(aitch, ranks) == bits(aitch, "one")
        assert summary(aitch, str(ranks))["against_fisher"] == summary(aitch, "one")["against_fisher"]


def test_labels_give_k_and_scores(aitch):
    counts, labels = histograms(300, 20, classes=5)
    printed = aitch("run", aitch.corpus(counts, labels=labels), "--metric", "cosine", "-o", "out").stdout
    assert all(
        word in printed for word in ("number of classes, 5", "Against Fisher", "7-NN accuracy", "ARI", "NMI", "F-beta")
    )
    found = summary(aitch)
    assert found["format_version"] == 1 and found["clusters"]["count"] == 5
    assert found["against_fisher"]["accuracy"] == found["neighbors"]["accuracy"]["mean"]
    assert {"knn", "cluster"} <= {phase["name"] for phase in found["performance"]["phases"]}


@pytest.mark.parametrize("command", ["run", "atlas"])
def test_the_profile_accounts_for_the_whole_run(aitch, command):
    corpus = aitch.corpus(histograms(600, 20)[0])
    for ranks in (1, 3):
        aitch(command, corpus, "-o", ranks, ranks=ranks)
        performance = summary(aitch, str(ranks))["performance"]
        kinds = {
            kind: sum(phase[kind] for phase in performance["profile"])
            for kind in ("own_work", "repeated_work", "messages", "waiting")
        }
        assert sum(kinds.values()) == pytest.approx(performance["seconds"], rel=1e-3)
        assert kinds["own_work"] > 0 and kinds["repeated_work"] > 0
        assert (kinds["messages"] > 0, kinds["waiting"] > 0) == (ranks > 1, ranks > 1)
        assert [phase["name"] for phase in performance["profile"][1:]] == [
            phase["name"] for phase in performance["phases"]
        ]


def test_three_unlabelled_rows_on_five_ranks(aitch):
    corpus = aitch.corpus([[9999, 1, 0], [1e-300, 1e300, 0], [5, 4, 0]])
    assert "silhouette" in aitch("run", corpus, "-k", 2, "-o", "one").stdout
    aitch("run", corpus, "-k", 2, "-o", "five", ranks=5)
    assert bits(aitch, "five") == bits(aitch, "one")
    assert np.isfinite(aitch.read("one/neighbors.h5", "distances")).all()


def test_repeating_is_safe_and_other_options_need_force(aitch):
    counts, labels = histograms(100, 10)
    options = ["run", aitch.corpus(counts, labels=labels), "-o", "out"]
    aitch(*options)
    before = bits(aitch, "out")
    assert "already holds" in aitch(*options, "--memory", "1G", ranks=2).stdout
    assert "-k was 10 and is now 3" in aitch.refusal(*options, "-k", 3)
    assert bits(aitch, "out") == before
    assert aitch(*options, "-k", 3, "--force").stdout.count("Keeping") == 2
    assert aitch.read("out/neighbors.h5", "indices").shape == (100, 3)
    aitch.corpus(counts + 1, labels=labels)
    assert "the data was" in aitch.refusal(*options, "-k", 3)


def test_a_file_that_is_not_a_result_is_never_replaced_unasked(aitch):
    corpus = aitch.corpus(np.eye(20))
    other = aitch.corpus(aitch.read(corpus, "X"), "other.h5")
    assert "--force" in aitch.refusal("knn", other, "--metric", "fisher", "-o", corpus)
    assert "missing" in aitch.refusal("knn", corpus, "--metric", "fisher", "-o", "nowhere/out.h5")


def test_options_come_from_a_config_file_in_any_case(aitch):
    (aitch.folder / "job.ini").write_text(
        "# settings\nmetric = Cosine\nneighbors = 3\nseed = 010\n[cluster]\nclusters = 2\n"
    )
    aitch("knn", aitch.corpus(histograms(30, 5)[0]), "--config", "job.ini", "-o", "out.h5")
    assert (aitch.summary("out.h5")["metric"], aitch.summary("out.h5")["k"]) == ("cosine", 3)
    (aitch.folder / "job.ini").write_text("metrik = cosine\n")
    assert "metrik" in aitch.refusal("knn", "corpus.h5", "--config", "job.ini", "-o", "out.h5")


def test_a_closed_pipe_does_not_cost_the_result(aitch):
    launch = command("run", aitch.corpus(histograms(100, 10)[0]), "-o", "out")
    with subprocess.Popen(launch, cwd=aitch.folder, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(60) == 0
    assert summary(aitch)["kind"] == "run"
