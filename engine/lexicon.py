"""A list of expected words, and the choice between a listed word and a free reading."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from engine.errors import EngineError
from engine.folding import fold
from engine.model import Reading
from engine.spelling import in_case_of

SHORTLIST = 64


class Lexicon:
    """Entries are words or phrases. A phrase lists each of its words, and is also known with its spaces lost."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.spellings: dict[str, str] = {}
        phrases = {}
        for entry in entries:
            for word in (words := entry.split()):
                self.spellings.setdefault(fold(word), word)
            if len(words) > 1:
                phrases[fold(entry)] = " ".join(words)
        self.spellings = phrases | self.spellings
        self.spellings.pop("", None)
        if not self.spellings:
            raise EngineError("The lexicon has no words.")
        # How many times likelier a listed word is than a look-alike, before seeing it. Long lists say less.
        self.favour = math.log(min(30, max(4, 1e5 / len(self.spellings))))

    @cached_property
    def digest(self) -> str:
        return sha256("\n".join(sorted(self.spellings.values())).casefold().encode(errors="replace")).hexdigest()

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        terms = defaultdict(list)
        for term in self.spellings:
            terms[len(term)].append(term)
        return terms

    def unreadable(self, alphabet: str) -> list[str]:
        """The entries with a letter that a model with this alphabet can never read."""
        missing = set("".join(self.spellings)) - set(fold(alphabet))
        return (
            [spelling for term, spelling in self.spellings.items() if not missing.isdisjoint(term)] if missing else []
        )

    def guide(self, readings: Sequence[Reading]) -> str | None:
        """The listed term that the readings of one word support, if any. The first reading has the free text."""
        free = readings[0].term
        if free in self.spellings:
            return free
        own = float(joint_score(readings, [free])[0])
        if len(free) < 3 or math.log(1.0001 - math.exp(own)) + self.favour < own:  # Too clear for any rival to win.
            return None
        edits = 1 if len(free) < 5 else 2
        lists = (self._by_length.get(length, ()) for length in range(len(free) - 1, len(free) + 2))
        near = [
            term
            for terms in lists
            for term, _, _ in process.extract(
                free, terms, scorer=Levenshtein.distance, score_cutoff=edits, limit=SHORTLIST
            )
        ]
        term, score = _best(readings, near) if near else (None, -math.inf)
        return term if score + self.favour > own else None

    def nearest(self, readings: Sequence[Reading]) -> str:
        """The likeliest listed term, however unlikely."""
        if (free := readings[0].term) in self.spellings and readings[0].certainty > math.log(0.5):
            return free
        near = process.extract(free, self.spellings.keys(), scorer=Levenshtein.normalized_similarity, limit=SHORTLIST)
        return _best(readings, [term for term, _, _ in near], readings[0].letter_bonus)[0]

    def parted(self, text: str) -> str | None:
        """The text with a space, if it is not listed itself but is two listed words run together."""
        for place in () if fold(text) in self.spellings else range(len(text), 0, -1):
            first, second = text[:place], text[place:]
            if all(len(term := fold(half)) > 2 and term in self.spellings for half in (first, second)):
                return f"{first} {second}"
        return None

    def as_shown(self, term: str, free_text: str) -> str:
        """Spell a listed term in the case of the free reading, keeping the accents and punctuation that were read."""
        listed = self.spellings[term]
        return free_text if fold(free_text) == term and " " not in listed else in_case_of(free_text, listed)


def joint_score(readings: Sequence[Reading], terms: Sequence[str]) -> NDArray[np.float64]:
    """Each term's log-probability over several readings of one word: a mean in which one bad view has no veto."""
    scores = np.array([reading.score(terms) for reading in readings])
    return np.asarray(3 * np.log(np.exp(scores / 3).mean(0)))


def _best(readings: Sequence[Reading], terms: list[str], letter_bonus: float = 0) -> tuple[str, float]:
    scores = joint_score(readings, terms) + letter_bonus * np.array(list(map(len, terms)))
    score, term = max(zip(scores.tolist(), terms, strict=True))
    return term, score
