"""The unit of work: one photo, or one segment of a video, from a fresh state. It runs the same in any process."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from engine.model import Model
from engine.spotter import in_reading_order, spot
from engine.verdict import decide
from indexer.findings import Findings, add_tracks, stored_words
from indexer.media import video
from indexer.media.ahead import decoded_ahead
from indexer.media.photo import load_photo
from indexer.settings import Settings
from indexer.tracking.tracker import Tracker


@dataclass(frozen=True)
class Job:
    path: Path
    segment: video.Segment | None  # None for a photo.
    pixels: float  # A measure of the work.

    def run(
        self, model: Model, settings: Settings, threads: int = 0, reached: Callable[[float], None] | None = None
    ) -> Findings:
        """`reached` is told each frame's time."""
        if self.segment is None:
            return _photo(self.path, model, settings)
        findings, reel = Findings(start=self.segment.start), video.Reel(threads, model.device.is_gpu)
        with closing(decoded_ahead(video.frames(self.path, self.segment, reel))) as frames:
            for size, run in groupby(frames, lambda frame: frame.size):
                tracker = Tracker(model, settings, size)
                for frame in run:
                    tracker.see(frame)
                    findings.end = frame.end
                    if reached:
                        reached(frame.end)
                tracker.finish()
                add_tracks(findings, tracker.roster.tracks(), tracker.roster.lines, model, settings, size)
        findings.damaged = reel.damaged
        return findings


def _photo(path: Path, model: Model, settings: Settings) -> Findings:
    picture = load_photo(path)
    size = picture.shape[1], len(picture)
    words = [word for word in spot(model, picture) if settings.area.holds(word.quad.tolist(), *size)]
    findings = Findings()
    for line in in_reading_order([word.quad for word in words]):
        verdicts = (decide(model, [words[number]], settings.lexicon, settings.lexicon_only) for number in line)
        findings.add_line(
            [place for verdict in verdicts for place in findings.add_words(stored_words(verdict, settings, size))]
        )
    return findings
