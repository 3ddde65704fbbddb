"""The atlas's report in a real browser, and its pictures."""

import itertools
import json
import re
import shutil
import xml.etree.ElementTree as xml

import numpy as np
import pandas as pd
import pytest
from browser import Browser
from support import Aitch, histograms, mapped

NASTY = '=1+1</script><script>alert(1)</script><!-- "it\'s" &amp; é'
SVG = "{http://www.w3.org/2000/svg}"
ROWS = 400


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    aitch = Aitch(tmp_path_factory.mktemp("page"))
    counts, labels = histograms(ROWS, 30)
    counts[7] = 0
    aitch.corpus(
        counts,
        "<i>.h5",
        labels=labels,
        class_names=[f"{number} {NASTY}".encode() for number in range(4)],
        sample_names=[f"{NASTY} {row}".encode() for row in range(ROWS)],
        feature_names=[f'<img src=x>"{bin}'.encode() + b"\xff\x01\xef\xbf\xbf" for bin in range(30)],
        age=np.linspace(20, 80, ROWS),
        **{"<b>batch": [b"a", b"b"] * (ROWS // 2)},
    )
    aitch("atlas", "<i>.h5", "--metric", "fisher", "--show", "all", "-o", "out", ranks=2)
    return aitch


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(atlas, browser):
    browser.open(atlas.folder / "out/report.html")
    yield browser
    assert browser.complaints() == []


def place_of(page, row):
    return page(f"""(box => (point => [box.left + map.across(view.x[point]), box.top + map.down(view.y[point])])
                    (view.rows.indexOf({row})))(canvas.getBoundingClientRect())""")


def colour_at(page, row):
    """Read from a copy, since reading the page's own canvas draws a warning from Chromium."""
    return page(f"""((pen, point) => (
        pen.drawImage(canvas, -Math.floor(map.across(view.x[point])), -Math.floor(map.down(view.y[point]))),
        [...pen.getImageData(0, 0, 1, 1).data]))
        (new OffscreenCanvas(1, 1).getContext('2d'), view.rows.indexOf({row}))""")


def choose(page, title):
    option = f"[...menu.options].find(option => option.text === {json.dumps(title)})"
    page(f"(menu.value = {option}.value, menu.dispatchEvent(new Event('change')))")


def loneliest(places, among):
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.diag(np.full(len(places), np.inf))
    return int(among[np.argmax(np.nan_to_num(gaps[among], nan=np.inf).min(1))])


def test_it_opens_with_findings_and_the_map_and_ends_with_the_method(atlas, page):
    assert page("[...document.querySelectorAll('h2')].map(node => node.textContent)") == [
        *("What each row holds", "Clusters", "The tree of clusters", "Markers", "Clusters against labels and metadata"),
        *("Quality", "Other numbers of clusters", "How it was computed"),
    ]
    findings = page("byId('findings').textContent")
    assert "The 399 rows fall into 4 clusters" in findings and "follow your labels" in findings
    assert page("canvas.getBoundingClientRect().top") < 300 and "15 nearest" in page("byId('methods').textContent")
    text = page("document.body.innerText")
    assert not re.search(r"\b(nan|inf|undefined|NaN)\b", text) and "shows a sample" not in text
    summary = json.loads((atlas.folder / "out/summary.json").read_text())
    cards = page("[...document.querySelectorAll('article')].map(node => node.textContent)")
    for card, cluster, markers in zip(
        cards, summary["clusters"]["clusters"], summary["markers"]["clusters"], strict=True
    ):
        assert f"{cluster['size']} rows" in card and f"{markers[0]['effect']:.1f}" in card
        assert all(name in card for name in cluster["typical_names"]) and re.search("labels: \u2068\\d =1", card)
    page.call("Emulation.setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=2, mobile=False)
    assert page("document.documentElement.scrollWidth") <= 360
    page.call("Emulation.clearDeviceMetricsOverride")


def test_names_stay_text(atlas, page):
    for title in page("[...menu.options].map(option => option.text)"):
        choose(page, title)
        assert page("legend.children.length") > 1
    choose(page, "labels")
    assert NASTY in page("legend.innerText") and "<b>batch" in page("document.body.innerText")
    assert page("[document.scripts.length, document.images.length, document.title]") == [3, 0, "aitch atlas: <i>.h5"]
    for name in ("map.svg", "markers.svg"):
        picture = xml.parse(atlas.folder / "out" / name).getroot()
        allowed = {"svg", "title", "desc", "rect", "defs", "path", "g", "use", "text", "circle"}
        assert {node.tag.removeprefix(SVG) for node in picture.iter()} <= allowed
        assert any('<img src=x>"' in node.text for node in picture.iter(SVG + "text"))


def test_hovering_names_a_row_and_recolouring_repaints_it(atlas, page):
    places, clusters = atlas.read("out/map.h5", "X"), atlas.read("out/clusters.h5", "assignments")
    row = loneliest(places, np.flatnonzero(clusters == 1))
    page.mouse("Moved", *place_of(page, row))
    assert page("tip.innerText") == f"{NASTY} {row}\ncluster: 1"
    assert colour_at(page, row) == [0xE6, 0x9F, 0, 255]
    counts = atlas.read("<i>.h5", "X")
    choose(page, "Row total")
    page.mouse("Moved", *place_of(page, row))
    assert f"row total: {counts[row].sum()}" in page("tip.innerText") and colour_at(page, row)[:3] != [0xE6, 0x9F, 0]
    choose(page, "<b>batch")
    assert colour_at(page, row)[:3] == ([0, 0x72, 0xB2], [0xE6, 0x9F, 0])[row % 2]
    page(f"legend.children[{1 - row % 2}].click()")
    assert colour_at(page, row)[:3] == [0xD5, 0xD9, 0xDE]

    page("document.querySelectorAll('article')[1].querySelector('[data-bin]').click()")
    marker = atlas.read("out/markers.h5", "bins")[1, 0]
    page.mouse("Moved", *place_of(page, row))
    share = float(re.search(r"([\d.]+)% of the row", page("tip.innerText"))[1])
    assert page("menu.value") == f"bin-{marker}"
    assert share == pytest.approx(100 * counts[row, marker] / counts[row].sum(), rel=0.15)
    page("document.querySelector('[data-count=\"6\"]').click()")
    alternatives, tried = atlas.read("out/clusters.h5", "alternatives", "alternative_counts")
    assert page("[...map.styles]") == alternatives[clusters >= 0, list(tried).index(6)].tolist()


def test_zooming_keeps_the_row_under_the_pointer_and_dragging_moves_it(atlas, page):
    row = loneliest(atlas.read("out/map.h5", "X"), np.arange(10, ROWS))
    picture = "canvas.toDataURL()"
    whole, (here, other) = page(picture), np.array([place_of(page, row), place_of(page, 0)])
    page.mouse("Wheel", *here, deltaX=0, deltaY=-400)
    assert page(picture) != whole and place_of(page, row) == pytest.approx(here, abs=4)
    assert np.linalg.norm(place_of(page, 0) - here) > 2 * np.linalg.norm(other - here)
    before = np.array(place_of(page, row))
    for kind, x in (("Pressed", 300), ("Moved", 340), ("Released", 340)):
        page.mouse(kind, x, 400, button="left", buttons=1)
    assert place_of(page, row) == pytest.approx(before + [40, 0], abs=0.5)
    page("byId('zoom-reset').click()")
    assert place_of(page, row) == pytest.approx(here) and page("map.zoom") == 1


def enter(page):
    page.press("Enter", 13, "\r")


def test_the_keyboard_finds_a_bin_moves_the_map_and_selects(atlas, page):
    page("menu.focus()")
    page.press("Tab", 9)
    unshown = page("bins.at(-1).bin")
    page.call("Input.insertText", text=f'X>"{unshown}\ufffd')
    enter(page)
    counts = atlas.read("<i>.h5", "X")[page("view.rows")]
    levels = np.sqrt(counts[:, unshown] / counts.sum(1))
    assert page("menu.value") == f"bin-{unshown}" and np.corrcoef(page("[...map.styles]"), levels)[0, 1] > 0.98
    page("canvas.focus()")
    before = place_of(page, 0)
    page.press("ArrowRight", 39)
    assert place_of(page, 0) == pytest.approx([before[0] - 40, before[1]])
    for _ in range(2):
        page.press("+", 187)
    page("byId('select-view').focus()")
    enter(page)
    assert 0 < page("map.styles.filter(style => style >= 0).length") < 399
    assert "rows are selected" in page("byId('selection').innerText")


def test_points_that_are_drawn_round_are_described_and_can_be_given_back(atlas, page, tmp_path):
    clusters = atlas.read("out/clusters.h5", "assignments")
    places = np.array([place_of(page, row) for row in np.flatnonzero(clusters == 2)])
    (left, top), (right, bottom) = places.min(0) - 2, places.max(0) + 2
    page("byId('lasso').click()")
    page.mouse("Pressed", left, top, button="left", buttons=1)
    for corner in ((right, top), (right, bottom), (left, bottom)):
        page.mouse("Moved", *corner, button="left", buttons=1)
    page.mouse("Released", left, bottom, button="left")
    told = page("byId('selection').innerText")
    assert f"{len(places)} rows are selected" in told and NASTY in told
    leading = page("byId('selection').lastChild.querySelector('button').textContent")
    assert f'"{atlas.read("out/markers.h5", "bins")[2, 0]}\ufffd' in leading
    saved = page.saved("byId('save-rows').click()", tmp_path / "selection.csv")
    assert pd.read_csv(saved)["sample"].str.startswith("'=1+1").all()
    atlas("knn", "<i>.h5", "--rows", saved, "--metric", "fisher", "-o", tmp_path / "near.h5", ranks=2)
    assert ((atlas.read(tmp_path / "near.h5", "indices")[:, 0] >= 0) == (clusters == 2)).all()
    saved.write_text("row,sample\n3,another\n")
    assert "'another'" in atlas.refusal("knn", "<i>.h5", "--rows", saved, "--metric", "fisher", "-o", tmp_path / "x.h5")


def test_names_that_are_typed_are_saved_and_come_back(atlas, page, tmp_path):
    page("document.querySelector('[data-cluster=\"1\"]').focus()")
    page.call("Input.insertText", text=NASTY)
    enter(page)
    assert NASTY in page("legend.innerText")
    shutil.copytree(atlas.folder / "out", tmp_path / "out")
    page.saved("byId('save-names').click()", tmp_path / "out/names.csv")
    atlas("report", tmp_path / "out")
    page.open(tmp_path / "out/report.html")
    assert page("[...document.querySelectorAll('[data-cluster]')].map(field => field.value)") == ["", NASTY, "", ""]


def test_a_split_view_is_saved_with_its_legend(atlas, page, tmp_path):
    choose(page, "labels")
    page("(byId('splitting').value = '<b>batch', byId('splitting').onchange())")
    assert page("view.rows.every((row, point) => map.placeOf(point)[0] > map.width / 2 === (row % 2 === 1))")
    page("(byId('layout').selectedIndex = 1, byId('layout').onchange())")
    picture = xml.parse(page.saved("byId('save-svg').click()", tmp_path / "view.svg")).getroot()
    texts = [node.text or "" for node in picture.iter(SVG + "text")]
    assert {"a", "b", "labels"} <= set(texts) and sum("=1+1</script>" in text for text in texts) == 4
    assert {node.tag.removeprefix(SVG) for node in picture.iter()} == {"svg", "rect", "path", "text"}
    counts = atlas.read("<i>.h5", "X")[page("view.rows")]
    variances = np.linalg.svd(mapped(counts) - mapped(counts).mean(0), compute_uv=False) ** 2
    assert any(f"with {100 * variances[0] / variances.sum():.0f}% of the variance" in text for text in texts)
    assert page.saved("byId('save-png').click()", tmp_path / "view.png").read_bytes().startswith(b"\x89PNG")


def test_a_bin_that_the_page_has_no_room_for_can_be_asked_for(aitch, browser):
    aitch.corpus(histograms(4000, 1500, depth=6000)[0], feature_names=[f"g {bin}".encode() for bin in range(1500)])
    aitch("atlas", "corpus.h5", "--metric", "fisher", "-o", "out", threads=2)
    browser.open(aitch.folder / "out/report.html")
    name = browser("view.bins.others[0]")
    browser("byId('search').focus()")
    browser.call("Input.insertText", text=name)
    enter(browser)
    assert f"--show-bins '{name}'" in browser("byId('found').innerText")
    assert (
        "Keeping out/map.h5"
        in aitch("atlas", "corpus.h5", "--metric", "fisher", "--show-bins", name, "-o", "out").stdout
    )
    browser.open(aitch.folder / "out/report.html")
    assert name in browser("bins.map(bin => bin.name)") and browser.complaints() == []
    assert "no bin 'h'" in aitch.refusal("atlas", "corpus.h5", "--metric", "fisher", "--show-bins", "h", "-o", "out")


def test_the_folder_alone_gives_the_same_files_again(atlas, aitch):
    for name in ("summary.json", "view.json"):
        (aitch.folder / name).write_bytes((atlas.folder / "out" / name).read_bytes())
    aitch("report", ".", ranks=2)
    for name in ("report.html", "map.svg", "markers.svg"):
        assert (aitch.folder / name).read_bytes() == (atlas.folder / "out" / name).read_bytes()
    (aitch.folder / "view.json").write_text('{"x": [1, 2], "y": "?", "dots": {"holding": [[1]]}, "columns": [3]}')
    aitch("report", ".")
    (aitch.folder / "view.json").write_text('{"x": [1')
    assert "view.json is missing or damaged" in aitch.refusal("report", ".")


def test_many_rows_are_sampled_and_many_clusters_look_different(aitch, browser):
    aitch("synth", "-o", "big.h5", "--rows", 31000, "--bins", 12)
    aitch("atlas", "big.h5", "--metric", "fisher", "--clusters", 36, "-o", "out", threads=2, timeout=900)
    browser.open(aitch.folder / "out/report.html")
    shown = browser("view.rows")
    assert 30000 <= len(shown) <= 30036 and set(aitch.read("out/clusters.h5", "medoids")) <= set(shown)
    assert f"shows a sample of {len(shown):,} of the 31,000 rows" in browser("document.body.innerText")
    assert len(set(browser("[...legend.querySelectorAll('path')].map(node => node.outerHTML)"))) == 36
    assert browser.complaints() == [] and (aitch.folder / "out/report.html").stat().st_size < 15e6
    assert "A sample of" in (aitch.folder / "out/map.svg").read_text()


# Normal sight, and protanopia, deuteranopia and tritanopia on linear RGB (Machado, Oliveira and Fernandes 2009).
SIGHTS = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def as_cielab(colours, sight):
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
    linear = np.clip(np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ np.transpose(sight), 0, 1)
    xyz = linear @ np.transpose([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.transpose([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_colour_blind_readers_can_tell_the_colours_apart(page):
    look = page("look")
    for sight in SIGHTS:
        pairs = itertools.combinations(as_cielab(look["palette"], sight), 2)
        assert min(np.linalg.norm(one - other) for one, other in pairs) > 14
        assert (np.diff(as_cielab(look["ramp"], sight)[:, 0]) < -8).all()
