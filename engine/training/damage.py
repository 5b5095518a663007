"""What lenses, sensors and codecs do to a picture."""

from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import resize

Pixels = NDArray[np.uint8]
_NOISE = np.random.default_rng(0).standard_normal(1 << 20, np.float32)


def smooth_field(dice: Random, width: int, height: int, cells: int = 3) -> NDArray[np.float32]:
    """Values of about -1 to 1 that drift across the picture."""
    start = dice.randrange(len(_NOISE) // 2)
    coarse = 0.6 * _NOISE[start : start + cells * cells].reshape(cells, cells)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def noisy(picture: NDArray[Any], dice: Random, deviation: float) -> Pixels:
    start = dice.randrange(len(_NOISE) - picture.size)
    noise = _NOISE[start : start + picture.size].reshape(picture.shape)
    return np.asarray(cv2.addWeighted(picture, 1, noise, deviation, 0, dtype=cv2.CV_8U), np.uint8)


def compressed(picture: Pixels, quality: int) -> Pixels:
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))


def streaked(picture: Pixels, dice: Random, length: float) -> Pixels:
    """Motion blur, mostly sideways."""
    x, y = length / 2 * np.cos(angle := dice.gauss(0, 0.7)), length / 2 * np.sin(angle)
    kernel = np.zeros((9, 9), np.float32)
    for step in np.linspace(-1, 1, 9):
        kernel[4 + round(step * y), 4 + round(step * x)] += 1 / 9
    return np.asarray(cv2.filter2D(picture, -1, kernel))


def damaged(picture: Pixels, dice: Random, lowest_scale: float) -> Pixels:
    """One random loss of sharpness, no worse than shrinking by `lowest_scale`, then noise and compression."""
    height, width = picture.shape[:2]
    scale, kind = (
        dice.uniform(lowest_scale, 1)
        if dice.random() < 0.4
        else dice.uniform(lowest_scale, (1 + 2 * lowest_scale) / 3),
        dice.random(),
    )
    if kind < 0.15:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.5 / scale))
    elif kind < 0.25:
        picture = streaked(picture, dice, min(8, 1.7 / scale))
    elif kind < 0.28:  # Interlacing.
        picture = picture.copy()
        picture[::2] = np.roll(picture[::2], round(0.7 / scale), 1)
    elif kind < 0.68:
        picture = resize(picture, max(4, round(width * scale)), max(4, round(height * scale)))
    if dice.random() < 0.4:
        picture = noisy(picture, dice, dice.uniform(0, 7))
    if dice.random() < 0.55:
        picture = compressed(picture, dice.randint(15 if len(picture) > height / 2 else 40, 90))
    return resize(picture, width, height)
