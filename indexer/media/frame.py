"""A decoded frame, converted only as far as someone looks at it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from engine.geometry import Picture
from indexer.media.panorama import View

_PLANAR_8_BIT = {"nv12", "nv21", "gray"} | {
    f"yuv{j}{kind}p" for j in ("", "j", "a") for kind in (410, 411, 420, 422, 440, 444)
}


@dataclass(frozen=True)
class Display:
    """How stored pixels are shown: stretched to square, transposed, then flipped."""

    pixel_aspect: float = 1
    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False
    to_rgb: VideoReformatter = field(default_factory=VideoReformatter)
    to_grey: VideoReformatter = field(default_factory=VideoReformatter)

    @classmethod
    def of(cls, stream: av.VideoStream, frame: av.VideoFrame) -> Display:
        aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        aspect = aspect if 0.1 < aspect < 10 else 1
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls(aspect)
        # A stored (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(aspect, True, c < 0, b < 0) if abs(b) > abs(a) else cls(aspect, False, a < 0, d < 0)

    def size(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = max(1, round(frame.width * self.pixel_aspect))
        return (frame.height, width) if self.transpose else (width, frame.height)

    def upright(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if (width := max(1, round(pixels.shape[1] * self.pixel_aspect))) != pixels.shape[1]:
            pixels = np.asarray(cv2.resize(pixels, (width, len(pixels))))
        if self.transpose:
            pixels = np.asarray(cv2.transpose(pixels))
        if self.flip_x or self.flip_y:
            pixels = np.asarray(cv2.flip(pixels, -1 if self.flip_x and self.flip_y else int(self.flip_x)))
        return pixels


@dataclass(frozen=True, eq=False)
class Frame:
    """Shown from `start` until `end`, in seconds from the first frame."""

    start: float
    end: float
    decoded: av.VideoFrame
    display: Display

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed."""
        return self.display.size(self.decoded)

    @cached_property
    def luma(self) -> NDArray[np.uint8]:
        """For most video, a view of the decoder's own plane."""
        decoded = self.decoded
        if decoded.format.name not in _PLANAR_8_BIT:
            decoded = self.display.to_grey.reformat(decoded, format="gray", threads=1)
        plane = decoded.planes[0]
        return self.display.upright(
            np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        )

    def rgb(self) -> Picture:
        converted = self.display.to_rgb.reformat(self.decoded, format="rgb24", threads=1)
        return self.display.upright(np.asarray(converted.to_ndarray(), np.uint8))


@dataclass(frozen=True, eq=False)
class Glance(Frame):
    """What one view shows of a 360° frame."""

    whole: Frame
    view: View

    @classmethod
    def at(cls, whole: Frame, view: View) -> Glance:
        return cls(whole.start, whole.end, whole.decoded, whole.display, whole, view)

    @property
    def size(self) -> tuple[int, int]:
        return self.view.size

    @cached_property
    def luma(self) -> NDArray[np.uint8]:
        return self.view.of(self.whole.luma)

    def rgb(self) -> Picture:
        return self.view.of(_latest_rgb(self.whole))


_latest_rgb = lru_cache(maxsize=1)(Frame.rgb)  # A frame's views ask for it one after another.
