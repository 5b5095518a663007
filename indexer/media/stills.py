"""Pictures of a word in its place."""

import cv2
import numpy as np

from engine.crops import resize
from engine.geometry import Picture, Quad, grow, size
from indexer.media.panorama import view_towards

BOX_COLOUR = (255, 196, 0)
SNAPSHOT_WIDTH = 320


def with_box(picture: Picture, quad: Quad) -> Picture:
    thickness = max(1, round(max(picture.shape) / 500))
    outline = np.round(grow(quad, 2 * thickness, 2 * thickness)).astype(np.int32)
    return np.asarray(cv2.polylines(picture.copy(), [outline], True, BOX_COLOUR, thickness + 1, cv2.LINE_AA))


def facing(panorama: Picture, quad: Quad, turn: float = 0) -> tuple[Picture, Quad]:
    """What a camera pointed at the quad, or `turn` degrees to its right, would show, and the quad in that."""
    view = view_towards(quad, (panorama.shape[1], len(panorama)), turn)
    return view.of(panorama), view.from_panorama(quad).clip(-1e5, 1e5).astype(np.float32)


def encode(picture: Picture, suffix: str = ".jpg") -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, 85] if suffix == ".jpg" else []
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def snapshot(picture: Picture, quad: Quad) -> bytes:
    """A small JPEG of the word, boxed, with some of what surrounds it."""
    limits = np.array(picture.shape[1::-1])
    extent = np.ptp(quad, axis=0)
    width = max(1.5 * extent[0], 3 * extent[1], 9 * size(quad)[1], 120)
    span = np.minimum([width, width / 2.5], limits).astype(int).clip(1)
    left, top = corner = np.clip(quad.mean(0) - span / 2, 0, limits - span).astype(int)
    scale = SNAPSHOT_WIDTH / max(span[0], 2.5 * span[1])
    piece = resize(
        picture[top : top + span[1], left : left + span[0]], *np.round(span * scale).astype(int).clip(1).tolist()
    )
    return encode(with_box(piece, ((quad - corner) * scale).astype(np.float32)))
