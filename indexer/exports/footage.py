"""The picture of a hit, and the video around it."""

from pathlib import Path

import cv2
import numpy as np

from indexer.errors import InputError
from indexer.media.clips import write_clip
from indexer.media.moments import picture_at
from indexer.media.stills import encode, facing, with_box
from indexer.records import Sighting

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
CLIP_SUFFIXES = (".mp4", ".mov", ".mkv")


def save_frame(sighting: Sighting, snapshot: bytes | None, output: Path) -> None:
    if output.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"A picture's name must end in one of {', '.join(PICTURE_SUFFIXES)}.")
    if snapshot:
        picture = np.asarray(cv2.imdecode(np.frombuffer(snapshot, np.uint8), cv2.IMREAD_COLOR_RGB))
    else:
        picture, quad = picture_at(Path(sighting.source), sighting.at), np.array(sighting.polygon, np.float32)
        picture = with_box(*facing(picture, quad)) if sighting.panorama else with_box(picture, quad)
    output.write_bytes(encode(picture, output.suffix.lower()))


def save_clip(sighting: Sighting, margin: float, output: Path) -> None:
    if output.suffix.lower() not in CLIP_SUFFIXES:
        raise InputError(f"A clip's name must end in one of {', '.join(CLIP_SUFFIXES)}.")
    if not Path(sighting.source).is_absolute() or not sighting.end:
        raise InputError(
            f"{sighting.source} is not a video file, so there is nothing to cut. `indexer frame` saves its picture."
        )
    span = max(0, sighting.start - margin), sighting.end + margin
    write_clip(Path(sighting.source), *span, sighting.picture_size, output)
