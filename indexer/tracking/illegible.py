"""Lines that could not be read: a logo, another script, a blur. They would be tried again whenever their ground moves."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.geometry import Quad, overlap, size
from engine.model import Region
from engine.words import Spotting
from indexer.media.frame import Frame
from indexer.tracking.appearance import Appearance
from indexer.tracking.track import NOWHERE, TRUSTED_SECONDS

HOPE = 0.15  # A line with a word this confident may be legible at the next look.


@dataclass(frozen=True)
class _Line:
    quad: Quad
    appearance: Appearance
    read_at: float

    def covers(self, quad: Quad, frame: Frame) -> bool:
        """Text that grows, sharpens or fades in is no longer the same."""
        (length, height), (own_length, own_height) = size(quad), size(self.quad)
        return (
            overlap(quad, self.quad) > 0.7
            and length < own_length + height
            and 0.7 < height / own_height < 1.3
            and 0.55 < self.appearance.remains(frame, NOWHERE) < 1.25
        )


class Illegible:
    def __init__(self) -> None:
        self._lines: list[_Line] = []

    def others(self, regions: Sequence[Region], frame: Frame) -> list[Region]:
        """The regions that were not found illegible a moment ago, looking as they do now."""
        self._lines = [line for line in self._lines if frame.start < line.read_at + TRUSTED_SECONDS]
        return [region for region in regions if not any(line.covers(region.quad, frame) for line in self._lines)]

    def note(self, regions: Sequence[Region], words: Sequence[Spotting], frame: Frame) -> None:
        hopeful = [word.quad for word in words if word.confidence > HOPE]
        self._lines += (
            _Line(region.quad, Appearance(frame, region.quad), frame.start)
            for region in regions
            if not any(overlap(region.quad, quad) > 0.3 for quad in hopeful)
        )
