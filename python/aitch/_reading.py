"""The program's inputs and results, read into Python."""

import os
from collections.abc import Sequence

from . import _core
from ._atlas import Atlas
from ._calls import engine
from ._estimators import MetricLearner
from ._files import FilePath
from ._rows import Table, table_in


def read(
    path: FilePath,
    *,
    text: str | None = None,
    dataset: str | None = None,
    transpose: bool = False,
    labels: str | None = None,
    labels_file: FilePath | None = None,
    feature_names: FilePath | None = None,
    header: bool | None = None,
    skip_columns: Sequence[str] = (),
    keep_features: str | None = None,
    drop_features: str | None = None,
    collapse: str | None = None,
    where: str | Sequence[str] = (),
    rows: FilePath | None = None,
    metadata: FilePath | None = None,
    as_is: bool = False,
    as_counts: bool = False,
    verbose: bool = True,
) -> Table:
    """Reads counts in any format of the program, such as AnnData, 10x, BIOM, QIIME 2, CSV or Matrix Market.

    Parameters
    ----------
    path : str or path
    text : str, optional
        The column or key that holds raw texts, whose words are then counted. A folder of .txt files needs none.
    dataset : str, optional
        The matrix inside an HDF5 file or an .npz, such as a layer of an AnnData.
    transpose : bool, default=False
        Whether the samples are the file's columns. aitch knows that of 10x, BIOM and other common layouts.
    labels : str, optional
        The dataset or column that has the labels.
    labels_file : str or path, optional
        Another file that has them.
    feature_names : str or path, optional
        A file with a vocabulary or a taxonomy.
    header : bool, optional
        Whether a text table's first line names its columns. By default aitch finds out.
    skip_columns : list of str
        The names of a text table's columns that are not counts.
    keep_features, drop_features : str, optional
        Regular expressions on the features' names and descriptions.
    collapse : str, optional
        Add up the features by their taxonomy, at this rank, such as "genus".
    where : str or list of str
        Read only the rows that meet these conditions, such as "site=gut,skin", "site!=gut" or "age<30".
    rows : str or path, optional
        A file that lists the only rows to read, as a report saves it.
    metadata : str or path, optional
        A table with more columns for `where`.
    as_is : bool, default=False
        Apply nothing that aitch knows of other tools' layouts.
    as_counts : bool, default=False
        Take the values as they are, though they look like logarithms.
    verbose : bool, default=True
        Whether to say how the file was understood, and to show progress.

    Returns
    -------
    Table
        Its `X` has a row for each sample, and is sparse if the file is. Whole counts come as int32, if they fit.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("trees.csv").write_text("plot,oak,elm\\nnorth,12,0\\nsouth,3,7\\n")
    >>> table = read("trees.csv")
    >>> table.X.tolist(), table.sample_names.tolist(), table.feature_names.tolist()
    ([[12, 0], [3, 7]], ['north', 'south'], ['oak', 'elm'])
    """
    if header not in (None, True, False):
        raise ValueError(f"header: {header!r} is not one of True, False, None")
    reading = _core.Reading()
    reading.dataset, reading.labels = dataset or "", labels or ""
    reading.labels_file, reading.bin_names = os.fspath(labels_file or ""), os.fspath(feature_names or "")
    reading.header = "auto" if header is None else "yes" if header else "no"
    reading.skip_columns = [skip_columns] if isinstance(skip_columns, str) else list(map(str, skip_columns))
    reading.keep_bins, reading.drop_bins = keep_features or "", drop_features or ""
    reading.collapse, reading.text, reading.rows = collapse or "", text or "", os.fspath(rows or "")
    reading.where = [where] if isinstance(where, str) else list(where)
    reading.metadata = os.fspath(metadata or "")
    reading.transpose, reading.as_is, reading.as_counts = bool(transpose), bool(as_is), bool(as_counts)
    with engine("read", verbose=verbose) as runner:
        return table_in(runner.convert(_core.Histograms.files([os.fspath(path)], reading)), bool(as_counts))


def load(path: FilePath) -> Atlas | MetricLearner:
    """Opens an atlas's folder as a fitted `Atlas`, or a model's file as a fitted `MetricLearner`.

    They may come from `save`, or from the program. The estimator has its own copy, so they may change or go afterwards.

    Examples
    --------
    >>> import numpy as np
    >>> Atlas(n_clusters=3).fit(np.random.default_rng(0).dirichlet([0.2] * 6, 100)).save("results")
    >>> load("results")
    Atlas(n_clusters=3)
    """
    path = os.fspath(path)
    with engine("load", n_jobs=1) as runner:
        result = runner.open(path)
    if os.path.isdir(path):
        return Atlas._from_result(result)
    if result.kind() not in ("model", "") or not result.has("alpha"):
        raise ValueError(f"{path} is neither an atlas's folder nor a model; for a table of counts, use aitch.read")
    return MetricLearner._from_result(result)
