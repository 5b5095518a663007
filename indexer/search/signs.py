"""Hits of a search by place: their distances, and one sign's several pictures as one hit."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from engine.folding import fold
from indexer.records import Hit
from store.earth import Position, bearing, metres, wrapped

SAME_SIGN = 40  # Metres between cameras that may be looking at one sign.
FARTHEST_SIGN = 80
BEARING_SLACK = 25  # Degrees by which compasses and lenses may be out.


def _position(hit: Hit) -> Position:
    assert hit.latitude is not None and hit.longitude is not None
    return Position(hit.latitude, hit.longitude)


def _one_sign(first: Hit, second: Hit) -> bool:
    """Seen from nearby and, where the bearings are known, along lines that may meet."""
    a, b = _position(first), _position(second)
    if (apart := metres(*a, *b)) > SAME_SIGN:
        return False
    if first.bearing is None or second.bearing is None:
        return True
    if abs(wrapped(first.bearing - second.bearing)) <= BEARING_SLACK:
        return True
    base = bearing(a, b)
    at_a, at_b = (math.radians(wrapped(hit.bearing - base)) for hit in (first, second) if hit.bearing is not None)
    if abs(crossing := math.sin(at_b - at_a)) < math.sin(math.radians(BEARING_SLACK)):  # They look opposite ways.
        return apart > 3 and abs(at_a) <= math.radians(BEARING_SLACK)
    return all(1 < apart * math.sin(angle) / crossing < FARTHEST_SIGN for angle in (at_a, at_b))


def by_sign(hits: Iterable[Hit], centre: Position | None) -> list[Hit]:
    """The hits come best first. They leave by kind of match, and then nearest first."""
    signs: list[Hit] = []
    alike: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        hit = replace(hit, distance=centre and round(metres(*centre, *_position(hit)), 1), views=[])
        others = alike[fold(hit.text)] if not hit.end else []  # A video's sighting already spans its views.
        for sign in others:
            if _one_sign(sign, hit) and all(view.ingest_id != hit.ingest_id for view in (sign, *sign.views)):
                sign.views.append(hit)
                break
        else:
            others.append(hit)
            signs.append(hit)
    return sorted(signs, key=lambda hit: (-min(2, int(hit.score)), hit.distance or 0))
