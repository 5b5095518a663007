"""The maxout network's training patches, cut from generated words and from real ones that it has annotated."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.classic.breakpoints import Weights, fit
from engine.classic.network import CASED, CLASSES, PLAIN, SIDE, Maxout
from engine.classic.responses import SQUASH, respond
from engine.crops import LINE_HEIGHT, rectify, with_margin
from engine.geometry import box, grow, size
from engine.training.corpus import Crop
from engine.training.damage import Pixels, damaged, noisy
from engine.training.lettering import Signwriter
from engine.training.materials import Materials
from engine.training.painting import Painter
from engine.training.typefaces import letter

REAL_SHARE = 0.45
WELL_FITTED = -3.5  # An alignment with a lower score is more likely wrong than hard.


class Annotated(NamedTuple):
    grey: Pixels
    text: str
    edges: Sequence[float]  # The x of each breakpoint.
    level: float  # The y of the text's middle.
    height: float
    cased: bool = True


class Patches(NamedTuple):
    pixels: NDArray[np.uint8]
    classes: list[int]
    head: str


def commonest_bigrams(words: Sequence[str]) -> list[str]:
    counts = Counter(a + b for word in words for a, b in pairwise(word) if a in PLAIN and b in PLAIN)
    counts.update(a + b for a in PLAIN for b in PLAIN)
    return [pair for pair, _ in counts.most_common(CLASSES["bigrams"] - 1)]


def annotate_crop(network: Maxout, crop: Crop, cased: bool) -> Iterator[Annotated]:
    """By forced alignment with the plain head."""
    area = with_margin(crop.quad)
    (fitted,) = fit([crop.text.lower()], respond(network, rectify(crop.grey, area, SIDE), {}), Weights(bigram=0))
    if fitted.score > WELL_FITTED:
        edges = [float(area[0, 0] + share * size(area)[0]) for share in fitted.breakpoints]
        yield Annotated(crop.grey, crop.text, edges, len(crop.grey) / 2, size(crop.quad)[1], cased)


def patch(word: Annotated, x: float, y: float, side: float, stretch: float = 1, angle: float = 0) -> Pixels:
    """The square of this side around a point, or a window `stretch` times as wide."""
    cosine, sine = side / SIDE * math.cos(angle), side / SIDE * math.sin(angle)
    matrix = np.array([[stretch * cosine, -sine, x - 0.5], [stretch * sine, cosine, y - 0.5]])
    matrix[:, 2] -= matrix[:, :2].sum(1) * (SIDE - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(word.grey, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE))


class Sampler:
    def __init__(self, materials: Materials, real: Sequence[Annotated], bigrams: dict[str, int], dice: Random) -> None:
        self.real, self.bigrams, self.dice, self.grounds = real, bigrams, dice, materials.patches
        self.writer = Signwriter(materials.faces, materials.languages, dice)
        self.painter = Painter(materials.patches, self.writer)

    def batches(self, heads: Sequence[str], count: int) -> Iterator[Patches]:
        """For each head in turn."""
        while True:
            for head in heads:
                patches, classes = zip(*islice(self._samples(head), count), strict=True)
                yield Patches(np.stack(patches), list(classes), head)

    def _samples(self, head: str) -> Iterator[tuple[Pixels, int]]:
        cut = {"text": self._text, "bigrams": self._bigrams}.get(head)
        while True:
            real = self.real and self.dice.random() < REAL_SHARE
            word = self.dice.choice(self.real) if real else self._generated()
            if word.cased or head != "cased":
                yield from cut(word) if cut else self._characters(word, head)

    def _generated(self) -> Annotated:
        dice, face, text = self.dice, self.writer.typeface(), ""
        while len(text) < 3:
            wanted = self.writer.phrases.line(1) if dice.random() < 0.75 else "".join(dice.choices(CASED, k=6))
            text = "".join(character for character in wanted if character in CASED)[:9]
        text = text.upper() if face.capitals_only else text
        lettering = letter(text, face, dice.choice([0, 0, dice.uniform(-0.03, 0.2)]))
        left, top, right, bottom = lettering.boxes[0]
        frame = grow(box(left, top, right, bottom), 0.7 * (bottom - top), 0.25 * (bottom - top))
        scale = LINE_HEIGHT / size(frame)[1]
        grey = self.painter.sign(lettering.ink, frame, round(size(frame)[0] * scale))
        edges = [left, *((a[1] + b[0]) / 2 for a, b in pairwise(lettering.spans)), right]
        edges = [(edge - float(frame[0, 0])) * scale for edge in edges]
        return Annotated(damaged(grey, dice, 0.35), text, edges, LINE_HEIGHT / 2, (bottom - top) * scale)

    def _around(self, word: Annotated, x: float, stretch: float = 1, zoom: float = 1, drop: float = 0) -> Pixels:
        """With the looseness, rotation and noise that training adds."""
        dice = self.dice
        side = word.height * dice.triangular(0.95, 1.65, 1.2) * zoom
        y = word.level + word.height * (dice.gauss(0, 0.06) + drop)
        cut = patch(word, x, y, side, stretch * dice.lognormvariate(0, 0.12), dice.gauss(0, 0.05))
        cut = noisy(cut, dice, dice.uniform(0, 4))
        return ~cut if dice.random() < 0.5 else cut

    def _ground(self) -> Pixels:
        ground = Annotated(self.dice.choice(self.grounds), "", [], 32, self.dice.uniform(20, 45))
        return self._around(ground, self.dice.uniform(24, 232))

    def _characters(self, word: Annotated, head: str) -> Iterator[tuple[Pixels, int]]:
        """Between two characters there is "no text", so that each answers only around its own centre."""
        dice = self.dice
        for character, (left, right) in zip(word.text, pairwise(word.edges), strict=True):
            number = 1 + (CASED.index(character) if head == "cased" else PLAIN.index(character.lower()))
            yield self._around(word, left + (right - left) * dice.triangular(0.25, 0.75)), number
            if dice.random() < 0.27:
                yield self._around(word, dice.choice([left, right]) + (right - left) * dice.uniform(-0.12, 0.12)), 0
        beyond = word.height * dice.uniform(0.05, 0.4)
        outside = dice.choice([word.edges[0] - beyond, word.edges[-1] + beyond])
        yield self._ground() if dice.random() < 0.4 else self._around(word, outside), 0

    def _bigrams(self, word: Annotated) -> Iterator[tuple[Pixels, int]]:
        for pair, edge in zip(pairwise(word.text.lower()), word.edges[1:], strict=False):
            x = edge + word.height * self.dice.gauss(0, 0.05)
            yield self._around(word, x, SQUASH), self.bigrams.get("".join(pair), 0)
        yield self._around(word, sum(self.dice.choice(list(pairwise(word.edges)))) / 2, SQUASH), 0

    def _text(self, word: Annotated) -> Iterator[tuple[Pixels, int]]:
        """Text that is off the window's level, or too large for it, counts as none."""
        dice = self.dice
        for _ in range(3):
            yield self._around(word, dice.uniform(word.edges[0], word.edges[-1])), 1
            yield self._ground(), 0
        yield self._ground(), 0
        x = dice.uniform(word.edges[0], word.edges[-1])
        yield self._around(word, x, drop=dice.choice([-1, 1]) * dice.uniform(0.4, 0.7)), 0
        yield self._around(word, x, zoom=dice.uniform(0.3, 0.5), drop=dice.uniform(-0.3, 0.3)), 0
