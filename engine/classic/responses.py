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
        """The plain head names the letter, and the cased one shares it between its cases."""
        whole = np.zeros_like(self.plain)
        np.add.at(whole, _AS_PLAIN, self.cased + 1e-9)
        chances = (self.plain[_AS_PLAIN] * (self.cased + 1e-9) / whole[_AS_PLAIN]).T.astype(np.float32)
        # One case for each letter of a word, so that a run of columns is not read as `oO`.
        for small in range(11, 37):
            kept, dropped = sorted((small, small + 26), key=lambda number: -chances[:, number].sum())
            chances[:, kept] += chances[:, dropped]
            chances[:, dropped] = 0
        order = np.argsort(-chances, 1)[:, :8]
        return Evidence(np.array([BLANK, *map(ord, CASED)], np.int32)[order], np.take_along_axis(chances, order, 1))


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
