"""Where each source's camera went, and the places of its words. Writers hold a transaction."""

import json
import sqlite3
from collections.abc import Callable

from store.earth import Bounds
from store.records import Fix, Route, compact

MANY_WORDS = 80_000
Place = tuple[float | None, float | None, float | None]  # Latitude, longitude, and the bearing to the word.


def get(connection: sqlite3.Connection, ingest_id: int | None) -> Route | None:
    row = connection.execute("SELECT * FROM routes WHERE ingest_id = ?", [ingest_id]).fetchone()
    return row and Route(row["origin"], [Fix(*fix) for fix in json.loads(row["fixes"])], row["view_degrees"])


def put(connection: sqlite3.Connection, ingest_id: int | None, route: Route | None) -> None:
    connection.execute("DELETE FROM routes WHERE ingest_id = ?", [ingest_id])
    if route:
        row = ingest_id, route.origin, compact(route.fixes), route.view_degrees
        connection.execute("INSERT INTO routes VALUES (?, ?, ?, ?)", row)


def any_stored(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM routes").fetchone())


def passing(connection: sqlite3.Connection, bounds: Bounds) -> set[int] | None:
    """The ingests with words inside the bounds, or None if there are too many at those latitudes to go through."""
    strip = "FROM words INDEXED BY words_by_place WHERE latitude BETWEEN ?2 AND ?4"
    if connection.execute(f"SELECT 1 {strip} LIMIT 1 OFFSET {MANY_WORDS}", bounds).fetchone():
        return None
    query = f"SELECT DISTINCT ingest_id {strip} AND longitude BETWEEN ?1 AND ?3"
    return {row[0] for piece in bounds.pieces() for row in connection.execute(query, piece)}


def place_words(
    connection: sqlite3.Connection, ingest_id: int | None, since: float, place: Callable[[float, float], Place]
) -> None:
    """Place the words that show after a time. `place` gets when a word was clearest, and how far across it stood."""
    across = "(json_extract(polygon, '$[0][0]') + json_extract(polygon, '$[2][0]')) / 2.0 / width"
    # Lines are indexed by their ends and words are not, so the lines say which earlier words have run on.
    ids = (
        "SELECT id FROM words WHERE ingest_id = ?1 AND start >= ?2"
        " UNION SELECT value FROM lines l, json_each(l.word_ids) WHERE l.ingest_id = ?1 AND l.end >= ?2"
    )
    rows = connection.execute(f"SELECT id, at, {across} FROM words WHERE id IN ({ids})", [ingest_id, since]).fetchall()
    connection.executemany(
        "UPDATE words SET latitude = ?, longitude = ?, bearing = ? WHERE id = ?",
        ((*place(at, share), word_id) for word_id, at, share in rows),
    )
