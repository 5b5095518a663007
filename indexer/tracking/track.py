"""One word's life on screen."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from engine.geometry import Quad, centre, size
from engine.words import SURE, Spotting
from indexer.media.frame import Frame
from indexer.tracking.appearance import SAME, Appearance
from indexer.tracking.motion import Course, flow

KEPT_VIEWS = 4
ILLEGIBLE = 0.25  # A less confident word is not followed from frame to frame to find its first and last.
TRUSTED_SECONDS = 2
SUDDEN_LOSS = 0.25  # The least share of its strokes that goes with a word.
LENIENT = 4 * SAME
NOWHERE = np.zeros(2, np.float32)


def _is_part(view: Spotting, other: Spotting) -> bool:
    """Whether a view caught only one end of the word, as it was wiped in or slid out.

    A longer reading in the same box, or a less sure one with one letter more, may have taken a mark for a letter.
    """
    part, whole = view.reading.term, other.reading.term
    return (
        len(part) < len(whole)
        and other.confidence > (0.9 if len(whole) > len(part) + 1 else 1) * view.confidence
        and (whole.startswith(part) or whole.endswith(part))
        and size(other.quad)[0] > size(view.quad)[0] + 0.25 * size(view.quad)[1]
    )


@dataclass(eq=False)
class Track:
    latest: Spotting
    appearance: Appearance
    start: float
    end: float  # So far: the end of the last frame known to show it.
    read_at: float
    still: bool = False
    shift: NDArray[np.float32] = field(default_factory=lambda: NOWHERE)  # Since `latest`.
    velocity: NDArray[np.float32] = field(default_factory=lambda: NOWHERE)  # Pixels a second.
    unsteady: bool = False  # It has looked different, yet read the same.
    growing: bool = False
    views: dict[Spotting, float] = field(default_factory=dict)  # Readings and their times, clearest first.
    path: list[tuple[float, Quad]] = field(default_factory=list)
    reads: int = 1
    snapshot: bytes | None = None
    clipped: bool = False  # It was last read at a side of the frame, where a letter may be cut.
    withdrawn: bool = False  # It turned out to be a piece of another track.

    @classmethod
    def of(cls, word: Spotting, frame: Frame) -> Track:
        """A word seen in one frame."""
        return cls(
            word,
            Appearance(frame, word.quad),
            frame.start,
            frame.end,
            frame.start,
            views={word: frame.start},
            path=[(frame.start, word.quad)],
            clipped=not 2 < word.quad[:, 0].min() <= word.quad[:, 0].max() < frame.size[0] - 2,
        )

    @property
    def quad(self) -> Quad:
        return self.latest.quad if self.shift is NOWHERE else self.latest.quad + self.shift

    @property
    def best(self) -> Spotting:
        return next(iter(self.views))

    @property
    def is_number(self) -> bool:
        return any(map(str.isdigit, self.best.reading.term))

    @property
    def is_title(self) -> bool:
        return self.still and self.best.confidence > 0.5

    @property
    def is_passing(self) -> bool:
        """Whether it is new or fast, so that more text may come and go between two sweeps."""
        fast = math.hypot(*self.velocity) > 3 * size(self.quad)[1]
        return not self.still and (self.reads == 1 or fast) and self.best.confidence > (0.1 if self.clipped else 0.4)

    def expected(self, time: float) -> Quad:
        if self.velocity is NOWHERE or time <= self.end:
            return self.quad
        return self.quad + self.velocity * np.float32(time - self.end)

    def tolerance(self, time: float, moved: bool) -> float:
        """How different it may look and still be taken for the same.

        Shaking, or a busy ground, makes a word look different all the time. Soon after a good reading that is allowed
        for, except in numbers, where one digit is what changes.
        """
        settled = self.best.confidence > SURE or self.reads > KEPT_VIEWS
        if settled and time - self.read_at < TRUSTED_SECONDS and not self.is_number:
            return LENIENT if moved or self.unsteady else SAME
        return 1.5 * SAME if moved else SAME

    def mark(self, time: float, quad: Quad) -> None:
        """Extend the path, if the word has moved."""
        since, last = self.path[-1]
        if time > since and np.abs(quad - last).max() > 0.25 * size(quad)[1]:
            if self.still and time - since > 1:
                self.path.append((time - 0.5, last))
            self.path.append((time, quad))

    def absorb(self, later: Track) -> None:
        """Go on as a later sighting of the same word."""
        stayed = self.still and math.dist(centre(self.quad), centre(later.quad)) < 0.15 * size(self.quad)[1]
        self.growing = size(later.quad)[1] > 1.12 * size(self.quad)[1] and not later.still
        self.mark(later.path[-1][0], later.quad)
        self.latest, self.appearance, self.end = later.latest, later.appearance, later.end
        self.read_at, self.clipped = later.read_at, later.clipped
        self.shift, self.still, self.reads = later.shift, later.still or stayed, self.reads + 1
        views = self.views | later.views
        whole = (view for view in views if not any(_is_part(view, other) for other in views))
        self.views = {view: views[view] for view in sorted(whole, key=lambda view: -view.confidence)[:KEPT_VIEWS]}

    def _outlasts_ground(self, frames: Sequence[Frame]) -> int:
        """For how many frames after the first the word stays in place, though the ground behind it changes."""
        last = 0
        while last + 1 < len(frames) and self.appearance.persists(frames[last + 1], self.shift):
            last += 1
        # A ground as strong as the letters hides some of them. The word then goes where most strokes go at once.
        shares = []
        for frame in frames[last:]:
            shares.append(self.appearance.remains(frame, self.shift))
            if shares[-1] < SUDDEN_LOSS:
                break
        losses = -np.diff(shares)
        return last + int(losses.argmax() if losses.max(initial=0) > SUDDEN_LOSS else 0)

    def last_showing(
        self, frames: Sequence[Frame], course: Course | None, busy: bool
    ) -> tuple[Frame, NDArray[np.float32]]:
        """The frames lead away from one that shows the word, forwards or backwards.

        Find the last that does, and how far the word has moved in it. `busy` says that the ground is moving.
        """

        def difference(frame: Frame) -> float:
            here = self.appearance.difference(frame, self.shift)
            if here < SAME or course is None:
                return here
            return min(here, self.appearance.difference(frame, self.shift + course.at(frame.start)))

        farthest = difference(frames[-1])
        # Halfway to the farthest frame's difference lies between "one digit changed" and "the ground has moved".
        limit = max(SAME, min(farthest / 2, 0.9))
        last = len(frames) - 1
        if farthest >= SAME:
            last = bisect_left(frames, True, 1, max(1, last), key=lambda frame: difference(frame) > limit) - 1
        if busy and (beyond := self._outlasts_ground(frames[last:])):
            last, course = last + beyond, None
        if course is None or self.still:
            return frames[last], NOWHERE
        moved = course.at(frames[last].start)
        if self.best.confidence < SURE:
            return frames[last], moved
        # The course goes astray between the probes where the word comes or goes: from there, follow it frame by frame.
        for frame, following in pairwise(frames[last:]):
            further = moved + flow([self.quad + moved], [frame.luma, following.luma])[0, 1]
            if self.appearance.difference(following, self.shift + further) > limit:
                return frame, moved
            moved = further
        return frames[-1], moved
