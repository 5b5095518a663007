"""The rows of an index, as records."""

from __future__ import annotations

import json
import os
import sqlite3
from dataclasses import dataclass
from typing import Any, NamedTuple

from store.earth import Position

Polygon = list[list[float]]


@dataclass(frozen=True)
class Ingest:
    source: str
    kind: str  # photo, video or stream.
    digest: str  # Of the content.
    stamp: str  # The file's size and times: while they stand, the digest need not be taken again.
    settings: str
    model: str
    duration: float = 0
    recorded_at: float | None = None  # Unix time of the first frame. A clock of unknown zone is taken as UTC.
    utc_offset: int | None = None  # Seconds, or None if the zone is unknown.
    segments: int = 1
    segments_done: int = 0
    state: str = "shown"
    panorama: bool = False
    id: int | None = None

    @property
    def finished(self) -> bool:
        return self.segments_done >= self.segments

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Ingest:
        return cls(**{**dict(row), "source": os.fsdecode(row["source"]), "panorama": bool(row["panorama"])})


class Fix(NamedTuple):
    time: float  # Seconds from the first frame.
    latitude: float
    longitude: float
    heading: float | None = None  # Of the picture's middle, in degrees clockwise from north.

    @property
    def position(self) -> Position:
        return Position(self.latitude, self.longitude)


@dataclass(frozen=True)
class Route:
    origin: str  # A track from `gopro` or `gpx`, or a single fix from `exif`, a `tag` or a `gpx point`.
    fixes: list[Fix]
    view_degrees: float  # Across the picture.

    @property
    def is_track(self) -> bool:
        return self.origin in ("gopro", "gpx")


@dataclass(frozen=True)
class StoredWord:
    text: str  # Empty for text that could not be read.
    read_as: str
    term: str
    free_term: str
    listed: bool
    doubtful: bool  # Whether its evidence leaves room for another reading.
    confidence: float
    start: float
    end: float
    at: float  # When it was clearest; `polygon` is its box then.
    width: int  # Of the picture that its boxes are in.
    height: int
    polygon: Polygon
    path: list[tuple[float, Polygon]]  # Its boxes over time, if it moved.
    evidence: bytes
    id: int | None = None
    snapshot: bytes | None = None

    def to_row(self) -> dict[str, Any]:
        row = vars(self) | {
            "read_as": None if self.read_as == self.text else self.read_as,
            "free_term": None if self.free_term == self.term else self.free_term,
            "polygon": compact(self.polygon),
            "path": compact(self.path) if self.path else None,
        }
        del row["snapshot"]
        return row

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> StoredWord:
        values = {name: value for name, value in dict(row).items() if name in cls.__dataclass_fields__}
        values["read_as"] = values["text"] if values["read_as"] is None else values["read_as"]
        values["free_term"] = values["term"] if values["free_term"] is None else values["free_term"]
        values["polygon"] = json.loads(values["polygon"])
        values["path"] = [tuple(step) for step in json.loads(values["path"])] if values["path"] else []
        return cls(**values)


compact = json.JSONEncoder(separators=(",", ":")).encode


def storable(source: str) -> str | bytes:
    """A file name that is not valid Unicode is kept as its bytes."""
    return os.fsencode(source) if any("\ud800" <= character <= "\udfff" for character in source) else source
