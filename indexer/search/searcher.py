"""Answering queries: exact matches, then partial ones, then near ones, until there are enough."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.records import Hit, Hits
from indexer.search.matches import Match, grouped, in_lines, whole_words
from indexer.search.query import Query
from indexer.search.signs import by_sign
from indexer.sightings import hit_of, sighting_of
from store import listing
from store.candidates import Candidates
from store.scope import Scope

if TYPE_CHECKING:
    from indexer.search.near import NearFinder

FIRST_DEPTH = 100


@dataclass
class Searcher:
    connection: sqlite3.Connection
    scope: Scope
    exact: bool  # Leaves near matches out.
    weak: bool  # Lets near matches come from below the scope's confidence.

    @cached_property
    def _near(self) -> NearFinder:
        from indexer.search.near import NearFinder

        return NearFinder(self.connection)

    def matches(self, query: Query, wanted: int, parts: bool = True) -> list[Match]:
        """Best first: all that there are, or else more than `wanted`."""
        candidates = Candidates(self.connection, self.scope, max(FIRST_DEPTH, wanted // 2))
        found: list[Match] = []
        read: set[int] = set()
        while query.term:
            found += whole_words(candidates, query)
            groups = grouped(found)
            enough = sum(group.score >= 2 for group in groups) > wanted
            if len(query.words) > 1 or not (enough or candidates.cut):
                found += (match for match in in_lines(candidates, query, read) if parts or match.whole)
                groups = grouped(found)
            if len(groups) > wanted:
                return groups
            if not candidates.cut:
                near = () if self.exact else self._near.matches(candidates, query, self.weak)
                taken = {word_id for match in found for word_id in match.word_ids}
                return groups + grouped(m for m in near if not taken.issuperset(m.word_ids) and not _within(m, groups))
            candidates.read_on()
        return []

    def any_of(self, queries: Sequence[Query], wanted: int) -> list[Match]:
        """As a lexicon would find them: as whole words and phrases."""
        distinct = {query.term: query for query in queries}.values()
        # Near matches cost ten times as much, and come last: they are sought only if there is room for them.
        for searcher in (replace(self, exact=True), self)[self.exact :]:
            found = [match for query in distinct for match in searcher.matches(query, wanted, parts=False)]
            if len(found) > wanted:
                break
        return sorted(found, key=lambda match: (-round(match.score, 2), match.ingest_id, match.start))

    def together(self, query: Query, wanted: int) -> list[Match]:
        """Moments that show every word of the query. The rarest word leads, and the others are looked up beside it."""
        if len(words := list({Query(word).term: Query(word) for word in query.words}.values())) < 2:
            return self.matches(query, wanted)
        enough = max(wanted, 50)
        while True:
            leaders = min((self.matches(word, enough) for word in words), key=len)
            found: list[Match] = []
            for leader in leaders:
                found += self._beside(leader, [word for word in words if word != leader.query])
                if len(found) > wanted:
                    break
            if len(found) > wanted or len(leaders) <= enough:
                return sorted(found, key=lambda match: -match.score)
            enough *= 8

    def _beside(self, match: Match, others: Sequence[Query]) -> Iterator[Match]:
        if not others:
            yield match
            return
        scope = replace(self.scope, start=max(match.start, self.scope.start or 0), end=match.end or None)
        narrowed = replace(self, scope=replace(scope, ingest_ids=(match.ingest_id,)))
        if not self.exact:
            narrowed._near = self._near
        shared: list[Match] = []
        for other in narrowed.matches(others[0], 1000):
            both = replace(
                match,
                score=min(match.score, other.score),
                start=max(match.start, other.start),
                end=min(match.end, other.end),
            )
            if not _within(both, shared, photos=True):
                shared.append(both)
                yield from self._beside(both, others[1:])

    def hits(self, find: Callable[[int], Sequence[Match]], limit: int) -> Hits:
        """`find` is one of the methods above, and is told how many matches are wanted."""
        if not self.scope.boxes:
            return self._hits(find(limit), limit)
        wanted = max(FIRST_DEPTH, 3 * limit)
        while True:
            pictures = self._hits(find(wanted), wanted)
            signs = by_sign(pictures, self.scope.centre)
            if len(signs) > limit or not pictures.more:
                hits = Hits(signs[:limit])
                hits.more = len(signs) > limit
                return hits
            wanted *= 4

    def _hits(self, matches: Sequence[Match], limit: int) -> Hits:
        rows = listing.by_id(self.connection, {word_id for match in matches[:limit] for word_id in match.word_ids})
        hits = Hits(_hit(match, [rows[word_id] for word_id in match.word_ids]) for match in matches[:limit])
        hits.more = len(matches) > limit
        return hits


def _within(match: Match, others: Sequence[Match], photos: bool = False) -> bool:
    """Whether another match already covers this one's time."""
    return (photos or match.end > 0) and any(
        o.ingest_id == match.ingest_id and o.start <= match.start and match.end <= o.end for o in others
    )


def _hit(match: Match, rows: Sequence[sqlite3.Row]) -> Hit:
    words = [sighting_of(row, match.start) for row in rows]
    line, ids = (match.line["text"], match.line["word_ids"]) if match.line else (words[0].line, rows[0]["word_ids"])
    hit = hit_of(words, line, json.loads(ids).index(words[0].id) if ids else 0, match.query.text, match.score)
    return replace(hit, start=match.start, end=match.end, repeats=match.repeats, boxed=(hit.start, hit.end))
