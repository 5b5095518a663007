"""Still pictures, through Pillow: FFmpeg would show a tiled HEIC as one tile."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from engine.geometry import Picture
from engine.pictures import to_rgb
from indexer.errors import InputError, NotMediaError
from indexer.limits import PICTURE_PIXELS, check_picture_size

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = PICTURE_PIXELS
_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "PPM", "JPEG2000"]


@contextmanager
def open_photo(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(file, formats=_FORMATS) as image:
                check_picture_size(*image.size, str(path))
                yield image
        except UnidentifiedImageError:
            raise NotMediaError(f"{path}: not a picture that can be read.") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path}: it is past the limit of {PICTURE_PIXELS // 10**6} megapixels.") from None
        except (OSError, ValueError, SyntaxError, EOFError) as error:  # Pillow's decoders raise all of these.
            raise InputError(f"{path}: the picture is damaged ({error}).") from error


def has_pages(image: Image.Image) -> bool:
    """A TIFF's further pictures count unless they are smaller copies of the first."""
    if image.format not in ("TIFF", "WEBP", "AVIF") or not getattr(image, "is_animated", False):
        return False
    image.seek(1)
    return not (image.format == "TIFF" and image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1)


def is_photo(path: Path) -> bool:
    """Animations, files of several pages, and motion JPEG are video."""
    try:
        with open_photo(path) as image:
            moving = image.format in ("GIF", "PNG") and getattr(image, "is_animated", False)
            return not moving and not has_pages(image) and path.suffix.lower() not in (".mjpg", ".mjpeg")
    except NotMediaError:
        return False


def load_photo(path: Path) -> Picture:
    """Upright, as a viewer shows it."""
    with open_photo(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return to_rgb(image)
