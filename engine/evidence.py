"""What a reader saw: the likeliest characters of each column, and the probability that they spell a given term."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.folding import fold

BLANK = 0
UNSEEN = 2e-5  # The probability given to any character that a column does not name.
_LETTERS = np.zeros(0x110000, np.int32)  # Each character's folded letter plus one, filled in as they are met.
_FAINTEST_CHOICE, _FAINTEST_TERM = 5e-4, 1e-4  # Not followed in a search; the second is a share of the best.
_VERSION = 1
_STORED_CHOICES = 5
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

    @cached_property
    def spaces(self) -> NDArray[np.float32]:
        """The probability of a space in each column."""
        return (self.probabilities * (self.codes == ord(" "))).sum(1)

    def score(self, terms: Sequence[str]) -> NDArray[np.float64]:
        """Each folded term's log-probability: the CTC forward sum, with spaces and punctuation counted as blanks."""
        letters, probabilities = self._folded
        # A term's states are its letters with a blank around each, after two unused states that ease the indexing.
        states = np.zeros((2 * max(map(len, terms), default=0) + 3, len(terms)), np.int32)
        for number, term in enumerate(terms):
            states[3 : 2 * len(term) + 3 : 2, number] = list(map(ord, term))
        wanted = np.array(sorted({BLANK, *map(ord, "".join(terms))}))
        table = np.maximum((probabilities[:, None] @ (letters[..., None] == wanted))[:, 0], UNSEEN, dtype=np.float64)
        may_skip = (states[2:] != states[:-2]).astype(np.float64)
        forward = np.zeros(states.shape)
        forward[2] = 1
        own, previous, skipped = forward[2:], forward[1:-1], forward[:-2]
        with np.errstate(over="ignore", invalid="ignore"):  # The unused states after a short term grow without bound.
            for emitted in table[:, wanted.searchsorted(states[2:])]:
                np.multiply(own + previous + skipped * may_skip, emitted, out=own)
        totals = [forward[2 * len(term) + 1, n] + forward[2 * len(term) + 2, n] for n, term in enumerate(terms)]
        return np.array([math.log(min(max(total, 1e-300), 1)) for total in totals])

    def likeliest(self, count: int) -> list[str]:
        """Up to this many folded terms, likeliest first, by beam search."""
        beam = {("", BLANK): 1.0}  # Each term so far with the last column's choice, and its probability.
        for letters, probabilities in zip(*(array.tolist() for array in self._folded), strict=True):
            choices: defaultdict[int, float] = defaultdict(float)
            for letter, probability in zip(letters, probabilities, strict=True):
                if probability > _FAINTEST_CHOICE:
                    choices[letter] += probability
            least = _FAINTEST_TERM * next(iter(beam.values())) * probabilities[0]
            longer: defaultdict[tuple[str, int], float] = defaultdict(float)
            for letter, probability in choices.items():
                for (term, last), chance in beam.items():
                    if chance * probability < least:
                        break
                    longer[term if letter in (BLANK, last) else term + chr(letter), letter] += chance * probability
            beam = dict(sorted(longer.items(), key=itemgetter(1), reverse=True)[:count]) or beam
        return list(dict.fromkeys(term for term, _ in beam))

    @cached_property
    def _folded(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The informative columns, with each character as its folded letter or as a blank."""
        codes, probabilities = self._informative()
        if not (letters := _LETTERS[codes]).all():
            for code in set(codes[letters == 0].tolist()):
                _LETTERS[code] = ord(fold(chr(code))[:1] or chr(BLANK)) + 1
            letters = _LETTERS[codes]
        letters -= 1
        for column in np.flatnonzero(codes[:, 0] > 127)[::-1]:
            # ß and æ fold to two letters. The second gets a column of its own, where the character's run ends.
            spelled = fold(chr(codes[column, 0]))
            if len(spelled) > 1 and (column + 1 == len(codes) or codes[column + 1, 0] != codes[column, 0]):
                added = np.array([[code] for letter in spelled[1:] for code in (BLANK, ord(letter))])
                letters = np.insert(letters, [column + 1], added, 0)
                probabilities = np.insert(probabilities, [column + 1], np.full(added.shape, 1 / codes.shape[1]), 0)
        return letters, probabilities

    def _informative(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """With each run of certain blanks cut to two."""
        certain = (self.codes[:, 0] == BLANK) & (self.probabilities[:, 0] > 0.9995)
        kept = np.ones(len(certain), bool)
        kept[2:] = ~(certain[2:] & certain[1:-1] & certain[:-2])
        return self.codes[kept], self.probabilities[kept]

    def to_bytes(self) -> bytes:
        """A version, a count, a byte of cost for each choice (its top bit starts a column), then the characters."""
        codes, probabilities = (array[:, :_STORED_CHOICES] for array in self._informative())
        kept = probabilities > 2 * UNSEEN
        kept[:, 0] = True
        costs = np.minimum(np.round(-np.log(probabilities + 1e-9) * _STEPS_PER_NAT), _NEW_COLUMN - 1).astype(np.uint8)
        costs[:, 0] |= _NEW_COLUMN
        costs, characters = costs[kept], "".join(map(chr, codes[kept].tolist()))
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
        codes, probabilities = (
            np.zeros((len(starts), _STORED_CHOICES), np.int32),
            np.zeros((len(starts), _STORED_CHOICES), np.float32),
        )
        codes[columns, choices] = list(map(ord, packed[4 + count :].decode()))
        probabilities[columns, choices] = np.exp((costs & (_NEW_COLUMN - 1)) / -_STEPS_PER_NAT)
        # The likeliest choice is what the others leave, which is far more exact than its own rounded cost.
        probabilities[:, 0] = np.minimum(probabilities[:, 0] * 1.04, 1 - probabilities[:, 1:].sum(1))
        return cls(codes, probabilities)
