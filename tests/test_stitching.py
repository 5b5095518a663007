import numpy as np
import pytest
from footage import spans

from engine.evidence import Evidence
from indexer.findings import Findings
from indexer.stitching import store_segment
from store import database, ingests
from store.records import Ingest, StoredWord

BOX = [[10, 10], [90, 10], [90, 30], [10, 30]]


def segment(text, rival, doubt, start):
    """One word for five seconds, in which the letters that differ from the rival's may be those."""
    codes = np.array([pair for a, b in zip(text, rival, strict=True) for pair in ([ord(a), ord(b)], [0, 0])], np.int32)
    chances = np.where(codes[:, :1] == codes[:, 1:], [1, 0], [1 - doubt, doubt]).astype(np.float32)
    seen = start, start + 5, start, 640, 360, BOX, [], Evidence(codes, chances).to_bytes()
    return Findings([StoredWord(*[text] * 4, False, True, 0.99 - doubt, *seen)], [(0,)], start, start + 5)


@pytest.mark.parametrize(
    ("first", "second", "doubt", "joined"),
    [("harbor", "harbon", 0.2, True), ("market", "marker", 1e-4, False), ("1234", "1284", 0.2, False)],
)
def test_a_misreading_across_a_cut_joins_its_word(index, first, second, doubt, joined):
    with database.writing(index.path) as connection, database.transaction(connection):
        ingest = ingests.put(connection, Ingest("/a.mp4", "video", "", "", "", "builtin", 10, None, None))
        store_segment(connection, ingest.id, segment(first, first, 0, 0))
        store_segment(connection, ingest.id, segment(second, first, doubt, 5))
    apart = [(first.upper(), 0, 5), (second.upper(), 5, 10)]
    assert spans(index.sightings()) == ([(first.upper(), 0, 10)] if joined else apart)
    assert [(hit.start, hit.end) for hit in index.search(first, exact=True)] == [(0, 10 if joined else 5)]
