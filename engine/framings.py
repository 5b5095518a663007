"""Reading a word again, framed in other ways. A doubtful word is often only cut out badly: too loosely, or bent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engine.crops import rectify, resize, with_margin
from engine.geometry import Picture, Quad, box, grow, size
from engine.model import Model
from engine.words import Spotting

HOPELESS, SETTLED = 0.02, 0.9  # Confidences, between which a second reading pays.
CLEAR = math.log(0.97)


@dataclass(frozen=True)
class Framing:
    """A change to the area that is read. Lengths are in its heights."""

    along: float = 0
    across: float = 0
    bend: float = 0  # How far the ends hang below the middle.
    stretch: float = 1

    def cut(self, picture: Picture, area: Quad, height: int) -> Picture:
        tall = size(area)[1]
        quad = grow(area, self.along * tall, self.across * tall)
        if not self.bend:
            return rectify(picture, quad, height, self.stretch)
        return _unbent(rectify(picture, quad, 2 * height, self.stretch), self.bend, height)


def _unbent(crop: Picture, bend: float, height: int) -> Picture:
    """The band that follows an arc through the crop, laid straight."""
    rows, columns = crop.shape[:2]
    band = 1 - 0.8 * abs(bend)
    x, y = np.meshgrid(*(np.linspace(-1, 1, count, dtype=np.float32) for count in (columns, height)))
    x, y = x - 4 * bend * (rows / columns) ** 2 * band * x * y, band * y + bend * (2 * x * x - 1)
    places = (x + 1) / 2 * (columns - 1), (y + 1) / 2 * (rows - 1)
    straight = cv2.remap(crop, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return resize(np.asarray(straight), max(1, round(height * columns / rows / band)), height)


TIGHT = Framing(-0.12, -0.1)
MARGINS = Framing(0.1, 0.08), Framing(0, -0.1), Framing(-0.1, -0.18), Framing(0.25, 0.2), Framing(stretch=1.4)
ARCS = tuple(Framing(0.1, bend=bend) for bend in (-0.55, -0.3, 0.3, 0.55))


def _views(model: Model, word: Spotting, crops: Sequence[Picture]) -> list[Spotting]:
    readings = (reading for reading in model.read(crops) if reading.term)
    return [word, *(Spotting.of(model, word.quad, reading, word.belief, word.company) for reading in readings)]


def views_of_word(model: Model, picture: Picture, word: Spotting) -> list[Spotting]:
    """A word found in a photo, and if it is in doubt, the same read without its neighbours and margins."""
    if not (model.reconsiders and HOPELESS < word.confidence < SETTLED):
        return [word]
    views = _views(model, word, [TIGHT.cut(picture, with_margin(word.quad), model.line_height)])
    return [view for view in views if " " not in view.reading.text]


def views_of_crop(model: Model, crop: Picture) -> list[Spotting]:
    """Views of a picture that holds one word. Nothing says how tightly it was cut, or which way it runs."""
    height, width = crop.shape[:2]
    whole = box(0, 0, width, height)
    (reading,) = model.read([rectify(crop, whole, model.line_height)])
    word = Spotting.of(model, whole, reading, 0.9) if reading.term else Spotting(whole, reading, 0.9, 0)
    crops = [rectify(crop, np.roll(whole, turn, 0), model.line_height) for turn in (1, -1) if height > 1.5 * width]
    may_be_bent = model.reconsiders and width < 12 * height and (reading.certainty < CLEAR or not reading.term)
    crops += (framing.cut(crop, whole, model.line_height) for framing in MARGINS + (ARCS if may_be_bent else ()))
    return _views(model, word, crops)
