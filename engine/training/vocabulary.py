"""Writes the table of word frequencies: `python -m engine.training.vocabulary`."""

import math
from collections import defaultdict

import numpy as np
from wordfreq import get_frequency_dict

from engine.folding import fold
from engine.training.phrases import OTHER_LANGUAGES
from engine.vocabulary import STEPS, TABLE, checksums


def _commonness(language: str, rarest: float) -> dict[str, float]:
    """Powers of ten in a thousand million words, for the folded words above `rarest`."""
    shares: defaultdict[str, float] = defaultdict(float)
    for word, share in get_frequency_dict(language).items():
        if word.replace("'", "").isalpha() and (term := fold(word)).isascii():
            shares[term] += share
    return {term: power for term, share in shares.items() if (power := math.log10(share) + 9) > rarest}


def main() -> None:
    powers = _commonness("en", 1.5)
    for language in OTHER_LANGUAGES:  # Each is taken to be a tenth as common as English.
        for term, power in _commonness(language, 3.5).items():
            powers[term] = max(powers.get(term, 0), power - 1)
    known, places = np.unique(checksums(terms := sorted(powers, key=lambda term: -powers[term])), return_index=True)
    np.savez(TABLE, checksums=known, frequencies=np.array([round(STEPS * powers[terms[p]]) for p in places], np.uint8))


if __name__ == "__main__":
    main()
