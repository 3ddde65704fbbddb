import numpy as np
from support import histograms


def test_exact_search_asks_again_where_one_rank_holds_most_neighbours(aitch):
    counts, labels = histograms(600, 24, classes=12)
    counts = counts[np.argsort(labels)]
    counts[100:160] = counts[100]
    knn = ("knn", aitch.corpus(counts), "--metric", "fisher", "--search", "exact", "-k", 40)
    aitch(*knn, "-o", "1.h5")
    aitch(*knn, "-o", "7.h5", ranks=7)
    assert np.array_equal(aitch.read("1.h5", "indices"), aitch.read("7.h5", "indices"))
