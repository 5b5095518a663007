"""Frames in, tracks out: deciding when and where to look."""

import math
from collections import deque
from itertools import compress

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Picture, edges_of, grow, size
from engine.model import HASTY_AREA, Care, Model
from engine.spotter import with_closer_looks
from engine.words import SURE, Spotting, read_regions
from indexer.media.frame import Frame
from indexer.settings import Settings
from indexer.tracking import finder
from indexer.tracking.association import Nearby
from indexer.tracking.change import ChangeMap, Plane
from indexer.tracking.roster import Roster
from indexer.tracking.track import ILLEGIBLE, Track
from indexer.tracking.windows import Window, windows_around

PROBE_SECONDS = 0.1  # Two probes then fall within any title of 0.3 s.
CHECK_SECONDS = 0.5  # Tracks are checked at least this often, while the frames that hold their ends are still kept.
CHECK_FRAMES = 32
MOST_CLOSER_LOOKS = 6  # In one frame.
SLACK = 1e-3


class Tracker:
    """Follows the words of frames of one size."""

    def __init__(self, model: Model, settings: Settings, size: tuple[int, int], snapshots: bool = False) -> None:
        self.model, self.settings, self.size = model, settings, size
        self.change = ChangeMap(*size)
        self.frames: deque[Frame] = deque()
        self.roster = Roster(self.frames, self.change, settings.every, snapshots)
        self._allowed = self._allowed_blocks()
        self._astir = np.zeros(self.change.shape, bool)  # What moved at the last sweep, and waits for the next.
        self._probed = self._checked = self._swept = -math.inf
        self._unchecked = 0
        self._patient = False  # The last sweep found no text passing by, so the next is left out.

    def see(self, frame: Frame) -> None:
        self.frames.append(frame)
        self._unchecked += 1
        time = frame.start + SLACK
        sweep = time >= self._swept + self.settings.every * (2 if self._patient else 1)
        # A frame that is held for long has no second probe to confirm it.
        lasting = frame.end - frame.start > 1.5 * PROBE_SECONDS and not self.settings.exhaustive
        check = time >= self._checked + CHECK_SECONDS or self._unchecked >= CHECK_FRAMES
        if not (sweep or lasting or check or time >= self._probed + PROBE_SECONDS):
            return
        self._probe(frame)
        if sweep or lasting:
            self._look(None)
        elif self.settings.exhaustive:
            if check:
                self._look(np.zeros(self.change.shape, bool))
        else:
            wanted = self.change.sudden(track.quad for track in self.roster.showing if track.is_title)
            if time >= self._checked + self.settings.every / 2 and (growing := self._growing()) is not None:
                wanted = growing if wanted is None else wanted | growing
            if check:
                wanted = ~(self.change.restless | self._astir) | (wanted if wanted is not None else False)
            if wanted is not None:
                self._look(wanted)

    def finish(self) -> None:
        """Look at the last frame, so that every word that lasts to the end is seen to."""
        if self.frames and self._swept < self.frames[-1].start:
            if self._probed < self.frames[-1].start:
                self._probe(self.frames[-1])
            self._look(None)

    def _probe(self, frame: Frame) -> None:
        self.change.probe(frame, forget_before=self.frames[0].start)
        # No word starts or ends between two probes that look the same, and kept frames slow the decoder.
        while self.change.is_quiet and len(self.frames) > 1 and self.frames[-2].start > self._probed:
            del self.frames[-2]
        self._probed = frame.start

    def _look(self, where: NDArray[np.bool_] | None) -> None:
        """Check the tracks, then detect and read what has changed: among the given blocks, or anywhere."""
        frame, roster, change = self.frames[-1], self.roster, self.change
        changed = change.changed()
        afresh = self.settings.exhaustive and where is None
        disturbed = set(compress(roster.showing, change.marked(changed, [track.quad for track in roster.showing])))
        roster.follow(set(roster.showing) if afresh else disturbed, doubt_all=afresh)
        known = Nearby(roster.showing, frame.start)
        blocks = self._wanted(changed, where, known)
        windows = [(0, 0, *self.size)] if afresh else windows_around(blocks, change.block_pixels, *self.size)
        if windows:
            words = self._spot(picture := frame.rgb(), windows, blocks, known, disturbed, afresh)
            words += finder.overlooked(self.model, frame, picture, roster.doubted, words)
            roster.update(words, known, picture)
        else:
            roster.update([], known, None)
            if where is None:
                change.settle()
        # Even after a look in haste the map must hold each word, or it would not show when the word goes.
        for track in roster.showing:
            if track in disturbed or track.read_at == frame.start:
                change.accept(edges_of(track.quad))
        if where is None or (0, 0, *self.size) in windows:
            self._swept, self._astir = frame.start, change.restless
            self._patient |= bool(windows) and not afresh
        if any(track.read_at == frame.start and track.is_passing for track in roster.showing):
            self._patient = False
        # A title is noticed up to two probes after it starts, and fainter text at the next sweep.
        needed = min(frame.start - 3 * PROBE_SECONDS, self._swept)
        while len(self.frames) > CHECK_FRAMES or (len(self.frames) > 1 and self.frames[1].start < needed):
            self.frames.popleft()
        self._checked, self._unchecked = frame.start, 0

    def _spot(
        self,
        picture: Picture,
        windows: list[Window],
        blocks: NDArray[np.bool_],
        known: Nearby,
        disturbed: set[Track],
        afresh: bool,
    ) -> list[Spotting]:
        """The words in the windows that are new, or worth another reading. Motion is looked at with less care."""
        change, moving = self.change, self.change.restless & (not afresh)
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in windows)
        coarse = area > finder.LARGE_AREA and bool(moving.mean() > 0.25)
        care = Care.HASTY if (blocks & moving).sum() > 0.3 * blocks.sum() else Care.USUAL
        regions = finder.detect(self.model, picture, windows, known, coarse, care)
        # What was not seen closely is seen again when it comes to rest.
        for window in () if coarse or (care is Care.HASTY and area > HASTY_AREA) else windows:
            change.accept(window)
        regions = [region for region in regions if finder.promising(region, change.touches(moving, region.quad))]
        words = read_regions(self.model, picture, finder.unread(regions, known, disturbed))
        # A word at rest will show no better later, and is not read again until it changes.
        resting = (word for word in words if not (change.touches(moving, word.quad) or known.under(word.quad)))
        return [
            word
            for word in with_closer_looks(self.model, picture, words, resting, MOST_CLOSER_LOOKS)
            if self.settings.area.holds(word.quad.tolist(), *self.size)
            and finder.worth_following(word, change.touches(moving, word.quad))
        ]

    def _wanted(self, changed: Plane, where: NDArray[np.bool_] | None, known: Nearby) -> NDArray[np.bool_]:
        """The blocks that the detector should see."""
        change = self.change
        blocks = change.unexplained(changed, known.quads)
        doubted = [edges_of(track.expected(self.frames[-1].start)) for track in self.roster.doubted]
        for edges in doubted:
            blocks[change.cells(edges, change.block_pixels)] = True
        blocks &= self._allowed if where is None else self._allowed & where
        # A word that stood still and now looks different is looked at at once: it may be gone by the next sweep.
        urgent = [track.quad for track in self.roster.doubted if track.still and track.best.confidence > ILLEGIBLE]
        for edges in map(edges_of, urgent):
            blocks[change.cells(edges, change.block_pixels)] = True
        if not blocks.any():
            return blocks
        # A window must not cut through a known word beside the change.
        beside = np.asarray(cv2.dilate(blocks.view(np.uint8), np.ones((3, 9), np.uint8)))
        for edges in known.edges.tolist() + doubted:
            if beside[cells := change.cells(edges, change.block_pixels)].any():
                blocks[cells] = True
        return blocks

    def _growing(self) -> NDArray[np.bool_] | None:
        """The blocks around doubtful words that are coming closer: they may be legible for a moment only."""
        growing = [
            t.expected(self.frames[-1].start)
            for t in self.roster.showing
            if t.growing and 0.1 < t.best.confidence < SURE
        ]
        if not growing:
            return None
        blocks = np.zeros(self.change.shape, bool)
        for quad in growing:
            edges = edges_of(grow(quad, 3 * size(quad)[1], 2 * size(quad)[1]))
            blocks[self.change.cells(edges, self.change.block_pixels)] = True
        return blocks

    def _allowed_blocks(self) -> NDArray[np.bool_]:
        area, (width, height), pixels = self.settings.area, self.size, self.change.block_pixels
        allowed = np.full(self.change.shape, not area.regions)
        for x, y, w, h in area.regions:
            allowed[self.change.cells([x * width, y * height, (x + w) * width, (y + h) * height], pixels)] = True
        for x, y, w, h in area.ignored:
            inner = [x * width + pixels, y * height + pixels, (x + w) * width - pixels, (y + h) * height - pixels]
            allowed[self.change.cells(inner, pixels)] = False
        return allowed
