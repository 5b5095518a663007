"""360° pictures: telling them from flat ones, and looking into them as an ordinary camera would."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import resize

Pixels = NDArray[np.uint8]
Points = NDArray[np.floating]
WIDEST = 16384  # A wider panorama is read at this width.
NARROWEST = 640


def may_be_panorama(width: int, height: int) -> bool:
    return width >= NARROWEST and abs(width - 2 * height) <= 2


def is_tagged(xmp: bytes | None) -> bool:
    return bool(re.search(rb"ProjectionType(=[\"']|>)equirectangular", xmp or b""))


def wraps_around(grey: Pixels) -> bool:
    """Whether detail runs on from the right edge into the left. Bars, frames and plain grounds match further in too."""
    reach = grey.shape[1] // 50
    band = np.hstack([grey[:, -reach:], grey[:, :reach]]).astype(np.float32)
    left, right = band[:, reach - 1 :: -1], band[:, reach:]
    seam = np.abs(left[:, 0] - right[:, 0]).mean()
    mirrored = np.abs(left - right)[:, reach // 4 :].mean()
    detail = np.abs(np.diff(band[:, reach - 2 : reach + 2], axis=0)).mean()
    return bool(mirrored > 0.15 and seam < 0.6 * mirrored and detail > 0.3 * np.abs(np.diff(band, axis=0)).mean())


@dataclass(frozen=True)
class View:
    """Angles are degrees: `yaw` to the right of the panorama's middle, and `pitch` above its horizon."""

    whole: tuple[int, int]  # The panorama's width and height.
    yaw: float
    pitch: float
    across: float
    down: float
    focal: float  # Pixels.

    @cached_property
    def size(self) -> tuple[int, int]:
        width, height = (round(2 * self.focal * math.tan(math.radians(a / 2))) for a in (self.across, self.down))
        return width, height

    @property
    def _turn(self) -> Points:
        """Rows: the view's right, down and ahead, in the panorama's own."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        right, level = np.array([math.cos(yaw), 0, -math.sin(yaw)]), np.array([math.sin(yaw), 0, math.cos(yaw)])
        ahead = math.cos(pitch) * level + [0, -math.sin(pitch), 0]
        return np.array([right, np.cross(ahead, right), ahead], np.float32)

    def to_panorama(self, points: Points) -> Points:
        """x runs on past the panorama's edges, so that what lies on its seam stays in one piece."""
        flat = np.asarray(points, np.float32) - np.array(self.size, np.float32) / 2
        turn = replace(self, yaw=0)._turn
        x, y, z = np.moveaxis(flat @ turn[:2] + np.float32(self.focal) * turn[2], -1, 0)
        angles = np.stack([np.arctan2(x, z) + math.radians(self.yaw), 2 * np.arctan2(y, np.hypot(x, z))], -1)
        return (angles / (2 * math.pi) + 0.5) * np.array(self.whole, np.float32)

    def from_panorama(self, points: Points) -> Points:
        """For points that lie ahead."""
        yaw, dip = ((np.asarray(points) / self.whole - 0.5) * [2 * math.pi, math.pi]).T
        rays = np.stack([np.sin(yaw) * np.cos(dip), np.sin(dip), np.cos(yaw) * np.cos(dip)], -1) @ self._turn.T
        return self.focal * rays[:, :2] / np.maximum(rays[:, 2:], 1e-3) + np.array(self.size) / 2

    def of(self, panorama: Pixels) -> Pixels:
        if panorama.shape[1] > WIDEST:
            panorama = resize(panorama, WIDEST, WIDEST // 2)
        height, width = panorama.shape[:2]
        whole, fractions = _samples(replace(self, whole=(width, height), yaw=0))
        turned = cv2.add(whole, (round(self.yaw % 360 / 360 * width), 0, 0, 0))
        return np.asarray(cv2.remap(panorama, turned, fractions, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


@lru_cache(maxsize=3)
def _samples(view: View) -> tuple[NDArray[np.int16], NDArray[np.uint16]]:
    """Where each of a view's pixels lies, in OpenCV's fixed point. Views that differ only in yaw share these."""
    x, y = (np.arange(side, dtype=np.float32) + 0.5 for side in view.size)
    places = np.vstack([view.to_panorama(np.dstack(np.meshgrid(x, rows))) for rows in np.array_split(y, 16)]) - 0.5
    places[..., 1] = places[..., 1].clip(0, view.whole[1] - 1)
    whole, fractions = cv2.convertMaps(places, None, cv2.CV_16SC2)  # type: ignore[call-overload]
    return whole, fractions


def views(size: tuple[int, int]) -> list[View]:
    """They cover the sphere with text upright, and overlap so that a word 55° long lies whole in one of them."""
    focal = min(size[0], WIDEST) / (2 * math.pi)
    level = [View(size, yaw, 0, 100, 80, focal) for yaw in range(0, 360, 45)]
    return level + [View(size, yaw, pitch, 100, 60, focal) for pitch in (58, -58) for yaw in range(0, 360, 90)]


def view_towards(polygon: Points, size: tuple[int, int], turn: float = 0, width: int = 1280) -> View:
    """A view centred on the polygon, or `turn` degrees to its right."""
    x, y = np.mean(polygon, 0) / size - 0.5
    across = float(np.clip(2 * 360 * np.ptp(polygon, axis=0)[0] / size[0], 70, 120))
    reach = math.tan(math.radians(across / 2))
    down = math.degrees(2 * math.atan(reach * 9 / 16))
    return View(size, float(360 * x + turn), float(-180 * y), across, down, width / 2 / reach)
