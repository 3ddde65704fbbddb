"""How the time of an atlas of short documents grows with ten times the rows, on one core."""

import harness
import numpy as np

SMALL, LARGE = 30_000, 300_000


def main() -> None:
    results = {}
    for metric, options in (("learned", ()), ("sqrt-tfidf", ("--metric", "sqrt-tfidf"))):
        small = [harness.atlas(harness.documents(SMALL), *options).seconds for _ in range(3)]
        large = harness.atlas(harness.documents(LARGE), *options)
        graph, growth = large.summary["graph"], large.seconds / float(np.median(small))
        results[metric] = growth
        print(
            f"{metric}: {np.median(small):.1f} s and {large.seconds:.1f} s, {growth:.1f} times;",
            f"{large.peak_megabytes:.0f} MB, recall {graph['recall']['measured']:.3f},",
            "short vectors" if graph["short_vectors"]["used"] else "whole rows",
            flush=True,
        )
    harness.record("atlas-documents", results)


if __name__ == "__main__":
    main()
