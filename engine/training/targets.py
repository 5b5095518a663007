"""What the detector should answer for a set of labels."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.cores import CORE_INSET, UNIT_HEIGHT
from engine.geometry import direction, grow, size
from engine.training.corpus import quad_of
from engine.training.labelled import Label

CORE, WEIGHT, HEIGHT, COSINE, SINE, WORD, TINY = range(7)
SHORTEST, TALLEST = 5, 110  # Text outside these heights is for another level of the pyramid: neither right nor wrong.
NARROWEST = 0.2  # A core's least length, in text heights, so that a lone `I` has one.
TINIEST = 2.2  # From this height on, text is still to be noticed, so that a finer level looks there.


def _fill(plane: NDArray[np.float32], outline: NDArray[np.floating], value: float) -> None:
    cv2.fillPoly(plane, [(outline * 8 - 7.5).astype(np.int32)], value, shift=4)


def _core(label: Label, side: int) -> tuple[NDArray[np.float32], float]:
    """The share of each 2×2 pixels that the core covers, and the text's height."""
    mask = np.zeros((side, side), np.uint8)
    quad = quad_of(label)
    length, height = size(quad)
    if len(label.outline) > 4:  # Curved: rub the rim off its outline.
        height = min(height, 1.1 * cv2.contourArea(label.outline) / max(length, 1))
        points = [np.round((label.outline - 0.5) * 16).astype(np.int32)]
        cv2.fillPoly(mask, points, 255, shift=4)
        cv2.polylines(mask, points, True, 0, max(1, round(2 * CORE_INSET * height)), shift=4)
    else:  # OpenCV fills the pixels on the outline too, which adds half a pixel on each side.
        inset = min(CORE_INSET * height, (length - NARROWEST * height - 1) / 2)
        core = grow(quad, -inset - 0.5, -CORE_INSET * height - 0.5)
        cv2.fillPoly(mask, [np.round((core - 0.5) * 16).astype(np.int32)], 255, shift=4)
    return cv2.resize(mask, (side // 2, side // 2), interpolation=cv2.INTER_AREA) / np.float32(255), max(height, 1)


def targets(labels: Sequence[Label], side: int) -> NDArray[np.float32]:
    """(7, side / 2, side / 2), with the planes that this module's constants name."""
    planes = np.zeros((7, side // 2, side // 2), np.float32)
    planes[WEIGHT] = 1
    words = []
    for label in labels:
        core, height = _core(label, side) if label.text else (None, 0)
        if core is None or not SHORTEST <= height <= TALLEST:
            _fill(planes[WEIGHT], label.outline, 0)
        else:
            words.append((label, core, height))
        if core is not None and TINIEST <= height < 2 * SHORTEST:
            _fill(planes[TINY], grow(quad_of(label), 1, 1), 1)
    for label, core, height in sorted(words, key=lambda word: -len(word[0].text or "")):
        quad = quad_of(label)
        x, y = direction(quad)
        # Small or narrow words and the gaps beside them have few pixels, so each counts for more.
        weight = min(3, max(0.5, 32 / height)) * min(4, max(1, height / max(size(quad)[0], 1)))
        _fill(planes[WEIGHT], grow(quad, 0.3 * height, 0.1 * height), weight)
        _fill(planes[WORD], label.outline, 1)
        np.maximum(planes[CORE], core, out=planes[CORE])
        for plane, value in ((HEIGHT, math.log(height / UNIT_HEIGHT)), (COSINE, x * x - y * y), (SINE, 2 * x * y)):
            _fill(planes[plane], label.outline, value)
    return planes
