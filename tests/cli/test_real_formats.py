"""Published files give the matrix that their own libraries read, and go through the main job."""

import gzip

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from corpora import convert, refusal
from sklearn.datasets import load_svmlight_file
from support import real_data

pytestmark = pytest.mark.filterwarnings("ignore:Element .* without encoding metadata")


def by_biom(path):
    table = pytest.importorskip("biom").load_table(str(path))
    return table.matrix_data.T, list(table.ids()), list(table.ids("observation"))


def by_anndata(path):
    cells = pytest.importorskip("anndata").read_h5ad(path)
    return cells.X, list(cells.obs_names), list(cells.var_names)


def by_scipy(path):
    names = [gzip.decompress((path / f"{name}.tsv.gz").read_bytes()).decode() for name in ("barcodes", "features")]
    firsts = [[line.split("\t")[0] for line in text.splitlines()] for text in names]
    return scipy.io.mmread(str(path / "matrix.mtx.gz")).T, *firsts


def by_sklearn(path):
    return load_svmlight_file(str(path))[0], None, None


def by_numpy(path):
    documents, words, counts = np.loadtxt(path, int, skiprows=3).T
    vocabulary = path.with_name("vocab.kos.txt").read_text().split()[: words.max()]  # it ends in a stray line
    return sp.coo_matrix((counts, (documents - 1, words - 1))), None, vocabulary


FRUITS = ("fruits_veggies_metadata.txt", "Sample_type")
FILES = {  # the reference reader, the labels file and column, and how many rows get a label
    "fruits_veggies_taxa_table_wTax.txt": (by_biom, FRUITS, 32),
    "fruits_veggies_taxa_table_wTax.biom": (by_biom, FRUITS, 32),
    "moving_pictures_feature-table.biom": (by_biom, ("moving_pictures_sample-metadata.tsv", "BodySite"), 34),
    "wu2020_200_v0_6.h5ad": (by_anndata, (None, "source"), 200),
    "10x": (by_scipy, (None, None), 0),
    "sample_libsvm_data.txt": (by_sklearn, (None, None), 100),
    "docword.kos.txt": (by_numpy, (None, None), 0),
}


def arguments(name):
    file, column = FILES[name][1]
    path = real_data("formats") / name
    return [path, *(["--labels-file", path.with_name(file)] if file else []), *(["--labels", column] if column else [])]


@pytest.mark.parametrize("name", FILES)
def test_the_matrix_is_what_its_library_reads(aitch, name):
    read, _, labelled = FILES[name]
    corpus = convert(aitch, *arguments(name))
    matrix, samples, features = read(arguments(name)[0])
    assert corpus.counts.shape == matrix.shape and (sp.csr_matrix(corpus.counts) != matrix).nnz == 0
    assert (corpus.samples, corpus.features) == (samples, features)
    assert sum(label is not None for label in corpus.labels or []) == labelled
    assert "--expm1" not in corpus.messages


@pytest.mark.parametrize("name", FILES)
def test_the_main_job_runs(aitch, name):
    aitch("run", *arguments(name), "-o", "results", timeout=600)
    aitch("export", "results/clusters.h5", "-o", "clusters.csv")
    rows = len(aitch.read("results/neighbors.h5", "indices"))
    assert len((aitch.folder / "clusters.csv").read_text().splitlines()) == rows + 1
    assert not list(aitch.folder.rglob(".aitch-input*"))


def test_scaled_and_logged_values_are_named(aitch):
    assert "negative" in refusal(aitch, real_data("formats/heart_scale"))
    path = real_data("formats/pbmc_small.h5ad")
    message = refusal(aitch, path)
    assert "negative" in message and "/raw/X" in message
    corpus = convert(aitch, path, "--dataset", "raw/X", "--labels", "groups")
    assert "that logarithm is undone" in corpus.messages
    cells = pytest.importorskip("anndata").read_h5ad(path)
    assert np.allclose(np.log1p(1e4 * corpus.counts / corpus.counts.sum(1, keepdims=True)), cells.raw.X.toarray())
    assert corpus.features == list(cells.raw.var_names)
    assert corpus.labels == list(cells.obs["groups"])
