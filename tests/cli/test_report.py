import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from sklearn.decomposition import PCA
from support import Aitch, histograms, mapped

NAME = '<img src=x onerror=alert(1)>&amp; "é\'s" 日本'

# Loads the report in a frame of a desktop's and then a phone's width, and prints what the browser made of it.
PROBE = """<!DOCTYPE html><meta charset=utf-8><body><iframe width=1200 src=out/report.html></iframe><script>
onload = () => {
  const frame = document.querySelector('iframe'), page = frame.contentDocument;
  const all = query => [...page.querySelectorAll(query)];
  const facts = {
    tags: [...new Set(all('*').map(node => node.localName))],
    headings: all('h2').map(node => node.textContent),
    text: page.body.innerText,
    fetched: frame.contentWindow.performance.getEntriesByType('resource').length,
    colours: all('.map path').map(node => frame.contentWindow.getComputedStyle(node).stroke),
    drawn: all('polyline, .map path').map(node => node.getBoundingClientRect().width),
    overflow: []};
  for (const width of [1200, 360]) {
    frame.width = width;
    facts.overflow.push(page.documentElement.scrollWidth - page.documentElement.clientWidth);
  }
  document.body.textContent = JSON.stringify(facts);
};</script>"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    aitch = Aitch(tmp_path_factory.mktemp("report"))
    counts, labels = histograms(600, 30)
    names = [f"{NAME} {number}".encode() for number in range(600)]
    long_names = [name + b"\xff" + "é".encode() * 500 for name in names[:30]]
    corpus = aitch.corpus(counts, "<i>.h5", labels=labels, sample_names=names, feature_names=long_names)
    aitch("run", corpus, "-o", "out", ranks=2)
    return aitch


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def test_the_page_in_chromium(finished):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    folder = finished.folder
    (folder / "probe.html").write_text(PROBE)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files", f"--user-data-dir={folder}/u"]
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", (folder / "probe.html").as_uri()], capture_output=True, timeout=120
    )
    facts = json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout.decode(), re.S)[1]))
    assert facts["headings"] == [
        *("What learning changed", "Metrics side by side", "Learning trace", "α and λ"),
        *("Clusters", "Neighbours", "Time by phase"),
    ]
    assert not {"img", "i", "script", "link"} & set(facts["tags"]) and facts["fetched"] == 0
    assert len(set(facts["colours"])) == 4 and len(facts["drawn"]) > 4 and min(facts["drawn"]) > 20
    assert facts["overflow"] == [0, 0] and "<i>.h5" in facts["text"] and not re.search(r"\b(nan|inf)\b", facts["text"])
    clusters = summary_of(folder / "out")["clusters"]
    assert all(cluster["medoid_name"] in facts["text"] for cluster in clusters["clusters"])
    assert NAME in clusters["clusters"][0]["medoid_name"] and f"ARI {clusters['ari']:.3f}" in facts["text"]


def test_a_lost_report_is_written_again_alike(finished):
    report = finished.folder / "out" / "report.html"
    original = report.read_text(encoding="utf-8")
    for arguments in (("report", "out"), ("run", "<i>.h5", "-o", "out")):
        report.unlink()
        finished(*arguments)
        assert report.read_text(encoding="utf-8") == original


def test_the_map_is_the_principal_plane_on_any_ranks(aitch):
    counts, _ = histograms(300, 20, classes=3)
    corpus = aitch.corpus(np.insert(counts, 7, 0, axis=0))
    for ranks in (1, 3):
        aitch("run", corpus, "--metric", "fisher", "--clusters", 3, "-o", ranks, ranks=ranks)
    plotted = summary_of(aitch.folder / "1")["plots"]["map"]
    assert plotted == summary_of(aitch.folder / "3")["plots"]["map"]
    analysis = PCA(2).fit(mapped(counts))
    assert plotted["variance_shares"] == pytest.approx(analysis.explained_variance_ratio_, abs=1e-3)
    scores = analysis.transform(mapped(counts))
    assignments = np.delete(aitch.read("1/clusters.h5", "assignments"), 7)
    for cluster in range(3):
        centre = np.array([plotted["x"], plotted["y"]]).T[np.array(plotted["cluster"]) == cluster].mean(0)
        expected = 100 * scores[assignments == cluster].mean(0) / scores[:, 0].std()
        assert abs(centre) == pytest.approx(abs(expected), abs=0.5)


def test_the_page_stays_small(aitch):
    aitch("synth", "-o", "corpus.h5", "--rows", 4000, "--bins", 5000, "--depth", 20)
    aitch("run", "corpus.h5", "--metric", "tfidf", "--clusters", 300, "--algorithm", "alternate", "-o", "out")
    page = (aitch.folder / "out" / "report.html").read_text()
    assert len(page) < 100_000 and "largest 100 of 300" in page and "<b>tfidf</b> was given" in page


def test_summaries_that_are_foreign_newer_or_incomplete(aitch, finished):
    assert "summary.json" in aitch.refusal("report", ".", ranks=2)
    path, summary = aitch.folder / "summary.json", summary_of(finished.folder / "out")
    for text, cause in ((json.dumps(summary)[:500], "damaged"), (json.dumps(summary | {"format_version": 2}), "newer")):
        path.write_text(text)
        assert cause in aitch.refusal("report", ".")
    path.write_text(json.dumps(summary | {"model": [1], "plots": {"map": {"x": [1, 2], "y": "?"}}, "neighbors": None}))
    aitch("report", ".")
    page = (aitch.folder / "report.html").read_text()
    assert "characteristic bins" in page and "<svg" not in page and "Neighbours" not in page
