"""Few, well-sized windows for the detector around the blocks that need it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Quad, bounds, size

Window = tuple[int, int, int, int]  # Left, top, right and bottom, in pixels.
CONTEXT = (32, 16)  # What the detector needs to see beside, and above and below, a word.
CALL_PIXELS = 50_000  # One more call costs as much as this many more pixels.
SIZE_STEP = 64  # The runtime prepares each new shape once, so shapes should repeat.


def _area(windows: NDArray[np.intp]) -> NDArray[np.intp]:
    return (windows[..., 2] - windows[..., 0]) * (windows[..., 3] - windows[..., 1])


def windows_around(blocks: NDArray[np.bool_], block_pixels: int, width: int, height: int) -> list[Window]:
    if not blocks.any():
        return []
    joined = cv2.morphologyEx(blocks.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 5), np.uint8))
    windows = np.empty((0, 4), np.intp)
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, columns, rows = cv2.boundingRect(contour)
        window = np.array([x, y, x + columns, y + rows]) * block_pixels + [-CONTEXT[0], -CONTEXT[1], *CONTEXT]
        while len(windows):
            unions = np.hstack([np.minimum(windows[:, :2], window[:2]), np.maximum(windows[:, 2:], window[2:])])
            waste = _area(unions) - _area(windows) - _area(window)
            if waste.min() > CALL_PIXELS:
                break
            window, windows = unions[waste.argmin()], np.delete(windows, waste.argmin(), 0)
        windows = np.vstack([windows, window])
    if (_area(windows) + CALL_PIXELS).sum() > 0.8 * width * height + CALL_PIXELS:
        return [(0, 0, width, height)]
    return [_rounded(window, width, height) for window in windows.tolist()]


def around(quads: Sequence[Quad], width: int, height: int) -> Window:
    """With room for the rest of lines that are only partly known."""
    edges, step = bounds(quads), SIZE_STEP * (1 + max(size(quad)[1] for quad in quads) // 48)
    corners = np.concatenate([edges[:, :2].min(0), edges[:, 2:].max(0)]) + step * np.array([-4, -1, 4, 1])
    return _rounded(corners.astype(int).tolist(), width, height)


def _rounded(window: list[int], width: int, height: int) -> Window:
    def span(low: int, high: int, limit: int) -> tuple[int, int]:
        low, high = max(low, 0), min(high, limit)
        length = min(limit, -(-(high - low) // SIZE_STEP) * SIZE_STEP)
        low = min(max(0, (low + high - length) // 2), limit - length)
        return low, low + length

    (left, right), (top, bottom) = span(window[0], window[2], width), span(window[1], window[3], height)
    return left, top, right, bottom
