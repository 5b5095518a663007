"""Where the camera stood at a moment, and which way a word lay from it."""

import math
import sqlite3
from bisect import bisect
from collections.abc import Sequence
from functools import partial

from store import routes
from store.earth import Position, bearing, metres, wrapped
from store.records import Fix, Route

USUAL_VIEW = 70  # Degrees across a picture whose lens is unknown.
PANORAMA = 360
OVERHANG = 2  # Seconds for which a track's first and last fixes still hold.
LONGEST_GAP = 60  # Seconds. Across a longer gap the camera may have been anywhere, unless it came out where it went in.
STAYED = 50  # Metres.
SLOWEST = 0.7  # Metres a second. Below this, a receiver's wander hides the direction of travel.


def is_fix(latitude: float, longitude: float) -> bool:
    """Receivers write 0,0 when they have none."""
    return abs(latitude) <= 90 and abs(longitude) <= 180 and max(abs(latitude), abs(longitude)) > 1e-4


def position_at(fixes: Sequence[Fix], time: float) -> Position | None:
    later = bisect(fixes, time, key=lambda fix: fix.time)
    before, after = fixes[max(later - 1, 0)], fixes[min(later, len(fixes) - 1)]
    gap = after.time - before.time
    if not gap or (gap > LONGEST_GAP and metres(*before.position, *after.position) > STAYED):
        nearest = min(before, after, key=lambda fix: abs(fix.time - time))
        return nearest.position if abs(nearest.time - time) <= OVERHANG else None
    share = (time - before.time) / gap
    return Position(
        before.latitude + share * (after.latitude - before.latitude),
        wrapped(before.longitude + share * wrapped(after.longitude - before.longitude)),
    )


def _travel(fixes: Sequence[Fix], time: float) -> float | None:
    before, after = position_at(fixes, time - 1), position_at(fixes, time + 1)
    return bearing(before, after) if before and after and metres(*before, *after) > 2 * SLOWEST else None


def place_of(route: Route, time: float, across: float) -> routes.Place:
    """For a word that stands `across` the picture, from 0 at its left to 1. A moving camera is taken to face ahead."""
    if route.is_track:
        position, heading = position_at(route.fixes, time), _travel(route.fixes, time)
    else:
        position, heading = route.fixes[0].position, route.fixes[0].heading
    if position is None:
        return None, None, None
    if route.view_degrees == PANORAMA:
        aside = (across - 0.5) * PANORAMA
    else:
        aside = math.degrees(math.atan((2 * across - 1) * math.tan(math.radians(route.view_degrees / 2))))
    towards = None if heading is None else round(heading + aside) % 360
    return round(position.latitude, 7), round(position.longitude, 7), towards


def place_words(connection: sqlite3.Connection, ingest_id: int | None, route: Route | None, since: float = -1) -> None:
    routes.place_words(connection, ingest_id, since, partial(place_of, route) if route else lambda *_: (None,) * 3)
