"""The stroke width transform of Epshtein, Ofek and Wexler, and the word candidates that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

WIDEST_STROKE = 40


@dataclass(frozen=True, eq=False)
class Chain:
    """Letters in a row."""

    letters: NDArray[np.intp]  # (letters, 4): left, top, right and bottom.
    ink: NDArray[np.bool_]  # Within `bounds`.

    @property
    def bounds(self) -> list[int]:
        return [*self.letters[:, :2].min(0).tolist(), *self.letters[:, 2:].max(0).tolist()]


def stroke_widths(grey: NDArray[np.uint8], low: int) -> NDArray[np.float32]:
    """For dark strokes: each pixel's width, or infinity. Rays run from every edge until they meet a facing one."""
    blurred = cv2.GaussianBlur(grey, (3, 3), 0)
    edges = cv2.Canny(blurred, low, 3 * low) > 0
    gradient = np.dstack([cv2.Sobel(blurred, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1)])
    inwards = -gradient / (np.linalg.norm(gradient, axis=2, keepdims=True) + 1e-6)
    origins, ways = np.argwhere(edges) + 0.5, inwards[edges]
    thick = cv2.dilate(edges.view(np.uint8), np.ones((1, 2), np.uint8)) > 0  # Or a ray slips through a diagonal edge.
    lengths, running = np.zeros(len(origins), int), np.arange(len(origins))

    def reached(rays: NDArray[np.intp], step: int) -> tuple[NDArray[np.intp], ...]:
        return tuple((origins[rays] + step * ways[rays]).astype(int).clip(0, np.subtract(grey.shape, 1)).T)

    for step in range(2, WIDEST_STROKE):
        met = thick[at := reached(running, step)]
        lengths[running[met & ((inwards[at] * ways[running]).sum(1) < -0.5)]] = step
        running = running[~met]
    widths = np.full(grey.shape, np.inf, np.float32)
    for step in range(lengths.max(initial=0) + 1):
        rays = np.flatnonzero(lengths >= max(step, 1))
        np.minimum.at(widths, reached(rays, step), lengths[rays].astype(np.float32))
    return widths


def _groups(count: int, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]


def chains(grey: NDArray[np.uint8], low: int) -> Iterator[Chain]:
    """Words of dark letters: three or more shapes of even stroke that are alike and close."""
    widths = stroke_widths(grey, low)
    widths = np.where(np.isfinite(widths), widths, np.roll(widths, 1, 0))  # Rays miss a row where strokes meet.
    stroked = np.isfinite(widths).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(stroked, connectivity=4)
    x, y, width, height, area = stats.T
    values = np.where(stroked, widths, 0).ravel()
    mean, square = (np.bincount(labels.ravel(), values**power) / area for power in (1, 2))
    even = (square < 2 * mean**2) & (np.hypot(width, height) < 20 * mean)
    numbers = np.flatnonzero(even & (height >= 8) & (width < 2.5 * height) & (area > 0.15 * width * height))
    numbers = numbers[x[numbers].argsort()]
    x, y, width, height, mean = (column[numbers] for column in (x, y, width, height, mean))
    taller, gap = np.maximum.outer(height, height), x - (x + width)[:, None]
    alike = (np.minimum.outer(height, height) > 0.5 * taller) & (np.abs(np.log(mean / mean[:, None])) < 0.7)
    level = np.abs(y + height / 2 - (y + height / 2)[:, None]) < 0.3 * taller
    groups = _groups(len(numbers), *np.nonzero(alike & level & (gap > -0.3 * taller) & (gap < 0.33 * taller)))
    for group in np.flatnonzero(np.bincount(groups) >= 3):
        letters = np.stack([x, y, x + width, y + height], 1)[groups == group]
        (left, top), (right, bottom) = letters[:, :2].min(0), letters[:, 2:].max(0)
        yield Chain(letters, np.isin(labels[top:bottom, left:right], numbers[groups == group]))
