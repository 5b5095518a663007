"""What the character heads answer along a cropped word."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from engine.classic.network import CASED, PLAIN, SIDE, Maxout
from engine.crops import resize
from engine.evidence import BLANK, Evidence

STRIDE = 2  # Pixels between columns, at a height of 24.
SQUASH = 1.5  # A bigram's window is this much wider than high.
_ROWS = torch.tensor([0.27, 0.46, 0.27])[:, None, None]  # A Gaussian over windows 2 pixels up, level, and 2 down.
_AS_PLAIN = [0, *(1 + PLAIN.index(character.lower()) for character in CASED)]
Map = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Responses:
    """Probabilities (classes, columns). The columns divide the crop's width evenly."""

    plain: Map
    cased: Map
    bigrams: Map
    bigram_classes: dict[str, int]

    def evidence(self) -> Evidence:
        """The plain head names the characters, and the cased one says whether the word is small, capital or both."""
        letters = self.plain[11:]
        small, large = ((letters * self.cased[first : first + 26]).sum(0) for first in (11, 37))
        lettered = np.flatnonzero(letters.sum(0) > 0.5)
        capitals = np.full(len(small), large[lettered].sum() > small[lettered].sum())
        best, chances = self.plain.argmax(0), self.plain.T
        if len(lettered) and large[first := lettered[0]] > small[first]:
            capitals[first : first + np.append(best[first:] == best[first], False).argmin()] = True
        order = np.argsort(-chances, 1)[:, :8]
        codes = np.array([BLANK, *map(ord, CASED)], np.int32)[order + 26 * ((order > 10) & capitals[:, None])]
        return Evidence(codes, np.take_along_axis(chances, order, 1))


def _along(network: Maxout, grey: NDArray[np.uint8], columns: int, names: tuple[str, ...]) -> list[Map]:
    reach = SIDE // 2 - STRIDE // 2
    strip = cv2.copyMakeBorder(resize(grey, STRIDE * columns, SIDE), 2, 2, reach, reach, cv2.BORDER_REPLICATE)
    maps = network.slide(torch.from_numpy(strip).float(), names, (2, STRIDE))
    return [(rows * _ROWS).sum(0).T.numpy() for rows in maps]


def respond(network: Maxout, grey: NDArray[np.uint8], bigram_classes: dict[str, int]) -> Responses:
    """Without bigram classes only the plain head runs, as when the others are not yet trained."""
    columns = max(4, round(SIDE * grey.shape[1] / len(grey) / STRIDE))
    if not bigram_classes:
        (plain,) = _along(network, grey, columns, ("plain",))
        return Responses(plain, plain[_AS_PLAIN], np.ones((1, columns), np.float32), {})
    plain, cased = _along(network, grey, columns, ("plain", "cased"))
    (squashed,) = _along(network, grey, round(columns / SQUASH), ("bigrams",))
    return Responses(plain, cased, np.asarray(cv2.resize(squashed, (columns, len(squashed)))), bigram_classes)
