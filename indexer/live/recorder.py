"""Indexing one stream as it plays: its tracker lives on, and what it knows is stored about twice a second."""

from __future__ import annotations

import logging
import sqlite3
import time
from collections.abc import Callable
from dataclasses import replace

from engine.model import Model
from indexer.errors import InputError
from indexer.findings import Findings, add_tracks
from indexer.live.receiver import OVERLOAD, Arrival, Receiver
from indexer.records import Sighting
from indexer.settings import Settings
from indexer.sightings import sighting_of
from indexer.stitching import revise
from indexer.tracking.track import Track
from indexer.tracking.tracker import Tracker
from store import ingests, listing
from store import words as stored
from store.database import transaction
from store.records import Ingest

log = logging.getLogger(__name__)
COMMIT_SECONDS = 0.5
FORGET_SECONDS = 5
WARN_SECONDS = 60
LONGEST_BRIDGE = 5  # Seconds. After a longer gap, nothing is assumed to have stayed on screen.
Listener = Callable[[list[list[Sighting]]], None]


class Recorder:
    def __init__(
        self,
        connection: sqlite3.Connection,
        receiver: Receiver,
        model: Model,
        settings: Settings,
        keep: float | None,
        listener: Listener | None,
    ) -> None:
        self.connection, self.receiver, self.model, self.settings = connection, receiver, model, settings
        self.keep, self.listener = keep, listener
        self.ingest: Ingest | None = None
        self._tracker: Tracker | None = None
        self._ids: dict[Track, list[int]] = {}
        self._gaps: list[tuple[float, float, str]] = []
        self._reached = settings.start
        self._stored_until = 0.0
        self._committed = self._forgot = self._warned = float("-inf")

    def run(self, stopped: Callable[[], bool]) -> None:
        receiver = self.receiver
        try:
            while not stopped():
                if arrival := receiver.take(timeout=0.2):
                    if arrival.frame.start >= self.settings.end:
                        break
                    if arrival.frame.end > self.settings.start:
                        self._see(arrival)
                elif receiver.done.is_set() or receiver.elapsed() >= self.settings.end + 1:
                    break
                if time.monotonic() - self._committed > COMMIT_SECONDS and self._reached > self._stored_until:
                    self._commit()
        finally:
            receiver.done.set()
        self._close_tracker(final=True)
        if receiver.error:
            raise receiver.error

    def _see(self, arrival: Arrival) -> None:
        frame = arrival.frame
        if arrival.after and frame.start > self._reached:
            self._gaps.append((round(self._reached, 3), round(frame.start, 3), arrival.after))
            if arrival.after == OVERLOAD and time.monotonic() - self._warned > WARN_SECONDS:
                log.warning("%s: dropping frames to keep up. Try --region, or a larger --every.", self.receiver.name)
                self._warned = time.monotonic()
        if self._tracker and (self._tracker.size != frame.size or frame.start - self._reached > LONGEST_BRIDGE):
            self._close_tracker()
        self._tracker = self._tracker or Tracker(self.model, self.settings, frame.size, snapshots=True)
        self._tracker.see(frame)
        self._reached = frame.end

    def _close_tracker(self, final: bool = False) -> None:
        if self._tracker:
            self._tracker.finish()
            self._commit(final)
        self._tracker, self._ids = None, {}

    def _commit(self, final: bool = False) -> None:
        assert self._tracker
        roster, findings = self._tracker.roster, Findings()
        tracks = roster.tracks()
        places = add_tracks(findings, tracks, roster.lines, self.model, self.settings, self._tracker.size)
        withdrawn, since = [], self._stored_until - roster.patience - 2
        for track, own in places.items():
            ids = self._ids.get(track, [])
            for place, word_id in zip(own, ids, strict=False):
                findings.words[place] = replace(findings.words[place], id=word_id)
            if len(ids) > len(own):
                withdrawn += ids[len(own) :]
                since = min(since, track.start)
        with transaction(self.connection):
            ingest_id = self._advance(final)
            ids = revise(
                self.connection,
                ingest_id,
                findings,
                stored.lines_ending_after(self.connection, ingest_id, since),
                withdrawn,
            )
            ingests.add_gaps(self.connection, ingest_id, self._gaps)
        roster.forget_ended()
        self._ids = {track: [ids[place] for place in places[track]] for track in roster.tracks()}
        for track in tracks:
            track.snapshot = None if places[track] else track.snapshot
        self._gaps, self._stored_until, self._committed = [], self._reached, time.monotonic()
        if self.listener:
            rows = listing.by_id(self.connection, ids)
            self.listener(
                [
                    [sighting_of(rows[ids[place]]) for place in line]
                    for line in sorted(findings.lines, key=len, reverse=True)
                    if line
                ]
            )
        if self.keep and time.monotonic() - self._forgot > min(FORGET_SECONDS, self.keep):
            ingests.forget_stream(self.connection, self.receiver.name, time.time() - self.keep)
            self._forgot = time.monotonic()

    def _advance(self, final: bool) -> int:
        if self.ingest is None:
            offset = time.localtime().tm_gmtoff
            self.ingest = Ingest(
                self.receiver.name,
                "stream",
                "",
                "",
                self.settings.describe(self.model.digest),
                self.model.name,
                0,
                self.receiver.began,
                offset,
            )
        elif ingests.get(self.connection, self.ingest.id) is None:
            raise InputError(f"{self.receiver.name}: another process removed it from the index.")
        self.ingest = ingests.put(
            self.connection, replace(self.ingest, duration=self._reached, segments_done=int(final))
        )
        assert self.ingest.id
        return self.ingest.id
