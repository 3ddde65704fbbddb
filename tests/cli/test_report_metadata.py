"""What the report is told of the rows: their metadata, their totals and their markers' levels."""

import base64
import json

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from support import histograms, real_data

ROWS = 150
COUNTS, GROUPS = histograms(ROWS, 40, classes=3, depth=80)
TABLE = pd.DataFrame(
    {
        "batch": [f"run {group}" for group in GROUPS],
        "sex": ["f", "m"] * (ROWS // 2),
        "age": np.where(np.arange(ROWS) == 3, np.nan, np.linspace(1.5, 70, ROWS)),
        "plate": np.arange(ROWS) % 3 + 9,
        "note": [f"note {row}" for row in range(ROWS)],
    },
    pd.Index([f"s{row}" for row in range(ROWS)], name="sample-id"),
)


def make_atlas(aitch, *arguments, folder="out", **options):
    done = aitch("atlas", *arguments, "--metric", "fisher", "-o", folder, **options)
    summary, view = (json.loads((aitch.folder / folder / name).read_text()) for name in ("summary.json", "view.json"))
    return " ".join(done.stdout.split()), summary, view


def as_anndata(aitch):
    anndata.AnnData(sp.csr_matrix(COUNTS, dtype="f4"), TABLE.copy()).write_h5ad(aitch.folder / "a.h5ad")
    return ["a.h5ad"]


def as_datasets(aitch):
    columns = {name: list(values) for name, values in TABLE.items()}
    return [aitch.corpus(COUNTS, sample_names=list(TABLE.index), matrix=COUNTS, short=[1, 2], **columns)]


def biom_table():
    metadata = TABLE.astype(str).to_dict("records")
    return biom.Table(COUNTS.T, [f"o{bin}" for bin in range(40)], TABLE.index, sample_metadata=metadata)


def as_biom_2(aitch):
    with h5py.File(aitch.folder / "a.biom", "w") as file:
        biom_table().to_hdf5(file, "test")
    return ["a.biom"]


def as_biom_1(aitch):
    (aitch.folder / "a.biom").write_text(biom_table().to_json("test"))
    return ["a.biom"]


def as_labels_file(aitch):
    header, rest = TABLE[::-1].to_csv(sep="\t", lineterminator="\r\n").split("\n", 1)
    types = "#q2:types\tcategorical\tcategorical\tnumeric\tcategorical\tcategorical"
    (aitch.folder / "m.tsv").write_text(f"# A comment\n{header}\n{types}\n{rest}stranger\trun 9\tx\t1\t1\tn\n")
    return [aitch.corpus(COUNTS, sample_names=list(TABLE.index)), "--labels-file", "m.tsv", "--labels", "sex"]


def as_table_in_order(aitch):
    TABLE.to_csv(aitch.folder / "m.csv", index=False)
    return [aitch.corpus(COUNTS), "--metadata", "m.csv"]


@pytest.mark.parametrize("save", [as_anndata, as_datasets, as_biom_2, as_biom_1, as_labels_file, as_table_in_order])
def test_metadata_is_found_where_users_keep_it(aitch, save):
    said, summary, _ = make_atlas(aitch, *save(aitch), ranks=2)
    columns = {column["name"]: column for column in summary["metadata"]["columns"]}
    assert {name: (column.get("categories"), column["followed"]) for name, column in columns.items()} == {
        **{"batch": (3, True), "sex": (2, False), "age": (None, False), "plate": (3, False)}
    }
    assert summary["metadata"]["left_out"] == ["note"] and "Check that “batch” is not a batch" in said
    aitch("export", "out", "-o", "rows.csv")
    exported = pd.read_csv(aitch.folder / "rows.csv")
    pd.testing.assert_frame_equal(exported[list(columns)], TABLE[list(columns)].reset_index(drop=True))


def test_a_metadata_file_that_does_not_fit_is_refused_before_the_work(aitch):
    TABLE[:100].to_csv(aitch.folder / "m.csv")
    assert "has 100 entries" in aitch.refusal("atlas", aitch.corpus(COUNTS), "--metadata", "m.csv", "-o", "out")
    aitch.corpus(COUNTS, sample_names=[f"other {row}" for row in range(ROWS)])
    assert "0 of 150" in aitch.refusal("atlas", "corpus.h5", "--metadata", "m.csv", "-o", "out", ranks=2)
    assert "none.csv" in aitch.refusal("atlas", "corpus.h5", "--metadata", "none.csv", "-o", "out")
    assert not list((aitch.folder / "out").glob("*.h5"))


@pytest.mark.parametrize("name", ["annotations.h5", "map.svg", "markers.svg", "view.json"])
def test_a_users_file_in_the_folder_is_not_replaced(aitch, name):
    (aitch.folder / name).write_text("mine")
    assert f"{name} exists" in aitch.refusal("atlas", aitch.corpus(COUNTS), "-o", ".")
    assert (aitch.folder / name).read_text() == "mine"


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_the_view_holds_the_right_figures_on_any_ranks(aitch, layout):
    counts = COUNTS * (np.arange(ROWS) != 5)[:, None]
    corpus = aitch.corpus(layout(counts), labels=GROUPS, age=TABLE["age"] + 40 * GROUPS, plate=TABLE["plate"])
    _, summary, view = make_atlas(aitch, corpus)
    _, other_summary, other_view = make_atlas(aitch, corpus, folder="three", ranks=3)
    assert view == other_view and all(summary[key] == other_summary[key] for key in ("metadata", "totals"))

    filled = np.flatnonzero(counts.any(1))
    clusters = aitch.read("out/clusters.h5", "assignments")[filled]
    levels = np.sqrt(counts[filled] / counts[filled].sum(1, keepdims=True))
    assert view["rows"] == filled.tolist() and view["clusters"] == clusters.tolist()
    plotted = [marker["bin"] for marker in view["markers"][: len(view["dots"]["holding"][0])]]
    for cluster in range(3):
        own = levels[clusters == cluster][:, plotted]
        assert view["dots"]["holding"][cluster] == pytest.approx((own > 0).mean(0))
        assert view["dots"]["mean_level"][cluster] == pytest.approx(own.mean(0), abs=1e-6)
    for marker in view["markers"]:
        top = np.sqrt(marker["top_share"])
        shown = np.frombuffer(base64.b64decode(marker["levels"]), "u1") / 255 * top
        assert shown == pytest.approx(levels[:, marker["bin"]].clip(0, top), abs=top / 255)

    _, age, plate = summary["metadata"]["columns"]
    crossed = pd.crosstab(clusters, TABLE["plate"].to_numpy()[filled]).to_numpy()
    assert view["columns"][2]["table"] == crossed[:, view["columns"][2]["tabled"]].tolist()
    assert plate["purity"] == pytest.approx(crossed.max(1).sum() / len(filled)) and plate["strength"] < 0.05
    ages = pd.Series((TABLE["age"] + 40 * GROUPS).to_numpy()[filled])
    within = ((ages - ages.groupby(clusters).transform("mean")) ** 2).sum() / (ages.count() - 3)
    assert age["strength"] == pytest.approx(1 - within / ages.var(), abs=1e-6)


def test_clusters_that_follow_the_totals_are_pointed_out(aitch):
    for folder, factor in (("even", 1), ("uneven", 10)):
        said, summary, _ = make_atlas(aitch, aitch.corpus(COUNTS * factor ** GROUPS[:, None]), folder=folder)
        page = (aitch.folder / folder / "report.html").read_text()
        assert summary["totals"]["followed"] == ("sampling depth" in said) == ("sampling depth" in page) == (factor > 1)


def test_the_terminal_says_what_was_found_and_what_to_do_in_a_screenful(aitch):
    lines = aitch("atlas", aitch.corpus(COUNTS, labels=GROUPS), "--clusters", 30, "-o", "my out").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100 and "  and 20 more" in lines
    assert "as you asked, into 30 clusters" in lines[1] and "aitch export 'my out' -o" in lines[-2]
    assert "into 30 clusters" in aitch("info", "my out").stdout
    assert "effect sizes" in aitch("info", "my out/markers.h5").stdout


def test_b_cells_are_marked_by_cd79a(aitch):
    _, summary, view = make_atlas(aitch, real_data("sc-pbmc-facs.h5"), threads=2, timeout=900)
    labels = view["columns"][0]
    cluster = [labels["categories"][commonest[0][0]] for commonest in labels["commonest"]].index("CD19+ B")
    assert "CD79A" in [marker["name"] for marker in summary["markers"]["clusters"][cluster][:3]]
