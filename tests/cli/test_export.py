import csv

import h5py
import numpy as np
from corpora import save
from support import histograms

NAMES = ['=HYPERLINK("x")', "a,b;c", "水\n2", "-1", "@sum", "empty"]
SAFE = ["'" + NAMES[0], *NAMES[1:4], "'@sum", "empty"]


def corpus(aitch):
    counts = histograms(6, 5)[0]
    counts[5] = 0
    return aitch.corpus(counts, sample_names=NAMES, labels=["+a", "b", "+a", "b", "b", "b"])


def export(aitch, result, name="table.csv"):
    aitch("export", result, "-o", name, "--force", "--memory", "4M")  # in small batches
    with open(aitch.folder / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def test_neighbours_keep_their_names_as_text(aitch):
    save(aitch, "queries.csv", "id,a,b,c,d,e\nq,1,2,3,4,5\n")
    for queries, names in [([], SAFE), (["--queries", "queries.csv"], ["q"])]:
        aitch("knn", corpus(aitch), *queries, "--metric", "fisher", "-k", 2, "-o", "neighbors.h5", "--force")
        indices, distances = aitch.read("neighbors.h5", "indices", "distances")
        table = export(aitch, "neighbors.h5", "table.tsv")
        assert len(table) == (indices >= 0).sum()
        for line in table:
            row, place = int(line["row"]), int(line["rank"]) - 1
            assert (line["sample"], line["neighbor"]) == (names[row], SAFE[indices[row, place]])
            assert int(line["neighbor_row"]) == indices[row, place]
            assert np.float32(line["distance"]) == distances[row, place]


def test_clusters_name_their_medoids(aitch):
    aitch("cluster", corpus(aitch), "--metric", "fisher", "--clusters", 2, "-o", "clusters.h5")
    medoids, assignments = aitch.read("clusters.h5", "medoids", "assignments")
    table = export(aitch, "clusters.h5")
    assert [line["sample"] for line in table] == SAFE
    assert [line["cluster"] for line in table] == [*map(str, assignments[:5]), ""]
    assert [line["medoid"] for line in table] == [*(SAFE[row] for row in medoids[assignments[:5]]), ""]


def test_predictions_name_their_classes_and_mark_the_holdout(aitch):
    counts, labels = histograms(900, 5, classes=2)
    aitch.corpus(counts, labels=labels, class_names=["+a", "b"])
    aitch("classify", "corpus.h5", "--metric", "fisher", "--holdout", 0.3, "--classifier", "knn", "-o", "guesses.h5")
    guesses, scores, held_out = aitch.read("guesses.h5", "labels", "scores", "holdout_rows")
    table = export(aitch, "guesses.h5")
    assert [line["label"] for line in table] == [("'+a", "b")[guess] for guess in guesses]
    assert [np.float32(line["score_+a"]) for line in table] == scores[:, 0].tolist()
    assert [int(line["row"]) for line in table if line["held_out"] == "1"] == held_out.tolist()


def test_a_matrix_has_names_on_both_sides(aitch):
    aitch("kernel", corpus(aitch), "--metric", "fisher", "-o", "matrix.h5")
    table = export(aitch, "matrix.h5")
    assert list(table[0]) == ["", *SAFE] and [line[""] for line in table] == SAFE
    values = np.array([[line[name] or "nan" for name in SAFE] for line in table], "f4")
    assert np.array_equal(values, aitch.read("matrix.h5", "X"), equal_nan=True)


def test_a_model_lists_its_bins_with_their_taxonomy(aitch):
    save(aitch, "otus.tsv", "#OTU ID\tx\ty\tz\ttaxonomy\nu\t1\t2\t9\tk__A; p__B\nv\t3\t1\t1\tk__C\n")
    aitch("learn", "otus.tsv", "-o", "model.h5")
    table = export(aitch, "model.h5")
    assert [(line["feature"], line["description"]) for line in table] == [("u", "k__A; p__B"), ("v", "k__C")]
    assert [float(line["lambda"]) for line in table] == aitch.read("model.h5", "lambda").tolist()


def test_only_force_replaces_another_table_and_only_results_are_exported(aitch):
    with h5py.File(aitch.folder / "model.h5", "w") as file:
        file["alpha"], file["lambda"] = [1.0, 2.0], [0.25, 0.75]
    for _ in range(2):
        aitch("export", "model.h5", "-o", "table.csv", ranks=2)
    assert (aitch.folder / "table.csv").read_text() == "bin,alpha,lambda\n0,1,0.25\n1,2,0.75\n"
    assert "--force" in aitch.refusal("export", "model.h5", "-o", save(aitch, "mine.csv", "a,b\n"))
    assert (aitch.folder / "mine.csv").read_text() == "a,b\n"
    assert "not a result" in aitch.refusal("export", corpus(aitch), "-o", "other.csv")
    assert not list(aitch.folder.glob("other*"))
