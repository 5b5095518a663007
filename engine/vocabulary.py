"""How common words are, which settles a doubtful letter: `HARBOP` is more likely `HARBOR`.

The table holds a checksum of each folded word and its frequency, so it can be asked about a word but not listed.
The constants were chosen on held-out crops and scenes, beside generated plates and made-up names.
"""

import math
import re
import zlib
from collections.abc import Sequence
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.folding import fold
from engine.lexicon import joint_score
from engine.model import Reading
from engine.spelling import twinned

TABLE = Path(__file__).parent / "weights" / "vocabulary.npz"
STEPS = 16  # Frequencies are stored as this many steps for each power of ten in a thousand million words.
CLEAR = math.log(0.95)  # A reading this certain is kept whatever it spells, but for an `l` that may be an `i`.
HOPELESS = -4
DISFAVOUR = 0.5  # The log-odds that letters lose when they spell no word.
_NO_WORD = re.compile(r"\w[./_:@\\]+\w|\d.*\d.*\d")  # An address, a file's name, a number or a plate.
_INITIALS = re.compile("[A-Z]{2,3}")  # As often a part of a plate as a word.


def checksums(terms: Sequence[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(term.encode()) for term in terms], np.uint32)


@cache
def _table() -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    with np.load(TABLE) as table:
        return table["checksums"], table["frequencies"]


def favours(terms: Sequence[str]) -> NDArray[np.float64]:
    """The logarithm of how many times likelier each term is than a look-alike that is no word.

    Short words get less: many stray marks and abbreviations resemble them.
    """
    known, frequencies = _table()
    wanted = checksums(terms)
    places = known.searchsorted(wanted) % len(known)
    shares = np.array([min(1, (len(term) - 1) / 4) for term in terms])
    return np.asarray(1.5 / STEPS * frequencies[places] * shares * (known[places] == wanted))


def knows(text: str) -> bool:
    return bool(favours([fold(text)])[0] > 0)


def _far_commoner(term: str, other: str) -> bool:
    """Texts that were read by machine have put `lsland` into the table, though far below `island`."""
    own, others = favours([term, other])
    return bool(own > others + 3)


def _dotted(term: str) -> list[str]:
    """With each `l` in turn as an `i`. An outline or a blur hides the dot, and the reader is then too sure."""
    return [f"{term[:place]}i{term[place + 1 :]}" for place, letter in enumerate(term) if letter == "l"]


def is_wordlike(reading: Reading) -> bool:
    term = reading.term
    return term.isascii() and len(term) > max(1, 2 * sum(map(str.isdigit, term))) and not _NO_WORD.search(reading.text)


def likeliest(readings: Sequence[Reading]) -> tuple[str, list[float]]:
    """The likeliest term for the readings of one word, clearest first, and its log-probability in each."""
    first = readings[0]
    terms = [first.term]
    if (twin := fold(twinned(first.text))) != first.term and _far_commoner(twin, first.term):
        return twin, [math.log(min(1, np.exp(reading.score([first.term, twin])).sum())) for reading in readings]
    if HOPELESS < first.certainty < CLEAR and not _INITIALS.fullmatch(first.text):
        terms += [reading.term for reading in readings if reading.term]
        terms += list(compress(first.rivals, favours(first.rivals) > 0))[:12]
    elif "l" in first.text and not knows(first.text):
        terms += filter(knows, _dotted(first.term))
    terms = list(dict.fromkeys(terms))
    scores, lifts = np.array([reading.score(terms) for reading in readings]), favours(terms)
    best = (joint_score(readings, terms) + lifts).argmax()
    weights = np.exp(scores + lifts)
    others = np.delete(weights, best, 1).sum(1) + np.maximum(0, 1 - np.exp(scores).sum(1))
    return terms[best], np.log(weights[:, best] / (weights[:, best] + others * math.exp(DISFAVOUR))).tolist()
