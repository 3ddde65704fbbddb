"""aitch contrast beside limma-voom and edgeR for its findings, and beside scikit-bio for its speed."""

import argparse
import os
import subprocess
import time
from pathlib import Path

import anndata
import harness
import numpy as np
import pandas as pd
import skbio
from atlas_cells import wide_cells
from skbio.stats.distance import permanova
from sklearn.metrics import pairwise_distances

FOLDER = harness.OUT / "contrast"
# Their usual filter, at 10 counts, would cost them half their power on shallow studies.
R_PEERS = """
suppressMessages(library(edgeR))
known <- read.csv('known.csv', colClasses = 'character')
design <- if (is.null(known$block)) model.matrix(~arm, known) else model.matrix(~block + arm, known)
y <- DGEList(t(read.csv('counts.csv', check.names = FALSE)))
y <- calcNormFactors(y[filterByExpr(y, design, min.count = 2), , keep.lib.sizes = FALSE])
voomed <- topTable(eBayes(lmFit(voom(y, design), design)), ncol(design), Inf, sort.by = 'none')
edged <- topTags(glmQLFTest(glmQLFit(estimateDisp(y, design), design)), Inf, sort.by = 'none')$table
write.csv(data.frame(voom_p = voomed$P.Value, voom = voomed$adj.P.Val, edgeR_p = edged$PValue, edgeR = edged$FDR,
                     row.names = rownames(y)), 'peers.csv')
"""


def contrast(data: list[Path], *options: object) -> harness.Run:
    for stale in FOLDER.glob("*.h5"):  # or it would keep them
        stale.unlink()
    return harness.aitch("contrast", *data, *options, output=FOLDER)


def q_values(counts: np.ndarray, known: pd.DataFrame) -> pd.DataFrame:
    """Of each tool, for each bin."""
    pd.DataFrame(counts).to_csv(harness.OUT / "counts.csv", index=False)
    known.to_csv(harness.OUT / "known.csv", index=False)
    subprocess.run(["Rscript", "-e", R_PEERS], cwd=harness.OUT, check=True)
    data = harness.save(harness.OUT / "study.h5", counts)
    within = ["--within", "block"] if "block" in known else []
    contrast([data], "--metadata", harness.OUT / "known.csv", "--by", "arm", *within)
    ours = pd.read_csv(FOLDER / "bins.csv", index_col="feature")["q"]
    return pd.read_csv(harness.OUT / "peers.csv", index_col=0).reindex(range(counts.shape[1])).assign(aitch=ours)


def on_airway() -> None:
    if "AITCH_DATA" not in os.environ:
        print("AITCH_DATA is not set: skipping airway")
        return
    data = anndata.read_h5ad(Path(os.environ["AITCH_DATA"], "designs", "airway.h5ad"))
    known = pd.DataFrame({"arm": data.obs["treatment"], "block": data.obs["cell_line"]})
    q = q_values(harness.dense(data.X).astype(int), known)
    for peer in ("voom", "edgeR"):
        share = 100 * np.mean(q.nsmallest(500, f"{peer}_p")["aitch"] < 0.05)
        print(f"airway: {share:.1f}% of the first 500 of {peer} are found; it finds {(q[peer] < 0.05).sum()} in all")
    print(f"airway: aitch finds {(q['aitch'] < 0.05).sum()}")


def on_generated(name: str, each: int, bins: int, depth: float, noise: float, trials: int = 10) -> dict[str, float]:
    """Negative binomial counts at uneven depths, in which a tenth of the bins change, two in three of them upward."""
    scores = []
    for seed in range(trials):
        random, arm = np.random.default_rng(seed), np.arange(2 * each) % 2
        changed = random.random(bins) < 0.1
        changes = changed * random.choice([-1, 1, 1], bins) * random.uniform(0.4, 1.5, bins) * (1 + noise)
        shares = np.exp(random.normal(0, 2, bins) + np.outer(arm, changes))
        means = shares / shares.sum(1, keepdims=True) * random.lognormal(np.log(depth), 0.3, (2 * each, 1))
        dispersions = noise**2 * random.lognormal(0, 0.5, bins)
        counts = random.poisson(means * random.gamma(1 / dispersions, dispersions, means.shape))
        found = q_values(counts, pd.DataFrame({"arm": np.array(["a", "b"])[arm]}))[["aitch", "voom", "edgeR"]] < 0.05
        false, power = found[~changed].sum() / found.sum().clip(1), found[changed].mean()
        scores.append(100 * pd.concat([false.add_suffix(" FDR"), power.add_suffix(" power")]))
    mean = pd.DataFrame(scores).mean()
    print(f"{name}:", ", ".join(f"{key} {value:.1f}" for key, value in mean.items()), flush=True)
    return mean.to_dict()


def with_arms(path: Path) -> tuple[np.ndarray, list[object]]:
    arms = np.random.default_rng(0).choice(["a", "b"], len(harness.read(path, "labels")))
    pd.DataFrame({"arm": arms}).to_csv(harness.OUT / "arms.csv", index=False)
    return arms, ["--metadata", harness.OUT / "arms.csv", "--by", "arm"]


def speed(rows: int = 5000) -> None:
    """The peer gets its distances from one matrix product, which is quicker than scikit-bio's own."""
    path = harness.generated(rows)
    arms, options = with_arms(path)
    started = time.perf_counter()
    chords = pairwise_distances(harness.fisher_points(harness.read(path)))
    theirs = permanova(skbio.DistanceMatrix(chords, validate=False), arms, permutations=999)
    seconds = time.perf_counter() - started
    print(f"{rows} samples: scikit-bio takes {seconds:.1f} s, and has F {theirs['test statistic']:.2f}")
    for metric in (["--metric", "fisher"], []):
        own = np.median([contrast([path], *options, *metric).seconds for _ in range(3)])
        print(f"  aitch {' '.join(metric)}: {own:.2f} s, which is {seconds / own:.1f} times as fast", flush=True)


def memory(cells: int) -> None:
    path = harness.generated(100_000)
    run = contrast([path], *with_arms(path)[1])
    print(f"100,000 samples: {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB", flush=True)
    # Ten files are each listed under ten names, which costs aitch what a hundred would.
    parts, lines = [wide_cells(cells // 100, batch) for batch in range(10)], ["path,arm"]
    for sample in range(100):
        (link := harness.OUT / f"sample{sample}.h5").unlink(missing_ok=True)
        link.hardlink_to(parts[sample % 10])
        lines.append(f"{link.name},{'ab'[sample // 50]}")
    (harness.OUT / "sheet.csv").write_text("\n".join(lines))
    run = contrast([], "--samples", harness.OUT / "sheet.csv", "--by", "arm", "--groups", "labels")
    print(f"{cells:,} cells in 100 samples and 30 groups: {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["findings", "speed", "memory"])
    parser.add_argument("--cells", type=int, default=1_000_000)
    options = parser.parse_args()
    harness.OUT.mkdir(exist_ok=True)
    if options.what == "findings":
        on_airway()
        studies = {
            "3 against 3, deep": (3, 3000, 2e6, 0.2),
            "8 against 8, shallow": (8, 3000, 1e5, 0.4),
            "30 against 30, like microbes": (30, 400, 1e4, 1.2),
        }
        harness.record("contrasts", {name: on_generated(name, *shape) for name, shape in studies.items()})
    elif options.what == "speed":
        speed()
    else:
        memory(options.cells)


if __name__ == "__main__":
    main()
