"""What the Python interface returns."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from indexer.text import natural

MIN_CONFIDENCE = 0.5  # Weaker readings are stored, but left out of results unless asked for.
Polygon = list[list[float]]
_INTERNAL = {"internal": True}


def on_path(path: Sequence[tuple[float, Polygon]], time: float, around: int | None) -> Polygon:
    """A box between two steps. In a panorama `around` pixels wide, it goes the short way, across the seam."""
    later = bisect(path, time, key=lambda step: step[0])
    (early, before), (late, after) = path[max(later - 1, 0)], path[min(later, len(path) - 1)]
    share = (time - early) / (late - early) if late > early else 0
    if around:
        turn = round((before[0][0] - after[0][0]) / around) * around
        after = [[x + turn, y] for x, y in after]
    return [
        [round(a + share * (b - a), 1) for a, b in zip(*points, strict=True)]
        for points in zip(before, after, strict=True)
    ]


@dataclass(frozen=True)
class Word:
    """A word in a picture. Its polygon is four [x, y] points, clockwise from its top left."""

    text: str
    confidence: float
    polygon: Polygon
    read_as: str = ""  # The free reading, which a lexicon may have changed.
    listed: bool = False


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One appearance of a word. Times are seconds from the first frame; `end` is when it is gone."""

    source: str
    text: str
    read_as: str
    start: float
    end: float
    confidence: float
    polygon: Polygon
    line: str
    at: float  # When it was clearest; the polygon is its box then.
    listed: bool
    model: str
    time: str | None  # Its start by the wall clock, in ISO 8601, where that is known.
    latitude: float | None  # Where the camera stood, where that is known.
    longitude: float | None
    bearing: int | None  # From the camera to the word, in degrees clockwise from north.
    panorama: bool = field(metadata=_INTERNAL)
    id: int = field(compare=False, metadata=_INTERNAL)
    ingest_id: int = field(compare=False, metadata=_INTERNAL)
    picture_size: tuple[int, int] = field(metadata=_INTERNAL)
    path: list[tuple[float, Polygon]] = field(repr=False, metadata=_INTERNAL)  # Its boxes over time, if it moved.

    def polygon_at(self, time: float) -> Polygon:
        """Its box at any moment of its span."""
        if not self.path or time == self.at:
            return self.polygon
        return on_path(self.path, time, self.picture_size[0] if self.panorama else None)

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if not each.metadata}


@dataclass(frozen=True, kw_only=True)
class Hit(Sighting):
    """A word or phrase that answers a query."""

    score: float
    match: str  # exact, partial or near.
    query: str
    repeats: int = 1  # Sightings that follow closely on one another are one hit.
    marked: tuple[int, int] = field(default=(0, 0), metadata=_INTERNAL)  # The match's place in `line`.
    boxed: tuple[float, float] = field(default=(0, 0), metadata=_INTERNAL)  # The span of the repeat that is boxed.
    distance: float | None = None  # Metres from the place that was searched near.
    views: list[Hit] = field(default_factory=list)  # In a search by place: the same sign in other pictures.

    def parts(self) -> list[str]:
        """The line before the match, the match, and the rest, as they are shown to a person."""
        start, end = (len(natural(self.line[: place + 1])) - 1 for place in (self.marked[0], self.marked[1] - 1))
        line = natural(self.line)
        return [line[:start], line[start : end + 1], line[end + 1 :]]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"views": [view.to_json() for view in self.views]}


class Hits(list[Hit]):
    more = False  # Whether there are more than these.


@dataclass(frozen=True)
class Source:
    source: str
    kind: str  # photo, video or stream.
    duration: float
    words: int
    model: str
    recorded: str | None
    finished: bool
    gaps: list[tuple[float, float, str]]  # Stretches of a stream that were not read, with the reason.
    panorama: bool
    placed_by: str | None  # exif, tag, gopro or gpx.
    track: list[tuple[float, float, float]]  # Seconds, latitude and longitude: one fix, unless the camera logged more.
    id: int


@dataclass(frozen=True)
class Report:
    """What an ingest did with one source."""

    source: str
    outcome: str  # indexed, skipped, failed, or placed: skipped, but put on another track.
    words: int = 0
    error: str | None = None
