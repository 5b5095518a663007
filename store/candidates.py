"""Finding the words and lines that may answer a query. Every term here is already folded.

A logo can have millions of sightings, so each lookup reads a bounded number of rows: a `depth` from each source, newest
source first. `cut` then says that rows were left unread.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from store.records import compact
from store.scope import Scope

LAST = "\U0010ffff"
SOURCES_PER_DEPTH = 8  # A lookup reads at most this many times its depth.
FEW_LINES = 60_000  # This many lines are scanned faster than a common trigram's list is filtered.
_WORD = "w.id, w.ingest_id, w.line_id, w.term, w.text, w.start, w.end, w.confidence"
_WITH_INGEST = "CROSS JOIN ingests i ON i.id = w.ingest_id"
_LINE = "l.id, l.ingest_id, l.text, l.word_ids"


class Candidates:
    def __init__(self, connection: sqlite3.Connection, scope: Scope, depth: int) -> None:
        self.connection, self.scope, self.depth = connection, scope, depth
        self.cut = False
        self._values = scope.values

    def _rows(self, query: str, **values: Any) -> list[sqlite3.Row]:
        return self.connection.execute(query, self._values | values).fetchall()

    def _bounded(self, query: str, **values: Any) -> list[sqlite3.Row]:
        rows = self._rows(f"{query} LIMIT {self.depth * SOURCES_PER_DEPTH}", **values)
        self.cut |= len(rows) == self.depth * SOURCES_PER_DEPTH
        return rows

    def _paged(self, query: str, next_source: str, **values: Any) -> Iterator[sqlite3.Row]:
        """`next_source` gives the value of `:before` that passes over the rest of the ingest `:ingest`."""
        before, read = 2**62, 0
        while read < self.depth * SOURCES_PER_DEPTH:
            rows = self._rows(f"{query} LIMIT {self.depth}", before=before, **values)
            if len(rows) < self.depth:
                yield from rows
                return
            last = rows[-1]["ingest_id"]
            if rows[0]["ingest_id"] == last:
                self.cut = True
                before = self._rows(next_source, ingest=last)[0][0]
            else:  # The last source gets a page of its own.
                while rows[-1]["ingest_id"] == last:
                    first = rows.pop()
                before = first["page"] + 1
            read += len(rows)
            yield from rows
        self.cut = True

    def words(self, term: str) -> Iterator[sqlite3.Row]:
        """Words stored as this term, or freely read as it."""
        for column in ("term", "free_term"):
            query = (
                f"SELECT {_WORD}, w.ingest_id AS page FROM words w INDEXED BY words_by_{column} {_WITH_INGEST}"
                f" WHERE w.{column} = :term AND w.ingest_id < :before AND {self.scope.words()}"
                " ORDER BY w.ingest_id DESC, w.start"
            )
            yield from self._paged(query, "SELECT :ingest", term=term)

    def words_starting(self, prefix: str) -> list[sqlite3.Row]:
        index = "words_by_time" if self._few_lines() else "words_by_term"
        query = f"SELECT {_WORD} FROM words w INDEXED BY {index} {_WITH_INGEST} WHERE w.term > :low AND w.term < :high"
        sources = f"w.ingest_id IN ({self.scope.sources()}) AND" * (index == "words_by_time")
        return self._bounded(f"{query} AND {sources} {self.scope.words(lead=False)}", low=prefix, high=prefix + LAST)

    def words_among(self, ids: Iterable[int]) -> dict[int, sqlite3.Row]:
        """Those of these words that are in scope."""
        query = (
            f"SELECT {_WORD} FROM json_each(:wanted) j CROSS JOIN words w ON w.id = j.value {_WITH_INGEST}"
            f" WHERE {self.scope.words(lead=False)}"
        )
        return {row["id"]: row for row in self._rows(query, wanted=compact(list(ids)))}

    def _few_lines(self) -> bool:
        if not self.scope.narrows_sources and self.scope.end is None:
            return False
        query = (
            f"SELECT 1 FROM ({self.scope.sources()}) s CROSS JOIN lines l INDEXED BY lines_by_end ON l.ingest_id = s.id"
        )
        return bool(
            self._rows(f"SELECT count(*) FROM ({query} WHERE {self._line_times()} LIMIT {FEW_LINES})")[0][0] < FEW_LINES
        )

    def _line_times(self) -> str:
        return " AND ".join(
            ["1", *["l.end > :start"] * bool(self.scope.start), *["l.start < :end"] * (self.scope.end is not None)]
        )

    def lines(self, part: str) -> Iterable[sqlite3.Row]:
        """Lines that contain this, spaces aside."""
        joined = "CROSS JOIN ingests i ON i.id = l.ingest_id"
        tests = self.scope.spans("l", lead=False)
        if self._few_lines():
            lines = f"({self.scope.sources()}) s CROSS JOIN lines l INDEXED BY lines_by_end ON l.ingest_id = s.id"
            return self._bounded(
                f"SELECT {_LINE} FROM {lines} {joined} WHERE instr(l.squash, :part) AND {tests}", part=part
            )
        if len(part) < 3:  # MATCH silently finds nothing this short.
            query = (
                f"SELECT {_LINE} FROM trigram_places p CROSS JOIN lines l ON l.id = p.doc {joined}"
                " WHERE p.term >= :part AND p.term < :high"
            )
            return self._bounded(f"{query} AND {tests}", part=part, high=part + LAST)
        low, high = 0, 2**62
        if self.scope.narrows_sources:
            edges = ", ".join(
                f"{edge}((SELECT {edge}(id) FROM lines WHERE ingest_id = s.id))" for edge in ("min", "max")
            )
            low, high = self._rows(f"SELECT {edges} FROM ({self.scope.sources()}) s")[0]
        query = (
            f"SELECT {_LINE}, l.id AS page FROM trigrams t CROSS JOIN lines l ON l.id = t.rowid {joined}"
            " WHERE trigrams MATCH :phrase"
            f" AND t.rowid >= :low AND t.rowid < min(:before, :high + 1) AND {tests} ORDER BY t.rowid DESC"
        )
        # A folded term has no quotes, so this is always one literal phrase.
        return self._paged(
            query, "SELECT min(id) FROM lines WHERE ingest_id = :ingest", phrase=f'"{part}"', low=low, high=high
        )

    def doubtful_words(self, terms: Iterable[str], each: int) -> list[sqlite3.Row]:
        """The least confident sightings of each term, with their evidence: they are the likeliest to be misreadings."""
        some = (
            f"SELECT w.id FROM words w INDEXED BY words_in_doubt {_WITH_INGEST} WHERE w.doubtful"
            f" AND w.term = j.value AND {self.scope.words(lead=False)}"
        )
        query = (
            f"SELECT {_WORD}, w.evidence FROM json_each(:terms) j CROSS JOIN words w ON w.id IN ({some}"
            f" ORDER BY w.confidence LIMIT {each})"
        )
        return self._rows(query, terms=compact(list(terms)))


def doubtful_terms(connection: sqlite3.Connection, length: int) -> list[str]:
    joined = connection.execute(
        "SELECT group_concat(term, ' ') FROM doubtful_terms WHERE length = ?", [length]
    ).fetchone()[0]
    return joined.split(" ") if joined else []
