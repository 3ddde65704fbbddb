"""Labels joined by name, and bins matched by name."""

import h5py
import numpy as np
import pytest
from corpora import convert, read_corpus, refusal, save
from support import histograms, mapped

TABLE = "id,a,b,c\ns1,1,2,3\ns2,4,5,6\ns3,7,8,9\ns4,3,1,1\n"


@pytest.mark.parametrize("ranks", [1, 3])
def test_labels_are_joined_by_name(aitch, ranks):
    lines = [
        "#SampleID\tsite\tday",
        "#q2:types\tcategorical\tnumeric",
        "s4\t-1\t1",
        "s9\tear\t2",
        "s1\tgut\t",
        "s3\t-1",
    ]
    save(aitch, "metadata.tsv", "\r\n".join(lines))
    options = ["--labels-file", "metadata.tsv", "--labels", "site"]
    corpus = convert(aitch, save(aitch, "table.csv", TABLE), *options, ranks=ranks)
    assert corpus.labels == ["gut", None, "-1", "-1"] and corpus.classes == ["-1", "gut"]
    assert "3 of 4 samples matched" in corpus.messages
    aitch("transform", "table.csv", *options, "--metric", "fisher", "-o", "mapped.h5", ranks=ranks)
    assert read_corpus(aitch.folder / "mapped.h5").labels == corpus.labels


LABEL_FILES = {
    "a list": "x\nNA\ny\nx\n",
    "a list with a heading": "kind\nx\nNA\ny\nx\n",
    "pairs": "s4,x\ns3,y\ns1,x\n",
    "pairs with a title": "Study 4\nsample;kind\ns4;x\ns3;y\ns2;\ns1;x\n",
    "names last": "kind,Sample ID\nx,s4\ny,s3\nx,s1\n",
    "r": '"label"\t"age"\n"s4"\t"x"\t1\n"s3"\t"y"\t2\n"s1"\t"x"\t3\n',
}


@pytest.mark.parametrize("content", LABEL_FILES.values(), ids=LABEL_FILES)
def test_kinds_of_labels_file(aitch, content):
    corpus = convert(aitch, save(aitch, "table.csv", TABLE), "--labels-file", save(aitch, "labels.csv", content))
    assert corpus.labels == ["x", None, "y", "x"]


def test_labels_that_look_like_slips_get_a_warning(aitch):
    for content, words in [("gut\nGut.\ngut\nskin\n", "'Gut.' and 'gut'"), ("s1\ns2\ns3\ns4\n", "a class of its own")]:
        assert (
            words
            in convert(aitch, save(aitch, "table.csv", TABLE), "--labels-file", save(aitch, "y", content)).messages
        )


def test_labels_from_another_hdf5_file(aitch):
    aitch.corpus(np.eye(2), "known.h5", sample_names=["s3", "s1"], labels=[0, 1], class_names=["y", "x"])
    assert convert(aitch, save(aitch, "table.csv", TABLE), "--labels-file", "known.h5").labels == ["x", None, "y", None]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,site\nt1,x\nt2,y\n", "0 of 4 samples matched"),
        ("id,site\na,x\nb,y\n", "--transpose"),
        ("id,site\ns1,x\ns2,x\ns1,y\n", "line 4: 's1' is named again"),
        ("id,site,day\ns1,x,1\ns2,x,1\n", "'site', 'day'"),
        ("x\ny\nx\ny\nx\n", "5 entries"),
    ],
)
def test_labels_that_do_not_fit_are_refused(aitch, content, words):
    assert words in refusal(aitch, save(aitch, "table.csv", TABLE), "--labels-file", save(aitch, "labels.csv", content))


def test_as_many_labels_as_bins_suggests_transposing(aitch):
    counts, labels = histograms(5000, 200)
    np.savetxt(aitch.folder / "labels.txt", labels)
    aitch.corpus(counts.T, labels=labels)
    for options in ([], ["--labels-file", "labels.txt"]):
        message = refusal(aitch, "corpus.h5", *options)
        assert "200 x 5000" in message and "--transpose" in message
    corpus = convert(aitch, "corpus.h5", "--transpose", "--labels-file", "labels.txt")
    assert np.array_equal(corpus.counts, counts) and corpus.labels == [str(label) for label in labels]


def test_bins_get_names_or_a_taxonomy_from_a_file(aitch):
    save(
        aitch, "taxonomy.tsv", "Feature ID\tTaxon\tConfidence\n#q2:types\tcategorical\t\nc\tk__C\t1\na\tk__A; p__\t1\n"
    )
    corpus = convert(aitch, save(aitch, "table.csv", TABLE), "--bin-names", "taxonomy.tsv")
    assert corpus.descriptions == ["k__A; p__", "", "k__C"] and "2 of 3 bins" in corpus.messages
    corpus = convert(aitch, save(aitch, "x.svm", "1 1:2 2:1\n"), "--bin-names", save(aitch, "words", "u\nv\nw\n"))
    assert corpus.counts.tolist() == [[2, 1, 0]] and corpus.features == ["u", "v", "w"]
    assert "2 names for 3 bins" in refusal(aitch, "table.csv", "--bin-names", save(aitch, "words", "u\nv\n"))


def test_a_result_with_other_names_is_not_taken_for_this_one(aitch):
    transform = ["transform", save(aitch, "table.csv", TABLE), "--metric", "fisher", "-o", "mapped.h5"]
    aitch(*transform)
    aitch(*transform, ranks=2)
    assert "names" in aitch.refusal(*transform, "--bin-names", save(aitch, "words", "u\nv\nw\n"))


def test_other_bins_than_a_models_are_refused_or_aligned(aitch):
    with h5py.File(aitch.folder / "model.h5", "w") as file:
        file["alpha"], file["lambda"], file["feature_names"] = np.ones(3), [0.5, 0.3, 0.2], ["a", "b", "c"]
    transform = ["transform", "table.csv", "-m", "model.h5", "-o", "mapped.h5"]
    for content, difference in [("c,b,a\n1,2,3\n", "bin 0 is 'c'"), ("c,x,a,y\n1,2,3,4\n5,0,5,0\n", "has 4 bins")]:
        save(aitch, "table.csv", content)
        message = aitch.refusal(*transform)
        assert difference in message and "--align-bins" in message
    assert "30% of a row's mass on average, and 60% at most" in aitch(*transform, "--align-bins", ranks=2).stderr
    expected = mapped([[3, 0, 1], [5, 0, 5]], weights=[0.5, 0.3, 0.2])
    assert np.allclose(aitch.read("mapped.h5", "X"), expected)
    save(aitch, "table.csv", "x,y\n1,2\n")
    assert "no name in common" in aitch.refusal(*transform, "--align-bins")


def test_svmlight_queries_take_the_corpus_s_bins_and_base(aitch):
    save(aitch, "corpus.svm", "1 0:1\n2 1:1\n3 2:1\n4 3:1\n")
    aitch("convert", "corpus.svm", "-o", "corpus.h5")
    save(aitch, "queries.svm", "0 2:5\n0 1:5\n")
    options = ["--queries", "queries.svm", "--metric", "fisher", "-k", 1, "-o", "neighbors.h5", "--force"]
    for corpus in ("corpus.svm", "corpus.h5"):
        aitch("knn", corpus, *options)
        assert aitch.read("neighbors.h5", "indices").tolist() == [[2], [1]]
    save(aitch, "queries.svm", "0 2:3 9:1\n")
    assert "--align-bins" in aitch.refusal("knn", "corpus.svm", *options)
    assert "25%" in aitch("knn", "corpus.svm", *options, "--align-bins").stderr
