"""One call of the engine: its settings in Python's terms, and what it tells the user."""

import inspect
import numbers
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import joblib
from sklearn.utils import check_random_state

from . import _core
from ._ranks import together

# The engine names a setting in backquotes. Those that are not here have the same name in Python.
SPELLINGS = {
    "k": "n_neighbors",
    "clusters": "n_clusters",
    "restarts": "n_init",
    "seed": "random_state",
    "threads": "n_jobs",
    "model": "metric",
    "bin_names": "feature_names",
    "show_bins": "show_features",
    "keep_bins": "keep_features",
    "drop_bins": "drop_features",
    "force": "force=True",
    "transpose": "transpose=True",
    "as_is": "as_is=True",
    "as_counts": "aitch.Table(X, as_counts=True), or as_counts=True in read and annotate,",
    "output": "path",
    "memory": "the memory of this machine or job",
    "components": "aitch knn --components",
    "align_bins": "DataFrame.reindex(columns=..., fill_value=0)",
}
FITTED = re.compile(r"the \w+ in memory")
QUIET_SECONDS = 2  # a call that is over so soon shows no progress
SECONDS_BETWEEN_UPDATES, SECONDS_BETWEEN_LOGGED_UPDATES = 0.25, 10
NOT_THE_USERS_CODE = ("aitch", "sklearn", "contextlib")


def warn(text: str) -> None:
    """Points at the user's line, however deep in a pipeline this is."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in NOT_THE_USERS_CODE:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, stacklevel=level)


class Listener:
    """Shows progress on standard error: in place on a terminal or in a notebook, and else a line now and then."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose and sys.stderr is not None
        self.in_place = self.verbose and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self.started = time.monotonic()
        self.next_update = self.started + QUIET_SECONDS
        self.line = ""
        self.warned: set[str] = set()

    def spell(self, text: str) -> str:
        text = FITTED.sub("the fitted estimator", text)
        return re.sub(r"`(\w+)`", lambda setting: SPELLINGS.get(setting[1], setting[1]), text)

    def warn(self, text: str) -> None:
        if text not in self.warned:  # each job of a call finds the same faults in the rows
            self.warned.add(text)
            self.clear()
            warn(text)

    def note(self, text: str) -> None:
        if self.verbose:
            self.clear()
            print(f"aitch: {text}", file=sys.stderr, flush=True)

    def progress(self, task: str, share: float) -> None:
        now = time.monotonic()
        if not self.verbose or now < self.next_update:
            return
        self.next_update = now + (SECONDS_BETWEEN_UPDATES if self.in_place else SECONDS_BETWEEN_LOGGED_UPDATES)
        line = f"aitch: [{now - self.started:.0f} s] {task}: {share:.0%}"
        if self.in_place:
            self.line = line.ljust(len(self.line))
        print(f"\r{self.line}" if self.in_place else f"{line}\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.line:
            print(f"\r{' ' * len(self.line)}\r", end="", file=sys.stderr, flush=True)
            self.line = ""


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """Only as much checking as it takes to hand the value over. The engine checks its range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name}: {value!r} is not a whole number{'' if least < 0 else f' of at least {least}'}")
    return int(value)


def real_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ValueError(f"{name}: {value!r} is not a number")
    return float(value)


def names_of(value: Any) -> list[str]:
    """Of a setting that takes one name, several, or None."""
    return [value] if isinstance(value, str) else list(map(str, () if value is None else value))


def seed_of(random_state: Any) -> int:
    if random_state is None or hasattr(random_state, "randint"):
        return int(check_random_state(random_state).randint(2**31))
    return whole_number("random_state", random_state)


def threads_of(n_jobs: Any) -> int:
    """0 leaves it to the engine, which heeds OMP_NUM_THREADS, SLURM and the memory."""
    if n_jobs is not None and not 0 < abs(whole_number("n_jobs", n_jobs, -(2**31))) < 2**31:
        raise ValueError(f"n_jobs: {n_jobs} is not a number of threads")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return 0 if n_jobs == -1 else int(joblib.effective_n_jobs(n_jobs))


@contextmanager
def engine(
    caller: str, *, random_state: Any = 0, n_jobs: int | None = -1, verbose: bool = True, comm: Any = None
) -> Iterator[_core.Runner]:
    """`caller` is recorded in the results, where the program puts its command line. With `comm` it is collective."""
    listener = Listener(bool(verbose))
    try:
        with together(comm) as ranks:
            threads = 1 if ranks else threads_of(n_jobs)
            yield _core.Runner(listener, f"aitch.{caller}", seed_of(random_state), threads, ranks)
    finally:
        listener.clear()
