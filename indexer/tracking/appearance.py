"""Whether a frame still shows a word, told from its pixels at a fiftieth of the cost of reading it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import warp, with_margin
from engine.geometry import Quad, size
from indexer.media.frame import Frame

HEIGHT = 22
FADED = 4  # A word with this many times less contrast is gone.
GONE = 3.0
PERSISTING = 0.65
SAME = 0.2  # A `difference` below this is noise; one changed stroke gives more.
_SMOOTH = np.pad(cv2.getGaussianKernel(3, 0.6).ravel(), 2)
_STROKES = (np.outer(_SMOOTH, _SMOOTH) - 1 / 49).astype(np.float32)  # Detail of a stroke's width, without the ground.


class Appearance:
    def __init__(self, frame: Frame, quad: Quad, shift: NDArray[np.float32] | float = 0) -> None:
        """The word has already moved by `shift` from where later shifts count."""
        self._area = with_margin(quad) - shift
        length, height = size(self._area)
        self.width = min(2000, max(8, round(HEIGHT * length / height)))
        self.strokes = self._strokes(frame, shift)
        self.energy = cv2.norm(self.strokes, cv2.NORM_L2SQR) / self.strokes.size + 1

    def _strokes(self, frame: Frame, shift: NDArray[np.float32] | float) -> NDArray[np.float32]:
        grey = warp(frame.luma, self._area + shift, self.width, HEIGHT).astype(np.float32)
        return np.asarray(cv2.filter2D(grey, -1, _STROKES), np.float32)[2:-2]

    def difference(self, frame: Frame, shift: NDArray[np.float32]) -> float:
        """The worst local mismatch, for the word moved by `shift`. Another word, or none, gives more than 1."""
        strokes = self._strokes(frame, shift)
        gain = (self.energy / (cv2.norm(strokes, cv2.NORM_L2SQR) / strokes.size + 1)) ** 0.5
        if gain > FADED:
            return GONE
        error = cv2.scaleAdd(strokes, -min(1.6, max(0.6, gain)), self.strokes)
        return cv2.norm(cv2.sqrBoxFilter(error, -1, (5, 5)), cv2.NORM_INF) / (2 * self.energy)

    def remains(self, frame: Frame, shift: NDArray[np.float32]) -> float:
        """The share of its strokes, and of its ground's, that are still there."""
        return float(np.vdot(self.strokes, self._strokes(frame, shift))) / (self.energy * self.strokes.size)

    def persists(self, frame: Frame, shift: NDArray[np.float32]) -> bool:
        """Whether every letter's strokes are still there, whatever has come between them."""
        letter = np.ones(min(self.width, HEIGHT // 2))
        shared, own = (
            np.convolve((self.strokes * strokes).sum(0), letter, "valid")
            for strokes in (self._strokes(frame, shift), self.strokes)
        )
        return bool((shared > PERSISTING * own)[own > 0.6 * own.mean()].all())
