"""Finding the words and lines that may answer a query. Every term here is already folded.

A logo can have millions of sightings, so each lookup reads a bounded number of rows: a `depth` from each source, newest
source first. `cut` then says that rows were left unread.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from store.records import compact
from store.scope import Scope

LAST = "\U0010ffff"
SOURCES_PER_DEPTH = 4  # A lookup reads at most this many times its depth.
FEW_LINES = 30_000  # This many lines are scanned faster than a common trigram's list is filtered.
_WORD = "w.id, w.ingest_id, w.line_id, w.term, w.text, w.start, w.end, w.confidence"
_WITH_INGEST = "CROSS JOIN ingests i ON i.id = w.ingest_id"
_LINE = "l.id, l.ingest_id, l.text, l.word_ids"


class Candidates:
    def __init__(self, connection: sqlite3.Connection, scope: Scope, depth: int) -> None:
        self.connection, self.scope, self.depth = connection, scope, depth
        self.cut = False
        self._values = scope.values
        self._bookmarks: dict[tuple[object, ...], int] = {}  # Up to where each lookup has read every row.
        self._skipped = False

    def read_on(self) -> None:
        """Make the next lookups go further. They may leave out rows that they have given before."""
        self.depth += self.depth * 3 if self._skipped else self.depth // 4
        self.cut = self._skipped = False

    def _rows(self, query: str, **values: Any) -> list[sqlite3.Row]:
        return self.connection.execute(query, self._values | values).fetchall()

    def _bounded(self, query: str, **values: Any) -> list[sqlite3.Row]:
        rows = self._rows(f"{query} LIMIT {self.depth * SOURCES_PER_DEPTH}", **values)
        if len(rows) == self.depth * SOURCES_PER_DEPTH:
            self.cut = self._skipped = True
        return rows

    def _paged(self, query: str, next_source: str, **values: Any) -> Iterator[sqlite3.Row]:
        """`next_source` gives the value of `:before` that passes over the rest of the ingest `:ingest`."""
        lookup = (query, *values.values())
        before, read, whole = self._bookmarks.get(lookup, 2**62), 0, True
        while read < self.depth * SOURCES_PER_DEPTH:
            rows = self._rows(f"{query} LIMIT {self.depth}", before=before, **values)
            if len(rows) < self.depth:
                yield from rows
                return
            last = rows[-1]["ingest_id"]
            if rows[0]["ingest_id"] == last:
                self.cut, self._skipped, whole = True, True, False
                before = self._rows(next_source, ingest=last)[0][0]
            else:  # The last source gets a page of its own.
                while rows[-1]["ingest_id"] == last:
                    first = rows.pop()
                before = first["page"] + 1
            if whole:
                self._bookmarks[lookup] = before
            read += len(rows)
            yield from rows
        self.cut = True

    def words(self, term: str) -> Iterator[sqlite3.Row]:
        """Words stored as this term, or freely read as it."""
        unused = "+" * self.scope.narrows_sources  # Then the sources, not this range, lead SQLite through the index.
        for column in ("term", "free_term"):
            query = (
                f"SELECT {_WORD}, w.ingest_id AS page FROM words w INDEXED BY words_by_{column} {_WITH_INGEST}"
                f" WHERE w.{column} = :term AND {unused}w.ingest_id < :before AND {self.scope.words()}"
                " ORDER BY w.ingest_id DESC, w.start"
            )
            yield from self._paged(query, "SELECT :ingest", term=term)

    def words_starting(self, prefix: str) -> list[sqlite3.Row]:
        query = f"SELECT {_WORD} FROM words w INDEXED BY words_by_term {_WITH_INGEST} WHERE w.term > :low"
        tests = f"w.term < :high AND {self.scope.words(lead=False)}"
        return self._bounded(f"{query} AND {tests}", low=prefix, high=prefix + LAST)

    def words_among(self, ids: Iterable[int]) -> dict[int, sqlite3.Row]:
        """Those of these words that are in scope."""
        query = (
            f"SELECT {_WORD} FROM json_each(:wanted) j CROSS JOIN words w ON w.id = j.value {_WITH_INGEST}"
            f" WHERE {self.scope.words(lead=False)}"
        )
        return {row["id"]: row for row in self._rows(query, wanted=compact(list(ids)))}

    @cached_property
    def few_lines(self) -> bool:
        """Whether filters leave so few lines that it is quickest to read them all."""
        if not self.scope.narrows_sources and self.scope.end is None:
            return False
        return bool(
            self._rows(f"SELECT count(*) FROM (SELECT 1 FROM {self._lines_in_time} LIMIT {FEW_LINES})")[0][0]
            < FEW_LINES
        )

    @property
    def _lines_in_time(self) -> str:
        """A source's longest line bounds how late one that starts in time can end, and so the index's range."""
        longest = "(SELECT end - start FROM lines WHERE ingest_id = s.id ORDER BY end - start DESC LIMIT 1)"
        tests = " AND l.end > :start" * bool(self.scope.start)
        tests += f" AND l.start < :end AND l.end <= :end + {longest}" * (self.scope.end is not None)
        return f"({self.scope.sources()}) s CROSS JOIN lines l INDEXED BY lines_by_end ON l.ingest_id = s.id{tests}"

    def _rarest_trigrams(self, part: str) -> str:
        """An FTS query for at least the lines with this part. A logo's trigrams are too common to be worth reading."""
        # A folded term has no quotes, so each is literal. The further back its 50th line lies, the rarer it is.
        trigrams = dict.fromkeys(f'"{part[n : n + 3]}"' for n in range(0, len(part) - 2, 1 + len(part) // 30))
        query = (
            "SELECT coalesce((SELECT rowid FROM trigrams WHERE trigrams MATCH :t ORDER BY rowid DESC LIMIT 49, 1), 0)"
        )
        return " AND ".join(sorted(trigrams, key=lambda trigram: self._rows(query, t=trigram)[0][0])[:3])

    def lines(self, part: str) -> Iterable[sqlite3.Row]:
        """Lines that contain this, spaces aside."""
        joined = "CROSS JOIN ingests i ON i.id = l.ingest_id"
        tests = self.scope.spans("l", lead=False)
        if self.few_lines:
            query = f"SELECT {_LINE} FROM {self._lines_in_time} {joined} WHERE instr(l.squash, :part) AND {tests}"
            return self._bounded(query, part=part)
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
            f" AND t.rowid >= :low AND t.rowid < min(:before, :high + 1) AND instr(l.squash, :part)"
            f" AND {tests} ORDER BY t.rowid DESC"
        )
        first_line = "SELECT min(id) FROM lines WHERE ingest_id = :ingest"
        return self._paged(query, first_line, phrase=self._rarest_trigrams(part), part=part, low=low, high=high)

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
