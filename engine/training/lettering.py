"""Random text in random typefaces, for both networks' generators."""

from itertools import accumulate
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.training.phrases import Phrases
from engine.training.typefaces import FOREIGN, TWINS, Lettering, Typeface, letter, popularity

_AS_LABEL = str.maketrans(TWINS)


class Signwriter:
    def __init__(self, faces: list[Typeface], languages: list[list[str]], dice: Random) -> None:
        self.faces, self.dice = faces, dice
        self.phrases = Phrases(languages, dice)
        self.popularity = list(accumulate(popularity(faces)))
        self.monospaced = [face for face in faces if face.monospaced] or faces
        self.foreign = [face for face in faces if set(FOREIGN) <= face.glyphs.keys()]

    def typeface(self) -> Typeface:
        if self.dice.random() < 0.06:
            return self.dice.choice(self.monospaced)
        return self.dice.choices(self.faces, cum_weights=self.popularity)[0]

    def write(self, face: Typeface, words: int) -> tuple[Lettering, list[str]]:
        """A line, and the label of each of its words."""
        dice, text = self.dice, ""
        while not any(map(str.isalnum, text)):
            text = "".join(c for c in self.phrases.line(words, typed=face.monospaced) if c in face.glyphs)
        if face.capitals_only:
            text = "".join(c for c in text.upper() if c in face.glyphs)
        spacing = dice.uniform(*dice.choices([(-0.04, 0.04), (0, 0.15), (0.1, 0.5)], [80, 16, 4])[0])
        initials = dice.uniform(1.15, 1.6) if text[0].isupper() and dice.random() < 0.07 else 1
        lettering = letter(text, face, spacing, dice.triangular(0.55, 1.6, 0.8), initials)
        return lettering, text.translate(_AS_LABEL).split()

    def write_foreign(self) -> Lettering:
        return letter("".join(self.dice.choices(FOREIGN, k=self.dice.randint(1, 7))), self.dice.choice(self.foreign))

    def backing(self, ink: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """An outline or a shadow for the ink."""
        dice = self.dice
        reach = dice.choice([3, 5, 5, 7])
        spread = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
        if dice.random() < 0.55:
            return np.asarray(spread)
        shadow = np.roll(dice.choice([ink, spread]), (dice.randint(-1, 3), dice.randint(-3, 3)), (0, 1))
        return np.asarray(cv2.blur(shadow, (blur := dice.choice([1, 1, 3, 5]), blur)))
