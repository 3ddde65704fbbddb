import re

import h5py
import numpy as np


def fields(output):
    return {name: value.strip() for name, _, value in (line.partition(":") for line in output.splitlines())}


def test_a_corpus_is_surveyed(aitch):
    corpus = aitch.corpus(np.array([[1, 0, 7], [0, 0, 0], [2, 0, 0]]), labels=[0, -1, 1])
    found = fields(aitch("info", corpus, ranks=2).stdout)
    assert (found["Rows"], found["Bins"], found["Empty rows"], found["Unused bins"]) == ("3", "3", "1", "1")
    assert found["Labels"] == "2 classes, on 2 rows" and found["Values"] == "whole counts, from 1 to 7"


def test_a_result_says_how_it_was_made_and_a_newer_one_is_refused(aitch):
    aitch("transform", aitch.corpus(np.eye(3)), "--metric", "fisher", "-o", "a.h5", "--seed", 4)
    output = aitch("info", "a.h5").stdout
    assert fields(output)["Kind"] == "mapped" and fields(output)["Seed"] == "4"
    assert "3 x 3" in output and "performance.ranks = 1" in output
    with h5py.File(aitch.folder / "a.h5", "r+") as file:
        file.attrs["format_version"] = 99
    assert "newer aitch" in aitch.refusal("info", "a.h5")


def test_the_estimate_of_ranks_is_the_one_that_knn_refuses_with(aitch):
    aitch("synth", "-o", "a.h5", "--rows", 20000, "--bins", 20)
    ranks = re.search(r"knn -k 500 .* fits (\d+) ranks", aitch("info", "a.h5", "-k", 500, "--memory", "100M").stdout)[1]
    message = aitch.refusal("knn", "a.h5", "--metric", "fisher", "-o", "b.h5", "-k", 500, "--memory", "100M")
    assert f"use {ranks} ranks" in message
