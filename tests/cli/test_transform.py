import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from support import histograms, mapped


def write_model(aitch, bins):
    random = np.random.default_rng(1)
    alpha, weights = random.uniform(0.5, 2, bins), random.dirichlet(np.ones(bins))
    with h5py.File(aitch.folder / "model.h5", "w") as file:
        file["alpha"], file["lambda"] = alpha, weights
    return alpha, weights


@pytest.mark.parametrize("sparse", [False, True])
def test_rows_are_mapped_alike_on_any_ranks(aitch, sparse):
    counts, labels = histograms(3001, 120, depth=60)
    counts[57] = 0
    names = [f"sample {row}".encode() for row in range(3001)]
    corpus = aitch.corpus(sp.csr_matrix(counts) if sparse else counts, labels=labels, sample_names=names)
    alpha, weights = write_model(aitch, 120)
    results = []
    for ranks in (1, 3):
        output = f"{ranks}.h5"
        aitch("transform", corpus, "-m", "model.h5", "-o", output, ranks=ranks)
        if sparse:
            parts = aitch.read(output, "X/data", "X/indices", "X/indptr")
            results.append(sp.csr_matrix(tuple(parts), shape=counts.shape).toarray())
        else:
            results.append(aitch.read(output, "X"))
    assert results[0].dtype == np.float32 and np.array_equal(*results, equal_nan=True)
    assert np.allclose(np.delete(results[0], 57, 0), mapped(np.delete(counts, 57, 0), alpha, weights), atol=2e-7)
    assert not results[0][57].any() if sparse else np.isnan(results[0][57]).all()
    assert list(aitch.read(output, "empty_rows")) == [57] and list(aitch.read(output, "sample_names")) == names
    assert np.array_equal(aitch.read(output, "labels"), labels)


def test_a_stored_projection_treats_new_rows_alike(aitch):
    counts, _ = histograms(500, 40)
    aitch("transform", aitch.corpus(sp.csr_matrix(counts)), "--metric", "fisher", "--components", 8, "-o", "a.h5")
    aitch("transform", aitch.corpus(counts[:3], "new.h5"), "-m", "a.h5", "-o", "b.h5", ranks=5)
    points = aitch.read("a.h5", "X")
    assert points.shape == (500, 8) and np.allclose(np.linalg.norm(points, axis=1), 1, atol=1e-6)
    assert np.allclose(aitch.read("b.h5", "X"), points[:3], atol=1e-6)


def test_refusals_leave_no_file(aitch):
    corpus = aitch.corpus(histograms(20, 10)[0])
    write_model(aitch, 11)
    assert "angle" in aitch.refusal("transform", corpus, "--metric", "tv", "-o", "a.h5")
    assert "--align-bins" in aitch.refusal("transform", corpus, "-m", "model.h5", "-o", "a.h5", ranks=2)
    assert sorted(path.name for path in aitch.folder.iterdir()) == [corpus, "model.h5"]
