"""The detector's samples: pieces of real scenes, and generated screens, signs and subtitles."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import resize, warp
from engine.geometry import Picture, axes, box, size
from engine.training.corpus import PackedSet, quad_of
from engine.training.damage import damaged, noisy, smooth_field
from engine.training.labelled import Label
from engine.training.lettering import Signwriter
from engine.training.targets import targets
from engine.training.typefaces import EM

SIDE = 224
Colour = NDArray[np.float64]


class SceneBatch(NamedTuple):
    pixels: NDArray[np.uint8]  # (count, side, side, 3)
    targets: NDArray[np.float32]


class Scenes:
    def __init__(self, sets: Sequence[PackedSet], writer: Signwriter, dice: Random) -> None:
        self.sets = [packed for packed in sets if packed.about.detecting and packed.training.scenes]
        self.shares = [packed.about.detecting for packed in self.sets]
        self.writer, self.dice = writer, dice

    def batches(self, count: int, twice: bool) -> Iterator[SceneBatch]:
        """A processor makes a sample in half the time that it learns from it, so it uses each twice, in two colours."""
        earlier: list[tuple[Picture, NDArray[np.float32]]] = []
        while True:
            again = [earlier.pop(self.dice.randrange(len(earlier))) for _ in range(count // 2 * (len(earlier) > 1500))]
            fresh = [
                (picture, targets(labels, SIDE))
                for picture, labels in (self.sample() for _ in range(count - len(again)))
            ]
            earlier += fresh if twice else []
            pictures, wanted = zip(*fresh, *again, strict=True)
            yield SceneBatch(np.stack([self._recoloured(picture) for picture in pictures]), np.stack(wanted))

    def sample(self) -> tuple[Picture, list[Label]]:
        dice, kind = self.dice, self.dice.random()
        if kind < 0.6:
            picture, labels = self._real(near_text=kind > 0.13)
        else:
            picture, labels = self._real(near_text=False) if kind < 0.87 else (self._screen(), [])
            if dice.random() < 0.25:
                self._add_pattern(picture)
            for _ in range(dice.randint(2, 4)):
                self._add_text(self.writer, picture, labels)
        smallest = min((size(quad_of(label))[1] for label in labels if label.text), default=16)
        return (
            damaged(picture, dice, float(np.clip(8 / max(smallest, 1), 0.35, 0.95))) if dice.random() < 0.6 else picture
        ), labels

    def _text_height(self) -> float:
        if self.dice.random() < 0.15:  # Too small to outline, but not to notice.
            return self.dice.uniform(2.7, 7)
        return math.exp(self.dice.triangular(math.log(7), math.log(80), math.log(16)))

    def _real(self, near_text: bool) -> tuple[Picture, list[Label]]:
        dice = self.dice
        packed = dice.choices(self.sets, self.shares)[0]
        scene = dice.choice(packed.training.scenes)
        picture = packed.picture(scene)
        words = [label for label in scene.labels if label.text]
        limits = np.array(picture.shape[1::-1])
        if near_text and words:
            quad = quad_of(dice.choice(words))
            scale = float(np.clip(self._text_height() / max(size(quad)[1], 1), 0.7 * SIDE / limits.max(), 2.2))
            centre = quad.mean(0) + np.array([dice.uniform(-0.35, 0.35) for _ in range(2)]) * SIDE / scale
        else:
            scale = math.exp(dice.uniform(math.log(0.25), math.log(1.5)))
            centre = limits * [dice.random(), dice.random()]
        reach = np.minimum(0.45 * SIDE / scale, limits / 2)
        centre = np.clip(centre, reach, limits - reach)
        angle = dice.choices(
            [0, dice.gauss(0, 0.15), dice.gauss(0, 0.6), dice.choice([-1, 1]) * math.pi / 2], [55, 35, 6, 4]
        )[0]
        stretch = dice.lognormvariate(0, 0.1)
        turn = axes(np.array([math.cos(angle), math.sin(angle)])) * [[stretch], [1 / stretch]] / scale
        turn[0] += turn[1] * dice.gauss(0, 0.3) * (dice.random() < 0.18)  # Seen from the side.
        window = (box(-1, -1, 1, 1) * SIDE / 2 @ turn + centre).astype(np.float32)
        back = np.linalg.inv(turn)
        moved = (
            Label(label.text, ((label.outline - centre) @ back + SIDE / 2).astype(np.float32)) for label in scene.labels
        )
        labels = [label for label in moved if (label.outline.max(0) > 0).all() and (label.outline.min(0) < SIDE).all()]
        return warp(picture, window, SIDE, SIDE), labels

    def _colour(self) -> Colour:
        dice = self.dice
        if dice.random() < 0.55:
            return np.full(3, dice.choice([0, 25, 235, 255, 255, dice.uniform(0, 255)]), float)
        return np.array([dice.uniform(0, 255) for _ in range(3)])

    def _screen(self) -> Picture:
        """A flat or shaded ground with a few panels and marks, as slides and programs have."""
        dice = self.dice
        picture = noisy(
            self._colour() + dice.choice([0, 0, 25]) * smooth_field(dice, SIDE, SIDE, 2)[..., None], dice, 0
        )
        for _ in range(dice.randint(0, 4)):
            a, b = ((dice.randint(-50, SIDE + 50), dice.randint(-50, SIDE + 50)) for _ in range(2))
            cv2.rectangle(picture, a, b, self._colour().tolist(), dice.choice([-1, 1, 2]))
        for _ in range(dice.randint(0, 3)):
            corners = np.array([[dice.randint(0, 20), dice.randint(0, 20)] for _ in range(dice.randint(3, 6))])
            cv2.fillPoly(
                picture, [corners + [dice.randrange(SIDE), dice.randrange(SIDE)]], self._colour().tolist(), cv2.LINE_AA
            )
        return picture

    def _add_pattern(self, picture: Picture) -> None:
        """A fence, a row of windows or of lamps: regular like text, but not text."""
        dice = self.dice
        pitch, colour, thickness = dice.randint(4, 26), self._colour().tolist(), dice.choice([-1, -1, 1, 2])
        width, height = max(1, round(pitch * dice.uniform(0.1, 0.7))), round(pitch * dice.uniform(0.6, 3))
        left, top, slope, count = dice.randint(-20, 150), dice.randrange(SIDE), dice.gauss(0, 0.1), dice.randint(4, 25)
        for row in range(dice.randint(1, 3)):
            for x in range(left, left + count * pitch, pitch):
                y = round(top + slope * x + row * height * 1.5)
                cv2.rectangle(picture, (x, y), (x + width, y + height), colour, thickness, cv2.LINE_AA)

    def _add_text(self, writer: Signwriter, picture: Picture, labels: list[Label]) -> None:
        """A block of lines in one style, wherever it covers no other text."""
        dice, face = self.dice, writer.typeface()
        scale = 1.15 * self._text_height() / EM
        angle = dice.choices([0, dice.gauss(0, 0.27), dice.choice([-1, 1]) * math.pi / 2], [64, 32, 4])[0]
        turn = axes(np.array([math.cos(angle), math.sin(angle)])) * [[scale * dice.lognormvariate(0, 0.12)], [scale]]
        turn[1] += turn[0] * (dice.gauss(0, 0.15) + math.sin(2 * angle) / 2 * dice.choice([0, 1])) * (angle != 0)
        origin = SIDE / 2 + np.array([dice.uniform(-0.6, 0.1), dice.uniform(-0.55, 0.35)]) * SIDE / scale @ turn
        pitch, style, paint, back = EM * dice.uniform(1.05, 1.7), dice.random(), self._colour(), self._colour()
        if spoken := not angle and dice.random() < 0.2:
            style, paint, back = dice.uniform(0, 0.36), np.full(3, dice.uniform(215, 255)), np.zeros(3)
        for row in range(dice.choice([1, 1, 2, 3, min(8, max(1, round(2.5 / scale)))])):
            lettering, words = writer.write(face, dice.randint(1, min(7, max(2, round(2.2 / scale)))), spoken)
            shift = origin + np.array([-EM, row * pitch - EM]) @ turn
            outlines = [(box(*ink_box) @ turn + shift).astype(np.float32) for ink_box in lettering.boxes]
            whole = cv2.convexHull(np.concatenate(outlines))
            if any(cv2.intersectConvexConvex(whole, cv2.convexHull(label.outline))[0] > 1 for label in labels):
                return
            layers = [(lettering.ink, paint)]
            if style > 0.97:
                layers = list(zip(writer.in_two_tones(lettering.ink), (np.zeros(3), np.full(3, 255.0)), strict=True))
            elif style > 0.85 and scale > 0.4:
                layers = [(writer.styled(lettering.ink), paint)]
            if style < 0.3:
                layers.insert(0, (writer.backing(lettering.ink), back))
            elif style < 0.55:
                panel = np.zeros_like(lettering.ink)
                panel[EM * 3 // 4 : 2 * EM, EM * 3 // 4 : lettering.boxes[-1][2] + EM // 4] = dice.choice([180, 255])
                layers.insert(0, (panel, back))
            else:
                x, y = np.clip(whole.reshape(-1, 2).mean(0), 0, SIDE - 1).astype(int)
                back = picture[max(0, y - 9) : y + 9, max(0, x - 30) : x + 30].mean((0, 1))
            while abs((paint - back) @ [0.3, 0.6, 0.1]) < 45:
                paint[:] = self._colour()
            for ink, colour in layers:
                _paint(picture, ink, colour, turn, shift)
            labels += (
                Label(word if any(map(str.isalnum, word)) else None, outline)
                for word, outline in zip(words, outlines, strict=True)
            )

    def _recoloured(self, picture: Picture) -> Picture:
        dice = self.dice
        colourfulness, gain = (
            dice.choice([0, 1, 1, 1, dice.uniform(0.3, 1.4)]),
            dice.uniform(0.5, 1.2) if dice.random() < 0.6 else 1,
        )
        mix = (
            colourfulness * np.eye(3)[dice.sample(range(3), 3) if dice.random() < 0.3 else [0, 1, 2]]
            + (1 - colourfulness) / 3
        )
        gain *= dice.choice([1] * 7 + [-1])
        offset = 128 * (1 - gain) + dice.uniform(-1, 1) * 128 * abs(1 - abs(gain))
        return np.asarray(cv2.transform(picture, np.column_stack([gain * mix, [offset] * 3])))


def _paint(
    picture: Picture, ink: NDArray[np.uint8], colour: Colour, turn: NDArray[np.floating], shift: NDArray[np.floating]
) -> None:
    """Blend the colour in where the ink, moved by `point @ turn + shift`, covers the picture."""
    scale = min(1, 1.3 * float(np.hypot(*turn[1])))
    small = resize(ink, round(ink.shape[1] * scale), round(len(ink) * scale))
    turn = turn * (np.array(ink.shape[::-1]) / small.shape[::-1])[:, None]
    cover = cv2.warpAffine(small, np.column_stack([turn.T, shift + turn.sum(0) / 2 - 0.5]), (SIDE, SIDE))
    x, y, width, height = cv2.boundingRect(cover)
    spot, share = picture[y : y + height, x : x + width], cover[y : y + height, x : x + width, None] / np.float32(255)
    spot[:] = spot + (colour.astype(np.float32) - spot) * share
