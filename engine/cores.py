"""The built-in detector's language: each word is drawn as a shrunken core, which its height grows back into a box."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import STEEP, Quad, axes, box

CORE_INSET = 0.25  # How far a core lies inside its word's box, in text heights.
EDGE = 0.3  # The belief at which a core ends.
UNIT_HEIGHT = 16  # Heights are given as log(pixels / UNIT_HEIGHT).


def word_boxes(maps: NDArray[np.float32], faintest: float) -> Iterator[tuple[Quad, float]]:
    """Each word's box and the detector's belief in it, from the (8, height / 4, width / 4) maps of one picture.

    A core counts if some part of it is believed more than `faintest`.
    """
    _, rows, columns = maps.shape
    marked = (maps[:4] > math.log(EDGE / (1 - EDGE))).view(np.uint8)
    mask = np.empty((2 * rows, 2 * columns), np.uint8)
    for quarter, plane in enumerate(marked):
        mask[quarter // 2 :: 2, quarter % 2 :: 2] = plane
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        cells = maps[:4, top // 2 : (top + height + 1) // 2, left // 2 : (left + width + 1) // 2]
        if width * height < 3 or cells.max() < math.log(faintest / (1 - faintest)):
            continue
        own = cv2.drawContours(np.zeros((height, width), np.uint8), [contour], 0, 1, cv2.FILLED, offset=(-left, -top))
        y, x = np.nonzero(own & mask[top : top + height, left : left + width])
        y, x = y + top, x + left
        beliefs = 1 / (1 + np.exp(-maps[y % 2 * 2 + x % 2, y // 2, x // 2]))
        shape = maps[4:7, y // 2, x // 2] @ beliefs / beliefs.sum()
        points = np.array([x, y]).T * 2.0 + 1
        yield _grown(points, beliefs, *shape.tolist()), float(beliefs @ beliefs / beliefs.sum())


def _grown(
    points: NDArray[np.float64], beliefs: NDArray[np.float32], log_height: float, cosine: float, sine: float
) -> Quad:
    height = UNIT_HEIGHT * math.exp(log_height)
    centre = beliefs @ points / beliefs.sum()
    centred = points - centre
    (xx, xy), (_, yy) = (centred.T * beliefs @ centred / beliefs.sum()).tolist()
    if math.hypot(xx - yy, 2 * xy) > 0.2 * height**2:  # A long core shows its own direction best.
        angle = math.atan2(2 * xy, xx - yy) / 2
    else:
        angle = math.atan2(sine, cosine) / 2
        if abs(angle) > 0.6 and yy < 1.5 * xx + 0.02 * height**2:
            angle = 0
    frame = axes((math.cos(angle), math.sin(angle))) * (-1 if angle > STEEP else 1)
    along, across = frame @ centred.T
    # A bent or skewed core is thicker than its height alone explains.
    thickness = math.sqrt(12 * float(beliefs @ across**2 / beliefs.sum()))
    reach = max(height, thickness + 1.7 * CORE_INSET * height) / 2
    ends = CORE_INSET * height + 0.5
    return (box(along.min() - ends, -reach, along.max() + ends, reach) @ frame + centre).astype(np.float32)
