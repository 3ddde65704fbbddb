"""The correction of batches beside scanpy with Harmony, and the mapping of a new batch beside scanpy's ingest."""

import argparse
import os
import time
import warnings
from pathlib import Path

import atlas_peers
import h5py
import harmonypy
import harness
import numpy as np
import pandas as pd
import scanpy
import scipy.sparse as sp
from atlas_cells import wide_cells
from atlas_speed import warm_up_numba
from sklearn.metrics import adjusted_rand_score, roc_auc_score


def with_harmony(paths: list[Path]) -> np.ndarray:
    parts = [atlas_peers.filled_rows(path) for path in paths]
    batches = pd.DataFrame({"batch": np.repeat(np.arange(len(parts)), [part.shape[0] for part in parts]).astype(str)})
    data = atlas_peers.with_components(scanpy.AnnData(sp.vstack(parts, "csr")))
    moved = np.asarray(harmonypy.run_harmony(data.obsm["X_pca"], batches, "batch", verbose=False).Z_corr)
    data.obsm["X_pca"] = moved if len(moved) == data.n_obs else moved.T
    return atlas_peers.from_components(data).clusters


def speed(rows: int, files: int = 10) -> dict[str, float]:
    paths = [wide_cells(rows // files, batch) for batch in range(files)]
    labels = np.concatenate([harness.read(path, "labels") for path in paths])
    runs = [harness.atlas(*paths, "--batch-key", "source")]
    warm_up_numba()
    started = time.perf_counter()
    theirs = with_harmony(paths)
    seconds = time.perf_counter() - started
    runs += [harness.atlas(*paths, "--batch-key", "source") for _ in range(2)]
    own = float(np.median([run.seconds for run in runs]))
    return {
        "scanpy and Harmony, s": seconds,
        "aitch, s": own,
        "aitch, MB": runs[0].peak_megabytes,
        "times as fast": seconds / own,
        "their ARI": 100 * adjusted_rand_score(labels, theirs),
        "aitch's ARI": 100 * runs[0].summary["labels"]["ari"],
    }


def ask(counts: harness.Matrix, labels: np.ndarray, batches: np.ndarray, known: np.ndarray, new: np.ndarray) -> tuple:
    """The labels and the novelty that an atlas of the `known` rows gives to the `new`."""
    reference = harness.save(harness.OUT / "reference.h5", counts[known], labels[known])
    with h5py.File(reference, "a") as file:
        file["batch"] = batches[known].astype("S")
    harness.atlas(reference, "--min-total", 0, "--batch-key", "batch")
    queries, output = harness.save(harness.OUT / "queries.h5", counts[new]), harness.OUT / "answers.h5"
    harness.aitch("query", harness.ATLAS, queries, "--batch-key", "all", "--unknown-above", 1, output=output)
    return harness.read(output, "class_names").astype(int)[harness.read(output, "labels")], harness.read(
        output, "novelty"
    )


def ingest(counts: harness.Matrix, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    rows = sp.csr_matrix(counts, dtype="f4")
    reference, queries = scanpy.AnnData(rows[~new]), scanpy.AnnData(rows[new])
    for data in (reference, queries):
        scanpy.pp.normalize_total(data, target_sum=np.median(np.asarray(rows[~new].sum(1))))
        scanpy.pp.log1p(data)
    if reference.n_vars > atlas_peers.VARIABLE_BINS:
        scanpy.pp.highly_variable_genes(reference, n_top_genes=atlas_peers.VARIABLE_BINS)
    scanpy.pp.pca(reference, min(50, min(reference.shape) - 1))
    scanpy.pp.neighbors(reference)
    reference.obs["label"] = pd.Categorical(labels[~new])
    scanpy.tl.ingest(queries, reference, obs="label", embedding_method="pca")
    return np.asarray(queries.obs["label"], int)


def mapping(path: Path, with_peer: bool) -> dict[str, float]:
    """Each batch is held out in turn. For novelty, so is each of its three commonest labels, if it has others."""
    counts, labels, batches = (harness.read(path, name) for name in ("X", "labels", "batch"))
    kept = (labels >= 0) & (np.asarray(counts.sum(1)).ravel() > 0)
    counts, labels, batches = counts[kept], labels[kept], batches[kept]
    scores: dict[str, list[float]] = {"aitch": [], "ingest": [], "auroc": []}
    for batch in np.unique(batches):
        new = batches == batch
        can = np.isin(labels[new], labels[~new])
        scores["aitch"].append(100 * np.mean((ask(counts, labels, batches, ~new, new)[0] == labels[new])[can]))
        if with_peer:
            scores["ingest"].append(100 * np.mean((ingest(counts, labels, new) == labels[new])[can]))
        for label in pd.Series(labels[new][can]).value_counts().index[:3] if path.stem.startswith("sc-") else ():
            known = ~new & (labels != label)
            strange = ~np.isin(labels[new], labels[known])
            if not strange.all():
                scores["auroc"].append(roc_auc_score(strange, ask(counts, labels, batches, known, new)[1]))
    return {name: float(np.mean(values)) for name, values in scores.items() if values}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "mapping"], help="mapping takes the corpora in AITCH_DATA/batches")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--no-peer", action="store_true", help="for mapping")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.what == "speed":
        table = pd.DataFrame({options.rows: speed(options.rows)})
    elif "AITCH_DATA" not in os.environ:
        raise SystemExit("AITCH_DATA is not set: skipping")
    else:
        paths = sorted(Path(os.environ["AITCH_DATA"], "batches").glob("*.h5"))
        table = pd.DataFrame({path.stem: mapping(path, not options.no_peer) for path in paths}).T
        table.loc["mean"] = table.mean()
    print(table.round(2).to_string())
    harness.record(f"atlas-batches-{options.what}", table.to_dict())


if __name__ == "__main__":
    main()
