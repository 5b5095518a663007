"""Stored rows as the records that users get."""

import json
import os
import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from indexer.records import Hit, Polygon, Sighting


def wall_clock(unix_time: float | None, utc_offset: int | None, seconds_later: float = 0) -> str | None:
    """ISO 8601, with a zone only where the recording names one."""
    if unix_time is None:
        return None
    moment = datetime.fromtimestamp(unix_time + seconds_later, UTC)
    moment = (
        moment.replace(tzinfo=None)
        if utc_offset is None
        else moment.astimezone(timezone(timedelta(seconds=utc_offset)))
    )
    return moment.isoformat(timespec="milliseconds")


def sighting_of(row: sqlite3.Row, start: float | None = None) -> Sighting:
    return Sighting(
        source=os.fsdecode(row["source"]),
        text=row["text"],
        read_as=row["text"] if row["read_as"] is None else row["read_as"],
        start=row["start"],
        end=row["end"],
        confidence=row["confidence"],
        polygon=json.loads(row["polygon"]),
        line=row["line"] or row["text"],
        at=row["at"],
        listed=bool(row["listed"]),
        model=row["model"],
        time=wall_clock(row["recorded_at"], row["utc_offset"], row["start"] if start is None else start),
        latitude=row["latitude"],
        longitude=row["longitude"],
        bearing=row["bearing"],
        id=row["id"],
        panorama=bool(row["panorama"]),
        ingest_id=row["ingest_id"],
        picture_size=(row["width"], row["height"]),
        path=[(time, polygon) for time, polygon in json.loads(row["path"])] if row["path"] else [],
    )


def hit_of(words: Sequence[Sighting], line: str, place: int, query: str, score: float) -> Hit:
    """Neighbouring words as one hit, for as long as they all show. `place` counts the line's words before them."""
    first, last, latest = words[0], words[-1], max(words, key=lambda word: word.start)
    end = max(latest.start, min(word.end for word in words))
    at = latest.at if latest.at < end else latest.start
    text = " ".join(word.text for word in words)
    offset = sum(len(word) + 1 for word in line.split(" ")[:place])

    def polygon(time: float) -> Polygon:
        left, right = first.polygon_at(time), last.polygon_at(time)
        return [left[0], right[1], right[2], left[3]]

    whole: dict[str, Any] = {
        "text": text,
        "read_as": " ".join(word.read_as for word in words),
        "end": end,
        "at": at,
        "confidence": min(word.confidence for word in words),
        "polygon": polygon(at),
        "path": [(time, polygon(time)) for time, _ in latest.path],
        "line": line,
        "bearing": words[len(words) // 2].bearing,
    }
    kind = "exact" if score >= 2 else "partial" if score >= 1 else "near"
    return Hit(
        **vars(latest) | whole, score=round(score, 4), match=kind, query=query, marked=(offset, offset + len(text))
    )
