"""Labelling photos with a stronger model, to train the built-in one on."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from engine.geometry import Picture
from engine.pictures import to_rgb
from engine.teaching import taught
from indexer.errors import InputError, NotMediaError, describe
from indexer.filters import Location, as_list
from indexer.labelled import add_label, new_folder
from indexer.media.files import walk
from indexer.media.photo import open_photo
from indexer.spotter import Spotter

log = logging.getLogger(__name__)


def label(photos: Location | Iterable[Location], output: Location, teacher: Spotter) -> int:
    """Write a labelled folder that points at the photos, and return how many words it has."""
    places = [Path(place).resolve(strict=True) for place in as_list(photos)]
    folder, pupil, count = new_folder(output), Spotter().model, 0
    for path, picture in _pictures(places):
        words = taught(teacher.model, pupil, picture)
        if legible := sum(text is not None for text, _ in words):
            rows = [
                {"text": text or "", "polygon": quad.astype(float).round(1).tolist(), "ignore": text is None}
                for text, quad in words
            ]
            add_label(folder, {"image": str(path), "words": rows})
            count += legible
    if not count:
        raise InputError("No legible word was found in these photos.")
    return count


def _pictures(places: Sequence[Path]) -> Iterator[tuple[Path, Picture]]:
    """As they are stored, without EXIF rotation, which is how training reads them."""
    problems: list[OSError] = []
    for path in (path for place in places for path in (walk(place, problems) if place.is_dir() else [place])):
        try:
            with open_photo(path) as image:
                picture = to_rgb(image)
        except (InputError, OSError) as error:
            if path in places or not isinstance(error, NotMediaError):
                log.warning("%s", describe(error))
        else:
            yield path, picture
    for problem in problems:
        log.warning("%s", describe(problem))
