"""How the time and memory of aitch atlas grow with the rows and shrink with the ranks, on generated rows."""

import harness


def main() -> None:
    small, large = harness.generated(100_000), harness.generated(1_000_000)
    runs = {"small": harness.atlas(small), "large": harness.atlas(large), "eight": harness.atlas(large, ranks=8)}
    print(f"10 times the rows take {runs['large'].seconds / runs['small'].seconds:.1f} times the time")
    for name, run in runs.items():
        print(
            f"{name}: {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB on the fullest rank, "
            f"recall {run.summary['graph']['recall']['measured']:.3f}, ARI {run.summary['labels']['ari']:.3f}"
        )
    harness.record("atlas-growth", {name: run.summary["performance"] for name, run in runs.items()})


if __name__ == "__main__":
    main()
