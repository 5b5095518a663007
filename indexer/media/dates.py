"""When footage was recorded, as far as its container or EXIF says."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from PIL import ExifTags, Image


def _plausible(text: str) -> datetime | None:
    """Cameras whose clock was never set write 1904, 1970 or zeros."""
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text.strip("\0 "))).year > 1970:
            return moment
    return None


def stored(moment: datetime | None) -> tuple[float | None, int | None]:
    """Its Unix time, and its zone's seconds east of UTC."""
    if moment is None:
        return None, None
    offset = moment.utcoffset()
    unix_time = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return unix_time, None if offset is None else int(offset.total_seconds())


def of_video(tags: Mapping[str, str]) -> datetime | None:
    lowered = {name.lower(): value for name, value in tags.items()}
    names = ("com.apple.quicktime.creationdate", "creation_time", "date")
    return next(filter(None, (_plausible(lowered.get(name, "")) for name in names)), None)


def of_photo(image: Image.Image) -> datetime | None:
    details = image.getexif().get_ifd(ExifTags.IFD.Exif)
    written = str(details.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ").replace(":", "-", 2)
    return _plausible(written + str(details.get(ExifTags.Base.OffsetTimeOriginal, ""))) or _plausible(written)
