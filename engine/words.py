"""From regions to words: read each line, cut it at its spaces, and settle overlaps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from engine.crops import rectify, with_margin
from engine.geometry import Picture, Quad, bounds, direction, is_steep, line_around, overlap, part, size
from engine.model import Model, Reading, Region

SURE = 0.8  # A word this confident needs no closer look, and vouches for its neighbours.
SPACE = 0.3  # The chance of a space that parts two letters. It takes less where the detector parts them too.
_TWO_WORDS = re.compile(r"(?<!\S)[A-Z]{3,}/(?=[A-Z]{3,}(?!\S))")  # As on a sign: EXIT/SORTIE, but no path or date.
LONGEST_LINE = 200  # In text heights. A longer region is squeezed to this, which bounds the work on a stray thin one.


@dataclass(frozen=True, eq=False)
class Spotting:
    """One word as one picture shows it. Its reading is empty where text was detected but could not be read."""

    quad: Quad
    reading: Reading
    belief: float  # The detector's.
    confidence: float
    company: int = 0  # How many sure words stand beside it on its line, if it is short.

    @classmethod
    def of(cls, model: Model, quad: Quad, reading: Reading, belief: float, company: int = 0) -> Spotting:
        word = cls(quad, reading, belief, 0, company)
        return replace(word, confidence=word.chance(model, reading.term, reading.certainty))

    def length(self, term: str) -> int:
        """For confidence. Stray marks resemble short words, but seldom stand among sure ones."""
        return max(1, len(term)) + (0, 1, 3)[self.company]

    def chance(self, model: Model, term: str, log_probability: float) -> float:
        """That it is this term, which the reader finds so likely."""
        return model.calibration(log_probability, self.belief, self.length(term))


def read_regions(model: Model, picture: Picture, regions: Sequence[Region]) -> list[Spotting]:
    """Text that runs up or down the picture is read both ways, and the better way is kept."""
    tries = [[region, region.turned_over()] if is_steep(region.quad) else [region] for region in regions]
    crops = (rectify(picture, with_margin(region.quad), model.line_height) for ways in tries for region in ways)
    readings = iter(model.read([crop[:, :: 1 + crop.shape[1] // (LONGEST_LINE * len(crop))] for crop in crops]))
    lines = (
        max((cut_words(model, way, next(readings)) for way in ways), key=lambda line: sum(map(_worth, line)))
        for ways in tries
    )
    return without_overlaps([word for line in lines for word in line])


def _worth(word: Spotting) -> float:
    return word.confidence * (len(word.reading.term) + 0.01) ** 0.7 + word.belief / 1000


def _touching(edges: NDArray[np.float32], own: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(((edges[:, :2] < own[2:]) & (edges[:, 2:] > own[:2])).all(1))


def lying_on(quad: Quad, others: Sequence[Quad], edges: NDArray[np.float32]) -> list[int]:
    """The numbers of the others that share most of their place with it. `edges` are their bounds."""
    near = np.flatnonzero(_touching(edges, bounds([quad])[0])).tolist()
    return [number for number in near if overlap(quad, others[number]) > 0.5]


def without_overlaps(words: list[Spotting]) -> list[Spotting]:
    """Where text was found twice, keep the surer and more complete reading."""
    words = sorted(words, key=_worth, reverse=True)
    edges = bounds([word.quad for word in words])
    kept = np.zeros(len(words), bool)
    for number, word in enumerate(words):
        near = kept & _touching(edges, edges[number])
        kept[number] = all(overlap(word.quad, words[other].quad) < 0.5 for other in np.flatnonzero(near))
    return [word for word, keep in zip(words, kept, strict=True) if keep]


def with_second_look(words: list[Spotting], again: list[Spotting]) -> list[Spotting]:
    """A doubtful word also gives way to several that the second look finds in its place, if each is surer."""
    edges = bounds(quads := [other.quad for other in again])

    def is_parted(word: Spotting) -> bool:
        pieces = [again[number] for number in lying_on(word.quad, quads, edges)]
        return len(pieces) > 1 and min(piece.confidence for piece in pieces) > word.confidence

    return without_overlaps([word for word in words if word.confidence > SURE or not is_parted(word)] + again)


def cut_words(model: Model, region: Region, reading: Reading) -> list[Spotting]:
    """The reader says where words part; the detector's boxes give their outlines."""
    text, columns = reading.evidence.best_path()
    letters = [place for place, character in enumerate(text) if character != " "]
    if not letters:
        return [Spotting(quad, reading, belief, 0) for quad, belief in zip(region.boxes, region.scores, strict=True)]
    read, count = with_margin(region.quad), len(reading.evidence.codes)
    length, height = size(read)
    # Positions along the line are measured in the reading's columns.
    along = (np.stack(region.boxes) - read[0]) @ np.array(direction(read)) * count / length
    starts, ends = along.min(1), along.max(1)
    middles = columns + 0.5
    owners = np.maximum(starts - middles[:, None], middles[:, None] - ends).argmin(1).tolist()
    slashes = {found.end() for found in _TWO_WORDS.finditer(text)}

    def parted(a: int, b: int) -> bool:
        gap = (starts[owners[b]] - ends[owners[a]]) * length / count / height
        # A word's first letter may share its column with the space before it.
        space = reading.evidence.spaces[columns[a] + (text[a - 1 : a] == " ") : columns[b]].sum()
        if b > a + 1 or not (text[a].isalnum() and text[b].isalnum()):
            return bool(b > a + 1 or b in slashes or (owners[a] != owners[b] and space > 0.15))
        return bool(gap > 0.6 or space > (SPACE if owners[a] == owners[b] else SPACE / 3))

    groups = [[letters[0]]]
    for a, b in pairwise(letters):
        groups.append([b]) if parted(a, b) else groups[-1].append(b)
    cuts = [0.0, *((middles[left[-1]] + middles[right[0]]) / 2 for left, right in pairwise(groups)), float(count)]
    half_space = 0.1 * height * count / length
    words = []
    for number, group in enumerate(groups):
        owned = sorted({owners[place] for place in group})
        pieces = []
        for owner in owned:
            shares_start = number > 0 and owners[groups[number - 1][-1]] == owner
            # The next word starts within this box, or its own box reaches well into it.
            shares_end = number + 1 < len(groups) and (
                starts[owners[groups[number + 1][0]]] < ends[owner] - 2 * half_space
                or owners[groups[number + 1][0]] == owner
            )
            start, end = (np.array([cuts[number] + half_space, cuts[number + 1] - half_space]) - starts[owner]) / (
                ends[owner] - starts[owner]
            )
            start = min(max(start, 0), 0.95) if shares_start else 0
            pieces.append(
                part(region.boxes[owner], float(start), float(max(min(end, 1), start + 0.05)) if shares_end else 1)
            )
        own = reading.piece("".join(text[place] for place in group), slice(int(cuts[number]), int(cuts[number + 1])))
        belief = max(region.scores[owner] for owner in owned)
        words.append(Spotting.of(model, line_around(pieces), own, belief))
    return [_in_company(model, word, words[max(0, place - 1) : place + 2]) for place, word in enumerate(words)]


def _in_company(model: Model, word: Spotting, around: Sequence[Spotting]) -> Spotting:
    """The detector hardly marks an `a` or an `I`, so its neighbours vouch for it."""
    sure = [other.belief for other in around if other is not word and other.confidence > SURE]
    if not (sure and 0 < len(word.reading.term) < 3):
        return word
    belief = max(word.belief, (word.belief + 2 * sum(sure)) / (1 + 2 * len(sure)))
    return Spotting.of(model, word.quad, word.reading, belief, len(sure))
