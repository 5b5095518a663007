"""Generated pictures and clips with known words."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont

RATE = 25
SIZE = (640, 360)


class Caption(NamedTuple):
    text: str
    start: float = 0
    end: float = 1e9
    at: tuple = (120, 150)
    size: int = 44
    speed: float = 0  # Pixels a second, to the right.


font = cache(ImageFont.load_default)


def picture(captions, time=0, size=SIZE, ground=None):
    image = Image.new("RGB", size, (24, 48, 88)) if ground is None else Image.fromarray(ground(time))
    for c in (c for c in captions if c.start <= time + 1e-6 < c.end):
        place = (round(c.at[0] + c.speed * (time - c.start)), c.at[1])
        ImageDraw.Draw(image).text(place, c.text, "white", font(c.size), stroke_width=2 * bool(ground), stroke_fill=0)
    return image


def round_picture(captions, time, size, ground=None):
    """What runs off the right edge comes in at the left."""
    return picture([*captions, *(c._replace(at=(c.at[0] - size[0], c.at[1])) for c in captions)], time, size, ground)


def geotag(position, heading=None):
    exif, (latitude, longitude) = Image.Exif(), position
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    gps.update({1: "NS"[latitude < 0], 3: "EW"[longitude < 0]} | ({} if heading is None else {17: float(heading)}))
    for tag, angle in ((2, abs(latitude)), (4, abs(longitude))):
        gps[tag] = (angle // 1, angle * 60 // 1 % 60, round(angle * 3600 % 60, 5))
    return exif


def box_of(caption):
    return ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(caption.at, caption.text, font(caption.size))


def lies_on(polygon, caption):
    found, true = np.array([*np.min(polygon, 0), *np.max(polygon, 0)]), np.array(box_of(caption))
    return bool(np.abs(found - true).max() < 0.4 * caption.size)


def panning(size=SIZE):
    """A ground of coloured blobs that slides."""
    blobs = np.random.default_rng(0).integers(200, size=(size[1] // 12, size[0] // 6, 3), dtype=np.uint8)
    wide = cv2.resize(blobs, (2 * size[0], size[1]), interpolation=cv2.INTER_CUBIC)
    return lambda time: np.ascontiguousarray(np.roll(wide, -round(50 * time), 1)[:, : size[0]])


def write_clip(
    path,
    captions,
    seconds,
    size=SIZE,
    rate=RATE,
    codec="libx264",
    pix_fmt="yuv420p",
    *,
    ground=None,
    stamp=None,
    store=None,
    setup=None,
    options=None,
    container=None,
):
    """`stamp` maps a frame's number to its timestamp, or to None to drop it. `store` changes the stored image."""
    with open(path, "wb") as file, av.open(file, "w", **(container or {})) as clip:
        settings = {"g": str(2 * rate)} | ({"preset": "veryfast"} if "x26" in codec else {}) | (options or {})
        store = store or (lambda image: image)
        width, height = store(Image.new("RGB", size)).size
        stream = clip.add_stream(codec, rate, settings, width=width, height=height, pix_fmt=pix_fmt)
        if setup:
            setup(clip, stream)
        for number in range(round(seconds * rate)):
            frame = av.VideoFrame.from_image(store(picture(captions, number / rate, size, ground)))
            frame.pts, frame.time_base = stamp(number) if stamp else number, Fraction(1, rate)
            if frame.pts is not None:
                clip.mux(stream.encode(frame))
        clip.mux(stream.encode())
    return path


def spans(sightings):
    return [(s.text.upper(), round(s.start, 2), round(s.end, 2)) for s in sightings]
