"""Where the picture has changed, judged on a thumbnail's upright edges.

Letters always have such edges, while skies, blur and slow changes of light have none and so cost nothing.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import resize, with_margin
from engine.geometry import Quad, bounds, edges_of, grow, size
from indexer.media.frame import Frame

Plane = NDArray[np.uint8]
BLOCK = 8  # Thumbnail pixels.
FLAT = 128  # An edge of no strength. A step of 2n grey levels is stored as FLAT ± n.
FAINTEST = 7
QUIET = 3  # A thumbnail whose grey levels are all this close to the last one's is taken for the same.
FEWEST_PIXELS = 3
TITLE_PIXELS = 20  # Strong edges of a short, small word.


@dataclass(frozen=True, eq=False)
class Probe:
    frame: Frame
    thumbnail: Plane
    edges: Plane


def _over(plane: Plane, level: int) -> Plane:
    return np.asarray(cv2.threshold(plane, level, 255, cv2.THRESH_BINARY)[1])


def _upright_edges(plane: Plane) -> Plane:
    halves, edges = plane.ravel() // 2, np.full(plane.shape, FLAT, np.uint8)
    edges.ravel()[1:-1] += halves[2:] - halves[:-2]  # Bytes wrap around, and end up in range.
    edges[:, [0, -1]] = FLAT
    return edges


def _strength(edges: Plane) -> Plane:
    return np.asarray(cv2.absdiff(edges, (FLAT,)))  # type: ignore[call-overload]


def _differing(edges: Plane, others: Plane) -> Plane:
    """Strong edges may vary by a quarter: light flickers, and codecs ring."""
    return np.asarray(cv2.compare(cv2.absdiff(edges, others), _strength(edges) // 4 + FAINTEST, cv2.CMP_GT))


def _counts(mask: Plane) -> NDArray[np.float32]:
    """The marked pixels in each block."""
    return resize(mask, mask.shape[1] // BLOCK, len(mask) // BLOCK) * np.float32(BLOCK * BLOCK / 255)


def _blocks(mask: Plane) -> NDArray[np.bool_]:
    return _counts(mask) > FEWEST_PIXELS - 0.5


class ChangeMap:
    def __init__(self, width: int, height: int) -> None:
        self.shrink = 1 if width * height <= 100_000 else 2 if width * height <= 4_000_000 else 4
        self.block_pixels = BLOCK * self.shrink
        self.shape = (-(-height // self.block_pixels), -(-width // self.block_pixels))
        self.probes: deque[Probe] = deque()
        self._detected = np.full((self.shape[0] * BLOCK, self.shape[1] * BLOCK), FLAT, np.uint8)
        self._nothing = np.zeros_like(self._detected)
        self._settled: Plane | None = None  # Edges in which nothing is left to look at.
        self._edges: deque[Plane] = deque(maxlen=3)  # Of the latest probes.
        self._steps: deque[Plane] = deque(maxlen=2)  # How the edges differed between the latest probes.

    def probe(self, frame: Frame, forget_before: float) -> None:
        height, width = (max(1, side // self.shrink) for side in frame.luma.shape)
        small = resize(frame.luma[: height * self.shrink, : width * self.shrink], width, height)
        if small.shape != self._detected.shape:
            rows, columns = np.subtract(self._detected.shape, small.shape).tolist()
            small = np.asarray(cv2.copyMakeBorder(small, 0, rows, 0, columns, cv2.BORDER_REPLICATE))
        last = self.probes[-1] if self.probes else None
        if last and cv2.norm(small, last.thumbnail, cv2.NORM_INF) <= QUIET:
            small, edges = last.thumbnail, last.edges
            self._steps.append(self._nothing)
        else:
            edges = _upright_edges(small)
            if last:
                self._steps.append(np.asarray(cv2.absdiff(edges, last.edges)))
        self._edges.append(edges)
        self.probes.append(Probe(frame, small, edges))
        vars(self).pop("restless", None)
        while self.probes[0].frame.start < forget_before:
            self.probes.popleft()

    @property
    def is_quiet(self) -> bool:
        """Whether the latest probe looks the same as the one before."""
        return bool(self._steps) and self._steps[-1] is self._nothing

    def sudden(self, titles: Iterable[Quad]) -> NDArray[np.bool_] | None:
        """Blocks where strong edges came at the last probe but one, and stayed put: a new title, even over motion.

        Edges that were close by before have only been jolted, unless they belonged to one of the known titles.
        """
        if len(self._steps) < 2 or cv2.norm(self._steps[0], cv2.NORM_INF) <= 3 * FAINTEST:
            return None
        strength = _strength(self._edges[-1])
        came = _over(np.minimum(self._steps[0], strength), 3 * FAINTEST)
        if cv2.countNonZero(came) < TITLE_PIXELS:
            return None
        x, y, width, height = cv2.boundingRect(came)  # The rest is done on the blocks around that alone.
        cells = self.cells((x - 2 * BLOCK, y - BLOCK, x + width + 2 * BLOCK, y + height + BLOCK), BLOCK)
        near = tuple(slice(BLOCK * side.start, BLOCK * side.stop) for side in cells)
        strength, corner = strength[near], (near[1].start, near[0].start)
        before = np.asarray(cv2.dilate(_strength(self._edges[0][near]), np.ones((3, 5), np.uint8)))
        for quad in titles:
            cv2.fillConvexPoly(before, np.round(with_margin(quad) / self.shrink - corner).astype(np.int32), 0)
        came = came[near] & _over(np.asarray(cv2.addWeighted(strength, 1, before, -1.3, 0)), 0)
        came &= _over(np.asarray(cv2.absdiff(self._edges[-1][near], self._detected[near])), 3 * FAINTEST)
        if cv2.countNonZero(came) < TITLE_PIXELS:
            return None
        wander = np.asarray(cv2.addWeighted(self._steps[1][near], 1, strength, -0.12, 0), np.uint8)
        stayed = _counts(came & ~_over(wander, 2))
        in_a_row = cv2.boxFilter(stayed, -1, (3, 2), normalize=False) >= TITLE_PIXELS
        if not in_a_row.any():
            return None
        # In motion some edges match by chance, but then most edges around them do not.
        balance = stayed - 0.7 * _counts(_over(wander, FAINTEST))
        blocks = np.zeros(self.shape, bool)
        blocks[cells] = in_a_row & (cv2.blur(balance, (5, 1)) + cv2.blur(balance, (3, 3)) > 0.3)
        return blocks if blocks.any() else None

    def changed(self) -> Plane:
        """Thumbnail pixels that differ from when the detector last saw them."""
        edges = self.probes[-1].edges
        return self._nothing if edges is self._settled else _differing(edges, self._detected)

    def settle(self) -> None:
        """All that differs is explained, for as long as the picture stays as it is."""
        self._settled = self.probes[-1].edges

    def marked(self, mask: Plane, quads: Sequence[Quad]) -> list[bool]:
        """Whether each quad's bounds hold a marked pixel."""
        if not cv2.countNonZero(mask):
            return [False] * len(quads)
        return [bool(mask[self.cells(edges, self.shrink)].any()) for edges in bounds(quads).tolist()]

    def unexplained(self, changed: Plane, known: Sequence[Quad]) -> NDArray[np.bool_]:
        """Blocks with new edges outside the known words."""
        mask = changed if changed is self._nothing else changed & _over(_strength(self.probes[-1].edges), FAINTEST)
        if cv2.countNonZero(mask) < FEWEST_PIXELS:
            return np.zeros(self.shape, bool)
        for quad in known:
            margin = 0.15 * size(quad)[1] + 2
            cv2.fillConvexPoly(mask, np.round(grow(quad, margin, margin) / self.shrink).astype(np.int32), 0)
        return _blocks(mask)

    @cached_property
    def restless(self) -> NDArray[np.bool_]:
        """Blocks that are still changing, and their neighbours."""
        if not self._steps or self.is_quiet:
            return np.zeros(self.shape, bool)
        return (
            np.asarray(cv2.dilate(_blocks(_over(self._steps[-1], FAINTEST)).view(np.uint8), np.ones((3, 5), np.uint8)))
            > 0
        )

    def touches(self, blocks: NDArray[np.bool_], quad: Quad) -> bool:
        return bool(blocks[self.cells(edges_of(quad), self.block_pixels)].any())

    def cells(self, edges: Sequence[float], pixels: int) -> tuple[slice, slice]:
        """The rows and columns, of cells `pixels` wide, that a (left, top, right, bottom) box touches."""
        left, top, right, bottom = [max(0, int(edge // pixels)) for edge in edges]
        return slice(top, bottom + 1), slice(left, right + 1)

    def accept(self, window: Sequence[float]) -> None:
        """The detector has now seen this part of the latest probe."""
        cells = self.cells(window, self.shrink)
        self._detected[cells] = self.probes[-1].edges[cells]
