"""The contract that every model keeps: it detects regions in pictures, and reads crops."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.evidence import Evidence
from engine.folding import fold
from engine.geometry import Picture, Quad, line_around
from engine.runtimes import Device

HASTY_AREA = 300_000  # Pixels. In haste, small and faint text may be passed over in a picture larger than this.


@dataclass(frozen=True, eq=False)
class Region:
    """A line of text: its words' boxes in reading order (or one box for all of it), each with the detector's belief."""

    boxes: tuple[Quad, ...]
    scores: tuple[float, ...]

    @cached_property
    def quad(self) -> Quad:
        return line_around(self.boxes)

    def moved(self, scale: float, x: float, y: float) -> Region:
        return Region(
            tuple(quad * np.float32(scale) + np.array([x, y], np.float32) for quad in self.boxes), self.scores
        )

    def turned_over(self) -> Region:
        return Region(tuple(np.roll(quad, 2, 0) for quad in reversed(self.boxes)), self.scores[::-1])


@dataclass(frozen=True, eq=False)
class Reading:
    """What a model made of a crop. Its evidence's columns divide the crop's width evenly."""

    # Every letter of a term costs something in an illegible crop, which would favour short terms in a forced choice.
    letter_bonus: ClassVar[float] = 3

    text: str
    evidence: Evidence
    _scores: dict[str, float] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, evidence: Evidence) -> Reading:
        return cls(" ".join(evidence.best_path()[0].split()), evidence)

    @cached_property
    def term(self) -> str:
        return fold(self.text)

    @cached_property
    def rivals(self) -> list[str]:
        """The terms that it may be, likeliest first."""
        return self.evidence.likeliest(32)

    def score(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """The log-probability of each folded term."""
        if new := [term for term in terms if term not in self._scores]:
            self._scores.update(zip(new, self._score_anew(new), strict=True))
        return np.array([self._scores[term] for term in terms])

    def _score_anew(self, terms: Sequence[str]) -> list[float]:
        return self.evidence.score(terms).tolist()

    def piece(self, text: str, columns: slice) -> Reading:
        """One word of a line."""
        return Reading(text, self.evidence[columns])

    def extent(self, term: str) -> tuple[float, float] | None:
        """Where the term starts and ends, in fractions of the crop, if the reader knows better than the detector."""
        return None

    @property
    def certainty(self) -> float:
        """The log-probability of its own text."""
        return self._scores[self.term] if self.term in self._scores else float(self.score([self.term])[0])


@dataclass(frozen=True)
class Calibration:
    """A logistic model of the chance that a word is right. `weights` multiply `features`."""

    weights: tuple[float, ...]

    @staticmethod
    def features(log_probability: float, belief: float, length: int) -> list[float]:
        odds = log_probability - math.log(1.002 - math.exp(log_probability))
        return [1, odds, belief, math.log(min(length, 8)), length == 1]

    def __call__(self, log_probability: float, belief: float, length: int) -> float:
        logit = sum(w * x for w, x in zip(self.weights, self.features(log_probability, belief, length), strict=True))
        return 1 / (1 + math.exp(min(-logit, 50)))


class Care(Enum):
    """How much time a model spends on detecting."""

    HASTY = auto()  # For a picture in motion, whose text will be seen again.
    USUAL = auto()
    THOROUGH = auto()  # For a photo.


class Model(Protocol):
    name: str
    digest: str  # Changes with the weights.
    alphabet: str
    line_height: int  # The height of the crops that `read` wants.
    calibration: Calibration
    reconsiders: bool  # Whether a doubtful word is read again in other framings, and weighed by word frequencies.
    device: Device

    def detect(self, picture: Picture, care: Care = Care.USUAL) -> list[Region]:
        """Lines of every size. The same text may be found twice."""

    def read(self, crops: Sequence[Picture]) -> list[Reading]: ...


def by_width(widths: Sequence[int], pixels: int = 4096) -> Iterator[tuple[int, list[int]]]:
    """Batches of crops of one width, each about `pixels` wide in all: the width, and the crops' numbers."""
    groups = defaultdict(list)
    for number, width in enumerate(widths):
        groups[width].append(number)
    for width, numbers in groups.items():
        count = max(1, pixels // width)
        yield from ((width, numbers[start : start + count]) for start in range(0, len(numbers), count))
