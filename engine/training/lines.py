"""The reader's samples: generated lines and real crops, batched by width."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.alphabet import ALPHABET
from engine.crops import LINE_HEIGHT, normalise, reading_width, resize, warp
from engine.folding import fold
from engine.geometry import Quad, box, enclose, size
from engine.training.corpus import Crop, PackedSet
from engine.training.damage import Pixels, damaged, noisy, smooth_field
from engine.training.painting import Painter
from engine.training.typefaces import EM, Lettering

WIDEST = 304
SUBTITLE_SHARE = 0.2
CLASSES = {character: number for number, character in enumerate(ALPHABET, 1)}


class Spelling(IntEnum):
    """How closely a label keeps to what is written."""

    FOLDED = 0  # It may lack case, spaces and punctuation.
    UNMARKED = 1  # It has no punctuation, and its maker may have left some out or parted words at it.
    EXACT = 2


class Line(NamedTuple):
    grey: Pixels
    text: str
    spelling: Spelling = Spelling.EXACT
    weight: float = 1


class LineBatch(NamedTuple):
    pixels: NDArray[np.float32]
    classes: NDArray[np.int64]  # Each line's characters, then zeros.
    spellings: NDArray[np.int64]
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "LineBatch":
        greys, _, spellings, weights = zip(*lines, strict=True)
        texts = [fold(line.text) if line.spelling is Spelling.FOLDED else line.text for line in lines]
        classes = np.zeros((len(lines), max(1, *map(len, texts))), np.int64)
        for row, text in zip(classes, texts, strict=True):
            row[: len(text)] = [CLASSES[character] for character in text]
        pixels = np.stack([normalise(grey) for grey in greys])[:, None]
        return cls(pixels, classes, np.array(spellings, np.int64), np.array(weights, np.float32))


def of_one_width(lines: Iterator[Line], pixels_wide: int) -> Iterator[list[Line]]:
    """Groups with about `pixels_wide` columns of pixels in all."""
    waiting: defaultdict[int, list[Line]] = defaultdict(list)
    for line in lines:
        waiting[width := line.grey.shape[1]].append(line)
        if len(waiting[width]) * width >= pixels_wide:
            yield waiting.pop(width)


def _framed(quad: Quad, dice: Random, looseness: float) -> tuple[Quad, int]:
    """A box as a detector or a person might draw it around upright text, and the width to read it at."""
    length, height = size(quad)
    left, right = (dice.uniform(-0.03, 0.3 + looseness / 2) for _ in range(2))
    top, bottom = (dice.uniform(-0.04, 0.16 + looseness) for _ in range(2))
    tilt = dice.gauss(0, 0.03 + max(0, looseness) / 3) * min(1, length / height / 3)
    slant = dice.gauss(0, 0.05 + max(0, looseness) / 4)
    if dice.random() < 0.14:  # A sign seen from the side keeps its uprights while its line tilts.
        slant = dice.gauss(0, 0.17)
        left, right = left + 0.7 * abs(slant), right + 0.7 * abs(slant)
    moves = np.array(
        [
            [-left + slant, -top + tilt],
            [right + slant, -top - tilt],
            [right - slant, bottom - tilt],
            [-left - slant, bottom + tilt],
        ]
    )
    if dice.random() < 0.1:  # The far end of a sign is smaller than the near one.
        far = dice.choice([[0, 3], [1, 2]])
        moves[far, 1] += [-dice.uniform(0, 0.35), dice.uniform(0, 0.35)]
    moves[:2, 1] -= 0.7 * abs(tilt)
    moves[2:, 1] += 0.7 * abs(tilt)
    moves += [[dice.gauss(0, 0.025), dice.gauss(0, 0.025)] for _ in range(4)]
    framed = (quad + height * moves).astype(np.float32)
    length, height = size(framed)
    return framed, reading_width(length / height * dice.lognormvariate(0, 0.16))


def _askew(quad: Quad, dice: Random) -> Quad:
    """The box around a word that does not run along its sides."""
    length, height = size(quad)
    angle = dice.uniform(-1, 1) * min(0.55, 1.2 * height / length)
    return enclose(quad, np.array([np.cos(angle), np.sin(angle)], np.float32))


class Lines:
    def __init__(self, sets: Sequence[PackedSet], painter: Painter) -> None:
        self.sets = [packed for packed in sets if packed.about.reading and packed.training.crops]
        self.shares = [packed.about.reading for packed in self.sets]
        self.painter, self.writer, self.dice = painter, painter.writer, painter.dice

    def endless(self, real_share: float) -> Iterator[Line]:
        while True:
            line = self.generated() if self.dice.random() > real_share else self.real()
            if 5 * len(line.text) <= line.grey.shape[1] <= WIDEST:
                yield line

    def real(self) -> Line:
        dice = self.dice
        packed = dice.choices(self.sets, self.shares)[0]
        crop: Crop = dice.choice(packed.training.crops)
        grey, quad = self._bent(crop.grey, crop.quad, 0.6) if dice.random() < 0.06 else (crop.grey, crop.quad)
        frame, width = _framed(quad, dice, dice.choice([-0.14, -0.06, 0, 0.1]))
        grey = warp(grey, frame, width, LINE_HEIGHT)
        if dice.random() < 0.3:
            grey = self._wobbled(grey)
        if dice.random() < 0.3:
            share = dice.uniform(0.1, 0.3)
            grey = np.asarray(cv2.addWeighted(grey, 1 - share, self.painter.patch(width), share, 0))
        if dice.random() < 0.3:
            grey = noisy(grey * (1 + 0.25 * smooth_field(dice, width, LINE_HEIGHT)), dice, 2)
        grey = self._obstructed(grey)
        if dice.random() < (0.7 if len(crop.grey) > 36 else 0.25):
            grey = damaged(grey, dice, 0.3 if len(crop.grey) > 50 else 0.38)
        if not packed.about.exact:
            return Line(grey, crop.text, Spelling.FOLDED)
        return Line(grey, crop.text, Spelling.UNMARKED if crop.text.replace(" ", "").isalnum() else Spelling.EXACT)

    def generated(self) -> Line:
        dice, kind, painter = self.dice, self.dice.random(), self.painter
        if kind < 0.02:
            return Line(damaged(painter.patch(reading_width(dice.uniform(1, 4))), dice, 0.3), "")
        if kind > 1 - SUBTITLE_SHARE:
            ink, quad, text = self._among_neighbours(dice.choice([2, 2, 3]), spoken=dice.random() < 0.4)
            return Line(damaged(painter.subtitle(ink, *_framed(quad, dice, -0.06)), dice, 0.6), text)
        if kind < 0.03 and self.writer.foreign:
            ink, quad, text = (lettering := self.writer.write_foreign()).ink, box(*lettering.boxes[0]), ""
        elif kind < 0.09:
            ink, quad, text = self._plate()
        else:
            ink, quad, text = self._among_neighbours(dice.choices([1, 2, 3], [62, 32, 6])[0])
        bent = kind > 0.09 and dice.random() < 0.13
        if dice.random() < (0.5 if bent else 0.05):
            self._rule(ink, quad)
        if bent:
            ink, quad = self._bent(ink, quad, 1.2)
        area = _askew(quad, dice) if dice.random() < 0.06 else quad
        frame, width = _framed(area, dice, dice.choice([-0.06, -0.06, 0, 0, 0, 0.15, 0.3]) * (area is quad))
        (paint,) = dice.choices([painter.sign, painter.two_toned, painter.watermark], [92, 4, 4])
        grey = self._obstructed(paint(ink, frame, width))
        if dice.random() < 0.2:
            grey = self._wobbled(grey)
        return Line(damaged(grey, dice, min(0.6, 0.23 * size(frame)[1] / size(quad)[1])), text)

    def _plate(self) -> tuple[Pixels, Quad, str]:
        """Narrow capitals within a rim, with a seal between their groups and a country's strip before them."""
        dice = self.dice
        lettering, words = self.writer.write_plate()
        ink, boxes = lettering.ink, np.array(lettering.boxes)
        (left, top), (right, bottom) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
        for start, end in zip(boxes[:-1, 2].tolist(), boxes[1:, 0].tolist(), strict=True):
            for level in dice.choice([(), (), (0.5,), (0.25, 0.75)]):
                middle = (start + end) // 2, round(top + level * (bottom - top))
                cv2.circle(ink, middle, min(6, max(1, (end - start) // 2 - 2)), dice.randint(90, 255), -1)
        side, above = dice.randint(5, 14), dice.randint(4, 16)
        cv2.rectangle(ink, (left - side, top - above), (right + side, bottom + above), 255, dice.randint(1, 5))
        if dice.random() < 0.5:
            ink[top - above : bottom + above, max(0, left - side - 12) : left - side] = dice.randint(120, 255)
        narrowing = dice.uniform(0.55, 0.95)
        quad = box(left * narrowing, top, right * narrowing, bottom)
        return resize(ink, round(ink.shape[1] * narrowing), len(ink)), quad, " ".join(words)

    def _rule(self, ink: Pixels, quad: Quad) -> None:
        """The lines above and below the text of a sign, or the rings of a seal."""
        for edge, side in ((quad[0, 1], -1), (quad[2, 1], 1)):
            y = round(edge + side * self.dice.uniform(5, 13))
            cv2.line(ink, (0, y), (ink.shape[1], y), self.dice.randint(100, 255), self.dice.randint(1, 5))

    def _obstructed(self, grey: Pixels) -> Pixels:
        """Now and then, by a wire or a branch."""
        if self.dice.random() < 0.05:
            ends = [(self.dice.randrange(grey.shape[1]), y) for y in (-5, LINE_HEIGHT + 5)]
            cv2.line(grey, ends[0], ends[1], self.dice.uniform(0, 255), self.dice.randint(1, 3))
        return grey

    def _among_neighbours(self, count: int, spoken: bool = False) -> tuple[Pixels, Quad, str]:
        """Words to read, with pieces of the words before, after, above and below them."""
        dice, writer, face = self.dice, self.writer, self.writer.typeface()
        before, after = (int(dice.random() < 0.2) for _ in range(2))
        lettering, words = writer.write(face, before + count + after, spoken)
        chosen = slice(before, len(words) - after) if len(words) > before + after else slice(None)
        boxes = np.array(lettering.boxes[chosen])
        (left, top), (right, bottom) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        if bottom - top < 0.35 * EM:
            top, bottom = min(top, EM), max(bottom, EM * 7 // 4)
        ink = lettering.ink
        for side in (-1, 1):
            if dice.random() < 0.18:
                self._paste_beside(ink, writer.write(face, 2)[0], top if side < 0 else bottom, side)
        return ink, box(left, top, right, bottom), " ".join(words[chosen])

    def _paste_beside(self, ink: Pixels, other: Lettering, edge: int, side: int) -> None:
        gap = self.dice.randint(2, 10)
        _, top, _, bottom = other.boxes[0]
        moved = np.roll(other.ink, edge - gap - bottom if side < 0 else edge + gap - top, 0)[:, EM // 2 : ink.shape[1]]
        np.maximum(ink[:, : moved.shape[1]], moved, out=ink[:, : moved.shape[1]])

    def _bent(self, ink: Pixels, quad: Quad, deepest: float) -> tuple[Pixels, Quad]:
        """Set along an arc, which sags by up to `deepest` text heights."""
        length, height = size(quad)
        sag = self.dice.uniform(-1, 1) * min(0.27 * length, deepest * height)
        x, y = np.meshgrid(np.arange(ink.shape[1], dtype=np.float32), np.arange(len(ink), dtype=np.float32))
        centre = quad.mean(0)
        along = (x - centre[0]) / (length / 2)
        middle = centre[1] + sag * (along**2 - 0.5)
        turned = x + (y - middle) * (4 * sag / length) * along
        places = turned.astype(np.float32), (y - middle + centre[1]).astype(np.float32)
        bent = cv2.remap(ink, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(bent), quad + box(-0.3, -0.5, 0.3, 0.5) * abs(sag)

    def _wobbled(self, grey: Pixels) -> Pixels:
        height, width = grey.shape
        x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        x, y = (axis + 1.4 * smooth_field(self.dice, width, height, self.dice.randint(3, 7)) for axis in (x, y))
        return np.asarray(cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
