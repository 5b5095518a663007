"""A GPX track, and the stretch of it that some footage was taken on."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

from indexer.errors import InputError
from indexer.places.route import is_fix, position_at
from indexer.textfiles import read_text
from store.records import Fix, Route


def _fix(point: ElementTree.Element, written: str) -> Fix:
    moment = datetime.fromisoformat(written.strip().upper().removesuffix(" UTC"))
    latitude, longitude = (float(point.attrib[name].replace(",", ".")) for name in ("lat", "lon"))
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ValueError(latitude, longitude)
    return Fix(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), latitude, longitude)


def _fixes(path: Path) -> list[Fix]:
    try:
        points = ElementTree.fromstring(read_text(path).strip()).findall(".//{*}trkpt")
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not a whole GPX file ({error}).") from error
    fixes = []
    for number, point in enumerate(points, 1):
        try:
            if (written := point.findtext("{*}time")) and point.findtext("{*}fix") != "none":
                fixes.append(_fix(point, written))
        except (ValueError, KeyError):
            raise InputError(
                f"{path}: track point {number} needs a latitude, a longitude and a time like 2024-03-31T18:00:00Z."
            ) from None
    if not (fixes := sorted(fix for fix in fixes if is_fix(*fix.position))):
        raise InputError(f"{path}: it has no track points with both a time and a fix.")
    return fixes


def _utc(unix_time: float) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d %H:%M:%S} UTC"


@dataclass(frozen=True)
class Gpx:
    path: Path
    offset: float | None  # Seconds to add to the footage's clock to get the track's.
    fixes: list[Fix]  # With Unix times.

    @classmethod
    def read(cls, path: Path, offset: float | None) -> Gpx:
        return cls(path, offset, _fixes(path))

    def route(self, recorded: datetime | None, duration: float, heading: float | None, view_degrees: float) -> Route:
        """A photo has no duration. Raises an error that says why, if the track cannot place the footage."""
        began = self._began(recorded, duration)
        if not duration and (position := position_at(self.fixes, began)):
            return Route("gpx point", [Fix(0, *position, heading)], view_degrees)
        first, last = (bisect(self.fixes, time, key=lambda fix: fix.time) for time in (began, began + duration))
        own = [fix._replace(time=round(fix.time - began, 3)) for fix in self.fixes[max(0, first - 1) : last + 1]]
        if duration and (first < last or position_at(own, 0) or position_at(own, duration)):
            return Route("gpx", own, view_degrees)
        raise InputError(
            f"it was taken at {_utc(began)}, when the track ({_utc(self.fixes[0].time)} to {_utc(self.fixes[-1].time)})"
            " has no fix. Correct the camera's clock with --gpx-offset"
        )

    def _began(self, recorded: datetime | None, duration: float) -> float:
        if recorded is None:
            if self.offset is None or not duration:
                hint = ". Give --gpx-offset: how far into the track it starts" if duration else ""
                raise InputError(f"it has no recording time to look up in the track{hint}")
            return self.fixes[0].time + self.offset
        if recorded.tzinfo is None and self.offset is None:
            raise InputError(
                "its clock names no time zone. Give --gpx-offset: what to add to it for UTC, such as -2h or 0"
            )
        return recorded.replace(tzinfo=recorded.tzinfo or UTC).timestamp() + (self.offset or 0)
