"""The life of an ingest: begun, advanced, shown in place of an older one, and deleted."""

import sqlite3
from dataclasses import replace

from store import routes
from store.database import transaction
from store.records import Ingest, storable
from store.words import delete_lines, delete_words

DELETE_BATCH = 5000  # Rows a transaction, so that other writers get their turn.


def of_source(connection: sqlite3.Connection, source: str) -> list[Ingest]:
    rows = connection.execute("SELECT * FROM ingests WHERE source = ? AND state != 'discarded'", [storable(source)])
    return list(map(Ingest.from_row, rows))


def every(connection: sqlite3.Connection) -> list[Ingest]:
    return list(
        map(Ingest.from_row, connection.execute("SELECT * FROM ingests WHERE state != 'discarded' ORDER BY source, id"))
    )


def page(connection: sqlite3.Connection, first: int, count: int) -> list[Ingest]:
    """Of those shown: running streams, then the most recently begun."""
    order = "kind = 'stream' AND segments_done < segments DESC, id DESC"
    query = f"SELECT * FROM ingests WHERE state = 'shown' ORDER BY {order} LIMIT ? OFFSET ?"
    return list(map(Ingest.from_row, connection.execute(query, [count, first])))


def get(connection: sqlite3.Connection, ingest_id: int | None) -> Ingest | None:
    row = connection.execute("SELECT * FROM ingests WHERE id = ? AND state != 'discarded'", [ingest_id]).fetchone()
    return row and Ingest.from_row(row)


def put(connection: sqlite3.Connection, ingest: Ingest) -> Ingest:
    row = vars(ingest) | {"source": storable(ingest.source)}
    cursor = connection.execute(
        f"REPLACE INTO ingests ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )
    return replace(ingest, id=cursor.lastrowid)


def begin(connection: sqlite3.Connection, wanted: Ingest, force: bool) -> Ingest:
    """The ingest of this content with these settings: finished, to be resumed, or new. Hold a transaction."""
    earlier = of_source(connection, wanted.source)
    for ingest in () if force else earlier:
        if (ingest.digest, ingest.settings, ingest.segments) == (wanted.digest, wanted.settings, wanted.segments):
            return put(connection, replace(ingest, stamp=wanted.stamp))
    useful = [ingest for ingest in earlier if ingest.state == "shown" and ingest.segments_done]
    for ingest in set(earlier).difference(useful):
        discard(connection, ingest)
    return put(connection, replace(wanted, state="hidden"))


def advance(connection: sqlite3.Connection, ingest: Ingest) -> Ingest:
    """Count a segment as stored. An ingest is shown as soon as that hides nothing, or else when it is finished."""
    ingest = replace(ingest, segments_done=ingest.segments_done + 1)
    others = [other for other in of_source(connection, ingest.source) if other.id != ingest.id]
    if ingest.finished or not others:
        for other in others:
            discard(connection, other)
        ingest = replace(ingest, state="shown")
    return put(connection, ingest)


def discard(connection: sqlite3.Connection, ingest: Ingest) -> None:
    """It is gone from every search at once; `sweep` frees its rows."""
    connection.execute("UPDATE ingests SET state = 'discarded' WHERE id = ?", [ingest.id])


def forget_before(connection: sqlite3.Connection, ingest_id: int, time: float) -> None:
    """Delete the words and lines that ended before this time."""
    for table, delete in (("lines", delete_lines), ("words", delete_words)):
        query = f"SELECT id FROM {table} WHERE ingest_id = ?1 AND start < ?2 AND end < ?2 LIMIT {DELETE_BATCH}"
        while True:
            with transaction(connection):
                ids = [row[0] for row in connection.execute(query, [ingest_id, time])]
                delete(connection, ids)
            if len(ids) < DELETE_BATCH:
                break
    connection.execute("DELETE FROM gaps WHERE ingest_id = ? AND end < ?", [ingest_id, time])


def forget_stream(connection: sqlite3.Connection, source: str, unix_time: float) -> None:
    """Delete what this stream showed before a moment, in this run and in earlier ones."""
    for ingest in of_source(connection, source):
        if ingest.kind == "stream" and ingest.id and ingest.recorded_at:
            forget_before(connection, ingest.id, unix_time - ingest.recorded_at)
            if ingest.finished and ingest.recorded_at + ingest.duration < unix_time:
                discard(connection, ingest)
    sweep(connection)


def add_gaps(connection: sqlite3.Connection, ingest_id: int, gaps: list[tuple[float, float, str]]) -> None:
    connection.executemany("REPLACE INTO gaps VALUES (?, ?, ?, ?)", [(ingest_id, *gap) for gap in gaps])


def sweep(connection: sqlite3.Connection) -> None:
    """Free the rows of discarded ingests."""
    for (ingest_id,) in connection.execute(
        "SELECT id FROM ingests WHERE state != 'shown' AND state = 'discarded'"
    ).fetchall():
        forget_before(connection, ingest_id, float("inf"))
        with transaction(connection):
            routes.put(connection, ingest_id, None)
            connection.execute("DELETE FROM ingests WHERE id = ?", [ingest_id])
