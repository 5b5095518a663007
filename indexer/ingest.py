"""Ingesting files: plan each one, run its jobs, and commit every segment with its resume position."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import Path

from indexer.errors import USER_ERRORS, InputError, NotMediaError, describe
from indexer.findings import Findings
from indexer.jobs import Job
from indexer.media import dates, files, video
from indexer.media.photo import is_photo, open_photo
from indexer.records import MIN_CONFIDENCE, Report
from indexer.settings import Settings
from indexer.spotter import Spotter
from indexer.stitching import store_segment
from indexer.workers import Crew, run_jobs
from store import ingests, upkeep
from store.database import transaction
from store.errors import StoreError
from store.records import Ingest

log = logging.getLogger(__name__)
PHOTO_WORK = 100  # A photo's pixel costs about as much as this many of a video's.
Progress = Callable[[str, float], None]  # The source at hand, and the share of the whole batch that is done.


@dataclass(frozen=True)
class Task:
    """What is left to do for one file."""

    ingest: Ingest
    jobs: list[Job]


@dataclass
class Batch:
    connection: sqlite3.Connection
    spotter: Spotter
    settings: Settings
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
            assert job.segment
            length = min(job.segment.end, task.ingest.duration) - job.segment.start
            self.progress(
                task.ingest.source, (done + job.pixels * min(1, (time - job.segment.start) / max(length, 0.1))) / total
            )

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
                        error = self._commit(task.ingest, number, outcome)
                        damaged |= outcome.damaged
                if damaged:
                    log.warning("%s: part of it is damaged or cut short; the rest was read.", task.ingest.source)
                ingests.sweep(self.connection)
                yield (
                    Report(task.ingest.source, "failed", error=error) if error else self._report(task.ingest, "indexed")
                )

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
        earlier = [
            ingest
            for ingest in ingests.of_source(self.connection, str(path))
            if ingest.stamp == stamp and not self.force
        ]
        if done := [ingest for ingest in earlier if ingest.finished and ingest.settings == settings]:
            return self._report(done[0], "skipped")
        if is_photo(path):
            with open_photo(path) as image:
                kind, duration, recorded = "photo", 0.0, dates.of_photo(image)
                jobs = [Job(path, None, PHOTO_WORK * max(image.width * image.height, 500_000))]
        else:
            plan = video.plan(path)
            kind, duration, recorded = "video", plan.duration, dates.of_video(plan.tags)
            if self.settings.start >= duration > 0:
                raise InputError(f"{path}: it is only {duration:.1f} s long, and ends before the given start.")
            segments = video.between(plan.segments, self.settings.start, self.settings.end)
            jobs = [
                Job(path, s, plan.pixels * (min(s.end, duration) - s.start) / max(duration, 0.01)) for s in segments
            ]
        wanted = Ingest(
            str(path),
            kind,
            earlier[0].digest if earlier else files.digest(path),
            stamp,
            settings,
            self.spotter.model.name,
            duration,
            segments=len(jobs),
        )
        if recorded:
            offset = recorded.utcoffset()
            moment = recorded if recorded.tzinfo else recorded.replace(tzinfo=UTC)
            wanted = replace(
                wanted,
                recorded_at=moment.timestamp(),
                utc_offset=None if offset is None else int(offset.total_seconds()),
            )
        ingest = ingests.begin(self.connection, wanted, self.force)
        return self._report(ingest, "skipped") if ingest.finished else Task(ingest, jobs[ingest.segments_done :])

    def _commit(self, planned: Ingest, number: int, findings: Findings) -> str | None:
        """Returns what went wrong, if anything."""
        with transaction(self.connection):
            ingest = ingests.get(self.connection, planned.id)
            if ingest is None or ingest.id is None:
                return f"{planned.source}: another process removed it, or began to ingest it with other settings."
            # Another process may be on the same file. Its words are the same, so whoever is first stores them.
            if ingest.segments_done == number:
                store_segment(self.connection, ingest.id, findings)
                ingests.advance(self.connection, replace(ingest, duration=max(ingest.duration, findings.end)))
        return None
