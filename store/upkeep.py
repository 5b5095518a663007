"""Counting, checking and compacting an index."""

import sqlite3
from collections.abc import Iterator

from store import ingests
from store.database import transaction
from store.records import Ingest


def count_words(connection: sqlite3.Connection, ingest: Ingest, min_confidence: float) -> int:
    query = "SELECT count(*) FROM words WHERE ingest_id = ? AND confidence >= ? AND text != ''"
    return int(connection.execute(query, [ingest.id, min_confidence]).fetchone()[0])


def totals(connection: sqlite3.Connection, min_confidence: float) -> dict[str, float]:
    sources = "SELECT count(DISTINCT source) AS sources, total(duration) AS seconds FROM ingests WHERE state = 'shown'"
    words = (
        "SELECT count(*) FILTER (WHERE text != '' AND confidence >= ?1) AS words,"
        " count(*) FILTER (WHERE text != '' AND confidence < ?1) AS weak_words,"
        " count(*) FILTER (WHERE text = '') AS unread_regions"
        " FROM words NOT INDEXED WHERE ingest_id NOT IN (SELECT id FROM ingests WHERE state != 'shown')"
    )
    file = (
        "SELECT page_count * page_size AS bytes, user_version AS format"
        " FROM pragma_page_count, pragma_page_size, pragma_user_version"
    )
    return dict(connection.execute(f"SELECT * FROM ({sources}), ({words}), ({file})", [min_confidence]).fetchone())


def faults(connection: sqlite3.Connection) -> Iterator[str]:
    yield from (message for (message,) in connection.execute("PRAGMA integrity_check") if message != "ok")
    for table in {row["table"] for row in connection.execute("PRAGMA foreign_key_check")}:
        yield f"Some rows of `{table}` belong to nothing."
    # FTS5's own check needs the write lock. Counting its trigrams against the lines' finds the same faults without.
    query = "SELECT (SELECT count(*) FROM trigram_places) - (SELECT total(length(squash) - 2) FROM lines)"
    if connection.execute(query).fetchone()[0]:
        yield "The text index does not match the lines; `indexer compact` rebuilds it."


def compact(connection: sqlite3.Connection) -> None:
    """Give free space back, and leave no trace of removed words."""
    ingests.sweep(connection)
    with transaction(connection):
        connection.execute("DELETE FROM doubtful_terms")
        connection.execute("INSERT INTO doubtful_terms SELECT DISTINCT length(term), term FROM words WHERE doubtful")
        connection.execute("INSERT INTO trigrams (trigrams) VALUES ('rebuild')")
        connection.execute("INSERT INTO trigrams (trigrams) VALUES ('optimize')")
    connection.execute("VACUUM")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
