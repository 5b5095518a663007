"""Running a fully convolutional network over a picture of any size, in bounded memory."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Picture
from engine.runtimes import Network

OVERLAP = 128  # Context on each side of a tile, about the networks' reach.


def _whole(network: Network, picture: Picture, stride: int) -> NDArray[np.float32]:
    height, width = picture.shape[:2]
    padded = cv2.copyMakeBorder(picture, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    return network(padded[None])[0, :, : -(-height // stride), : -(-width // stride)]


def in_tiles(network: Network, picture: Picture, stride: int, tile: int = 2048) -> NDArray[np.float32]:
    """The network's (channels, height / stride, width / stride) maps."""
    axis = int(picture.shape[1] > picture.shape[0])
    if picture.shape[axis] <= tile:
        return _whole(network, picture, stride)
    cut = picture.shape[axis] // 64 * 32
    first, second = np.split(picture, [cut + OVERLAP], axis)[0], np.split(picture, [cut - OVERLAP], axis)[1]
    before = np.split(in_tiles(network, first, stride, tile), [cut // stride], axis + 1)[0]
    after = np.split(in_tiles(network, second, stride, tile), [OVERLAP // stride], axis + 1)[1]
    return np.concatenate([before, after], axis + 1)
