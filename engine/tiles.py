"""Running a fully convolutional network over a picture of any size, in bounded memory."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Picture
from engine.runtimes import Network

OVERLAP = 128  # Context on each side of a tile, about the networks' reach.
# The runtime takes as long to prepare a new shape as the built-in detector takes on 200,000 pixels.
WIDTHS = (128, 192, 256, 384, 512, 640, 768, 896, 1024, 1280, 1536, 1920)
HEIGHTS = (64, 128, 192, 256, 320, 384, 448, 512)


def _padding(side: int, sides: Sequence[int]) -> int:
    return next((longer - side for longer in sides if longer >= side), -side % 32)


def _whole(network: Network, picture: Picture, stride: int, widths: Sequence[int]) -> NDArray[np.float32]:
    height, width = picture.shape[:2]
    padded = cv2.copyMakeBorder(picture, 0, _padding(height, HEIGHTS), 0, _padding(width, widths), cv2.BORDER_REPLICATE)
    return network(padded[None])[0, :, : -(-height // stride), : -(-width // stride)]


def in_tiles(
    network: Network, picture: Picture, stride: int, tile: int = 2048, widths: Sequence[int] = WIDTHS
) -> NDArray[np.float32]:
    """The network's (channels, height / stride, width / stride) maps. A picture is padded to one of the `widths`."""
    axis = int(picture.shape[1] > picture.shape[0])
    if picture.shape[axis] <= tile:
        return _whole(network, picture, stride, widths)
    cut = picture.shape[axis] // 64 * 32
    first, second = np.split(picture, [cut + OVERLAP], axis)[0], np.split(picture, [cut - OVERLAP], axis)[1]
    before = np.split(in_tiles(network, first, stride, tile, widths), [cut // stride], axis + 1)[0]
    after = np.split(in_tiles(network, second, stride, tile, widths), [OVERLAP // stride], axis + 1)[1]
    return np.concatenate([before, after], axis + 1)
