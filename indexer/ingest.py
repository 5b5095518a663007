"""Ingesting files: plan each one, run its jobs, and commit every segment with its resume position."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from indexer.errors import USER_ERRORS, NotMediaError, describe
from indexer.findings import Findings
from indexer.jobs import Job
from indexer.media import dates, files
from indexer.places.gpx import Gpx
from indexer.places.route import place_words
from indexer.records import MIN_CONFIDENCE, Report
from indexer.settings import Settings
from indexer.spotter import Spotter
from indexer.stitching import store_segment
from indexer.survey import survey
from indexer.workers import Crew, run_jobs
from store import ingests, routes, upkeep
from store.database import transaction
from store.errors import StoreError
from store.records import Ingest, Route

log = logging.getLogger(__name__)
Progress = Callable[[str, float], None]  # The source at hand, and the share of the whole batch that is done.


@dataclass(frozen=True)
class Task:
    """What is left to do for one file."""

    ingest: Ingest
    jobs: list[Job]
    route: Route | None


@dataclass
class Batch:
    connection: sqlite3.Connection
    spotter: Spotter
    settings: Settings
    gpx: Gpx | None
    crew: Crew
    force: bool
    progress: Progress

    def run(self, paths: Iterable[Path]) -> Iterator[Report]:
        """A file that fails is reported, and the others go on."""
        tasks = []
        for planned in self._plans(paths):
            if isinstance(planned, Report):
                yield planned
            else:
                tasks.append(planned)
        jobs = [job for task in tasks for job in task.jobs]
        total, done = sum(job.pixels for job in jobs) or 1, 0.0

        def reached(time: float) -> None:
            self.progress(task.ingest.source, (done + job.pixels_until(time)) / total)

        with closing(run_jobs(jobs, self.spotter, self.settings, self.crew, reached)) as outcomes:
            for task in tasks:
                error, damaged = None, False
                for number, job in enumerate(task.jobs, task.ingest.segments_done):
                    self.progress(task.ingest.source, done / total)
                    outcome = next(outcomes)
                    done += job.pixels
                    if isinstance(outcome, Exception):
                        error = error or describe(outcome)
                    elif not error:
                        error = self._commit(task, number, outcome)
                        damaged |= outcome.damaged
                if damaged:
                    log.warning("%s: part of it is damaged or cut short; the rest was read.", task.ingest.source)
                ingests.sweep(self.connection)
                yield (
                    Report(task.ingest.source, "failed", error=error) if error else self._report(task.ingest, "indexed")
                )
            next(outcomes, None)  # Workers that are left in the middle of their work are killed.

    def _report(self, ingest: Ingest, outcome: str) -> Report:
        return Report(ingest.source, outcome, upkeep.count_words(self.connection, ingest, MIN_CONFIDENCE))

    def _plans(self, paths: Iterable[Path]) -> Iterator[Task | Report]:
        seen = set()
        for given in paths:
            problems: list[OSError] = []
            found = False
            for path in map(Path.resolve, files.walk(given, problems) if given.is_dir() else [given]):
                expected = not given.is_dir() or path.suffix.lower() in files.MEDIA_SUFFIXES
                try:
                    if path not in seen:
                        seen.add(path)
                        yield self._plan(path)
                    found = True
                except StoreError:
                    raise
                except USER_ERRORS as error:
                    if expected or not (
                        isinstance(error, NotMediaError) or (path.is_file() and not path.stat().st_size)
                    ):
                        found = True
                        yield Report(str(path), "failed", error=describe(error))
            yield from (Report(problem.filename, "failed", error=describe(problem)) for problem in problems)
            if not found and not problems:
                yield Report(str(given), "failed", error=f"{given}: there is no video or picture in this folder.")

    def _plan(self, path: Path) -> Task | Report:
        stamp, settings = files.stamp(path), self.settings.describe(self.spotter.model.digest)
        earlier = ingests.of_source(self.connection, str(path))
        untouched = [ingest for ingest in earlier if ingest.stamp == stamp and not self.force]
        if not self.gpx and (done := [i for i in untouched if i.finished and i.settings == settings]):
            return self._report(done[0], "skipped")
        found, digest = survey(path, self.settings), untouched[0].digest if untouched else files.digest(path)
        route = (self.gpx and found.route_on(self.gpx)) or self._given_before(earlier, digest) or found.route
        wanted = Ingest(
            str(path),
            found.kind,
            digest,
            stamp,
            settings,
            self.spotter.model.name,
            found.duration,
            *dates.stored(found.recorded),
            segments=len(found.jobs),
            panorama=found.panorama,
        )
        with transaction(self.connection):
            ingest = ingests.begin(self.connection, wanted, self.force)
            if moved := route != routes.get(self.connection, ingest.id):
                routes.put(self.connection, ingest.id, route)
                place_words(self.connection, ingest.id, route)
        if ingest.finished:
            return self._report(ingest, "placed" if moved else "skipped")
        return Task(ingest, found.jobs[ingest.segments_done :], route)

    def _given_before(self, earlier: Iterable[Ingest], digest: str) -> Route | None:
        """Footage stays on the GPX track that it was once given."""
        stored = (routes.get(self.connection, ingest.id) for ingest in earlier if ingest.digest == digest)
        return next((route for route in stored if route and route.origin.startswith("gpx")), None)

    def _commit(self, task: Task, number: int, findings: Findings) -> str | None:
        """Returns what went wrong, if anything."""
        with transaction(self.connection):
            ingest = ingests.get(self.connection, task.ingest.id)
            if ingest is None or ingest.id is None:
                return f"{task.ingest.source}: another process removed it, or began to ingest it with other settings."
            # Another process may be on the same file. Its words are the same, so whoever is first stores them.
            if ingest.segments_done == number:
                store_segment(self.connection, ingest.id, findings)
                if task.route:
                    place_words(self.connection, ingest.id, task.route, findings.start - 1)
                ingests.advance(self.connection, replace(ingest, duration=max(ingest.duration, findings.end)))
        return None
