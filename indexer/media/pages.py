"""Multi-page TIFF and animated WebP or AVIF, which only Pillow reads whole, as video that FFmpeg can decode."""

import tempfile
import threading
from fractions import Fraction
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import av
from PIL import Image, ImageOps, ImageSequence

from engine.pictures import to_rgb
from indexer.errors import NotMediaError
from indexer.limits import check_picture_size
from indexer.media import files
from indexer.media.photo import has_pages, open_photo

MILLISECOND = Fraction(1, 1000)
PAGE_MILLISECONDS = 1000
_converting = threading.Lock()


def as_video(path: Path) -> Path:
    """The file itself, or a lossless temporary copy of its pages."""
    try:
        with open_photo(path) as image:
            paged = has_pages(image)
    except NotMediaError:
        paged = False
    if not paged:
        return path
    with _converting:
        return Path(_converted(path, files.stamp(path)).name, "pages.mov")


@lru_cache(maxsize=16)
def _converted(path: Path, stamp: str) -> tempfile.TemporaryDirectory[str]:
    folder, time = tempfile.TemporaryDirectory(), 0
    with open_photo(path) as image, av.open(Path(folder.name, "pages.mov"), "w") as copy:
        stream = copy.add_stream("png", 1, width=image.width, height=image.height, pix_fmt="rgb24")
        stream.time_base = MILLISECOND
        for page in ImageSequence.Iterator(image):
            check_picture_size(*page.size, str(path))
            Image.fromarray(to_rgb(ImageOps.exif_transpose(page))).save(encoded := BytesIO(), "PNG", compress_level=1)
            packet = av.Packet(encoded.getvalue())
            packet.stream, packet.time_base, packet.is_keyframe = stream, MILLISECOND, True
            packet.pts = packet.dts = time
            time += (duration := round(page.info.get("duration", PAGE_MILLISECONDS)) or 100)
            packet.duration = duration
            copy.mux(packet)
    return folder
