"""How knn and cluster grow with the rows and speed up with the ranks, on generated corpora of 200 bins."""

import argparse
import statistics

import harness

STAGES: dict[str, list[object]] = {"knn": ["knn"], "cluster": ["cluster", "--clusters", 100]}


def measure_growth(stage: str, runs: int) -> dict[str, list[float]]:
    """Medians. One rank and two take turns, so that both meet the same moods of the machine."""

    def run(rows: int, ranks: int) -> harness.Run:
        options = [harness.generated(rows), "--metric", "fisher"]
        return harness.aitch(*STAGES[stage], *options, output=harness.OUT / "result.h5", ranks=ranks)

    rounds = [(run(100_000, 1), run(1_000_000, 1), run(1_000_000, 2)) for _ in range(runs)]
    small, large, on_two = (statistics.median(run.seconds for run in kind) for kind in zip(*rounds, strict=True))
    little, much = (run.peak_megabytes for run in rounds[0][:2])
    gains = sorted(one.seconds / two.seconds for _, one, two in rounds)
    print(
        f"{stage}: 10 times the rows take {large / small:.1f} times the time ({small:.1f} to {large:.1f} s) "
        f"and {much / little:.1f} times the memory ({little:.0f} to {much:.0f} MB); two ranks are "
        f"{statistics.median(gains):.2f} times as fast as one ({gains[0]:.2f} to {gains[-1]:.2f})",
        flush=True,
    )
    return {"seconds": [small, large, on_two], "gains": gains}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    results = {stage: measure_growth(stage, arguments.runs) for stage in arguments.stages}
    for name in ["synth", *harness.available(["fashion", "cifar10-sift200"])]:
        path = harness.generated(100_000) if name == "synth" else harness.corpus_path(name)
        balance = harness.aitch("knn", path, "--metric", "fisher", output=harness.OUT / "result.h5", ranks=8).summary[
            "balance"
        ]
        results[name] = {"balance": [balance]}
        print(f"knn of {name} on 8 ranks: the busiest does {balance:.2f} times the mean work")
    harness.record("growth", results)


if __name__ == "__main__":
    main()
