"""Clusters that can be trusted: small groups are found, noise and depth make none, and the tree holds together."""

import csv

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score
from support import mapped
from test_atlas import FISHER, summary


def drawn(sizes, bins=300, depth=1000, seed=0, families=None, draws=None):
    """Each group is one multinomial. Groups of one family are more alike than others."""
    random = np.random.default_rng(seed)
    logs = random.normal(size=bins) + random.normal(size=(len(sizes), bins))
    if families is not None:
        logs = 0.6 * logs + random.normal(size=(max(families) + 1, bins))[families]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return (draws or random).multinomial(depth, (np.exp(logs) / np.exp(logs).sum(1, keepdims=True))[labels]), labels


def clusters_of(aitch, counts, *options, out="out"):
    aitch("atlas", aitch.corpus(counts, f"{out}.h5"), *options, "-o", out)
    return aitch.read(f"{out}/clusters.h5", "assignments")


def lines_of(aitch, name):
    with open(aitch.folder / name, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "sizes",
    [[1980, 20], [10000, 20], [2000, 60, 60, 60], [20] * 300, [10] * 40, [10, 10, 10], [12500] * 4 + [150]],
    ids=lambda sizes: f"{len(sizes)} groups of {sizes[-1]} to {sizes[0]}",
)
def test_groups_that_are_apart_are_parted_however_small_or_many(aitch, sizes):
    counts, labels = drawn(sizes, bins=100)
    assert adjusted_rand_score(labels, clusters_of(aitch, counts, *FISHER)) == 1
    assert summary(aitch)["graph"]["structure"]["clear"]
    tree = summary(aitch)["clusters"]["tree"]
    assert tree["chosen"] == len(tree["levels"]) - 1 and all(one["apart"] is not False for one in tree["levels"][-1])


def test_stray_ties_draw_no_noise_into_a_small_group(aitch):
    counts, labels = drawn([1980, 20], draws=np.random.default_rng([1, 0]))  # some of the 20 list rows of the others
    assert adjusted_rand_score(labels, clusters_of(aitch, sp.csr_matrix(counts))) == 1


@pytest.mark.parametrize("count", [3, 4, 5])
def test_a_given_number_of_clusters_need_not_be_of_one_size(aitch, count):
    counts, labels = drawn([2000, 60, 60, 60])
    clusters = clusters_of(aitch, counts, *FISHER, "--clusters", count)
    assert len(set(clusters)) == count and len(set(zip(labels, clusters, strict=True))) == max(count, 4)


def test_one_multinomial_is_hardly_ever_cut(aitch):
    random, cut = np.random.default_rng(1), 0
    for table in range(40):
        rows, bins, depth = (int(np.exp(random.uniform(*np.log(ends)))) for ends in ([20, 2000], [3, 2000], [20, 2e4]))
        depths = np.ceil(depth * random.lognormal(0, random.choice([0, 0.4, 1]), rows)).astype(int)
        counts = drawn([rows], bins, depths, seed=table)[0]
        clusters_of(aitch, counts, *FISHER, "--min-total", 0, out=f"t{table}")
        cut += aitch.read(f"t{table}/clusters.h5", "levels").max() > 0
    assert cut <= 2


def test_texts_of_a_few_words_are_not_taken_for_noise(aitch):
    random = np.random.default_rng(0)
    labels, weights = np.arange(3000) % 15, np.tile(1 / np.arange(10, 3010), (15, 1))
    for topic in range(15):
        weights[topic, random.choice(3000, 6)] += 0.3
    counts = random.multinomial(7, (weights / weights.sum(1, keepdims=True))[labels])
    assert adjusted_rand_score(labels, clusters_of(aitch, counts, "--metric", "sqrt-tfidf", "--min-total", 0)) > 0.3


def test_depth_makes_no_cluster_but_does_not_hide_one(aitch):
    counts, labels = drawn([600, 300, 300], bins=2000, depth=np.repeat([500, 5000, 500, 5000], 300))
    assert adjusted_rand_score(labels, clusters_of(aitch, counts)) == 1


def test_a_gradient_is_cut_into_clusters_that_shade_into_each_other(aitch):
    random = np.random.default_rng(0)
    ends, along = random.dirichlet(np.ones(200), 2), random.random((3000, 1))
    clusters = clusters_of(aitch, random.multinomial(2000, along * ends[0] + (1 - along) * ends[1]), *FISHER)
    assert clusters.max() > 0
    assert not any(one["apart"] for level in summary(aitch)["clusters"]["tree"]["levels"] for one in level)
    assert "shading into its siblings" in (aitch.folder / "out/report.html").read_text()


def test_the_order_of_the_rows_changes_nothing(aitch):
    counts = drawn([500, 400, 300], bins=60, depth=12)[0]
    counts[:30] = counts[30]
    order = np.random.default_rng(0).permutation(len(counts))
    first, second = clusters_of(aitch, counts), clusters_of(aitch, counts[order], out="shuffled")
    assert (first[order] == second).all()
    assert (aitch.read("out/map.h5", "X")[order] == aitch.read("shuffled/map.h5", "X")).all()


FAMILIES = np.array([0, 1, 2, 0, 1, 2, 0, 1, 2])


@pytest.fixture
def family_tree(aitch):
    counts, labels = drawn([150, 140, 130, 120, 110, 100, 90, 80, 70], families=FAMILIES)
    assert (clusters_of(aitch, counts, *FISHER) == labels).all()
    return counts, labels


def test_levels_nest_and_have_markers_against_siblings(aitch, family_tree):
    counts, labels = family_tree
    levels, medoids = aitch.read("out/clusters.h5", "levels", "tree/medoids")
    assert levels.dtype == np.int32 and (levels == np.c_[FAMILIES[labels], labels]).all()
    assert (levels[medoids[:3], 0] == range(3)).all() and (levels[medoids[3:], 1] == range(9)).all()
    bins, effects = aitch.read("out/markers.h5", "against_siblings/bins", "against_siblings/effects")
    for cluster in range(9):
        own = mapped(counts)[:, bins[3 + cluster]]
        inside, kin = own[labels == cluster], own[(FAMILIES[labels] == FAMILIES[cluster]) & (labels != cluster)]
        expected = (inside.mean(0) - kin.mean(0)) / np.sqrt((inside.var(0) + kin.var(0)) / 2)
        assert effects[3 + cluster] == pytest.approx(expected, rel=1e-3)
    aitch("export", "out", "--siblings", "-o", "markers.csv")
    assert [line["path"] for line in lines_of(aitch, "markers.csv")[::25]][2:7] == ["2", "0.0", "1.0", "2.0", "0.1"]


def test_the_map_keeps_a_family_together(aitch, family_tree):
    places, labels = aitch.read("out/map.h5", "X"), family_tree[1]
    centres = np.array([places[labels == label].mean(0) for label in range(9)])
    apart, kin = np.linalg.norm(centres[:, None] - centres, axis=2), FAMILIES[:, None] == FAMILIES
    assert apart[kin & (apart > 0)].mean() < 0.7 * apart[~kin].mean()


def test_a_cluster_with_structure_of_its_own_has_children(aitch):
    counts, labels = drawn([200] * 4, families=[0, 0, 1, 1])
    clusters_of(aitch, counts, *FISHER, "--clusters", 2)
    coarse, fine = aitch.read("out/clusters.h5", "levels").T
    assert adjusted_rand_score(labels // 2, coarse) == adjusted_rand_score(labels, fine) == 1


def test_an_export_chooses_the_rows_of_a_deeper_atlas(aitch, family_tree):
    labels = family_tree[1]
    aitch("export", "out", "-o", "rows.csv")
    assert [line["path"] for line in lines_of(aitch, "rows.csv")] == [f"{one % 3}.{one // 3}" for one in labels]
    for name, where, kept in (("a", "cluster=3,5", np.isin(labels, [3, 5])), ("b", "path=1", FAMILIES[labels] == 1)):
        aitch("atlas", "out.h5", *FISHER, "--metadata", "rows.csv", "--where", where, "-o", name, ranks=2)
        clusters = aitch.read(f"{name}/clusters.h5", "assignments")
        assert ((clusters >= 0) == kept).all() and adjusted_rand_score(labels[kept], clusters[kept]) == 1
        aitch("export", name, "-o", f"{name}.csv")
        assert [line["left_out"] for line in lines_of(aitch, f"{name}.csv")] == np.where(
            kept, "", "not chosen"
        ).tolist()


def test_names_reach_reports_exports_and_queries_but_never_other_clusters(aitch, family_tree):
    counts, labels = family_tree
    names = aitch.folder / "out/names.csv"
    names.write_bytes(text := b"Cluster;Name\r\n0;<b>T cells</b>\r\n\r\n4;=B\r\n")
    aitch("report", "out")
    assert "Cluster 0: &#60;b&#62;T cells" in (aitch.folder / "out/report.html").read_text()
    aitch("query", "out", aitch.corpus(counts[::40] + 1, "new.h5"), "-o", "answers.h5")
    for source, own in (("out", labels), ("answers.h5", labels[::40])):
        aitch("export", source, "-o", "named.csv", "--force")
        lines = lines_of(aitch, "named.csv")
        assert [line["name"] for line in lines] == [{0: "<b>T cells</b>", 4: "'=B"}.get(one, "") for one in own]
        assert [line["path"] for line in lines] == [f"{one % 3}.{one // 3}" for one in own]

    assert "names.csv" in aitch("atlas", "out.h5", *FISHER, "--clusters", 3, "--force", "-o", "out").stderr
    assert "T cells" not in (aitch.folder / "out/report.html").read_text() and names.read_bytes() == text
    aitch("atlas", "out.h5", *FISHER, "--force", "-o", "out")
    assert "T cells" in (aitch.folder / "out/report.html").read_text()
    names.write_text("cluster,name\n9,none\n")
    assert "there is no cluster '9'" in aitch.refusal("export", "out", "-o", "other.csv")
