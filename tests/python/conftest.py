import matplotlib
import pytest
from support import Aitch, histograms

matplotlib.use("agg")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the program of the main build, in the test's own folder, which is the present one too."""
    monkeypatch.chdir(tmp_path)
    return Aitch(tmp_path)


@pytest.fixture
def counts():
    """300 rows in four classes, about half of whose values are zeros."""
    return histograms(300, 40, depth=50)[0]
