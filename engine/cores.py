"""The built-in detector's language: each word is drawn as a shrunken core, which its height grows back into a box."""

import math
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import STEEP, Quad

CORE_INSET = 0.25  # How far a core lies inside its word's box, in text heights.
EDGE = 0.3  # The belief at which a core ends.
UNIT_HEIGHT = 16  # Heights are given as log(pixels / UNIT_HEIGHT).
STRIDE = 4  # Pixels for each cell of the maps.
NOTICED = -2  # The logit from which a cell may hold text.


def noticed(maps: NDArray[np.float32]) -> NDArray[np.uint8]:
    """The cells that may hold text of any size, with the context that a finer level needs around them."""
    return np.asarray(cv2.dilate((maps[7] > NOTICED).view(np.uint8), np.ones((3, 5), np.uint8)))


def word_boxes(maps: NDArray[np.float32], faintest: float) -> Iterator[tuple[Quad, float]]:
    """Each word's box and the detector's belief in it, from the (8, height / 4, width / 4) maps of one picture.

    A core counts if some part of it is believed more than `faintest`.
    """
    _, rows, columns = maps.shape
    quarters, y, x = np.unravel_index(np.flatnonzero(maps[:4] > math.log(EDGE / (1 - EDGE))), (4, rows, columns))
    if not len(x):
        return
    beliefs, shapes = 1 / (1 + np.exp(-maps[quarters, y, x])), maps[4:7, y, x]
    y, x = 2 * y + quarters // 2, 2 * x + quarters % 2
    top, left = y.min(), x.min()
    mask = np.zeros((y.max() - top + 1, x.max() - left + 1), np.uint8)
    mask[y - top, x - left] = 1
    cores = np.asarray(cv2.connectedComponents(mask)[1][y - top, x - left])
    order = cores.argsort()
    beliefs, points = beliefs[order].astype(float), np.array([x, y])[:, order] * 2.0 + 1
    starts = np.flatnonzero(np.diff(cores[order], prepend=0))
    # Every core's weighted means at once: most of them are too faint to be worth more.
    sums = np.add.reduceat(
        beliefs * np.vstack([np.ones(len(x)), beliefs, points, points**2, points.prod(0), shapes[:, order]]), starts, 1
    )
    spans, peaks = pairwise([*starts.tolist(), len(x)]), np.maximum.reduceat(beliefs, starts).tolist()
    for (start, stop), peak, (belief, *means) in zip(spans, peaks, (sums[1:] / sums[0]).T.tolist(), strict=True):
        if stop - start >= 3 and peak >= faintest:
            yield _grown(points[:, start:stop], means), belief


def _grown(points: NDArray[np.float64], means: list[float]) -> Quad:
    x, y, xx, yy, xy, log_height, cosine, sine = means
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    height = UNIT_HEIGHT * math.exp(log_height)
    if math.hypot(xx - yy, 2 * xy) > 0.2 * height**2:  # A long core shows its own direction best.
        angle = math.atan2(2 * xy, xx - yy) / 2
    else:
        angle = math.atan2(sine, cosine) / 2
        if abs(angle) > 0.6 and yy < 1.5 * xx + 0.02 * height**2:
            angle = 0
    angle -= math.pi * (angle > STEEP)
    dx, dy = math.cos(angle), math.sin(angle)
    along = (np.dot((dx, dy), points) - dx * x - dy * y).tolist()
    # A bent or skewed core is thicker than its height alone explains.
    thickness = math.sqrt(12 * max(0, xx * dy * dy - 2 * xy * dx * dy + yy * dx * dx))
    reach = max(height, thickness + 1.7 * CORE_INSET * height) / 2
    first, last = min(along) - CORE_INSET * height - 0.5, max(along) + CORE_INSET * height + 0.5
    corners = ((first, -reach), (last, -reach), (last, reach), (first, reach))
    return np.array([(x + a * dx - b * dy, y + a * dy + b * dx) for a, b in corners], np.float32)
