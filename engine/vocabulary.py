"""How common words are, which settles a doubtful letter: `HARBOP` is more likely `HARBOR`.

The table holds a checksum of each folded word and its frequency, so it can be asked about a word but not listed.
The constants were chosen on held-out crops and scenes, beside generated plates and made-up names.
"""

import math
import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.model import Reading

TABLE = Path(__file__).parent / "weights" / "vocabulary.npz"
STEPS = 16  # Frequencies are stored as this many steps for each power of ten in a thousand million words.
CLEAR = math.log(0.95)  # A reading this certain is never changed, whatever it spells.
HOPELESS = -9
DISFAVOUR = 0.5  # The log-odds that letters lose when they spell no word.
_NO_WORD = re.compile(r"\w[./_:@\\]+\w|\d.*\d.*\d")  # An address, a file's name, a number or a plate.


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


def is_wordlike(reading: Reading) -> bool:
    term = reading.term
    return term.isascii() and len(term) > max(1, 2 * sum(map(str.isdigit, term))) and not _NO_WORD.search(reading.text)


def rivals(reading: Reading) -> list[str]:
    """The words that a doubtful reading may be."""
    if not HOPELESS < reading.certainty < CLEAR:
        return []
    terms = reading.evidence.likeliest(48)
    return [term for term, favour in zip(terms, favours(terms).tolist(), strict=True) if favour > 0][:12]


def chances(reading: Reading, terms: Sequence[str]) -> NDArray[np.float64]:
    """Each term's log-probability, with the frequencies taken into account. The terms include the likely words."""
    seen = np.exp(reading.score(terms))
    weighted = seen * np.exp(favours(terms))
    others = weighted.sum() - weighted + max(0, 1 - seen.sum())
    return np.asarray(np.log(weighted / (weighted + others * math.exp(DISFAVOUR))))
