"""The filters that search, export and the page share."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TypedDict

from indexer import times
from indexer.addresses import is_stream, without_secrets
from indexer.errors import InputError
from indexer.places import typed
from indexer.records import MIN_CONFIDENCE
from store import ingests, routes
from store.records import Ingest
from store.scope import Scope

Location = str | os.PathLike[str]
USUAL_REACH = 250  # Metres.


class Filters(TypedDict, total=False):
    source: Location | Iterable[Location] | None  # A path, a folder, a file's name, a pattern or a URL.
    source_id: int | None  # A `Source`'s id: one run of a stream has the same name as the others.
    start: times.Seconds | None
    end: times.Seconds | None
    since: times.Moment | None  # The recording's date; both ends are included.
    until: times.Moment | None
    min_confidence: float | None
    near: typed.Coordinates | None  # Latitude and longitude.
    within: float | str | None  # Metres from `near`, or a distance with its unit.
    bbox: typed.Coordinates | None  # West, south, east and north.


def as_list(sources: Location | Iterable[Location]) -> list[Location]:
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources)


def named(connection: sqlite3.Connection, source: Location) -> list[Ingest]:
    """The ingests that a user means by this name."""
    text = os.fspath(source)
    if not text:
        raise InputError("A source's name cannot be empty.")
    full = without_secrets(text) if is_stream(source) else str(Path(text).resolve())
    if found := ingests.of_source(connection, full):
        return found
    every = ingests.every(connection)
    found = [ingest for ingest in every if ingest.source.startswith(os.path.join(full, ""))]
    found = found or [ingest for ingest in every if f"{os.sep}{ingest.source}".endswith(os.sep + text)]
    found = found or [
        ingest for ingest in every if fnmatch(os.path.basename(ingest.source), text) or fnmatch(ingest.source, full)
    ]
    if not found:
        raise InputError(f"The index has no source {without_secrets(text)}. `indexer sources` lists them.")
    return found


def scope_of(connection: sqlite3.Connection, filters: Filters) -> Scope:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise TypeError(f"unknown filter {min(unknown)!r}")
    sources = as_list(source) if (source := filters.get("source")) is not None else []
    start, end = (
        None if value is None else times.seconds(value) for value in (filters.get("start"), filters.get("end"))
    )
    since, until, confidence = filters.get("since"), filters.get("until"), filters.get("min_confidence")
    if start is not None and end is not None and start >= end:
        raise InputError("The start must lie before the end.")
    if confidence is not None and not 0 <= confidence <= 1:
        raise InputError("A confidence lies between 0 and 1.")
    scope = Scope(
        min_confidence=MIN_CONFIDENCE if confidence is None else confidence,
        ingest_ids=tuple(ingest.id or 0 for source in sources for ingest in named(connection, source))
        if sources
        else None,
        start=start,
        end=end,
        since=times.period(since)[0] if since else None,
        until=times.period(until)[1] if until else None,
    )
    if (source_id := filters.get("source_id")) is not None:
        scope = _among(scope, {source_id})
    return _at_place(connection, scope, filters)


def _among(scope: Scope, ids: set[int]) -> Scope:
    return replace(scope, ingest_ids=tuple(ids if scope.ingest_ids is None else ids.intersection(scope.ingest_ids)))


def _at_place(connection: sqlite3.Connection, scope: Scope, filters: Filters) -> Scope:
    near, within, bbox = filters.get("near"), filters.get("within"), filters.get("bbox")
    if within is not None and near is None:
        raise InputError("A distance needs a position to be near.")
    if near is None and bbox is None:
        return scope
    scope = replace(
        scope,
        bounds=None if bbox is None else typed.bounds(bbox),
        centre=None if near is None else typed.position(near),
        reach=USUAL_REACH if within is None else typed.distance(within),
    )
    if not routes.any_stored(connection):
        raise InputError("No source in the index has a position. Ingest footage with GPS, or give it a --gpx track.")
    for box in scope.boxes:
        if (passing := routes.passing(connection, box)) is not None:
            scope = _among(scope, passing)
    return scope
