"""The reader's samples: generated lines and real crops, batched by width."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import LINE_HEIGHT, normalise, reading_width, resize, warp
from engine.geometry import Quad, box, size
from engine.training.corpus import Crop, PackedSet
from engine.training.damage import Pixels, damaged, noisy, smooth_field
from engine.training.lettering import Signwriter
from engine.training.typefaces import EM, Lettering

WIDEST = 304
SUBTITLE_SHARE = 0.3


class Line(NamedTuple):
    grey: Pixels
    text: str
    exact: bool = True
    weight: float = 1


class LineBatch(NamedTuple):
    pixels: NDArray[np.float32]
    texts: list[str]
    exact: list[bool]
    weights: list[float]

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "LineBatch":
        greys, texts, exact, weights = map(list, zip(*lines, strict=True))
        return cls(np.stack([normalise(grey) for grey in greys])[:, None], texts, exact, weights)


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


class Lines:
    def __init__(self, sets: Sequence[PackedSet], patches: list[Pixels], writer: Signwriter, dice: Random) -> None:
        self.sets = [packed for packed in sets if packed.about.reading and packed.training.crops]
        self.shares = [packed.about.reading for packed in self.sets]
        self.patches, self.writer, self.dice = patches, writer, dice

    def endless(self, real_share: float) -> Iterator[Line]:
        while True:
            line = self.generated(self.writer) if self.dice.random() > real_share else self.real()
            if 5 * len(line.text) <= line.grey.shape[1] <= WIDEST:
                yield line

    def real(self) -> Line:
        dice = self.dice
        packed = dice.choices(self.sets, self.shares)[0]
        crop: Crop = dice.choice(packed.training.crops)
        frame, width = _framed(crop.quad, dice, dice.choice([-0.14, -0.06, 0, 0.1]))
        grey = warp(crop.grey, frame, width, LINE_HEIGHT)
        if dice.random() < 0.3:
            grey = self._wobbled(grey)
        if dice.random() < 0.3:
            share = dice.uniform(0.1, 0.3)
            grey = np.asarray(cv2.addWeighted(grey, 1 - share, self._patch(width), share, 0))
        if dice.random() < 0.3:
            grey = noisy(grey * (1 + 0.25 * smooth_field(dice, width, LINE_HEIGHT)), dice, 2)
        if dice.random() < (0.6 if len(crop.grey) > 50 else 0.2):
            grey = damaged(grey, dice, 0.35)
        return Line(grey, crop.text, packed.about.exact)

    def generated(self, writer: Signwriter) -> Line:
        dice, kind = self.dice, self.dice.random()
        if kind < 0.02:
            return Line(damaged(self._patch(reading_width(dice.uniform(1, 4))), dice, 0.3), "")
        if kind > 1 - SUBTITLE_SHARE:
            return self._subtitle(writer)
        if kind < 0.03 and writer.foreign:
            ink, quad, text = (lettering := writer.write_foreign()).ink, box(*lettering.boxes[0]), ""
        else:
            ink, quad, text = self._among_neighbours(writer, dice.choices([1, 2, 3], [62, 32, 6])[0])
        if dice.random() < 0.11:
            ink, quad = self._bent(ink, quad)
        frame, width = _framed(quad, dice, dice.choice([-0.06, -0.06, 0, 0, 0, 0.15, 0.3]))
        grey = self.painted(writer, ink, frame, width)
        if dice.random() < 0.2:
            grey = self._wobbled(grey)
        return Line(damaged(grey, dice, min(0.6, 0.23 * size(frame)[1] / size(quad)[1])), text)

    def _subtitle(self, writer: Signwriter) -> Line:
        """Light letters in a dark outline, over a ground whose specks pass for dots, commas and strokes."""
        dice = self.dice
        ink, quad, text = self._among_neighbours(writer, dice.choice([2, 2, 3]))
        frame, width = _framed(quad, dice, -0.06)
        picture = dice.uniform(30, 230) + dice.uniform(5, 60) * normalise(self._patch(width))
        specks = noisy(np.full((rows := dice.randint(5, 20), rows * width // LINE_HEIGHT), 128, np.uint8), dice, 40)
        picture += dice.choice([0, dice.random(), 1.5]) * (resize(specks, width, LINE_HEIGHT) - np.float32(128))
        picture = picture.clip(0, 255)
        outline = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (dice.choice([3, 5, 5, 7]),) * 2))
        for layer, shade in ((np.asarray(outline, np.uint8), dice.uniform(0, 40)), (ink, dice.uniform(200, 255))):
            picture += (shade - picture) * (warp(layer, frame, width, LINE_HEIGHT) / np.float32(255))
        return Line(damaged(noisy(picture, dice, 0.5), dice, 0.6), text)

    def _among_neighbours(self, writer: Signwriter, count: int) -> tuple[Pixels, Quad, str]:
        """Words to read, with pieces of the words before, after, above and below them."""
        dice, face = self.dice, writer.typeface()
        before, after = (int(dice.random() < 0.2) for _ in range(2))
        lettering, words = writer.write(face, before + count + after)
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

    def _bent(self, ink: Pixels, quad: Quad) -> tuple[Pixels, Quad]:
        """Set along an arc."""
        length, height = size(quad)
        sag = self.dice.uniform(-1, 1) * min(0.27 * length, 1.2 * height)
        x, y = np.meshgrid(np.arange(ink.shape[1], dtype=np.float32), np.arange(len(ink), dtype=np.float32))
        centre = quad.mean(0)
        along = (x - centre[0]) / (length / 2)
        middle = centre[1] + sag * (along**2 - 0.5)
        turned = x + (y - middle) * (4 * sag / length) * along
        bent = cv2.remap(ink, turned.astype(np.float32), (y - middle + centre[1]).astype(np.float32), cv2.INTER_LINEAR)
        return np.asarray(bent), quad + box(-0.3, -0.5, 0.3, 0.5) * abs(sag)

    def painted(self, writer: Signwriter, ink: Pixels, frame: Quad, width: int) -> Pixels:
        dice, style = self.dice, self.dice.random()
        if dice.random() < 0.03:  # The square pixels of a camera's clock.
            coarse = resize(ink, ink.shape[1] // (pixel := dice.choice([2, 3])), len(ink) // pixel)
            ink = np.asarray(
                cv2.resize((coarse > 70) * np.uint8(255), ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            )
        backing = writer.backing(ink) if style < 0.24 else None
        if style > 0.98:  # Lamps or a dot-matrix print.
            ink = ink.copy()
            ink[:: (pitch := dice.choice([3, 4]))], ink[:, ::pitch] = 0, 0
        elif style > 0.9:
            ink = np.asarray(cv2.dilate(ink, np.ones((dice.randint(1, 3), dice.randint(2, 3)), np.uint8)))
        contrast = dice.uniform(35, 170)
        ground = dice.uniform(10, 240 - contrast)
        busy = dice.uniform(0, 1.0 if backing is not None else 0.45) if dice.random() < 0.55 else 0.03
        picture = ground + contrast * busy * 0.5 * normalise(self._patch(width))
        if dice.random() < 0.2:  # The edge of a sign, or an underline.
            (x0, y0), (x1, y1) = (-5, y := dice.choice([0, 1, 2, 29, 30, 31])), (width + 5, y + dice.randint(-2, 2))
            cv2.line(picture, (x0, y0), (x1, y1), ground + contrast * dice.uniform(-1, 1), dice.randint(1, 4))
        if backing is not None:
            picture += contrast * dice.choice([0, dice.random()])
            picture += (ground - contrast * dice.uniform(0, 0.6) - picture) * (
                warp(backing, frame, width, LINE_HEIGHT) / np.float32(255)
            )
        paint = ground + contrast * (1 + (0.2 * normalise(self._patch(width)) if dice.random() < 0.2 else 0))
        picture += (paint - picture) * (warp(ink, frame, width, LINE_HEIGHT) / np.float32(255))
        if dice.random() < 0.05:  # A wire or a branch in front.
            ends = [(dice.randrange(width), y) for y in (-5, LINE_HEIGHT + 5)]
            cv2.line(picture, ends[0], ends[1], dice.uniform(0, 255), dice.randint(1, 2))
        if dice.random() < 0.4:
            picture *= 1 + 0.3 * smooth_field(dice, width, LINE_HEIGHT, dice.randint(2, 4))
        return noisy(picture, dice, 0.5)

    def _patch(self, width: int) -> Pixels:
        patch, start = self.dice.choice(self.patches), self.dice.randrange(128)
        return resize(patch[:, start : start + max(48, width)], width, LINE_HEIGHT)

    def _wobbled(self, grey: Pixels) -> Pixels:
        height, width = grey.shape
        x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        x, y = (axis + 1.4 * smooth_field(self.dice, width, height, self.dice.randint(3, 7)) for axis in (x, y))
        return np.asarray(cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
