"""How knn and cluster grow with the rows and speed up with the ranks, on generated corpora of 200 bins."""

import harness

STAGES: dict[str, list[object]] = {"knn": ["knn"], "cluster": ["cluster", "--clusters", 100]}


def main() -> None:
    corpora = {rows: harness.generated(rows) for rows in (100_000, 1_000_000)}

    def run(stage: str, rows: int, ranks: int) -> harness.Run:
        return harness.aitch(
            *STAGES[stage], corpora[rows], "--metric", "fisher", output=harness.OUT / "result.h5", ranks=ranks
        )

    results = {}
    for stage in STAGES:
        small, large, on_two = run(stage, 100_000, 1), run(stage, 1_000_000, 1), run(stage, 1_000_000, 2)
        results[stage] = {"seconds": [small.seconds, large.seconds, on_two.seconds]}
        print(
            f"{stage}: 10 times the rows take {large.seconds / small.seconds:.1f} times the time "
            f"({small.seconds:.1f} to {large.seconds:.1f} s) "
            f"and {large.peak_megabytes / small.peak_megabytes:.1f} times the memory "
            f"({small.peak_megabytes:.0f} to {large.peak_megabytes:.0f} MB); "
            f"two ranks are {large.seconds / on_two.seconds:.2f} times as fast as one",
            flush=True,
        )
    for name in ["synth", *harness.available(["fashion", "cifar10-sift200"])]:
        path = corpora[100_000] if name == "synth" else harness.corpus_path(name)
        balance = harness.aitch("knn", path, "--metric", "fisher", output=harness.OUT / "result.h5", ranks=8).summary[
            "balance"
        ]
        results[name] = {"balance": [balance]}
        print(f"knn of {name} on 8 ranks: the busiest does {balance:.2f} times the mean work")
    harness.record("growth", results)


if __name__ == "__main__":
    main()
