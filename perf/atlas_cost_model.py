"""Fits a model of an atlas's time to small simulated runs on wide cells, and tries it on larger ones."""

import math
from dataclasses import asdict, dataclass

import harness
from atlas_cells import wide_cells
from simulated_study import KINDS, simulated

UNIT = 100_000  # cells
SMALL, LARGE, SOME_RANKS = 50_000, UNIT, 16  # of fewer cells, all pairs are compared
UNFITTED = [(400_000, 1), (400_000, 16), (400_000, 64)]


@dataclass
class Timing:
    seconds: float
    searching: float


@dataclass
class Model:
    """One rank takes `fixed + linear n + search n^power` seconds for n units of cells. More ranks share all of that
    but `serial`, and each doubling of their number adds a `loss` to the shares."""

    fixed: float
    linear: float
    search: float
    power: float
    serial: float = 0
    loss: float = 0

    def seconds(self, cells: int, ranks: int) -> float:
        n = cells / UNIT
        alone = self.fixed + self.linear * n + self.search * n**self.power
        return self.serial + (alone - self.serial) / ranks * (1 + self.loss * math.log2(ranks))


def timed(cells: int, ranks: int) -> Timing:
    performance = simulated("atlas", ranks, wide_cells(cells))["performance"]
    search = next(phase for phase in performance["profile"] if phase["name"] == "knn/search")
    timing = Timing(performance["seconds"], sum(search[kind] for kind in KINDS))
    print(f"{cells} cells on {ranks} ranks: {timing.seconds:.2f} s, with {timing.searching:.2f} of search", flush=True)
    return timing


def fit() -> Model:
    small, large = timed(SMALL, 1), timed(LARGE, 1)
    rests = small.seconds - small.searching, large.seconds - large.searching
    linear = (rests[1] - rests[0]) / (1 - SMALL / LARGE)
    model = Model(
        rests[1] - linear, linear, large.searching, math.log(large.searching / small.searching, LARGE / SMALL)
    )
    shared = timed(SMALL, SOME_RANKS).seconds, timed(LARGE, SOME_RANKS).seconds
    slope = (shared[1] - shared[0]) / (large.seconds - small.seconds)
    model.loss = (slope * SOME_RANKS - 1) / math.log2(SOME_RANKS)
    model.serial = (shared[1] - slope * large.seconds) / (1 - slope)
    return model


def main() -> None:
    harness.OUT.mkdir(exist_ok=True)
    model = fit()
    print(model)
    trials = [(cells, ranks, model.seconds(cells, ranks), timed(cells, ranks).seconds) for cells, ranks in UNFITTED]
    for cells, ranks, predicted, measured in trials:
        print(f"{cells} cells on {ranks} ranks: the model gives {predicted:.2f} s, and the run took {measured:.2f}")
    print(f"100 million cells on 1,024 ranks: {model.seconds(100_000_000, 1024):.0f} s")
    harness.record("atlas-cost-model", {"model": asdict(model), "trials": trials})


if __name__ == "__main__":
    main()
