"""Labels and metadata: which column is the key, what a cell means, and that exports and `convert` keep them all."""

import anndata
import numpy as np
import pandas as pd
import pytest
from corpora import save
from support import histograms

ROWS = 24
COUNTS = histograms(ROWS, 12)[0]
NAMES = [f"s{row}" for row in range(ROWS)]
STATES = ["ill", "well", "well"] * 8


def exported(aitch, *arguments, names=NAMES, ranks=1):
    """The table of rows, as texts, and what the atlas said."""
    data = [] if arguments[0].endswith((".h5", ".h5ad", "counts.csv")) else [aitch.corpus(COUNTS, sample_names=names)]
    done = aitch("atlas", *data, *arguments, "--metric", "fisher", "-o", "out", "--quiet", ranks=ranks)
    aitch("export", "out", "-o", "rows.csv", "--force")
    return pd.read_csv(aitch.folder / "rows.csv", dtype=str, keep_default_na=False), done.stderr


def sheet(aitch, columns, **how):
    pd.DataFrame(columns).to_csv(aitch.folder / "sheet.csv", **{"index": False} | how)
    return "sheet.csv"


def refusal(aitch, *arguments, names=NAMES, ranks=1):
    return aitch.refusal("atlas", aitch.corpus(COUNTS, sample_names=names), *arguments, "-o", "no", ranks=ranks)


@pytest.fixture(params=[["--metadata"], ["--labels", "state", "--labels-file"]], ids=["metadata", "labels"])
def option(request):
    return request.param


@pytest.mark.parametrize(
    "columns",
    [
        {"library": NAMES, "state": STATES, "id": NAMES[::-1]},
        {"library": NAMES, "sample": ["one", "two"] * 12, "state": STATES},
        {"index": range(ROWS), "state": STATES[::-1], "tube": NAMES[::-1]},
        {"run": "r1", "tube": NAMES, "state": STATES, "alias": NAMES},
    ],
)
def test_the_key_is_the_column_that_matches(aitch, option, columns):
    table, said = exported(aitch, *option, sheet(aitch, columns), ranks=3)
    assert table["state"].tolist() == STATES and "24 of 24 samples matched" in said


def test_two_columns_that_could_be_the_key_are_refused(aitch, option):
    message = refusal(aitch, *option, sheet(aitch, {"state": STATES, "tube": NAMES, "partner": NAMES[::-1]}), ranks=2)
    assert "'tube'" in message and "'partner'" in message
    numbers = [str(row) for row in range(ROWS)]
    numbered = sheet(aitch, {"tube": numbers[::-1], "state": STATES}, index=True)
    assert "column 1 and the column 'tube'" in refusal(aitch, *option, numbered, names=numbers)


def test_lines_that_repeat_a_name_must_agree(aitch, option):
    again = {"tube": [*NAMES, "s0", "s1"], "state": [*STATES, "ill", ""]}
    assert exported(aitch, *option, sheet(aitch, again))[0]["state"].tolist() == STATES
    again["state"][-1] = "ill"
    assert "line 27: 's1' is named again" in refusal(aitch, *option, sheet(aitch, again), ranks=2)


def test_a_join_says_what_it_misses_and_stops_if_that_is_most(aitch, option):
    table, said = exported(aitch, *option, sheet(aitch, {"tube": NAMES[:13], "state": STATES[:13]}))
    assert table["state"].tolist() == STATES[:13] + [""] * 11 and "warning: sheet.csv: 13 of 24" in said
    suffixed = [name if row < 5 else name + "-1" for row, name in enumerate(NAMES)]
    messages = {refusal(aitch, *option, sheet(aitch, {"tube": suffixed, "state": STATES}), ranks=n) for n in (1, 3)}
    assert len(messages) == 1 and all(words in min(messages) for words in ("5 of 24", "'s5-1'", "'s5'"))


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_another_encoding_is_refused_at_its_line(aitch, option, encoding):
    towns = ["Bern", "Bern", "Zürich"] * 8
    message = refusal(aitch, *option, sheet(aitch, {"tube": NAMES, "state": STATES, "town": towns}, encoding=encoding))
    assert "line 4" in message and "CSV UTF-8" in message


def test_numbers_as_spreadsheets_write_them(aitch):
    values = [f"{5 + row / 7:.2f}" for row in range(ROWS)]
    columns = {
        "ratio": ["#DIV/0!", *values[1:-2], "#WERT!", "not collected"],
        "tube": NAMES,
        "pH": [value.replace(".", ",") for value in values],
        "reads": [f"{row + 1},200" for row in range(ROWS)],
        "code": [f"{row:03}" for row in range(ROWS)],
    }
    table, said = exported(aitch, "--metadata", sheet(aitch, columns, sep=";"), ranks=2)
    assert table["pH"].astype(float).tolist() == list(map(float, values))
    assert table["ratio"].tolist() == ["", *table["pH"][1:-2], "", ""]
    assert table["reads"].tolist() == columns["reads"] and "'reads' is kept as text" in said
    assert table["code"].tolist() == columns["code"]


def test_a_sheet_with_no_header_loses_no_row(aitch):
    table, _ = exported(aitch, "--metadata", sheet(aitch, {"tube": NAMES, "state": STATES}, header=False))
    assert table["column 2"].tolist() == STATES


def test_exports_keep_columns_that_group_no_rows(aitch):
    obs = pd.DataFrame({"patient": [f"p{row}" for row in range(ROWS)], "site": "Oslo", "dose": 0.5}, NAMES)
    obs = pd.concat([obs, pd.DataFrame({f"c{place}": STATES for place in range(210)}, NAMES)], axis=1)
    anndata.AnnData(COUNTS.astype("f4"), obs).write_h5ad(aitch.folder / "cells.h5ad")
    assert exported(aitch, "cells.h5ad")[0][obs.columns].equals(obs.astype(str).reset_index(drop=True))
    aitch("export", "out", "-o", "out.h5ad")
    assert anndata.read_h5ad(aitch.folder / "out.h5ad").obs[obs.columns].astype(str).equals(obs.astype(str))


def test_the_words_and_skipped_columns_of_a_table_are_its_columns(aitch):
    frame = pd.DataFrame(COUNTS, NAMES).add_prefix("bin").assign(state=STATES, age=np.arange(ROWS) + 0.5)
    frame.to_csv(aitch.folder / "counts.csv")
    table, _ = exported(aitch, "counts.csv", "--skip-columns", "age", ranks=2)
    assert table["state"].tolist() == STATES and table["age"].astype(float).tolist() == frame["age"].tolist()


@pytest.mark.parametrize("ranks", [1, 3])
def test_convert_keeps_columns_adds_the_source_and_parts_equal_names(aitch, ranks):
    first = pd.DataFrame({"state": STATES[:12], "source": "blood"}, NAMES[:12])
    second = pd.DataFrame({"state": STATES[12:], "age": np.arange(12) + 0.5}, NAMES[:4] + NAMES[16:])
    for folder, obs, counts in (("monday", first, COUNTS[:12]), ("friday", second, COUNTS[12:])):
        (aitch.folder / folder).mkdir()
        anndata.AnnData(counts.astype("f4"), obs).write_h5ad(aitch.folder / folder / "cells.h5ad")
    aitch("convert", "monday/cells.h5ad", "friday/cells.h5ad", "-o", "both.h5", ranks=ranks)
    table, _ = exported(aitch, "both.h5", "--labels", "state")
    assert table["source"].tolist() == ["monday"] * 12 + ["friday"] * 12 and table["state"].tolist() == STATES
    assert table["own_source"].tolist() == ["blood"] * 12 + [""] * 12
    assert table["age"].tolist() == [""] * 12 + [str(age) for age in second["age"]]
    assert table["sample"][[0, 4, 12, 16]].tolist() == ["s0-monday", "s4", "s0-friday", "s16"]

    least = int(np.median(COUNTS.sum(1)))
    aitch("convert", "both.h5", "--min-total", least, "-o", "deep.h5", ranks=ranks)
    kept = table[COUNTS.sum(1) >= least].reset_index()
    assert exported(aitch, "deep.h5", "--force")[0][["sample", "state", "age"]].equals(kept[["sample", "state", "age"]])


def test_titles_and_comments_above_a_sheet(aitch, option):
    lines = "".join(f"{name},{state},x\r\n" for name, state in zip(NAMES, STATES, strict=True))
    save(aitch, "sheet.csv", f"Ward 7, spring\r\nsample,state,run\r\n# a remark\r\n,,\r\n{lines}")
    assert exported(aitch, *option, "sheet.csv")[0]["state"].tolist() == STATES
