"""Chars74K in its published folders, as pictures of 64×64 pixels in three parts."""

import re
import string
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.crops import resize
from engine.errors import EngineError
from engine.geometry import Picture
from engine.training.corpus import load_rgb

SIDE = 64
CHARACTERS = string.digits + string.ascii_uppercase + string.ascii_lowercase
PARTS = {"training": range(40), "validation": range(40, 52), "test": range(52, 63)}  # The report's 40 : 12 : 11.


class Samples(NamedTuple):
    pixels: NDArray[np.uint8]
    classes: NDArray[np.intp]
    photographed: NDArray[np.bool_]


def squared(picture: Picture) -> Picture:
    return resize(picture, SIDE, SIDE)


def load(folder: Path, part: str) -> Samples:
    """A file's name gives its class and, with the kind of picture, its part. Masks are left out."""
    paths, classes, kinds = [], [], []
    for path in sorted(folder.rglob("img*.png")):
        folders, named = path.relative_to(folder).parts, re.match(r"img(\d{3})-", path.name)
        kind = next((kind for kind in ("GoodImg", "BadImag", "Hnd") if kind in folders), "Fnt")
        place = zlib.crc32(f"{kind}/{path.name}".encode()) % 63
        if named and 1 <= int(named[1]) <= len(CHARACTERS) and "Msk" not in folders and place in PARTS[part]:
            paths.append(path)
            classes.append(int(named[1]) - 1)
            kinds.append(kind)
    if not paths:
        raise EngineError(f"{folder}: it has no Chars74K pictures, named like img011-00001.png, for the {part} part.")
    pixels = np.stack([squared(load_rgb(path)) for path in paths])
    return Samples(pixels, np.array(classes), np.isin(kinds, ["GoodImg", "BadImag"]))
