"""The picture of a hit, and the video around it."""

from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
import cv2
import numpy as np

from engine.geometry import Picture
from indexer.errors import InputError
from indexer.media import files, video
from indexer.media.frame import Frame
from indexer.media.photo import is_photo, load_photo
from indexer.media.stills import encode, with_box
from indexer.records import Sighting

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
CLIP_SUFFIXES = (".mp4", ".mov", ".mkv")
AUDIO_RATE = 48_000


@lru_cache(maxsize=64)
def _key_frames(path: Path, stamp: str) -> tuple[video.Segment, ...]:
    return video.key_frames(path)


def _source(sighting: Sighting) -> Path:
    if not (path := Path(sighting.source)).is_file():
        raise InputError(
            f"{sighting.source} is not there to take pictures from. If it has moved, use `indexer relink`."
        )
    return path


def _frames(path: Path, start: float, end: float) -> Iterator[Frame]:
    if not (parts := video.between(_key_frames(path, files.stamp(path)), start, end)):
        return
    yield from video.frames(path, video.Segment(start, end, parts[0].entry, parts[0].origin), video.Reel())


def picture_of(sighting: Sighting, time: float | None = None) -> Picture:
    """The whole picture at the sighting's clearest moment, or at another."""
    path, time = _source(sighting), sighting.at if time is None else time
    if is_photo(path):
        return load_photo(path)
    with closing(frames := (frame for frame in _frames(path, time + 1e-3, time + 2e-3))):
        if (frame := next(frames, None)) is None:
            raise InputError(f"{path} has no frame at {time:.2f} s. If it has changed, ingest it again.")
        return frame.rgb()


def save_frame(sighting: Sighting, snapshot: bytes | None, output: Path) -> None:
    if output.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"A picture's name must end in one of {', '.join(PICTURE_SUFFIXES)}.")
    if snapshot:
        picture = np.asarray(cv2.imdecode(np.frombuffer(snapshot, np.uint8), cv2.IMREAD_COLOR_RGB))
    else:
        picture = with_box(picture_of(sighting), np.array(sighting.polygon, np.float32))
    output.write_bytes(encode(picture, output.suffix.lower()))


def save_clip(sighting: Sighting, margin: float, output: Path) -> None:
    """H.264 and AAC, encoded anew so that it starts on the very frame and plays anywhere."""
    if output.suffix.lower() not in CLIP_SUFFIXES:
        raise InputError(f"A clip's name must end in one of {', '.join(CLIP_SUFFIXES)}.")
    if not Path(sighting.source).is_absolute() or not sighting.end:
        raise InputError(
            f"{sighting.source} is not a video file, so there is nothing to cut. `indexer frame` saves its picture."
        )
    path, start, end = _source(sighting), max(0, sighting.start - margin), sighting.end + margin
    width, height = (max(2, side // 2 * 2) for side in sighting.picture_size)
    with output.open("wb") as file, av.open(file, "w") as clip, video.open_video(path) as (original, moving):
        pictures = clip.add_stream(
            "libx264", moving.average_rate or 25, {"crf": "20", "preset": "veryfast"}, width=width, height=height
        )
        pictures.codec_context.time_base = tick = Fraction(1, 90_000)
        sound = clip.add_stream("aac", AUDIO_RATE, layout="stereo") if original.streams.audio else None
        for frame in _frames(path, start, end):
            upright = av.VideoFrame.from_ndarray(frame.rgb(), "rgb24")
            upright.pts, upright.time_base = round(max(0, frame.start - start) / tick), tick
            clip.mux(pictures.encode(upright))
        clip.mux(pictures.encode())
        if sound:
            origin = float((moving.start_time or 0) * (moving.time_base or 0))
            original.seek(round(max(0, origin + start - 1) * av.time_base))
            for samples in original.decode(audio=0):
                if (time := samples.time or 0) >= origin + end:
                    break
                if time >= origin + start:
                    samples.pts = None
                    clip.mux(sound.encode(samples))
            clip.mux(sound.encode(None))
