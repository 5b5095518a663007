"""Which words a search or an export may see, as SQL."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from store.earth import Bounds, Position
from store.records import compact


@dataclass(frozen=True)
class Scope:
    min_confidence: float = 0
    ingest_ids: tuple[int, ...] | None = None
    start: float | None = None  # Seconds into the source.
    end: float | None = None
    since: datetime | None = None  # Without a zone, these are compared with the recording's own clock.
    until: datetime | None = None
    bounds: Bounds | None = None
    centre: Position | None = None
    reach: float = 0  # Metres from the centre.

    @property
    def boxes(self) -> list[Bounds]:
        """Whatever is in scope lies in all of these."""
        return [box for box in (self.bounds, self.centre and Bounds.around(self.centre, self.reach)) if box]

    @property
    def narrows_sources(self) -> bool:
        return self.ingest_ids is not None or bool(self.start or self.since or self.until)

    @property
    def values(self) -> dict[str, Any]:
        """The parameters of this scope's conditions."""
        moments = {
            name: m.replace(tzinfo=m.tzinfo or UTC).timestamp()
            for name in ("since", "until")
            if (m := getattr(self, name))
        }
        return {
            "ids": compact(self.ingest_ids),
            "start": self.start,
            "end": self.end,
            "confidence": self.min_confidence,
        } | moments

    def _dated(self, start: str, end: str) -> list[str]:
        def clock(moment: datetime) -> str:
            return "i.recorded_at" if moment.tzinfo else "i.recorded_at + coalesce(i.utc_offset, 0)"

        return [
            f"{clock(moment)} + {test}"
            for moment, test in ((self.since, f"{end} >= :since"), (self.until, f"{start} < :until"))
            if moment
        ]

    def sources(self) -> str:
        """A query for the ids of the ingests that may hold something in scope."""
        tests = ["i.state = 'shown'", *self._dated("0", "i.duration")]
        if self.ingest_ids is not None:
            tests.append("i.id IN (SELECT value FROM json_each(:ids))")
        if self.start:
            tests.append("i.duration > :start")
        return f"SELECT i.id FROM ingests i WHERE {' AND '.join(tests)}"

    def spans(self, table: str, lead: bool = True) -> str:
        """Conditions on words or lines, joined to their ingest as `i`. With `lead`, SQLite may start from sources."""
        tests = ["i.state = 'shown'", *self._dated(f"{table}.start", f"{table}.end")]
        if self.narrows_sources:
            tests.append(f"{'' if lead else '+'}{table}.ingest_id IN ({self.sources()})")
        if self.start:
            tests.append(f"{table}.end > :start")
        if self.end is not None:
            tests.append(f"{table}.start < :end")
        return " AND ".join(tests)

    def words(self, lead: bool = True) -> str:
        """Conditions on the words `w`."""
        tests = [self.spans("w", lead), "w.confidence >= :confidence"]
        for west, south, east, north in self.boxes:
            tests.append(f"w.latitude BETWEEN {south} AND {north}")
            tests.append(f"(w.longitude >= {west} {'AND' if west <= east else 'OR'} w.longitude <= {east})")
        if self.centre:
            distance = f"metres(w.latitude, w.longitude, {self.centre.latitude}, {self.centre.longitude})"
            tests.append(f"CASE WHEN w.latitude IS NOT NULL THEN {distance} <= {self.reach} END")
        return " AND ".join(tests)
