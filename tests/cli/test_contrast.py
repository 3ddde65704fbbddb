"""aitch contrast: its figures against NumPy's and vegan's, its p-values under nulls, and what it refuses."""

import json
import subprocess

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from corpora import read_corpus
from scipy import stats
from support import mapped, real_data


def draw(random, effects, depths, spread=0.5):
    """Counts with the given logarithmic effects, about a base that is the same in every test."""
    base = np.random.default_rng(0).normal(0, 1.5, effects.shape[1])
    rates = np.exp(base + effects + spread * random.normal(size=effects.shape))
    depths = np.broadcast_to(depths, len(rates)).astype(int)
    return np.stack([random.multinomial(depth, row / row.sum()) for depth, row in zip(depths, rates, strict=True)])


def save(aitch, counts, name="data.h5ad", **columns):
    obs = pd.DataFrame(columns, index=[f"{name[0]}-{row}" for row in range(len(counts))])
    var = pd.DataFrame(index=[f"g{bin}" for bin in range(counts.shape[1])])
    anndata.AnnData(sp.csr_matrix(counts, dtype="f4"), obs, var).write_h5ad(aitch.folder / name)
    return name


def contrast(aitch, data, options, output="out", **how):
    aitch("contrast", *([data] if data else []), *options.split(), "-o", output, "--force", **how)
    tables = {path.stem: pd.read_csv(path) for path in (aitch.folder / output).glob("*.csv")}
    return tables | {"overall": tables["overall"].set_index("term")}


def test_r2_and_f_are_vegans(aitch):
    random = np.random.default_rng(0)
    known = pd.DataFrame({"site": random.choice(list("wxyz"), 48), "age": random.normal(50, 9, 48)})
    known["sex"], known["arm"] = random.choice(["f", "m"], 48), random.choice(list("abc"), 48)
    counts = draw(random, np.outer(known["arm"] == "b", random.normal(0, 0.3, 30)), 3000)
    save(aitch, counts, **known.to_dict("list"))
    known.to_csv(aitch.folder / "known.csv")
    np.savetxt(aitch.folder / "points.txt", mapped(counts))
    designs = {"arm": "--by arm", "age": "--by age", "site+sex+age+arm": "--by arm --within site --adjust sex,age"}
    script = "d <- dist(read.table('points.txt')); k <- read.csv('known.csv');" + "".join(
        f"write.csv(vegan::adonis2(d ~ {terms}, k, permutations=0, by='terms'), '{terms}.csv');" for terms in designs
    )
    subprocess.run(["Rscript", "-e", script], cwd=aitch.folder, check=True, capture_output=True, timeout=120)
    for terms, options in designs.items():
        theirs = pd.read_csv(aitch.folder / f"{terms}.csv")[:-1]
        ours = contrast(aitch, "data.h5ad", f"{options} --metric fisher", threads=2)["overall"]
        np.testing.assert_allclose(ours[["df", "r2", "f"]], theirs[["Df", "R2", "F"]], rtol=1e-5)


def null_study(kind, random):
    """Counts, columns and options, with much going on but nothing that the tested column does."""
    rows, bins = 24, 60
    arm, effects, depths, columns, options = np.arange(rows) % 2, np.zeros((rows, bins)), 2000, {}, ""
    if kind == "depth":
        depths = np.where(arm, 300, 5000) * random.lognormal(0, 0.3, rows)
    elif kind == "levels":
        arm = np.arange(rows) % 3
    elif kind == "number":
        arm = random.normal(size=rows)
        depths = 2000 * np.exp(arm)
    elif kind == "adjust":
        columns["age"] = arm + random.normal(0, 0.7, rows)
        effects, options = np.outer(columns["age"], random.normal(0, 0.2, bins)), "--adjust age"
    elif kind == "within":
        columns["pair"] = np.arange(rows) // 2
        effects, options = random.normal(size=(rows, bins))[columns["pair"]], "--within pair"
    elif kind == "unit":
        columns["donor"] = np.repeat(np.arange(16), random.integers(1, 6, 16))
        arm, effects, options = columns["donor"] % 2, random.normal(size=(16, bins))[columns["donor"]], "--unit donor"
    columns["arm"] = arm if kind == "number" else np.array(list("abc"))[arm]
    return draw(random, effects, depths), columns, options


@pytest.mark.parametrize("kind", ["plain", "depth", "levels", "number", "adjust", "within", "unit"])
def test_p_values_are_uniform_under_a_null(aitch, kind):
    whole, single, false = [], [], 0
    for seed in range(30):
        counts, columns, options = null_study(kind, np.random.default_rng([seed, len(kind)]))
        tables = contrast(aitch, save(aitch, counts, **columns), f"--by arm --metric fisher --min-total 0 {options}")
        whole.append(tables["overall"].p["arm"])
        single += list(tables["bins"].p)
        false += (tables["bins"].q < 0.05).any()
    assert stats.kstest(whole, "uniform").pvalue > 0.005 and false <= 5
    assert 0.025 < np.mean(np.less(single, 0.05)) < 0.07 and abs(np.mean(single) - 0.5) < 0.04


def test_a_bin_that_takes_over_leaves_the_others_unchanged(aitch):
    random, arm = np.random.default_rng(1), np.arange(40) % 2
    effects = np.zeros((40, 80))
    effects[:, 0] = arm * random.uniform(5, 8, 40)
    effects[:, 6] = arm * np.log(4)
    data = save(aitch, draw(random, effects, 20000, 0.3), arm=np.array(["a", "b"])[arm])
    bins = contrast(aitch, data, "--by arm")["bins"].set_index("feature")
    assert {"g0", "g6"} <= set(bins.index[bins.q < 0.05]) and (bins.q < 0.05).sum() <= 3
    assert bins.log2_change["g6"] == pytest.approx(2, abs=0.4) and bins.log2_change["g0"] > 6
    assert contrast(aitch, data, "--by arm --levels b,a")["bins"].set_index("feature").log2_change["g6"] < -1.6


@pytest.fixture
def cells(aitch):
    """Eight files. In the treated, type t1 has more g3, and type t2 is rarer."""
    random = np.random.default_rng(2)
    profiles, lines = random.normal(0, 1, (3, 50)), ["path,arm"]
    for donor in range(8):
        treated = donor % 2
        types = random.choice(3, 150, p=[0.47, 0.47, 0.06] if treated else [0.35, 0.35, 0.3])
        effects = profiles[types] + random.normal(0, 0.1, 50)
        effects[:, 3] += 1.5 * treated * (types == 1)
        name = save(aitch, draw(random, effects, 800, 0.2), f"{donor}.h5ad", type=[f"t{one}" for one in types])
        lines.append(f"{name},{'treated' if treated else 'control'}")
    (aitch.folder / "sheet.csv").write_text("\n".join(lines))
    return "--samples sheet.csv --by arm"


def test_files_are_units_and_changes_are_found_in_their_own_type(aitch, cells):
    tables = contrast(aitch, None, f"{cells} --groups type")
    found = tables["bins"].query("q < 0.01 and group != 'all'")
    assert list(tables["overall"].df) == [1, 6] and list(zip(found.group, found.feature, strict=True)) == [("t1", "g3")]
    shares = tables["shares"].set_index("group")
    assert shares.p.idxmin() == "t2" and shares.log2_change["t2"] < -1.5
    assert shares.share_control["t2"] == pytest.approx(0.3, abs=0.05) and shares.share_treated.sum() == pytest.approx(1)
    assert "shares" not in contrast(aitch, None, cells)


def test_the_same_bits_on_any_ranks_and_memory(aitch, cells):
    for options in (f"{cells} --groups type", f"{cells} --unit row --adjust type"):
        contrast(aitch, None, options, "one")
        contrast(aitch, None, options, "ranks", ranks=3)
        contrast(aitch, None, f"{options} --memory 200M", "threads", threads=5)
        for path in (aitch.folder / "one").glob("*.csv"):
            assert all(
                path.read_text() == (aitch.folder / other / path.name).read_text() for other in ("ranks", "threads")
            )


def test_an_atlas_gives_groups_but_its_clusters_cannot_be_tested(aitch, cells):
    aitch("atlas", "--samples", "sheet.csv", "--clusters", 3, "-o", "atlas")
    (aitch.folder / "atlas/names.csv").write_text("cluster,name\n2,=rare\n")
    shares = contrast(aitch, None, f"{cells} --atlas atlas")["shares"]
    assert list(shares.group) == ["0", "1", "'=rare"] and shares.p.idxmin() == 2
    aitch("export", "atlas", "-o", "rows.csv")
    given = ("--samples", "sheet.csv", "--metadata", "rows.csv", "--unit", "source", "-o", "no")
    assert "clusters that aitch made" in aitch.refusal("contrast", *given, "--by", "cluster")
    other = ("0.h5ad", "1.h5ad", "--by", "type", "--unit", "source", "--atlas", "atlas", "-o", "no")
    assert "other counts" in aitch.refusal("contrast", *other)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--by arm", "have only 6 values of 'donor'"),
        ("--by arm --unit run", "only one value of 'run'"),
        ("--by arm --unit donor --adjust run", "confounded with 'run'"),
        ("--by arm --unit row --within donor", "confounded with 'donor'"),
        ("--by arm --unit donor --within visit", "several blocks"),
        ("--by arm --unit donor --levels a,c", "no row has 'c'"),
        ("--by arm --unit donor --levels a", "two levels"),
        ("--by diet", "there is no column 'diet'"),
        ("--by arm --unit donor --metric tv", "tv not in"),
    ],
)
def test_a_hopeless_design_is_refused_with_its_cause(aitch, options, cause):
    donor = np.arange(24) // 4
    columns = {"arm": np.array(["a", "b"])[donor % 2], "donor": donor, "run": donor % 2, "visit": np.arange(24) % 4}
    data = save(aitch, draw(np.random.default_rng(0), np.zeros((24, 20)), 500), **columns)
    assert cause in aitch.refusal("contrast", data, *options.split(), "-o", "out")


def test_it_tells_of_few_permutations_unequal_spread_and_missing_values(aitch):
    random, arm = np.random.default_rng(3), np.arange(41) % 2
    counts = draw(random, arm[:, None] * random.normal(size=(41, 40)), 1000, 0.1)
    names = pd.Categorical.from_codes(np.r_[arm[:-1], -1], ["<b>", "wild"])
    data = save(aitch, counts, arm=names, mouse=np.arange(41) // 2 % 3, pair=np.arange(41) // 2)
    said = " ".join(aitch("contrast", data, "--by", "arm", "--unit", "row", "-o", "out").stdout.split())
    assert "differ in spread" in said and "“wild” varies most" in said and "design: 1." in said
    assert "“<b>”" not in (aitch.folder / "out/report.html").read_text()
    tables = contrast(aitch, data, "--by arm --unit mouse")  # each mouse has both arms
    summary = json.loads((aitch.folder / "out/summary.json").read_text())
    assert summary["overall"]["least_p"] == 0.25 <= tables["overall"].p["arm"] and tables["overall"].df["mouse"] == 2


def test_the_users_own_tables_are_never_replaced(aitch, cells):
    (aitch.folder / "out").mkdir()
    (aitch.folder / "out/bins.csv").write_text("mine")
    assert "not from aitch" in aitch.refusal("contrast", *cells.split(), "-o", "out")
    contrast(aitch, None, cells)
    (aitch.folder / "out/bins.csv").write_text("edited")
    assert "has been edited" in aitch("contrast", *cells.split(), "-o", "out").stderr
    assert "--levels" in aitch.refusal("contrast", *cells.split(), "--levels", "treated,control", "-o", "out")
    assert (aitch.folder / "out/bins.csv").read_text() == "edited"


@pytest.mark.parametrize("lineage", ["k__B; p__F; c__C; o__O; f__{}; g__{}", "B;F;C;O;{};{};", "d__B|f__{}|g__{}"])
def test_collapse_adds_up_bins_by_their_lineage(aitch, lineage):
    ends = [("One", "x"), ("Two", "x"), ("One", "y"), ("One", "x"), ("One", "")]
    lines = [f"otu{row}\t{row + 1}\t{10 * row}\t7\t{lineage.format(*end)}" for row, end in enumerate(ends)]
    (aitch.folder / "otus.tsv").write_text("\n".join(["#OTU ID\ta\tb\tc\ttaxonomy", *lines]))
    for rank, first in (("genus", [5, 2, 3, 5]), ("Family", [13, 2])):
        aitch("convert", "otus.tsv", "--collapse", rank, "-o", "out.h5", "--force")
        counts = read_corpus(aitch.folder / "out.h5").counts
        assert list(counts[0]) == first and counts[2].sum() == 35
    assert "has a species" in aitch.refusal("convert", "otus.tsv", "--collapse", "species", "-o", "no.h5")


def test_dexamethasone_raises_its_known_genes(aitch):
    bins = contrast(aitch, real_data("designs/airway.h5ad"), "--by treatment --within cell_line")["bins"]
    known = bins.set_index("feature").loc[["DUSP1", "KLF15", "PER1", "TSC22D3", "CRISPLD2"]]
    assert (known.q < 0.01).all() and (known.log2_change > 1.5).all()
