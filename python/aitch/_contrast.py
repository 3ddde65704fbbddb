"""What differs between groups."""

import html
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._atlas import Atlas
from ._base import metric_of
from ._calls import engine, names_of, real_number, whole_number
from ._files import FilePath, ResultFiles
from ._layers import as_table, is_anndata
from ._rows import Counts, as_matrix, histograms_of
from ._study import alike_on_all, columns_of, without_matrix

Names = str | Sequence[Any] | None


class Contrast:
    """What `aitch.contrast` found. It prints as the finding in sentences.

    Attributes
    ----------
    overall : DataFrame
        Whether the whole composition differs: `term`, `df`, `r2`, `f` and `p`.
    bins : DataFrame
        A line for each feature in the whole rows, whose `group` is "all", and in each group: `log2_change`, `p`, `q`.
    shares : DataFrame or None
        With groups, each one's share of a unit's rows at each level, and its `log2_change`, `p` and `q`.
    summary : dict
        The contents of `summary.json`.

    Examples
    --------
    >>> counts = np.random.default_rng(0).poisson(50, (12, 20))
    >>> found = contrast(counts, "arm", metadata=pd.DataFrame({"arm": ["a", "b"] * 6}))
    >>> isinstance(found, Contrast), found.overall["df"].tolist()
    (True, [1, 10])
    """

    def __init__(self, result: _core.Result, comm: Any = None) -> None:
        overall, bins, shares = result.tables()
        self.summary: dict[str, Any] = json.loads(result.summary())
        self.overall = pd.DataFrame(overall, columns=["term", "df", "r2", "f", "p"])
        self.bins = pd.DataFrame(bins, columns=["group", "feature", "log2_change", "p", "q", "description"])
        if not result.part("contrast").has("feature_descriptions"):
            del self.bins["description"]
        levels = [f"share_{level}" for level in self.summary["design"]["levels"]] or ["share"]
        lines = [(group, *at_levels, *test) for group, at_levels, *test in shares]
        self.shares = pd.DataFrame(lines, columns=["group", *levels, "log2_change", "p", "q"]) if shares else None
        self._sentences = result.sentences()
        self._files = ResultFiles(result, comm)

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes the folder that `aitch contrast` writes, with its report.html. Only `force` replaces other results."""
        self._files.save(path, force)

    def __repr__(self) -> str:
        return "\n".join(self._sentences)

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self._sentences)


def contrast(
    X: Counts = None,
    by: str = "",
    *,
    levels: Names = None,
    unit: Names = None,
    within: Names = None,
    adjust: Names = None,
    groups: str | None = None,
    atlas: Atlas | None = None,
    metadata: pd.DataFrame | None = None,
    samples: FilePath | None = None,
    collapse: str | None = None,
    metric: FilePath = "learned",
    permutations: int = 999,
    fdr: float = 0.05,
    min_total: float | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    verbose: bool = True,
    comm: Any = None,
) -> Contrast:
    """Tests what differs between the levels of a column: overall, in each feature, and in each cell type.

    It does what `aitch contrast` does, with the same bits. Columns are those of `metadata`, of an AnnData's `obs`, or
    of the files.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame, Table, AnnData or list of files
        Raw counts, one histogram a row.
    by : str
        What is tested: categories, or a number.
    levels : list, optional
        The categories to compare. Changes are the later over the first.
    unit : str, optional
        The column whose values are independent, such as the donor; or "row". By default aitch finds out, or asks.
    within : str, optional
        Pairs or blocks, within each of which the levels are compared.
    adjust : str or list of str, optional
        Other columns, whose effect is taken off first.
    groups : str, optional
        Cell types, to test each by itself, and their shares.
    atlas : Atlas, optional
        The same with the clusters of an atlas of these rows.
    metadata : DataFrame, optional
        What you know of the rows, in their order.
    samples : str or path, optional
        In place of `X`, a sheet with a line for each file: its `path`, and any other columns.
    collapse : str, optional
        Add up the features by their taxonomy, at this rank.
    permutations : int, default=999
    fdr : float, default=0.05
        The false discovery rate up to which the sentences call a change a finding.
    metric, min_total, random_state, n_jobs, verbose, comm
        As for `Atlas`.

    Examples
    --------
    >>> counts = pd.DataFrame(np.random.default_rng(0).poisson(200, (12, 6)), columns=list("abcdef"))
    >>> counts.loc[6:, "c"] *= 4
    >>> found = contrast(counts, "diet", metadata=pd.DataFrame({"diet": ["lean"] * 6 + ["rich"] * 6}))
    >>> found.bins.query("q < 0.01")["feature"].tolist()
    ['c']
    """
    settings = _core.ContrastSettings()
    settings.by, settings.groups = str(by), groups or ""
    for name, value in {"levels": levels, "unit": unit, "within": within, "adjust": adjust}.items():
        setattr(settings, name, ",".join(names_of(value)))
    if atlas is not None:
        check_is_fitted(atlas)
        settings.atlas = atlas._files.result
    settings.permutations, settings.fdr = whole_number("permutations", permutations, 1), real_number("fdr", fdr)
    settings.min_total = None if min_total is None else real_number("min_total", min_total)
    with engine("contrast", random_state=random_state, n_jobs=n_jobs, verbose=verbose, comm=comm) as runner:
        if (rows := without_matrix(X, metadata, samples, runner.ranks)) is None:
            table = as_table(X)
            matrix = as_matrix(table, fewest_rows=0 if runner.ranks else 3, fewest_features=2)
            columns = columns_of(table, matrix, metadata) + (list(X.obs.items()) if is_anndata(X) else [])
            rows = histograms_of(table, matrix, alike_on_all(runner.ranks, columns))
        rows.reading.collapse = collapse or ""
        settings.metric = metric_of(runner, metric)
        return Contrast(runner.contrast(rows, settings), comm)
