"""Keeping an index in step with the files that it names."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from indexer.errors import InputError
from indexer.filters import Location, named
from indexer.media import files
from indexer.records import MIN_CONFIDENCE, Source
from indexer.sightings import wall_clock
from store import ingests, listing, routes
from store.database import transaction
from store.records import Ingest
from store.upkeep import count_words


def _shown(connection: sqlite3.Connection) -> list[Ingest]:
    return [ingest for ingest in ingests.every(connection) if ingest.state == "shown"]


def source_of(connection: sqlite3.Connection, ingest: Ingest) -> Source:
    route = routes.get(connection, ingest.id)
    return Source(
        ingest.source,
        ingest.kind,
        ingest.duration,
        count_words(connection, ingest, MIN_CONFIDENCE),
        ingest.model,
        wall_clock(ingest.recorded_at, ingest.utc_offset),
        ingest.finished,
        listing.gaps(connection, ingest.id),
        ingest.panorama,
        route.origin.split()[0] if route else None,
        [fix[:3] for fix in route.fixes] if route else [],
        ingest.id or 0,
    )


def sources(connection: sqlite3.Connection) -> list[Source]:
    """A stream is listed once for each run."""
    return [source_of(connection, ingest) for ingest in _shown(connection)]


def unchanged(ingest: Ingest, path: Path) -> bool:
    return (
        path.is_file()
        and path.stat().st_size > 0
        and (files.stamp(path) == ingest.stamp or files.digest(path) == ingest.digest)
    )


def as_indexed(ingest: Ingest) -> Path:
    """The file to take pictures from. In one that has been replaced, a word's time and box show something else."""
    if not (path := Path(ingest.source)).is_file():
        raise InputError(f"{path} is not there to take pictures from. If it has moved, use `indexer relink`.")
    if not unchanged(ingest, path):
        raise InputError(f"{path} has changed since it was indexed. Ingest it again.")
    return path


def require_as_indexed(connection: sqlite3.Connection, source: str) -> None:
    for ingest in ingests.of_source(connection, source):
        if ingest.state == "shown" and ingest.kind != "stream":
            as_indexed(ingest)


def faults(connection: sqlite3.Connection) -> Iterator[str]:
    for ingest in (ingest for ingest in _shown(connection) if ingest.kind != "stream"):
        if not (path := Path(ingest.source)).is_file():
            yield f"{path} is missing: use `indexer relink` or `indexer remove`."
        elif not unchanged(ingest, path):
            yield f"{path} has changed: ingest it again."
        elif not ingest.finished:
            yield f"{path} is only partly indexed: ingest it again to resume."


def remove(connection: sqlite3.Connection, names: Sequence[Location]) -> list[str]:
    with transaction(connection):
        doomed = [ingest for name in names for ingest in _unambiguous(connection, name)]
        for ingest in doomed:
            ingests.discard(connection, ingest)
    ingests.sweep(connection)
    return list(dict.fromkeys(ingest.source for ingest in doomed))


def _unambiguous(connection: sqlite3.Connection, name: Location) -> list[Ingest]:
    """A bare file name that fits files in several folders could remove more than was meant."""
    found = named(connection, name)
    if len(sources := {i.source for i in found if i.source.endswith(os.sep + os.fspath(name))}) > 1:
        raise InputError(f"{len(sources)} sources are named {name}. Give the whole path.")
    return found


def relink(connection: sqlite3.Connection, old: Location, new: Path) -> list[str]:
    """Nothing changes unless every file is where it is said to be, with the content that was indexed."""
    moves, folder = [], Path(old).resolve()
    for ingest in _unambiguous(connection, old):
        was = Path(ingest.source)
        now = (
            new / (was.relative_to(folder) if folder in was.parents else was.name) if new.is_dir() else new
        ).resolve()
        if ingest.state == "shown" and not unchanged(ingest, now):
            raise InputError(
                f"{now} {'differs from' if now.exists() else 'is not there to stand for'} the indexed {was}."
            )
        if now != was and ingests.of_source(connection, str(now)):
            raise InputError(f"{now} is in the index already. Remove it, or remove {was}.")
        moves.append((ingest, now))
    with transaction(connection):
        for ingest, now in moves:
            if current := ingests.get(connection, ingest.id):
                ingests.put(
                    connection,
                    replace(current, source=str(now), stamp=files.stamp(now) if ingest.state == "shown" else ""),
                )
    return list(dict.fromkeys(str(now) for _, now in moves))
