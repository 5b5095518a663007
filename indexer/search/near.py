"""Near matches: words that were read as something else, but whose evidence allows the query."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from engine.folding import fold
from indexer.search.matches import Match, with_words
from indexer.search.query import Placement, Query
from store.candidates import Candidates, doubtful_terms
from store.words import get_words

SHORTEST = 3
SHORTLIST = 150  # Terms, nearest first.
MOST_SCORED = 600  # Sightings.
CLEAR_MARGIN = 5  # How many nats less likely than a clear reading the query may be.
MARGIN_PER_LETTER = 3  # The most that any doubt allows: short words resemble too much.
DOUBT_MARGIN = 60  # How many more it may be, as the reading's own probability falls to nothing.


class NearFinder:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._terms = cache(partial(doubtful_terms, connection))

    def matches(self, candidates: Candidates, query: Query, weak: bool) -> Iterator[Match]:
        """With `weak`, readings below the scope's confidence count too: they are the likeliest to be wrong."""
        if len(query.term) >= SHORTEST:
            scope = replace(candidates.scope, min_confidence=0) if weak else candidates.scope
            candidates = Candidates(self.connection, scope, candidates.depth)
            yield from self._words(candidates, query)
            if len(query.term) >= 2 * SHORTEST:
                yield from self._phrases(candidates, query)

    def _words(self, candidates: Candidates, query: Query) -> Iterator[Match]:
        length = len(query.term)
        edits = min(length // 2, 5)
        reach = range(max(2, length - min(edits, 3)), length + min(edits, 2) + 1)
        found = [
            near
            for n in reach
            for near in process.extract(
                query.term, self._terms(n), scorer=Levenshtein.distance, score_cutoff=edits, limit=SHORTLIST
            )
        ]
        terms = [term for term, _, _ in sorted(found, key=lambda near: near[1])[:SHORTLIST]]
        each = max(3, max(MOST_SCORED, 3 * candidates.depth) // max(1, len(terms)))
        for word in candidates.doubtful_words(terms, each) if terms else ():
            if score := _score(query.term, word["term"], [word["evidence"]]):
                yield Match.of(query, score, [word])

    def _phrases(self, candidates: Candidates, query: Query) -> Iterator[Match]:
        """One misreading leaves half of a phrase intact, and that half finds its line."""
        half = len(query.term) // 2
        lines = {line["id"]: line for part in (query.term[:half], query.term[half:]) for line in candidates.lines(part)}
        placed = [
            (line, place) for line in lines.values() if (place := _closest_run(query.term, line["text"].split(" ")))
        ]
        for line, _, words in with_words(candidates, sorted(placed, key=lambda each: -each[1].fit)[:SHORTLIST]):
            stored = get_words(self.connection, (word["id"] for word in words))
            evidence = [stored[word["id"]].evidence for word in words]
            if score := _score(query.term, "".join(word["term"] for word in words), evidence):
                yield Match.of(query, score, words, line)


def _closest_run(term: str, words: Sequence[str]) -> Placement | None:
    """The two or more neighbouring words that look most like the term."""
    terms = list(map(fold, words))
    if len(terms) < 2 or not (found := fuzz.partial_ratio_alignment(term, "".join(terms), score_cutoff=72)):
        return None
    owners = [number for number, each in enumerate(terms) for _ in each][found.dest_start : found.dest_end]
    runs = (
        (first, last) for first in {owners[0], owners[0] + 1} for last in {owners[-1], owners[-1] - 1} if first < last
    )
    places = (Placement(a, b, Levenshtein.normalized_similarity(term, "".join(terms[a : b + 1]))) for a, b in runs)
    return max((place for place in places if place.fit >= 0.7), key=lambda place: place.fit, default=None)


def _score(wanted: str, read: str, packed: Sequence[bytes]) -> float:
    """Between 0 and 1, or 0 if the evidence rules the wanted term out."""
    from engine.evidence import Evidence  # NumPy takes longer to import than most searches take.

    score, own = Evidence.joined(map(Evidence.from_bytes, packed)).score([wanted, read]).tolist()
    margin = min(CLEAR_MARGIN + DOUBT_MARGIN * (1 - math.exp(own)), MARGIN_PER_LETTER * (len(wanted) - 1))
    if score < -margin:
        return 0
    return 0.99 * math.exp((score / len(wanted) + 3 * (Levenshtein.normalized_similarity(wanted, read) - 1)) / 3)
