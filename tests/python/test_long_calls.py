"""Threads, progress, Ctrl-C, and the temporary files."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import aitch
import pytest
from aitch import _calls
from numpy.testing import assert_array_equal
from support import histograms


def endless(n_jobs):
    """Minutes of work, unless something stops it."""
    return aitch.KMedoids(50, metric="fisher", n_init=1000, n_jobs=n_jobs), histograms(50_000, 100)[0]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(counts, monkeypatch, n_jobs):
    clustering = threading.Event()
    monkeypatch.setattr(_calls.Listener, "progress", lambda _, task, share: task == "clustering" and clustering.set())
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    other = threading.Thread(target=lambda: (clustering.wait(300), os.kill(os.getpid(), signal.SIGINT)))
    estimator, rows = endless(n_jobs)
    other.start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(rows)
    other.join()
    assert clustering.is_set() and not hasattr(estimator, "labels_")
    assert len(estimator.set_params(n_init=1).fit(counts).medoid_indices_) == 50


def test_a_warning_that_is_an_error_stops_the_work():
    estimator, rows = endless(2)
    rows[3] = 0
    with warnings.catch_warnings(), pytest.raises(UserWarning, match="all zeros"):
        warnings.simplefilter("error")
        estimator.fit(rows)


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_goes_to_standard_error_unless_it_is_switched_off(counts, monkeypatch, capsys, on_terminal):
    monkeypatch.setattr(_calls, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    rows = histograms(10_000, 40)[0]
    aitch.Atlas(verbose=False).fit(counts)
    assert capsys.readouterr() == ("", "")
    aitch.Atlas().fit(rows)
    printed = capsys.readouterr()
    assert printed.out == "" and "%" in printed.err and printed.err.endswith(" \r" if on_terminal else "%\n")


def test_threads_may_fit_and_share_estimators(counts):
    shared = aitch.Atlas().fit(counts)
    with ThreadPoolExecutor(4) as pool:
        work = [lambda: aitch.Atlas(n_jobs=2).fit(counts).labels_, lambda: shared.predict(counts)] * 4
        for labels in pool.map(lambda call: call(), work):
            assert_array_equal(labels, shared.labels_)


def test_fits_and_answers_write_no_file_and_survive_a_fork():
    code = """
import aitch, anndata, numpy, os, resource
rows = numpy.random.default_rng(0).poisson(3, (80, 9))
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
for kind in aitch.MetricLearner, aitch.KNeighborsTransformer:
    kind().fit(rows).transform(rows)
aitch.KMedoids().fit(rows).predict(rows)
atlas = aitch.annotate(anndata.AnnData(rows))
if os.fork() == 0:
    os._exit(int((atlas.predict(rows) != atlas.labels_).any()))
assert os.wait()[1] == 0 and "<img" in atlas._repr_html_()
"""
    done = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
