"""--where chooses rows by their columns, in every command."""

import numpy as np
import pytest
from support import histograms

ROWS = np.arange(60)
SITES, AGES = np.array(["gut", "skin", "left, palm"])[ROWS % 3], 20.5 + ROWS


@pytest.fixture
def given(aitch):
    lines = "".join(f'"{site}",{"" if age == AGES[0] else age}\n' for site, age in zip(SITES, AGES, strict=True))
    (aitch.folder / "known.csv").write_text("site,age\n" + lines)
    return aitch.corpus(histograms(60, 20)[0]), "--metadata", "known.csv"


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["site=gut, skin"], ROWS % 3 < 2),
        (["Site != gut"], ROWS % 3 > 0),
        (["site=left, palm"], ROWS % 3 == 2),
        (["age<40.5"], (AGES < 40.5) & (ROWS > 0)),
        (["age>=40.5", "site!=skin"], (AGES >= 40.5) & (ROWS % 3 != 1)),
        (["age!=21.5"], ROWS != 1),
    ],
)
def test_only_chosen_rows_have_or_are_neighbours(aitch, given, conditions, kept):
    aitch("knn", *given, *(f"--where={one}" for one in conditions), "--metric", "fisher", "-o", "out.h5", threads=3)
    indices = aitch.read("out.h5", "indices")
    assert (indices[~kept] == -1).all() and (indices[kept] >= 0).all() and kept[indices[kept]].all()


def test_convert_writes_only_the_chosen_rows(aitch, given):
    aitch("convert", *given, "--where", "site=skin", "-o", "skin.h5")
    assert (aitch.read("skin.h5", "X") == aitch.read(given[0], "X")[1::3]).all()


def test_another_choice_does_not_pass_for_the_same_result(aitch, given):
    aitch("atlas", *given, "--where", "site=skin", "-o", "out")
    assert "--where" in aitch.refusal("atlas", *given, "--where", "site=gut", "-o", "out")


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("site", "write COLUMN=A,B"),
        ("place=gut", "there is no column 'place'"),
        ("site=gutt", "no row has 'gutt'"),
        ("site!=Gut", "no row has 'Gut'"),
        ("site=", "no row has"),
        ("site<3", "does not hold numbers"),
        ("age<old", "is not a number"),
        ("age>1000", "no row meets"),
    ],
)
def test_a_slip_is_refused_with_its_cause(aitch, given, condition, cause):
    assert cause in aitch.refusal("atlas", *given, "--where", condition, "-o", "out")
