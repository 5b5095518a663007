"""Search and export, on an index written through the store with known readings."""

import csv
import json
from dataclasses import replace

import numpy as np
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import indexer
from engine.evidence import Evidence
from engine.folding import fold
from indexer.findings import Findings
from indexer.search.query import Query
from indexer.stitching import store_segment
from store import database, ingests
from store.records import Ingest, StoredWord

RIVALS = {"0": "O"}  # A zero is read with some doubt.
MARKUP = "=1+1 <i>x</i> {\\an8} \x1b[31m"
SOURCES = {
    "/films/a.mp4": [
        (0, 2, "RE16 TGK"),
        (10, 12, "RE16TGK"),
        (20, 22, "RE18 TGX KX59"),
        (30, 32, "OLD HARB0R"),
        (40, 42, "Zürich R&D acme.io don't NOT"),
        (50, 52, "the atom costs 3.50"),
        (60, 62, "东京港口"),
    ],
    "/films/b.mp4": [(0, 2, "Harbor"), (1, 5, "ferry"), (9, 10, "harbormaster 350")]
    + [(n, n + 1, f"12:{n // 60:02}:{n % 60:02} LOGO") for n in range(20, 620)]
    + [(900, 901, "LOGO")],
    "/c.mp4": [(1, 2, MARKUP)],
}


def word(text, start, end, place):
    columns = [column for c in text for column in ([ord(c), ord(RIVALS.get(c, "#")), 0.3 * (c in RIVALS)], [0, 35, 0])]
    codes, doubt = np.array(columns)[:, :2].astype(np.int32), np.array(columns, np.float32)[:, 2]
    evidence = Evidence(codes, np.column_stack([1 - doubt, doubt])).to_bytes()
    polygon = [[100 * place + x, y] for x, y in ((0, 0), (90, 0), (90, 30), (0, 30))]
    return StoredWord(
        text, text, fold(text), fold(text), False, True, 0.9, start, end, start, 640, 360, polygon, [], evidence
    )


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "index.db"
    with database.writing(path) as connection, database.transaction(connection):
        for year, (source, lines) in enumerate(SOURCES.items()):
            ingest = Ingest(source, "video", "", "", "", "builtin", 1000, segments_done=1)
            ingest, findings = ingests.put(connection, replace(ingest, recorded_at=1.6e9 + 3.2e7 * year)), Findings()
            for start, end, line in lines:
                findings.add_words(word(text, start, end, place) for place, text in enumerate(line.split()))
            store_segment(connection, ingest.id, findings)
    return indexer.Index(path)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("RE16", [("RE16", "exact"), ("RE16TGK", "partial")]),
        ("re16tgk", [("RE16TGK", "exact"), ("RE16 TGK", "exact")]),
        ("RE16 TGK", [("RE16 TGK", "exact"), ("RE16TGK", "exact")]),
        ("harbor", [("Harbor", "exact"), ("harbormaster", "partial"), ("HARB0R", "near")]),
        ("old harbor", [("OLD HARB0R", "near")]),
        ("3.50", [("3.50", "exact"), ("350", "partial"), ("12:03:50", "partial")]),
        ("ZURICH", [("Zürich", "exact")]),
        ("fe", [("ferry", "partial")]),
        ("京港", [("东京港口", "partial")]),
        ("口", [("东京港口", "partial")]),
        *((text, [(text, "exact")]) for text in ("R&D", "acme.io", "don't", "NOT")),
        *((text, []) for text in ("KX58", "heat", '"', "", "&")),
    ],
)
def test_ranking(index, query, expected):
    assert [(hit.text, hit.match) for hit in index.search(query)] == expected


@given(st.text(max_size=20))
def test_any_text_is_a_query(index, text):
    assert all(fold(text) in fold(hit.text) for hit in index.search(text, exact=True))


@given(st.lists(st.text("abÉ1.", min_size=1, max_size=4).filter(fold), min_size=1, max_size=5), st.data())
def test_a_run_of_words_is_placed_on_itself(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    last = data.draw(st.integers(first, len(words) - 1))
    assert (first, last, 1) in [
        (p.first, p.last, p.fit) for p in Query(" ".join(words[first : last + 1])).places(words)
    ]


def test_repeats_are_one_hit(index):
    assert [(hit.start, hit.end, hit.repeats) for hit in index.search("logo")] == [(20, 620, 600), (900, 901, 1)]
    assert len(index.search("12:03")) <= 2
    assert index.search("logo", limit=1).more


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"source": "a.mp4"}, ["HARB0R"]),
        ({"source": "/films", "start": 5, "end": "0:20"}, ["harbormaster"]),
        ({"since": "2021"}, ["Harbor", "harbormaster"]),
        ({"until": "2020-09-13"}, ["HARB0R"]),
        ({"min_confidence": 0.95}, []),
        ({"exact": True}, ["Harbor", "harbormaster"]),
    ],
)
def test_filters(index, filters, expected):
    assert [hit.text for hit in index.search("harbor", **filters)] == expected


def test_all_and_any_of(index):
    assert [(hit.start, hit.end) for hit in index.search("ferry harbor", all_words=True)] == [(1, 2)]
    assert index.search("ferry logo", all_words=True) == []
    assert {hit.text for hit in index.search(any_of=["harbor", "kx59", "absent"])} == {"Harbor", "HARB0R", "KX59"}


def test_a_search_changes_nothing(index, tmp_path):
    before = {path: path.read_bytes() for path in index.path.parent.iterdir()}
    assert index.search("ferry")
    assert {path: path.read_bytes() for path in index.path.parent.iterdir()} == before
    with pytest.raises(indexer.StoreError, match="no index"):
        indexer.Index(tmp_path / "absent.db").search("ferry")
    assert not list(tmp_path.iterdir())


def test_text_stays_text(index, tmp_path):
    for format in ("csv", "srt", "vtt", "jsonl", "txt"):
        index.export(format, path := tmp_path / format, source="c.mp4")
        assert "\x1b" not in path.read_text()
    assert next(csv.DictReader((tmp_path / "csv").read_text().splitlines()))["text"] == "'=1+1"
    assert pysubs2.load(tmp_path / "srt")[0].plaintext.replace("\u2060", "").startswith("=1+1 <i>x</i>")
    assert "&lt;i&gt;" in (tmp_path / "vtt").read_text()
    assert json.loads((tmp_path / "jsonl").read_text().splitlines()[0])["line"] == MARKUP


def test_exports_refuse_what_would_mislead_or_destroy(index):
    with pytest.raises(indexer.InputError, match="--source"):
        index.export("srt")
    with pytest.raises(indexer.InputError, match="is the index"):
        index.export("csv", index.path)


@pytest.mark.parametrize("query", ["logo", "old logo", "ogo"])
def test_paging_loses_no_hit(tmp_path, query):
    """Many sources, of which some have more repeats than a page holds."""
    with database.writing(path := tmp_path / "many.db") as connection, database.transaction(connection):
        for number in range(30):
            ingest = ingests.put(connection, Ingest(f"/{number}.mp4", "video", "", "", "", "builtin", 1000))
            findings = Findings()
            for start in [*range(150 if number % 7 == 0 else 40), 500]:
                findings.add_words([word("OLD", start, start + 1, 0), word("LOGO", start, start + 1, 1)])
            store_segment(connection, ingest.id, findings)
    assert len(indexer.Index(path).search(query, limit=100)) == 60
