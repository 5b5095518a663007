"""The part of a picture that matters, in fractions of its upright width and height."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from indexer.errors import InputError

Rectangle = tuple[float, float, float, float]  # X, Y, W, H.
RegionLike = str | Sequence[float]


def _rectangle(region: RegionLike) -> Rectangle:
    try:
        x, y, width, height = map(float, re.split(r"[,;\s]+", region.strip()) if isinstance(region, str) else region)
        if x >= 0 and y >= 0 and width > 0 and height > 0 and x + width < 1.001 and y + height < 1.001:
            return x, y, width, height
    except ValueError:
        pass
    raise InputError(
        f"The region {region!r} is not X,Y,W,H in fractions of the picture. Its bottom fifth is 0,0.8,1,0.2."
    )


@dataclass(frozen=True)
class Area:
    regions: tuple[Rectangle, ...] = ()  # None at all means the whole picture.
    ignored: tuple[Rectangle, ...] = ()

    @classmethod
    def of(cls, regions: Iterable[RegionLike] = (), ignored: Iterable[RegionLike] = ()) -> Area:
        return cls(tuple(map(_rectangle, regions)), tuple(map(_rectangle, ignored)))

    def holds(self, polygon: Sequence[Sequence[float]], width: int, height: int) -> bool:
        """A word is where its centre is."""
        if not self.regions and not self.ignored:
            return True
        x, y = (sum(axis) / len(polygon) for axis in zip(*polygon, strict=True))
        x, y = x / width % 1, min(1, max(0, y / height))  # A panorama's word may run on across its seam.

        def inside(rectangles: Iterable[Rectangle]) -> bool:
            return any(left <= x <= left + w and top <= y <= top + h for left, top, w, h in rectangles)

        return (not self.regions or inside(self.regions)) and not inside(self.ignored)
