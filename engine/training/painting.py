"""From a line's ink to the grey picture that a camera or a screen would give of it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import LINE_HEIGHT, normalise, resize, warp
from engine.geometry import Quad
from engine.training.damage import Pixels, noisy, smooth_field
from engine.training.lettering import Signwriter

Shades = NDArray[np.floating]


def _lay(picture: Shades, ink: Pixels, frame: Quad, shade: float | Shades) -> None:
    picture += (shade - picture) * (warp(ink, frame, picture.shape[1], LINE_HEIGHT) / np.float32(255))


class Painter:
    def __init__(self, patches: list[Pixels], writer: Signwriter) -> None:
        self.patches, self.writer, self.dice = patches, writer, writer.dice

    def patch(self, width: int) -> Pixels:
        patch, start = self.dice.choice(self.patches), self.dice.randrange(128)
        return resize(patch[:, start : start + max(48, width)], width, LINE_HEIGHT)

    def _texture(self, width: int) -> Shades:
        return normalise(self.patch(width))

    def sign(self, ink: Pixels, frame: Quad, width: int) -> Pixels:
        dice = self.dice
        backing = self.writer.backing(ink) if dice.random() < 0.27 else None
        ink = self.writer.styled(ink) if backing is None else ink
        contrast = dice.uniform(35, 170)
        ground = dice.uniform(10, 240 - contrast)
        busy = dice.uniform(0, 1.0 if backing is not None else 0.45) if dice.random() < 0.55 else 0.03
        picture = ground + contrast * busy * 0.5 * self._texture(width)
        if dice.random() < 0.15:  # The edge of a sign, or an underline.
            (x0, y0), (x1, y1) = (-5, y := dice.choice([0, 1, 2, 29, 30, 31])), (width + 5, y + dice.randint(-2, 2))
            cv2.line(picture, (x0, y0), (x1, y1), ground + contrast * dice.uniform(-1, 1), dice.randint(1, 4))
        if backing is not None:
            picture += contrast * dice.choice([0, dice.random()])
            _lay(picture, backing, frame, ground - contrast * dice.uniform(0, 0.6))
        grain = dice.uniform(0.1, 0.35) * self._texture(width) if dice.random() < 0.2 else 0
        _lay(picture, ink, frame, ground + contrast * (1 + grain))
        if dice.random() < 0.4:
            picture *= 1 + 0.3 * smooth_field(dice, width, LINE_HEIGHT, dice.randint(2, 4))
        return noisy(picture, dice, 0.5)

    def two_toned(self, ink: Pixels, frame: Quad, width: int) -> Pixels:
        """As in a logo, or a camera's clock that sets each digit off against the ground behind it."""
        dice = self.dice
        picture = dice.uniform(100, 150) + dice.uniform(0, 25) * self._texture(width)
        for layer, sign in zip(self.writer.in_two_tones(self.writer.styled(ink)), (1, -1), strict=True):
            behind = cv2.blur(warp(layer, frame, width, LINE_HEIGHT), (15, 31)) / np.float32(255)
            picture -= sign * dice.choice([0, dice.uniform(0, 200)]) * behind
            _lay(picture, layer, frame, 128 + sign * dice.uniform(70, 128))
        return noisy(picture, dice, 0.5)

    def watermark(self, ink: Pixels, frame: Quad, width: int) -> Pixels:
        """The picture shows through the letters."""
        dice = self.dice
        picture = dice.uniform(40, 150) + dice.uniform(8, 35) * self._texture(width)
        _lay(picture, ink, frame, picture + dice.uniform(0.3, 0.8) * (255 - picture))
        return noisy(picture, dice, 0.5)

    def subtitle(self, ink: Pixels, frame: Quad, width: int) -> Pixels:
        """Light letters in a dark outline, over a ground whose specks pass for dots, commas and strokes."""
        dice = self.dice
        picture = dice.uniform(30, 230) + dice.uniform(5, 60) * self._texture(width)
        specks = noisy(np.full((rows := dice.randint(5, 20), rows * width // LINE_HEIGHT), 128, np.uint8), dice, 40)
        picture += dice.choice([0, dice.random(), 1.5]) * (resize(specks, width, LINE_HEIGHT) - np.float32(128))
        picture = picture.clip(0, 255)
        _lay(picture, self.writer.outline(ink), frame, dice.uniform(0, 40))
        _lay(picture, ink, frame, dice.uniform(200, 255))
        return noisy(picture, dice, 0.5)
