"""How words moved between probes, by sparse optical flow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.geometry import Quad
from indexer.tracking.change import Plane, Probe

REACH = 80  # Thumbnail pixels that a word may move between two probes.


@dataclass(frozen=True)
class Course:
    """How far a word has moved at each of some times, in pixels."""

    times: NDArray[np.float64]
    shifts: NDArray[np.float32]

    def at(self, time: float) -> NDArray[np.float32]:
        return np.array([np.interp(time, self.times, axis) for axis in self.shifts.T], np.float32)


def courses(quads: Sequence[Quad], probes: Sequence[Probe], shrink: int) -> list[Course]:
    """Follow quads from the first of the probes to the last, forwards or backwards in time."""
    if not quads:
        return []
    times = np.array([probe.frame.start for probe in probes])
    order = times.argsort()
    return [Course(times[order], own[order]) for own in flow(quads, [probe.thumbnail for probe in probes], shrink)]


def flow(quads: Sequence[Quad], planes: Sequence[Plane], shrink: int = 1) -> NDArray[np.float32]:
    """(quads, planes, 2): how far each quad has moved since the first of the planes, in the frame's pixels."""
    stack = np.stack(quads)
    starts, ends = (stack[:, 0] + stack[:, 3]) / 2, (stack[:, 1] + stack[:, 2]) / 2
    origins = np.stack([starts + share * (ends - starts) for share in (0.2, 0.5, 0.8)], 1) / np.float32(shrink)
    shifts = [np.zeros((len(quads), 2), np.float32)]
    for before, after in pairwise(planes):
        points = (origins + shifts[-1][:, None]).reshape(-1, 2)
        limits = before.shape[::-1]
        low, high = (np.clip(edge, 0, limits).astype(int) for edge in (points.min(0) - REACH, points.max(0) + REACH))
        step = np.zeros_like(points)
        if (high - low > 16).all():
            first, second = (plane[low[1] : high[1], low[0] : high[0]] for plane in (before, after))
            local = (points - low).astype(np.float32)
            moved, found, _ = cv2.calcOpticalFlowPyrLK(
                first, second, local, local.copy(), winSize=(17, 11), maxLevel=3, criteria=(3, 10, 0.02)
            )
            step = np.where(found, moved - local, 0)
        shifts.append(shifts[-1] + np.sort(step.reshape(-1, 3, 2), 1)[:, 1])
    return np.stack(shifts, 1) * np.float32(shrink)
