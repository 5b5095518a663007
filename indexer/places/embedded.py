"""The route that a photo or a video records of itself."""

import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from av.container import InputContainer
from PIL import ExifTags, Image
from PIL.ExifTags import GPS

from indexer.places import gopro
from indexer.places.route import PANORAMA, USUAL_VIEW, is_fix
from store.records import Fix, Route

log = logging.getLogger(__name__)
GOPRO_VIEW = 115
FILM_DIAGONAL = 43.27  # Millimetres.
_LOCATION_TAGS = ("com.apple.quicktime.location.iso6709", "location", "location-eng")
_ISO_6709 = re.compile(r"([+-])(\d\d?)(\d\d)?(\d\d)?(\.\d+)?([+-])(\d{1,3})(\d\d)?(\d\d)?(\.\d+)?(?:[+\-/C].*)?")


def _unplaced(path: Path, reason: str) -> None:
    log.warning("%s: %s, so its words have no place.", path, reason)


def _standing(path: Path, origin: str, fix: Fix, view_degrees: float) -> Route | None:
    if is_fix(*fix.position):
        return Route(origin, [fix], view_degrees)
    _unplaced(path, "its position is not on the globe" if any(fix.position) else "its position is 0,0, which is no fix")
    return None


def _number(value: Any) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError):
        return None


def _exif_degrees(parts: Any, reference: Any, compass: str) -> float:
    """Without its letter, nobody can tell which side of the globe an angle is on."""
    numbers = list(map(float, parts if isinstance(parts, tuple) else [parts]))
    sign = {compass[0]: 1, compass[1]: -1}[str(reference).strip("\0 ")[:1].upper()]
    if not all(number >= 0 for number in numbers):
        raise ValueError(parts)
    return sign * sum(number / 60.0**place for place, number in enumerate(numbers))


def heading_of(image: Image.Image, panorama: bool) -> float | None:
    """Of the picture's middle: where the camera pointed, or failing that where it was going."""
    gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    pose = re.search(rb"PoseHeadingDegrees(?:=[\"']|>)([\d.]+)", image.info.get("xmp") or b"") if panorama else None
    headings = map(_number, (pose and pose[1], gps.get(GPS.GPSImgDirection), gps.get(GPS.GPSTrack)))
    return next((heading % 360 for heading in headings if heading is not None), None)


def view_of(image: Image.Image, panorama: bool) -> float:
    """Degrees across the upright picture."""
    exif = image.getexif()
    focal = _number(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm))
    if panorama or not focal or focal < 0:
        return PANORAMA if panorama else USUAL_VIEW
    width = image.height if exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8) else image.width
    return round(math.degrees(2 * math.atan(FILM_DIAGONAL * width / math.hypot(*image.size) / 2 / focal)), 1)


def of_photo(path: Path, image: Image.Image, panorama: bool) -> Route | None:
    gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    if GPS.GPSLatitude not in gps and GPS.GPSLongitude not in gps:
        return None
    if str(gps.get(GPS.GPSStatus)).startswith("V"):
        _unplaced(path, "its camera had lost its GPS fix")
        return None
    try:
        latitude = _exif_degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef], "NS")
        longitude = _exif_degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef], "EW")
    except (KeyError, TypeError, ValueError):
        _unplaced(path, "its GPS position is incomplete or garbled")
        return None
    return _standing(path, "exif", Fix(0, latitude, longitude, heading_of(image, panorama)), view_of(image, panorama))


def _iso_degrees(sign: str, degrees: str, minutes: str | None, seconds: str | None, fraction: str | None) -> float:
    """The fraction belongs to the last unit that is written."""
    *whole, last = filter(None, (degrees, minutes, seconds))
    total = sum(float(part) / 60.0**place for place, part in enumerate([*whole, last + (fraction or "")]))
    return -total if sign == "-" else total


def of_video(path: Path, container: InputContainer, panorama: bool) -> Route | None:
    """This reads through the container's telemetry."""
    if (fixes := gopro.fixes(container)) is not None:
        if not fixes:
            _unplaced(path, "its camera never had a GPS fix")
        return Route("gopro", fixes, PANORAMA if panorama else GOPRO_VIEW) if fixes else None
    tags: Mapping[str, str] = {name.lower(): value for name, value in container.metadata.items()}
    if not (written := next(filter(None, map(tags.get, _LOCATION_TAGS)), None)):
        return None
    if not (found := _ISO_6709.fullmatch(written.strip())):
        _unplaced(path, "its location tag is not a position")
        return None
    fix = Fix(0, _iso_degrees(*found.groups()[:5]), _iso_degrees(*found.groups()[5:]))
    return _standing(path, "tag", fix, PANORAMA if panorama else USUAL_VIEW)
