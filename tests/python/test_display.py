"""An atlas in a notebook, and in matplotlib."""

import base64
import re
import sys
from xml.etree import ElementTree

import aitch
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot


@pytest.fixture
def atlas(counts):
    yield aitch.Atlas().fit(pd.DataFrame(counts).add_prefix(r"<script>$\x$"))
    pyplot.close("all")


def test_a_notebook_shows_the_summary_and_the_map(atlas):
    page = atlas._repr_mimebundle_()["text/html"]
    assert "4 clusters" in page and "<script>" not in page and "&lt;script&gt;" in page
    picture = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    assert len(picture.findall(".//{*}use")) == 300
    assert "n_neighbors" in aitch.Atlas(n_neighbors=3)._repr_mimebundle_()["text/html"]


def test_plot_colours_by_clusters_categories_or_numbers(atlas):
    axes = atlas.plot()
    axes.figure.canvas.draw()
    (points,) = axes.collections
    assert np.array_equal(points.get_offsets(), atlas.embedding_)
    assert len(np.unique(np.c_[points.get_facecolors(), atlas.labels_], axis=0)) == len(axes.get_legend().texts) == 4
    assert [text.get_text() for text in atlas.plot(["b", "a", None] * 100).get_legend().texts] == ["a", "b"]
    own = pyplot.subplots()[1]
    assert atlas.plot(np.arange(300), ax=own) is own and own.collections[0].get_array().max() == 299
    with pytest.raises(ValueError, match="each of the 300 rows"):
        atlas.plot([1, 2])


def test_without_matplotlib_plot_says_what_to_install(atlas, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        atlas.plot()
