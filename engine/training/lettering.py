"""Random text in random typefaces, for both networks' generators."""

from itertools import accumulate
from random import Random

import cv2
import numpy as np

from engine.crops import resize
from engine.training.damage import Pixels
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

    def write(self, face: Typeface, words: int, spoken: bool = False) -> tuple[Lettering, list[str]]:
        """A line, and the label of each of its words."""
        dice, text = self.dice, ""
        while not any(map(str.isalnum, text)):
            line = self.phrases.speech(words + 1) if spoken else self.phrases.line(words, typed=face.monospaced)
            text = "".join(c for c in line if c in face.glyphs)
        if face.capitals_only:
            text = "".join(c for c in text.upper() if c in face.glyphs)
        spacing = dice.uniform(*dice.choices([(-0.04, 0.04), (0, 0.15), (0.1, 0.5)], [80, 16, 4])[0])
        initials = dice.uniform(1.15, 1.6) if text[0].isupper() and dice.random() < 0.07 else 1
        lettering = letter(text, face, spacing, dice.triangular(0.55, 1.6, 0.8), initials)
        return lettering, text.translate(_AS_LABEL).split()

    def write_plate(self) -> tuple[Lettering, list[str]]:
        face, dice = self.typeface(), self.dice
        text = "".join(c for c in self.phrases.plate() if c in face.glyphs)
        return letter(text, face, dice.uniform(0, 0.12), dice.uniform(1, 2.2)), text.split()

    def write_foreign(self) -> Lettering:
        return letter("".join(self.dice.choices(FOREIGN, k=self.dice.randint(1, 7))), self.dice.choice(self.foreign))

    def outline(self, ink: Pixels) -> Pixels:
        reach = self.dice.choice([3, 5, 5, 7])
        return np.asarray(cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach))))

    def backing(self, ink: Pixels) -> Pixels:
        """An outline, a shadow, or the sides of letters that stand out from a wall."""
        dice, kind = self.dice, self.dice.random()
        if kind < 0.42:
            return self.outline(ink)
        ink = self.outline(ink) if dice.random() < 0.4 else ink
        down, across = dice.randint(-2, 6), dice.randint(-6, 6)
        if kind < 0.7:
            sides = cv2.line(np.zeros((13, 13), np.uint8), (6, 6), (6 - across, 6 - down), 1)
            return np.asarray(cv2.dilate(ink, sides))
        shadow = np.roll(ink, (round(0.7 * down), round(0.7 * across)), (0, 1))
        return np.asarray(cv2.blur(shadow, (blur := dice.choice([1, 1, 3, 5]), blur)))

    def styled(self, ink: Pixels) -> Pixels:
        """Mostly as it is."""
        dice, style = self.dice, self.dice.random()
        if style < 0.05:  # The square pixels of a camera's clock.
            coarse = resize(ink, ink.shape[1] // (pixel := dice.choice([2, 3])), len(ink) // pixel) > 70
            return np.asarray(cv2.resize(coarse * np.uint8(255), ink.shape[::-1], None, 0, 0, cv2.INTER_NEAREST_EXACT))
        if style < 0.08:  # Lamps or a dot-matrix print.
            ink = ink.copy()
            ink[:: (pitch := dice.choice([3, 4]))], ink[:, ::pitch] = 0, 0
        elif style < 0.11:  # Hollow, or bent from neon tubes.
            return self.outline(ink) - ink
        elif style < 0.21:
            return np.asarray(cv2.dilate(ink, np.ones((dice.randint(1, 3), dice.randint(2, 3)), np.uint8)))
        return ink

    def in_two_tones(self, ink: Pixels) -> tuple[Pixels, Pixels]:
        """The ink in two layers, which take turns after a letter or a few."""
        gaps = np.diff(ink.max(0) < 128, prepend=True)
        turns = np.array([gap and self.dice.random() < 0.18 for gap in gaps.tolist()])
        first = (turns.cumsum() + self.dice.randrange(2)) % 2 == 0
        return ink * first, ink * ~first
