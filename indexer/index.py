"""The index as programs use it. Whatever is slow to import is imported by the methods that need it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from indexer import times, upkeep
from indexer.addresses import is_stream, without_secrets
from indexer.area import Area, RegionLike
from indexer.errors import InputError
from indexer.filters import Filters, Location, as_list, scope_of
from indexer.records import MIN_CONFIDENCE, Hit, Hits, Report, Sighting, Source
from indexer.search.query import Query
from indexer.search.searcher import Searcher
from indexer.sightings import sighting_of
from store import database, listing
from store import upkeep as stored

if TYPE_CHECKING:
    from threading import Event

    from indexer.ingest import Progress
    from indexer.spotter import Spotter
    from indexer.textfiles import WordList


class Index:
    """One SQLite file: `INDEXER_DB` or `index.db` unless named. The first ingest creates it."""

    def __init__(self, path: Location | None = None) -> None:
        self.path = Path(path or os.environ.get("INDEXER_DB") or "index.db")

    def ingest(
        self,
        sources: Location | Iterable[Location],
        lexicon: WordList | None = None,
        spotter: Spotter | None = None,
        exhaustive: bool = False,
        *,
        lexicon_only: bool = False,
        every: float = 0.5,
        regions: Iterable[RegionLike] = (),
        ignore_regions: Iterable[RegionLike] = (),
        start: times.Seconds = 0,
        end: times.Seconds | None = None,
        panorama: bool | None = None,
        gpx: Location | None = None,
        gpx_offset: times.Seconds | None = None,
        force: bool = False,
        workers: int | None = None,
        cluster: str | None = None,
        keep: times.Seconds | None = None,
        stop: Event | None = None,
        progress: Progress | None = None,
        on_report: Callable[[Report], None] | None = None,
        on_live: Callable[[list[list[Sighting]]], None] | None = None,
    ) -> list[Report]:
        """Index files, folders and streams. Streams run until they end, reach `end`, or `stop` is set.

        A source that fails does not stop the others: an `InputError` is raised at the end, unless `on_report` is given
        to hear of each source as it is done. `on_live` is given a stream's current lines whenever they are stored.
        """
        from indexer.ingest import Batch
        from indexer.live.session import running_streams
        from indexer.places.gpx import Gpx
        from indexer.settings import Settings
        from indexer.spotter import Spotter
        from indexer.workers import Crew

        spotter, crew, given = spotter or Spotter(), Crew(workers, cluster), as_list(sources)
        span = times.seconds(start), float("inf") if end is None else times.seconds(end)
        settings = Settings(
            spotter.lexicon(lexicon), lexicon_only, every, exhaustive, Area.of(regions, ignore_regions), *span, panorama
        )
        if gpx is None and gpx_offset is not None:
            raise InputError("An offset is for a GPX track, and none is given.")
        track = None if gpx is None else Gpx.read(Path(gpx), None if gpx_offset is None else times.offset(gpx_offset))
        streams = [os.fspath(source) for source in given if is_stream(source)]
        if keep is not None and not (streams and times.seconds(keep) > 0):
            raise InputError("A limit on history is for streams, and must be more than 0.")
        if streams and (track or panorama):
            raise InputError("GPX tracks and panoramas are for files, not streams.")
        if "" in given:
            raise InputError("A source's name cannot be empty.")
        reports: list[Report] = []

        def report(done: Report) -> None:
            reports.append(done)
            if on_report:
                on_report(done)

        history = None if keep is None else times.seconds(keep)
        with (
            database.writing(self.path) as connection,
            running_streams(self.path, streams, spotter.model, settings, history, stop, report, on_live),
        ):
            batch = Batch(connection, spotter, settings, track, crew, force, progress or (lambda source, share: None))
            for done in batch.run(Path(source) for source in given if not is_stream(source)):
                report(done)
        if not on_report and (errors := [done.error for done in reports if done.error]):
            raise InputError(errors[0] + f" ({len(errors) - 1} more sources failed.)" * (len(errors) > 1))
        return reports

    def watch(
        self,
        streams: str | Iterable[str],
        words: WordList,
        on_alert: Callable[[Hit], None] | None = None,
        webhook: str | None = None,
        command: str | None = None,
        **options: Any,
    ) -> list[Report]:
        """Ingest streams, with `ingest`'s options, and raise an alert each time one of the words or phrases appears."""
        from indexer.live import alerts, delivery
        from indexer.textfiles import entries

        if files := [stream for stream in as_list(streams) if not is_stream(stream)]:
            raise InputError(
                f"{without_secrets(os.fspath(files[0]))} is not a stream. Ingest a file, then search it with --any-of."
            )
        listed = entries(words)
        receivers = [on_alert, webhook and delivery.webhook(webhook), command and delivery.command(command)]
        with ExitStack() as stack:
            queues = [stack.enter_context(delivery.in_background(receiver)) for receiver in receivers if receiver]
            return self.ingest(streams, listed, on_live=alerts.Lookout(listed, queues), **options)

    def search(
        self,
        query: str = "",
        limit: int = 20,
        exact: bool = False,
        *,
        all_words: bool = False,
        any_of: WordList | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Hits, best first. `all_words` wants the query's words on screen together; `any_of` checks a whole list."""
        if limit < 1:
            raise InputError("The limit must be at least 1.")
        if any_of is not None and (query or all_words):
            raise InputError("Give either a query or a list of words, not both.")
        limit = min(limit, 10**9)
        with database.reading(self.path) as connection:
            searcher = Searcher(
                connection, scope_of(connection, filters), exact, weak=filters.get("min_confidence") is None
            )
            if any_of is not None:
                from indexer.textfiles import entries

                return searcher.hits(partial(searcher.any_of, [Query(entry) for entry in entries(any_of)]), limit)
            return searcher.hits(partial(searcher.together if all_words else searcher.matches, Query(query)), limit)

    def sightings(self, regions: Iterable[RegionLike] = (), **filters: Unpack[Filters]) -> list[Sighting]:
        """Every word, by source and then by time."""
        return list(self.iter_sightings(regions, **filters))

    def iter_sightings(self, regions: Iterable[RegionLike] = (), **filters: Unpack[Filters]) -> Iterator[Sighting]:
        """The same as `sightings`, in flat memory."""
        area = Area.of(regions)
        with (
            database.reading(self.path) as connection,
            closing(listing.in_scope(connection, scope_of(connection, filters))) as rows,
        ):
            sightings = map(sighting_of, rows)
            yield from (sighting for sighting in sightings if area.holds(sighting.polygon, *sighting.picture_size))

    def export(
        self,
        format: str = "jsonl",
        output: Location | None = None,
        regions: Iterable[RegionLike] = (),
        **filters: Unpack[Filters],
    ) -> None:
        """Write `jsonl`, `csv`, `geojson`, `srt`, `vtt` or `txt` to a file, or to standard output."""
        from indexer.exports import FORMATS, TIMED
        from indexer.exports.output import safely

        if format not in FORMATS:
            raise InputError(f"{format!r} is not a format. Choose from {', '.join(FORMATS)}.")
        text = FORMATS[format](self.iter_sightings(Area.of(regions).regions, **filters))
        with database.reading(self.path) as connection:
            scope = scope_of(connection, filters)
            if format in TIMED and (count := listing.count_sources(connection, scope)) > 1:
                raise InputError(f"Subtitles are for one source, and there are {count}. Choose one with --source.")
            if output is None:
                sys.stdout.writelines(text)
                return
            with (
                safely(Path(output), self.path, connection) as path,
                path.open("w", encoding="utf-8", newline="") as file,
            ):
                file.writelines(text)

    def save_frame(self, hit: Sighting, output: Location) -> None:
        """Save the picture that shows a hit or a sighting, with its box. For a stream that is its snapshot."""
        from indexer.exports import footage
        from indexer.exports.output import safely

        with database.reading(self.path) as connection, safely(Path(output), self.path, connection) as path:
            upkeep.require_as_indexed(connection, hit.source)
            footage.save_frame(hit, listing.snapshot(connection, hit.id), path)

    def save_clip(self, hit: Sighting, output: Location, margin: times.Seconds = 2) -> None:
        """Save the video from `margin` before a hit until as long after it."""
        from indexer.exports import footage
        from indexer.exports.output import safely

        with database.reading(self.path) as connection, safely(Path(output), self.path, connection) as path:
            upkeep.require_as_indexed(connection, hit.source)
            footage.save_clip(hit, times.seconds(margin), path)

    def harvest(self, output: Location, spotter: Spotter | None = None, **filters: Unpack[Filters]) -> int:
        """Write crops to train on, from the frames in which sure words are hard to read. Returns how many."""
        from indexer.harvest import SURE, harvest
        from indexer.spotter import Spotter

        filters.setdefault("min_confidence", SURE)
        with database.reading(self.path) as connection:
            check = partial(upkeep.require_as_indexed, connection)
            return harvest(self.iter_sightings(**filters), (spotter or Spotter()).model, output, check)

    def serve(
        self, host: str = "127.0.0.1", port: int = 8000, token: str | None = None, tiles: str | None = None
    ) -> None:
        """Serve the page until interrupted. Off the loopback address it needs a token, and makes one if need be."""
        from indexer.web.server import serve

        serve(self, host, port, token, tiles)

    def sources(self) -> list[Source]:
        with database.reading(self.path) as connection:
            return upkeep.sources(connection)

    def stats(self) -> dict[str, float]:
        with database.reading(self.path) as connection:
            return stored.totals(connection, MIN_CONFIDENCE)

    def check(self) -> list[str]:
        """What is wrong with the index, or with the files that it names."""
        with database.reading(self.path) as connection:
            return [*stored.faults(connection), *upkeep.faults(connection)]

    def remove(self, sources: Location | Iterable[Location]) -> list[str]:
        """Forget these sources' words, and return their names. The files themselves are not touched."""
        with database.writing(self.path, create=False) as connection:
            return upkeep.remove(connection, as_list(sources))

    def relink(self, old: Location, new: Location) -> list[str]:
        """Follow a file or a folder that has moved, and return the new names."""
        with database.writing(self.path, create=False) as connection:
            return upkeep.relink(connection, old, Path(new))

    def compact(self) -> None:
        with database.writing(self.path, create=False) as connection:
            stored.compact(connection)
