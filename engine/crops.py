"""Cutting text out of pictures, and preparing it for the built-in reader."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Picture, Quad, box, grow, size

LINE_HEIGHT = 32
_LUMA = np.array([0.299, 0.587, 0.114])
# Luma, then two colour differences at reduced weight: video keeps colour blurrier than brightness.
_OPPONENTS = np.stack([_LUMA, 0.4 * ([0, 0, 1] - _LUMA), 0.5 * ([1, 0, 0] - _LUMA)])
_COVARIANCE = cv2.COVAR_NORMAL | cv2.COVAR_ROWS | cv2.COVAR_SCALE


def warp(picture: NDArray[np.uint8], quad: Quad, width: int, height: int) -> NDArray[np.uint8]:
    """Resample the quad to an upright picture, averaging where that shrinks it."""
    length, tall = size(quad)
    fine = (max(width, round(length / 1.3)), max(height, round(tall / 1.3)))
    matrix = cv2.getPerspectiveTransform(box(-0.5, -0.5, fine[0] - 0.5, fine[1] - 0.5), quad - np.float32(0.5))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    upright = cv2.warpPerspective(picture, matrix, fine, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return resize(np.asarray(upright), width, height)


def resize(picture: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    while picture.shape[0] >= 2 * height and picture.shape[1] >= 2 * width:  # Halving is OpenCV's fast way to average.
        picture = np.asarray(cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2)))
    if picture.shape[:2] == (height, width):
        return picture
    uneven = picture.shape[0] >= 2 * height or picture.shape[1] >= 2 * width
    return np.asarray(
        cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if uneven else cv2.INTER_LINEAR)
    )


def with_margin(quad: Quad) -> Quad:
    """The area that is read for text with this outline."""
    height = size(quad)[1]
    return grow(quad, 0.25 * height + 1, 0.12 * height + 0.5)


def in_own_length(quad: Quad, share: float) -> float:
    """A fraction of the length that is read, as a fraction of the quad's own."""
    return 0.5 + (share - 0.5) * size(with_margin(quad))[0] / max(size(quad)[0], 1)


def rectify(picture: Picture, quad: Quad, height: int = LINE_HEIGHT, stretch: float = 1) -> Picture:
    """The quad as an upright crop of the given height, and `stretch` times as wide as its aspect ratio makes it."""
    length, tall = size(quad)
    return warp(picture, quad, max(1, round(height * stretch * length / max(tall, 1))), height)


def luma(picture: Picture) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)


def to_grey(crop: Picture) -> NDArray[np.uint8]:
    """One channel along the crop's main colour contrast, so that red on green of equal brightness stays legible."""
    covariance, mean = cv2.calcCovarMatrix(crop[::2, ::2].reshape(-1, 3), np.empty(0), _COVARIANCE)
    _, spreads, vectors = cv2.eigen(_OPPONENTS @ covariance @ _OPPONENTS.T)
    weights = math.copysign(36, vectors[0, 0]) / math.sqrt(max(spreads[0, 0], 4)) * vectors[0] @ _OPPONENTS
    return np.asarray(cv2.transform(crop, np.array([[*weights, 128 - weights @ mean[0]]])))


def reading_width(aspect: float) -> int:
    """The width at which a crop of this width-to-height ratio is read: one of a few, so that crops batch unpadded."""
    wanted = LINE_HEIGHT * aspect * 0.8 + 22
    return 16 * round(3 * 1.26 ** max(0, round(math.log(wanted / 48, 1.26))))


def normalise(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Zero mean and unit deviation, with the middle rows the brighter: the reader then meets mostly light text."""
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(grey))
    middle = cv2.mean(grey[len(grey) // 4 : -len(grey) // 4])[0]
    return (grey.astype(np.float32) - mean) / math.copysign(deviation + 2, middle - mean)
