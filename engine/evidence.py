"""What a reader saw: the likeliest characters of each column, and the probability that they spell a given term."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.folding import fold

BLANK = 0
UNSEEN = 2e-5  # The probability given to any character that a column does not name.
_VERSION = 1
_STEPS_PER_NAT = 12
_NEW_COLUMN = 0x80


@dataclass(frozen=True, eq=False)
class Evidence:
    """Both arrays are (columns, choices), likeliest first. Codes are Unicode code points, or `BLANK`."""

    codes: NDArray[np.int32]
    probabilities: NDArray[np.float32]

    def __getitem__(self, columns: slice) -> Evidence:
        return Evidence(self.codes[columns], self.probabilities[columns])

    @classmethod
    def joined(cls, words: Iterable[Evidence]) -> Evidence:
        """Words one after another."""
        parts = list(words)
        return cls(
            np.concatenate([part.codes for part in parts]), np.concatenate([part.probabilities for part in parts])
        )

    def best_path(self) -> tuple[str, NDArray[np.intp]]:
        """The text of the likeliest choices, and the column at which each character starts."""
        best = self.codes[:, 0]
        starts = best != BLANK
        starts[1:] &= best[1:] != best[:-1]
        return "".join(map(chr, best[starts].tolist())), np.flatnonzero(starts)

    def score(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """The log-probability of each folded term: the CTC forward sum, with spaces and punctuation counted as blanks."""
        letters, table = self._folded
        lengths = np.array([len(term) for term in terms], int)
        # A term's states are its letters with a blank around each. Row 0 of the table is the blank, row 1 any unseen letter.
        states = np.zeros((len(terms), 2 * lengths.max(initial=0) + 1), int)
        codes = np.zeros_like(states)
        for row, term in enumerate(terms):
            states[row, 1 : 2 * len(term) : 2] = [letters.get(letter, 1) for letter in term]
            codes[row, 1 : 2 * len(term) : 2] = list(map(ord, term))
        may_skip = (codes != np.roll(codes, 2, 1)) & (codes != 0)
        may_skip[:, 1:2] = False
        forward = np.zeros((len(terms), states.shape[1] + 2))
        forward[:, 2] = 1
        for column in table:
            forward[:, 2:] = (forward[:, 2:] + forward[:, 1:-1] + forward[:, :-2] * may_skip) * column[states]
        rows = np.arange(len(terms))
        total = forward[rows, 2 * lengths + 2] + forward[rows, 2 * lengths + 1]
        return np.log(np.clip(total, 1e-300, 1))

    @cached_property
    def _folded(self) -> tuple[dict[str, int], NDArray[np.float64]]:
        """Each letter's place in a table of (columns, 2 + letters) probabilities."""
        letters: dict[str, int] = {}
        columns: list[dict[int, float]] = []
        for codes, probabilities in self._informative():
            spelled = [fold(chr(code)) for code in codes]
            column: dict[int, float] = {}
            for spelling, probability in zip(spelled, probabilities, strict=True):
                place = letters.setdefault(spelling[0], len(letters) + 2) if spelling else 0
                column[place] = column.get(place, 0) + probability
            columns.append(column)
            for position, letter in enumerate(spelled[0][1:]):  # ß and æ fold to two letters.
                columns += [{0: 1}] * (letter == spelled[0][position]) + [
                    {letters.setdefault(letter, len(letters) + 2): 1}
                ]
        table = np.full((len(columns), len(letters) + 2), UNSEEN)
        for row, column in zip(table, columns, strict=True):
            row[list(column)] = list(column.values())
        return letters, table

    def _informative(self) -> list[tuple[list[int], list[float]]]:
        """The columns without their negligible choices, and with each run of certain blanks cut to two."""
        certain = (self.codes[:, 0] == BLANK) & (self.probabilities[:, 0] > 0.9995)
        kept = np.ones(len(certain), bool)
        kept[2:] = ~(certain[2:] & certain[1:-1] & certain[:-2])
        counts = np.maximum(1, (self.probabilities[kept] > 2 * UNSEEN).sum(1)).tolist()
        rows = zip(self.codes[kept].tolist(), self.probabilities[kept].tolist(), counts, strict=True)
        return [(codes[:count], probabilities[:count]) for codes, probabilities, count in rows]

    def to_bytes(self) -> bytes:
        """A version, a count, a byte of cost for each choice (its top bit starts a column), then the characters."""
        columns = [(codes[:5], probabilities[:5]) for codes, probabilities in self._informative()]
        flat = np.array([probability for _, probabilities in columns for probability in probabilities])
        costs = np.minimum(np.round(-np.log(flat + 1e-9) * _STEPS_PER_NAT), _NEW_COLUMN - 1).astype(np.uint8)
        costs[np.cumsum([0, *(len(codes) for codes, _ in columns)])[:-1]] |= _NEW_COLUMN
        characters = "".join(chr(code) for codes, _ in columns for code in codes)
        return bytes([_VERSION]) + len(costs).to_bytes(3, "little") + costs.tobytes() + characters.encode()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Evidence:
        if packed[0] != _VERSION:
            raise EngineError("This index holds evidence from a newer version of indexer: upgrade to search it.")
        count = int.from_bytes(packed[1:4], "little")
        costs = np.frombuffer(packed, np.uint8, count, 4)
        starts = np.flatnonzero(costs & _NEW_COLUMN)
        columns = np.cumsum(costs >> 7, dtype=int) - 1
        choices = np.arange(count) - starts[columns]
        codes, probabilities = np.zeros((len(starts), 5), np.int32), np.zeros((len(starts), 5), np.float32)
        codes[columns, choices] = list(map(ord, packed[4 + count :].decode()))
        probabilities[columns, choices] = np.exp((costs & (_NEW_COLUMN - 1)) / -_STEPS_PER_NAT)
        # The likeliest choice is what the others leave, which is far more exact than its own rounded cost.
        probabilities[:, 0] = np.minimum(probabilities[:, 0] * 1.04, 1 - probabilities[:, 1:].sum(1))
        return cls(codes, probabilities)
