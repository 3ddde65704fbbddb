"""aitch atlas on raw texts, beside CountVectorizer, singular directions, Leiden and UMAP, with one core each."""

import argparse
import time
import warnings
from pathlib import Path

import atlas_peers
import harness
import numpy as np
import pandas as pd
import scanpy
from atlas_speed import warm_up_numba
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

WORDS, TOPICS = 50_000, 40


def raw_texts(rows: int) -> Path:
    """Documents of about 200 made-up words, whose frequencies follow Zipf's law. A third come from one topic."""
    path = harness.OUT / f"texts-{rows}.csv"
    if path.exists():
        return path
    random = np.random.default_rng(3)
    letters = np.array(list("etaoinshrdlucmfwypvbgk"))
    words = ["".join(random.choice(letters, 2 + int(np.log(rank + 1) * 0.6))) for rank in range(WORDS)]
    forms = np.array([words, [f"{word}," for word in words], [f"{word}." for word in words], [*map(str.title, words)]])
    common = 1 / (2.7 + np.arange(WORDS))
    ends = np.cumsum(
        [*(common * random.lognormal(0, 2 - 2 / (1 + np.arange(WORDS) / 100), (TOPICS, WORDS))), common], 1
    )
    labels, texts = random.integers(TOPICS, size=rows), []
    for label in labels:
        length = int(random.lognormal(np.log(180), 0.5)) + 10
        parts = ((label, length // 3), (random.integers(TOPICS), length // 6), (TOPICS, length // 2))
        drawn = np.concatenate([np.searchsorted(ends[one], random.random(size) * ends[one, -1]) for one, size in parts])
        texts.append(
            " ".join(forms[random.choice(4, len(drawn), p=[0.8, 0.06, 0.06, 0.08]), random.permutation(drawn)])
        )
    pd.DataFrame({"label": labels, "text": texts}).to_csv(path, index=False)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    harness.OUT.mkdir(exist_ok=True)
    path = raw_texts(options.rows)
    counting = harness.aitch("convert", path, "--text", "text", output=harness.OUT / "words.h5").seconds
    run = harness.atlas(path, "--text", "text")
    ari = 100 * run.summary["labels"]["ari"]
    print(f"aitch: {counting:.1f} s to count and save; {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB, ARI {ari:.0f}")
    if options.no_peer:
        return
    warm_up_numba()
    started = time.perf_counter()
    table = pd.read_csv(path)
    counts = CountVectorizer(min_df=2, dtype=np.float32).fit_transform(table["text"])
    their_counting = time.perf_counter() - started
    directions = TruncatedSVD(100, n_iter=3).fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    data = scanpy.AnnData(obsm={"X_pca": normalize(directions)}, shape=(len(table), 0))
    scanpy.pp.neighbors(data, atlas_peers.NEIGHBORS, use_rep="X_pca")
    scanpy.tl.leiden(data, flavor="igraph", n_iterations=2)
    scanpy.tl.umap(data)
    seconds, ari = time.perf_counter() - started, 100 * adjusted_rand_score(table["label"], data.obs["leiden"])
    print(f"peer: {their_counting:.1f} s to count; {seconds:.1f} s, ARI {ari:.0f}")
    ratios = {"counting": their_counting / counting, "atlas": seconds / run.seconds}
    print("times as fast:", ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items()))
    harness.record("atlas-texts", ratios)


if __name__ == "__main__":
    main()
