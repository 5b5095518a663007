"""Storing findings, with words that run on across a cut joined to the ones already stored."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from engine.evidence import Evidence
from indexer.findings import Findings
from indexer.tracking.association import HIDDEN_SECONDS, one_letter_off
from store import words as stored
from store.records import Polygon, StoredWord

OPEN_SECONDS = HIDDEN_SECONDS + 0.01
PLAUSIBLE = math.log(0.005)


def store_segment(connection: sqlite3.Connection, ingest_id: int, findings: Findings) -> None:
    """Everything that is needed comes from the index itself, so a resumed run joins exactly as an unbroken one."""
    open_lines = stored.lines_ending_after(connection, ingest_id, findings.start - OPEN_SECONDS)
    earlier = stored.get_words(connection, {word_id for line in open_lines.values() for word_id in line})
    waiting = defaultdict(list)
    for word in earlier.values():
        waiting[word.term].append(word)
    words = list(findings.words)
    early = [place for place, word in enumerate(words) if word.start <= findings.start + OPEN_SECONDS]
    for befores in (lambda word: waiting[word.term], lambda word: _misread(word, waiting)):
        for place in (place for place in early if words[place].id is None):
            if before := next((old for old in befores(words[place]) if _continues(old, words[place])), None):
                waiting[before.term].remove(before)
                words[place] = joined(before, words[place])
    revise(connection, ingest_id, replace(findings, words=words), open_lines)


def _misread(new: StoredWord, waiting: Mapping[str, list[StoredWord]]) -> Iterator[StoredWord]:
    """The words that are one letter off, where the less confident of the two may well be the other."""
    for term, *_ in process.extract(new.term, list(waiting), scorer=Levenshtein.distance, score_cutoff=1, limit=None):
        for old in waiting[term] if one_letter_off(term, new.term) else ():
            weaker, stronger = sorted([old, new], key=lambda word: word.confidence)
            if Evidence.from_bytes(weaker.evidence).score([stronger.term])[0] > PLAUSIBLE:
                yield old


def revise(
    connection: sqlite3.Connection,
    ingest_id: int,
    findings: Findings,
    open_lines: Mapping[int, stored.Line],
    withdrawn: Collection[int] = (),
) -> list[int]:
    """Add or rewrite the words, and write the open lines anew beside the new ones. Returns the words' ids."""
    stored.delete_lines(connection, open_lines)
    ids = stored.put_words(connection, ingest_id, findings.words)
    stored.delete_words(connection, withdrawn)
    known = dict(zip(ids, findings.words, strict=True))
    known |= stored.get_words(connection, {word_id for line in open_lines.values() for word_id in line} - known.keys())
    lines: Iterable[stored.Line] = [
        *open_lines.values(),
        *(tuple(ids[place] for place in line) for line in findings.lines),
    ]
    stored.put_lines(
        connection, ingest_id, (tuple(i for i in line if i in known and known[i].text) for line in lines), known
    )
    return ids


def _scaled(polygon: Polygon, word: StoredWord, like: StoredWord) -> Polygon:
    return [[round(x * like.width / word.width, 1), round(y * like.height / word.height, 1)] for x, y in polygon]


def _continues(old: StoredWord, new: StoredWord) -> bool:
    if not -0.01 < new.start - old.end <= OPEN_SECONDS:
        return False
    last = old.path[-1][1] if old.path else old.polygon
    first = _scaled(new.path[0][1] if new.path else new.polygon, new, old)
    height = math.dist(last[0], last[3])
    return math.dist(last[0], first[0]) < (
        2 * height + math.dist(last[0], last[1]) / 2 if old.path or new.path else height
    )


def joined(old: StoredWord, new: StoredWord) -> StoredWord:
    """One sighting, with the reading and the box of the clearer half."""
    best = new if new.confidence > old.confidence else old
    steps = [
        (time, _scaled(polygon, word, best))
        for word in (old, new)
        for time, polygon in word.path or [(word.start, word.polygon)]
    ]
    return replace(best, id=old.id, start=old.start, end=new.end, path=steps if old.path or new.path else [])
