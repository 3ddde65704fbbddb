"""--embed normals: ordinary points, in kernel and classify."""

import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from faults import contents
from support import SLOWDOWN, command, real_data

EMBED = ("--embed", "normals")
QUICK = (*EMBED, "--sweeps", 128)


def groups(rows=300, dimensions=4, seed=0):
    """A narrow group inside a wide one, and a third apart."""
    labels = np.arange(rows, dtype="i4") % 3
    points = np.random.default_rng(seed).normal(size=(rows, dimensions)) * np.array([0.3, 2, 1])[labels, None]
    points[labels == 2, 0] += 10
    return points, labels


def kernel(aitch, data, *options, **launch):
    aitch("kernel", data, "--diffusion-time", 0.25, *options, "-o", "k.h5", "--force", **launch)
    return aitch.read("k.h5", "X")


def own_group_share(likeness, labels):
    others = likeness - np.diag(np.diag(likeness))
    members = np.eye(labels.max() + 1)[labels]
    return np.mean((others @ members / (members.sum(0) - members)).argmax(1) == labels)


@pytest.mark.parametrize("dimensions", [2, 5, 40])
def test_groups_that_differ_only_in_spread_are_told_apart(aitch, dimensions):
    points, labels = groups(600, dimensions)
    likeness = kernel(aitch, aitch.corpus(points), *EMBED)
    assert own_group_share(likeness, labels) >= 0.93
    assert (likeness == likeness.T).all() and (np.diag(likeness) == 1).all()
    chain = aitch.summary("k.h5")["normals"]
    assert 3 <= chain["components"]["median"] <= 8 and chain["settled"] and not chain["truncation_reached"]


def test_distances_are_fishers_between_the_groups_normals(aitch):
    points, _ = groups(900, 10)
    aitch("kernel", aitch.corpus(points), *EMBED, "-o", "d.h5")
    distances = aitch.read("d.h5", "X")
    assert (np.diag(distances) == 0).all()
    assert np.median(distances[0::3, 1::3]) == pytest.approx(np.sqrt(20) * np.log(2 / 0.3), rel=0.03)
    apart = np.arccosh(1 + (10**2 / 20 + 0.7**2) / (2 * 0.3))
    assert np.median(distances[0::3, 2::3]) == pytest.approx(np.sqrt(20) * apart, rel=0.03)


@pytest.mark.parametrize(
    "job", [("kernel",), ("classify", "--holdout", 0.3), ("classify", "--holdout", 0.3, "--landmarks", 30)]
)
def test_the_same_bits_on_any_ranks(aitch, job):
    points, labels = groups(150)
    data = aitch.corpus(points, labels=labels)
    for ranks in (1, 2, 3):
        aitch(job[0], data, *job[1:], *QUICK, "-o", f"{ranks}.h5", ranks=ranks)
    assert contents(aitch.folder / "1.h5") == contents(aitch.folder / "2.h5") == contents(aitch.folder / "3.h5")


def test_formats_units_and_constant_columns_change_nothing(aitch):
    points, labels = groups(90)
    points[5] = 0
    expected = kernel(aitch, aitch.corpus(points), *QUICK)
    assert np.isfinite(expected).all()
    np.savetxt(aitch.folder / "points.csv", points, delimiter=",")
    scipy.io.mmwrite(aitch.folder / "points.mtx", sp.coo_matrix(points), precision=17)
    lines = [
        f"{label} " + " ".join(f"{j + 1}:{x!r}" for j, x in enumerate(row) if x)
        for label, row in zip(labels, points.tolist(), strict=True)
    ]
    (aitch.folder / "points.svm").write_text("\n".join(lines) + "\n")
    for name in ("points.csv", "points.mtx", "points.svm", aitch.corpus(sp.csr_matrix(points), "sparse.h5")):
        assert (kernel(aitch, name, *QUICK) == expected).all(), name
        assert "--embed normals" in aitch.refusal("kernel", name, "--metric", "fisher", "-o", "no.h5")
    for same in (points * 2.0**900, points * 2.0**-900, np.insert(points, [0, 2], [-7, 0], axis=1)):
        assert (kernel(aitch, aitch.corpus(same), *QUICK) == expected).all()


def test_standardize_evens_out_columns_and_is_suggested(aitch):
    points, _ = groups(90)
    expected = kernel(aitch, aitch.corpus(points), *QUICK, "--standardize")
    data = aitch.corpus(points * [1024, 1, 1, 0.5])
    assert (kernel(aitch, data, *QUICK, "--standardize") == expected).all()
    assert "give --standardize" in aitch("kernel", data, *QUICK, "-o", "wide.h5").stderr


@pytest.mark.parametrize("header", ["", "height\n"])
def test_a_single_column(aitch, header):
    labels = np.arange(100) % 2
    values = np.random.default_rng(0).normal(size=100) - 9 * labels
    (aitch.folder / "line.csv").write_text(header + "".join(f"{value}\n" for value in values))
    assert own_group_share(kernel(aitch, "line.csv", *EMBED), labels) == 1


def test_repeated_rows_are_alike_and_leave_the_rest_apart(aitch):
    points, labels = groups()
    likeness = kernel(aitch, aitch.corpus(np.vstack([points, points[:9], np.full((200, 4), -6.0)])), *EMBED)
    assert (likeness[:9] == likeness[300:309]).all() and (likeness[309:, 309:] == 1).all()
    assert own_group_share(likeness[:300, :300], labels) >= 0.93
    two = kernel(aitch, aitch.corpus(np.tile([[0.0, 0], [1, -1]], (50, 1))), *QUICK)
    assert two[0, 2] == 1 and 0 <= two[0, 1] < 0.01


def test_a_full_mixture_is_warned_of(aitch):
    done = aitch("kernel", aitch.corpus(groups()[0]), *QUICK, "--truncation", 2, "-o", "k.h5")
    assert "raise --truncation" in done.stderr and "components in use: 2" in done.stdout
    assert aitch.summary("k.h5")["normals"]["truncation_reached"]


@pytest.mark.parametrize("options", [(), ("--landmarks", 40)])
def test_new_points_are_embedded_from_the_saved_samples(aitch, options):
    (points, labels), (new, truth) = groups(), groups(seed=1)
    new[0], new[1] = 0, 1e300
    data, queries = aitch.corpus(points, labels=labels), aitch.corpus(new, "new.h5", labels=truth)
    aitch("classify", data, *QUICK, *options, "--seed", 3, "--queries", queries, "--save", "c.h5", "-o", "p.h5")
    assert aitch.summary("p.h5")["accuracy"]["mean"] > 0.96
    aitch("classify", aitch.corpus(new[::-1], "turned.h5"), "--trained", "c.h5", "-o", "again.h5", threads=2)
    assert (aitch.read("again.h5", "scores")[::-1] == aitch.read("p.h5", "scores")).all()
    drawn = kernel(aitch, data, *QUICK, "--seed", 3, "--queries", queries)
    assert (kernel(aitch, data, *EMBED, "-m", "c.h5", "--queries", queries) == drawn).all()


@pytest.mark.parametrize(
    ("name", "value"), [("normals/sizes", 0), ("normals/columns", 9), ("normals/variances", np.nan), ("X/indices", 60)]
)
def test_a_damaged_classifier_is_refused(aitch, name, value):
    points, labels = groups(60)
    data = aitch.corpus(points, labels=labels)
    aitch("classify", data, *QUICK, "--save", "c.h5", "-o", "p.h5")
    with h5py.File(aitch.folder / "c.h5", "r+") as file:
        file[name][0] = value
    assert "damaged" in aitch.refusal("classify", data, "--trained", "c.h5", "-o", "q.h5")


def test_refusals(aitch):
    points, labels = groups(60)
    data = aitch.corpus(points, labels=labels)
    aitch("kernel", data, *QUICK, "-o", "k.h5")
    points[7, 2] = np.nan
    (aitch.folder / "ab.csv").write_text("a,b\n1,-2\n-3,4\n0,1\n")
    (aitch.folder / "a.csv").write_text("a\n1\n-3\n")
    (aitch.folder / "gap.csv").write_text('a\n1\n""\n-3\n')
    (aitch.folder / "hole.csv").write_text("a,b\n1,-2\n-3,NA\n0,1\n")
    (aitch.folder / "marks.csv").write_text("a;b\n-123,456;1\n2;-3\n")
    for words, *arguments in [
        ("for histograms", "kernel", data, *EMBED, "--metric", "fisher"),
        ("belong to --embed", "kernel", data, "--metric", "fisher", "--sweeps", 200),
        ("--sweeps", "kernel", data, *EMBED, "--sweeps", 5),
        ("already drawn", "kernel", data, *QUICK, "-m", "k.h5"),
        ("--classifier knn", "classify", data, *EMBED, "--classifier", "knn", "--holdout", 0.5),
        ("ordinary points", "knn", data, "-m", "k.h5"),
        ("row 7, column 2", "kernel", aitch.corpus(points, "nan.h5"), *EMBED),
        ("the same point", "kernel", aitch.corpus(np.ones((5, 3)), "same.h5"), *EMBED),
        ("lacks the column 'b'", "kernel", "ab.csv", *EMBED, "--queries", "a.csv", "--align-bins"),
        ("the line above is empty", "kernel", "gap.csv", *EMBED),
        ("fill it in", "kernel", "hole.csv", *EMBED),
        ("thousands separator", "kernel", "marks.csv", *EMBED),
    ]:
        assert words in aitch.refusal(*arguments, "-o", "out.h5")


def test_a_killed_sampler_resumes(aitch):
    points, labels = groups(600)
    job = ("classify", aitch.corpus(points, labels=labels), *EMBED, "--holdout", 0.5, "--checkpoint", "saved")
    aitch(*job, "-o", "whole.h5")
    with subprocess.Popen(command(*job, "--checkpoint-every", 0, "-o", "p.h5"), cwd=aitch.folder) as process:
        deadline = time.monotonic() + 60 * SLOWDOWN
        while not (aitch.folder / "saved" / "normals.aitch-checkpoint").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert "resuming normals" in aitch(*job, "-o", "p.h5", threads=2).stderr
    assert contents(aitch.folder / "p.h5") == contents(aitch.folder / "whole.h5")


def test_heart_disease(aitch):
    aitch("classify", real_data("formats/heart_scale"), *EMBED, "--standardize", "--holdout", 0.3, "-o", "p.h5")
    assert aitch.summary("p.h5")["accuracy"]["mean"] > 0.7
