"""Raw texts as input: tables, JSON Lines and folders."""

import csv
import gzip
import io
import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from corpora import convert, refusal, save
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from support import real_data

TOPICS = {name: [name + ending for ending in "abcdefghijklmnopqrst"] for name in ("sea", "farm", "law")}


def documents(count, seed=0):
    random, common = np.random.default_rng(seed), ["the", "of", "and"] * 20 + sum(TOPICS.values(), [])
    labels = [list(TOPICS)[row % 3] for row in range(count)]
    sentences = [[" ".join(random.choice(3 * TOPICS[label] + common, 20)) for _ in range(3)] for label in labels]
    texts = [f'#{one.title()}, "{two}";\n\n{three.upper()} 12.' for one, two, three in sentences]
    return pd.DataFrame({"id": [f"d{seed}-{row:03}" for row in range(count)], "label": labels, "text": texts})


def as_table(frame, separator=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([frame.columns, *frame.to_numpy()])
    return text.getvalue()


FORMS = {
    "a.csv": as_table,
    "first.csv": lambda frame: as_table(frame[["text", "label", "id"]]),
    "a.tsv": lambda frame: as_table(frame, "\t"),
    "excel.csv": lambda frame: "\ufeffOur texts;;\r\n;;\r\n" + as_table(frame.rename(columns=str.title), ";", "\r\n"),
    "a.csv.gz": lambda frame: gzip.compress(as_table(frame).encode()),
    "a.jsonl": lambda frame: frame.to_json(orient="records", lines=True) + "\n\n",
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", [*FORMS, "folder", "two"])
def test_every_form_gives_the_plain_counts(aitch, name, ranks):
    frame = documents(20)
    if name == "folder":
        (aitch.folder / name).mkdir()
        for row, text in zip(frame["id"], frame["text"], strict=True):
            save(aitch, f"folder/{row}.TXT", text)
        save(aitch, "folder/._hidden.txt", b"\0\xff")
        given = [name]
    elif name == "two":
        given = [save(aitch, "a.csv", as_table(frame[:3])), save(aitch, "b.jsonl", FORMS["a.jsonl"](frame[3:]))]
    else:
        given = [save(aitch, name, FORMS[name](frame))]
    corpus = convert(aitch, *given, *([] if name == "folder" else ["--text", "text"]), ranks=ranks)
    counted = pd.DataFrame([Counter(re.findall("[a-z]+", text.lower())) for text in frame["text"]]).fillna(0)
    counted = counted.loc[:, (counted > 0).sum() > 1].sort_index(axis=1)
    assert corpus.features == list(counted) and (corpus.counts == counted.to_numpy()).all()
    assert [row.removesuffix(".TXT") for row in corpus.samples] == list(frame["id"])
    assert corpus.labels == (None if name == "folder" else list(frame["label"]))


def test_words_are_found_and_folded_in_any_script(aitch):
    texts = ["Straße ΟΔΟΣ l’eau ﬁn café 3.14 mp3", "STRASSE οδος l'eau fin cafe\u0301 3.14 MP3"]
    texts += ["我们喜欢北京。東京に行きます" * 3, "北京很大，我们去東京"]
    corpus = convert(aitch, save(aitch, "a.csv", as_table(pd.DataFrame({"body": texts}))), "--text", "body")
    assert set(corpus.features) == {"strasse", "οδοσ", "l'eau", "fin", "café", "mp3", "我们", "北京", "東京"}
    assert corpus.counts[2, corpus.features.index("北京")] == 3


def test_the_vocabulary_keeps_the_commonest_words_on_any_ranks(aitch):
    words = np.array(["w" + "".join(chr(97 + int(digit)) for digit in f"{number:05}") for number in range(70000)])
    texts = [" ".join(some) for some in (words, words, words[-100:], words[:1])]
    save(aitch, "a.csv", as_table(pd.DataFrame({"text": texts})))
    for ranks in (1, 3):
        assert convert(aitch, "a.csv", "--text", "text", ranks=ranks).features == [*words[: 2**16 - 100], *words[-100:]]


def test_an_atlas_names_topics_answers_raw_queries_and_holds_excerpts_only_on_request(aitch):
    frame = documents(300)
    frame.loc[:, "text"] = [f"Secret{row}x " + text for row, text in enumerate(frame["text"])]
    aitch("atlas", save(aitch, "a.csv", as_table(frame)), "--text", "text", "-o", "out", ranks=2)
    summary = json.loads((aitch.folder / "out/summary.json").read_text())
    assert summary["labels"]["ari"] > 0.95
    assert {markers[0]["name"][:-1] for markers in summary["markers"]["clusters"]} == set(TOPICS)
    assert not any(b"Secret" in path.read_bytes() for path in (aitch.folder / "out").iterdir())
    aitch("atlas", "a.csv", "--text", "text", "--excerpts", "-o", "out")
    assert "Secret7x #" in (aitch.folder / "out/report.html").read_text()
    new = documents(30, seed=1)
    new.loc[0, "text"] = "Nothing known here"
    aitch("query", "out", save(aitch, "new.jsonl", FORMS["a.jsonl"](new)), "-o", "answers.h5", ranks=2)
    labels, classes = aitch.read("answers.h5", "labels", "class_names")
    assert labels[0] == -1 and np.mean(classes.astype(str)[labels] == new["label"]) > 0.9


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,body\n1,a b\n", "has no column 'text'; it has 'id', 'body'"),
        ("a.csv", "id,text\n1,a b\n2,one, two\n", "line 3: there are 3 fields under 2 columns"),
        ("a.csv", b"id,text\n1,a b\n2,caf\xe9\n", "line 3: the text is not UTF-8"),
        ("a.csv", "id,text\n1,a b\n2,c d\n", "only 0 words"),
        ("a.jsonl", '{"text": "a b"}\n{"text": "a', "line 2: this is not one JSON object"),
        ("a.jsonl", '{"text": "a b"}\n{"body": "a"}', "line 2 has no column 'text'"),
        ("a.jsonl", '{"text": ["a", "b"]}', "does not hold a text"),
    ],
)
def test_bad_texts_are_refused_with_their_place(aitch, name, content, cause):
    assert cause in refusal(aitch, save(aitch, name, content), "--text", "text", ranks=2)


def test_a_folder_of_tables_is_not_taken_for_texts(aitch):
    (aitch.folder / "counts").mkdir()
    for name in "ab":
        save(aitch, f"counts/{name}.txt", "ACTB\t12\nCD3E\t0\nLYZ\t7\n")
    assert "more numbers than words" in refusal(aitch, "counts")


def test_news_articles_get_their_section_and_topics_get_telling_words(aitch):
    articles, right = pd.read_csv(real_data("formats/bbc-articles.csv.gz")).drop_duplicates("text"), []
    for seed in range(3):
        articles = articles.sample(frac=1, random_state=seed)
        aitch("atlas", save(aitch, "a.csv", as_table(articles[400:])), "--text", "text", "-o", "out", "--force")
        aitch("query", "out", save(aitch, "new.jsonl", FORMS["a.jsonl"](articles[:400])), "-o", "a.h5", "--force")
        labels, classes = aitch.read("a.h5", "labels", "class_names")
        right.append(np.mean(np.r_[classes.astype(str), [""]][labels] == articles["label"][:400]))
    assert np.mean(right) >= 0.94
    markers = json.loads((aitch.folder / "out/summary.json").read_text())["markers"]["clusters"]
    assert np.mean([marker["name"] in ENGLISH_STOP_WORDS for own in markers for marker in own[:5]]) <= 0.03
