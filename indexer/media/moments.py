"""Going straight to a moment of a file."""

import math
import threading
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from engine.geometry import Picture
from indexer.errors import InputError
from indexer.media import files, video
from indexer.media.frame import Frame
from indexer.media.photo import is_photo, load_photo

_scanning = threading.Lock()  # A page asks for many moments of one file at once, and one scan serves them all.


@lru_cache(maxsize=64)
def _key_frames(path: Path, stamp: str) -> tuple[video.Segment, ...]:
    return video.key_frames(path)


@lru_cache(maxsize=1024)
def _origin(path: Path, stamp: str) -> float:
    return video.origin_of(path)


def origin(path: Path) -> float:
    return _origin(path, files.stamp(path))


def frames_between(path: Path, start: float, end: float) -> Generator[Frame, None, None]:
    zero = origin(path)
    entry = video.key_frame_before(path, zero + start)
    if entry is None and start > 2:
        with _scanning:
            entry = video.between(_key_frames(path, files.stamp(path)), start, math.inf)[0].entry
    return video.frames(path, video.Segment(start, end, entry, zero), video.Reel())


def picture_at(path: Path, time: float) -> Picture:
    """A photo, or the frame that shows at this time."""
    if is_photo(path):
        return load_photo(path)
    with closing(frames_between(path, time + 1e-3, time + 2e-3)) as frames:
        if (frame := next(frames, None)) is None:
            raise InputError(f"{path} has no frame at {time:.2f} s. If it has changed, ingest it again.")
        return frame.rgb()
