"""Running a fully convolutional network over the wanted parts of a picture alone, packed side by side."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.geometry import Picture
from engine.runtimes import Network
from engine.tiles import in_tiles

NOTHING = -20  # The maps' value where the network did not look.
WIDTH_STEP, HEIGHT_STEP = 256, 64  # The runtime prepares each new shape once, so shapes should repeat.
Rectangle = tuple[int, int, int, int]  # Left, top, width and height, in cells.


def _rectangles(wanted: NDArray[np.uint8]) -> list[Rectangle]:
    """Around the marked cells, and apart from each other. They are filled in as they are found."""
    count = -1
    while count != len(outlines := cv2.findContours(wanted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
        count, rectangles = len(outlines), [(x, y, w, h) for x, y, w, h in map(cv2.boundingRect, outlines)]
        for x, y, width, height in rectangles:
            wanted[y : y + height, x : x + width] = 1
    return rectangles


def _packed(rectangles: list[Rectangle], columns: int) -> tuple[dict[Rectangle, tuple[int, int]], int]:
    """Each, widest first, goes as high as it fits. Returns their corners, and the rows that they fill."""
    skyline, corners = np.zeros(columns, int), {}
    for rectangle in sorted(rectangles, key=lambda rectangle: -rectangle[2]):
        *_, width, height = rectangle
        tops = sliding_window_view(skyline, width).max(1)
        x = int(tops.argmin())
        corners[rectangle] = x, int(tops[x])
        skyline[x : x + width] = tops[x] + height
    return corners, int(skyline.max())


def in_mosaic(
    network: Network, picture: Picture, stride: int, wanted: NDArray[np.uint8], cell: int
) -> NDArray[np.float32] | None:
    """The maps, as `in_tiles` gives them, where `wanted` marks cells of `cell` pixels. None if it marks none."""
    if not (rectangles := _rectangles(wanted)):
        return None
    least = max(math.sqrt(cv2.countNonZero(wanted)), *(width for _, _, width, _ in rectangles))
    width = WIDTH_STEP * math.ceil(cell * least / WIDTH_STEP)
    corners, rows = _packed(rectangles, width // cell)
    height = HEIGHT_STEP * math.ceil(cell * rows / HEIGHT_STEP)
    if width * height > 0.85 * picture.shape[0] * picture.shape[1]:
        return in_tiles(network, picture, stride)

    def area(x: int, y: int, columns: int, rows: int, scale: int) -> tuple[slice, slice]:
        return slice(y * scale, (y + rows) * scale), slice(x * scale, (x + columns) * scale)

    mosaic = np.full((height, width, 3), 128, np.uint8)
    for rectangle, corner in corners.items():
        piece = picture[area(*rectangle, cell)]
        mosaic[area(*corner, *rectangle[2:], cell)][: len(piece), : piece.shape[1]] = piece
    answers = in_tiles(network, mosaic, stride)
    maps = np.full((len(answers), *(-(-side // stride) for side in picture.shape[:2])), NOTHING, np.float32)
    for rectangle, corner in corners.items():
        place = maps[:, *area(*rectangle, cell // stride)]
        place[:] = answers[:, *area(*corner, *rectangle[2:], cell // stride)][:, : place.shape[1], : place.shape[2]]
    return maps
