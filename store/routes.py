"""Where each source's camera went, and the places of its words. Writers hold a transaction."""

import json
import sqlite3
from collections.abc import Callable

from store.earth import Bounds
from store.records import Fix, Route, compact

Place = tuple[float | None, float | None, float | None]  # Latitude, longitude, and the bearing to the word.


def get(connection: sqlite3.Connection, ingest_id: int | None) -> Route | None:
    row = connection.execute("SELECT * FROM routes WHERE ingest_id = ?", [ingest_id]).fetchone()
    return row and Route(row["origin"], [Fix(*fix) for fix in json.loads(row["fixes"])], row["view_degrees"])


def put(connection: sqlite3.Connection, ingest_id: int | None, route: Route | None) -> None:
    connection.execute("DELETE FROM routes WHERE ingest_id = ?", [ingest_id])
    connection.execute("DELETE FROM extents WHERE ingest_id = ?", [ingest_id])
    if route:
        _, latitudes, longitudes, _ = zip(*route.fixes, strict=True)
        extent = min(longitudes), max(longitudes), min(latitudes), max(latitudes)
        row = ingest_id, route.origin, compact(route.fixes), route.view_degrees
        connection.execute("INSERT INTO routes VALUES (?, ?, ?, ?)", row)
        connection.execute("INSERT INTO extents VALUES (?, ?, ?, ?, ?)", [ingest_id, *extent])


def any_stored(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM routes").fetchone())


def passing(connection: sqlite3.Connection, bounds: Bounds, limit: int) -> set[int]:
    """The ingests whose routes may pass through the bounds."""
    query = f"SELECT ingest_id FROM extents WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? LIMIT {limit}"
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
