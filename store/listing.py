"""Reading stored words whole, with their line and their source."""

import sqlite3
from collections.abc import Generator, Iterable

from store.records import compact
from store.scope import Scope
from store.words import IN_LIST

_COLUMNS = (
    "w.id, w.ingest_id, w.text, w.read_as, w.listed, w.confidence, w.start, w.end, w.at, w.width, w.height, w.polygon,"
    " w.path, w.latitude, w.longitude, w.bearing, l.text AS line, l.word_ids,"
    " i.source, i.model, i.recorded_at, i.utc_offset, i.panorama"
)
_LINE = "LEFT JOIN lines l ON l.id = w.line_id"


def in_scope(connection: sqlite3.Connection, scope: Scope) -> Generator[sqlite3.Row, None, None]:
    """By source, then by start, in flat memory."""
    query = (
        f"SELECT {_COLUMNS} FROM ingests i CROSS JOIN words w INDEXED BY words_by_time ON w.ingest_id = i.id {_LINE}"
        f" WHERE i.id = :ingest AND w.text != '' AND {scope.words(lead=False)} ORDER BY w.start, w.id"
    )
    values = scope.values
    for (ingest_id,) in connection.execute(f"{scope.sources()} ORDER BY i.source, i.id", values):
        yield from connection.execute(query, values | {"ingest": ingest_id, "ids": f"[{ingest_id}]"})


def count_sources(connection: sqlite3.Connection, scope: Scope) -> int:
    return int(connection.execute(f"SELECT count(*) FROM ({scope.sources()})", scope.values).fetchone()[0])


def by_id(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, sqlite3.Row]:
    query = (
        f"SELECT {_COLUMNS} FROM words w CROSS JOIN ingests i ON i.id = w.ingest_id {_LINE}"
        f" WHERE w.id {IN_LIST} AND i.state = 'shown'"
    )
    return {row["id"]: row for row in connection.execute(query, [compact(list(ids))])}


def latest(connection: sqlite3.Connection, ingest_id: int, min_confidence: float, count: int) -> list[sqlite3.Row]:
    query = (
        f"SELECT {_COLUMNS} FROM ingests i CROSS JOIN words w INDEXED BY words_by_time ON w.ingest_id = i.id {_LINE}"
        f" WHERE i.id = ? AND w.text != '' AND w.confidence >= ? ORDER BY w.start DESC LIMIT {count}"
    )
    return connection.execute(query, [ingest_id, min_confidence]).fetchall()


def snapshot(connection: sqlite3.Connection, word_id: int) -> bytes | None:
    row = connection.execute("SELECT jpeg FROM snapshots WHERE word_id = ?", [word_id]).fetchone()
    return row and row[0]


def gaps(connection: sqlite3.Connection, ingest_id: int | None) -> list[tuple[float, float, str]]:
    return list(map(tuple, connection.execute("SELECT start, end, reason FROM gaps WHERE ingest_id = ?", [ingest_id])))
