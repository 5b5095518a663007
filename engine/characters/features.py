"""Hand-made features: histograms of oriented gradients, and of hue."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import luma

CELL, DIRECTIONS, HUES = 8, 9, 12


def gradient_histograms(greys: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(pictures, rows, columns, directions), each cell normalised by the energy of those around it."""
    count, rows, columns = len(greys), greys.shape[1] // CELL, greys.shape[2] // CELL
    down, across = np.gradient(greys.astype(np.float32), axis=(1, 2))
    strength, direction = np.hypot(down, across), np.arctan2(down, across) / np.pi * DIRECTIONS + DIRECTIONS
    cells = np.arange(count * rows * columns).reshape(count, rows, columns).repeat(CELL, 1).repeat(CELL, 2)
    lower = direction.astype(int)
    histograms = sum(
        np.bincount(
            (cells * DIRECTIONS + nearest % DIRECTIONS).ravel(),
            (strength * (1 - np.abs(direction - nearest))).ravel(),
            count * rows * columns * DIRECTIONS,
        )
        for nearest in (lower, lower + 1)
    )
    shaped = np.reshape(histograms, (count, rows, columns, DIRECTIONS))
    energy = np.pad((shaped**2).sum(3), ((0, 0), (1, 1), (1, 1)), "edge")
    around = np.lib.stride_tricks.sliding_window_view(energy, (3, 3), (1, 2)).sum((3, 4))
    return np.sqrt(shaped / np.sqrt(around + 1000)[..., None]).astype(np.float32)


def describe(pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A row for each RGB picture."""
    rows: list[NDArray[np.floating]] = []
    for some in np.array_split(pictures, 1 + len(pictures) // 64):
        stacked = some.reshape(-1, *some.shape[2:])
        greys = luma(stacked).reshape(some.shape[:3])
        hues = cv2.cvtColor(stacked, cv2.COLOR_RGB2HSV)[..., 0].reshape(len(some), -1) // (180 // HUES)
        shares = np.stack([np.bincount(own, minlength=HUES) / len(own) for own in hues])
        rows.append(np.hstack([gradient_histograms(greys).reshape(len(some), -1), shares]))
    return np.concatenate(rows, dtype=np.float32)
