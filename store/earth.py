"""Distances and directions on the globe. Positions are degrees north and east; lengths are metres."""

from __future__ import annotations

import math
from typing import NamedTuple

RADIUS = 6_371_009


class Position(NamedTuple):
    latitude: float
    longitude: float


def metres(latitude: float, longitude: float, to_latitude: float, to_longitude: float) -> float:
    a, b, across = map(math.radians, (latitude, to_latitude, to_longitude - longitude))
    half_chord = math.sin((b - a) / 2) ** 2 + math.cos(a) * math.cos(b) * math.sin(across / 2) ** 2
    return 2 * RADIUS * math.asin(min(1, math.sqrt(half_chord)))


def bearing(start: Position, end: Position) -> float:
    """Degrees clockwise from north."""
    a, b, across = map(math.radians, (start.latitude, end.latitude, end.longitude - start.longitude))
    north = math.cos(a) * math.sin(b) - math.sin(a) * math.cos(b) * math.cos(across)
    return math.degrees(math.atan2(math.sin(across) * math.cos(b), north)) % 360


def wrapped(degrees: float) -> float:
    """Into -180 to 180."""
    return (degrees + 180) % 360 - 180


class Bounds(NamedTuple):
    """Across the date line, `west` is greater than `east`."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, centre: Position, reach: float) -> Bounds:
        angle = reach / RADIUS
        south, north = centre.latitude - math.degrees(angle), centre.latitude + math.degrees(angle)
        if south <= -90 or north >= 90:
            return cls(-180, max(south, -90), 180, min(north, 90))
        half = math.degrees(math.asin(math.sin(angle) / math.cos(math.radians(centre.latitude))))
        return cls(wrapped(centre.longitude - half), south, wrapped(centre.longitude + half), north)

    def pieces(self) -> list[Bounds]:
        """None of which crosses the date line."""
        return [self] if self.west <= self.east else [self._replace(east=180), self._replace(west=-180)]
