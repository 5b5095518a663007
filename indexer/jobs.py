"""The unit of work: one photo, or one segment of a video, from a fresh state. It runs the same in any process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from engine.framings import views_of_word
from engine.geometry import Picture
from engine.model import Model
from engine.spotter import in_reading_order, spot
from engine.verdict import decide
from indexer.area import Area
from indexer.findings import Findings, add_tracks, stored_words
from indexer.media import video
from indexer.media.ahead import decoded_ahead
from indexer.media.frame import Frame, Glance
from indexer.media.panorama import views
from indexer.media.photo import load_photo
from indexer.settings import Settings
from indexer.tracking.tracker import Tracker
from indexer.unfolding import unfolded


@dataclass(frozen=True)
class Job:
    path: Path
    segment: video.Segment | None  # None for a photo.
    pixels: float  # A measure of the work.
    panorama: bool = False
    seconds: float = 0

    def pixels_until(self, time: float) -> float:
        """The work that is done once this time of the video is reached."""
        assert self.segment
        return self.pixels * min(1, (time - self.segment.start) / max(self.seconds, 0.1))

    def run(
        self, model: Model, settings: Settings, threads: int = 0, reached: Callable[[float], None] | None = None
    ) -> Findings:
        """`reached` is told each frame's time."""
        if self.segment is None:
            return (_round_photo if self.panorama else _photo)(load_photo(self.path), model, settings)
        findings, reel = Findings(start=self.segment.start), video.Reel(threads, model.device.is_gpu, rough=True)

        def counted(frames: Iterable[Frame]) -> Iterator[Frame]:
            for frame in frames:
                yield frame
                findings.end = frame.end
                if reached:
                    reached(frame.end)

        decoded = video.frames(self.path, self.segment, reel)
        # On one core, frames decoded ahead only crowd the cache.
        with closing(decoded if threads == 1 else decoded_ahead(decoded)) as frames:
            for size, run in groupby(counted(frames), lambda frame: frame.size):
                findings.extend((_round_video if self.panorama else _video)(run, size, model, settings))
        findings.damaged = reel.damaged
        return findings


def _photo(picture: Picture, model: Model, settings: Settings) -> Findings:
    size = picture.shape[1], len(picture)
    words = [word for word in spot(model, picture) if settings.area.holds(word.quad.tolist(), *size)]
    findings = Findings()
    for line in in_reading_order([word.quad for word in words]):
        views = (views_of_word(model, picture, words[number]) for number in line)
        verdicts = (decide(model, own, settings.lexicon, settings.lexicon_only) for own in views)
        findings.add_line(
            [place for verdict in verdicts for place in findings.add_words(stored_words(verdict, settings, size))]
        )
    return findings


def _round_photo(picture: Picture, model: Model, settings: Settings) -> Findings:
    everywhere, size = replace(settings, area=Area()), (picture.shape[1], len(picture))
    return unfolded([(view, _photo(view.of(picture), model, everywhere)) for view in views(size)], settings.area)


def _finished(tracker: Tracker) -> Findings:
    tracker.finish()
    findings, roster = Findings(), tracker.roster
    add_tracks(findings, roster.tracks(), roster.lines, tracker.model, tracker.settings, tracker.size)
    return findings


def _video(frames: Iterable[Frame], size: tuple[int, int], model: Model, settings: Settings) -> Findings:
    tracker = Tracker(model, settings, size)
    for frame in frames:
        tracker.see(frame)
    return _finished(tracker)


def _round_video(frames: Iterable[Frame], size: tuple[int, int], model: Model, settings: Settings) -> Findings:
    trackers = {view: Tracker(model, replace(settings, area=Area()), view.size) for view in views(size)}
    for frame in frames:
        for view, tracker in trackers.items():
            tracker.see(Glance.at(frame, view))
    return unfolded([(view, _finished(tracker)) for view, tracker in trackers.items()], settings.area)
