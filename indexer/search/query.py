"""A query, and where it lies in a line. A query is only ever text: it has no syntax."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from engine.folding import fold
from indexer.errors import InputError
from indexer.limits import QUERY_CHARACTERS

_AROUND = ".,:;!?\"'()[]{}<>«»¿¡“”‘’„…*•|"
_folded = lru_cache(maxsize=10_000)(fold)
_IGNORED = re.compile(r"[\s'’‘`\-‐–—]")


def _spelling(text: str) -> str:
    """Folded, but with the marks that tell `3.50` from `350` and `C++` from `C`."""
    words = (word.strip(_AROUND) for word in unicodedata.normalize("NFKC", text).split())
    return "".join(fold(c) or c * (not unicodedata.combining(c)) for c in _IGNORED.sub("", "".join(words)))


@dataclass(frozen=True)
class Placement:
    """A query from word `first` to word `last` of a line. `fit` is 1 for those very words, and less for a part."""

    first: int
    last: int
    fit: float


@dataclass(frozen=True)
class Query:
    text: str

    def __post_init__(self) -> None:
        if len(self.text) > QUERY_CHARACTERS:
            raise InputError(f"The query is past the limit of {QUERY_CHARACTERS} characters.")

    @cached_property
    def term(self) -> str:
        return fold(self.text)

    @cached_property
    def words(self) -> list[str]:
        return [word for word in self.text.split() if fold(word)]

    @cached_property
    def _spelling(self) -> str:
        return _spelling(self.text)

    def fit(self, shown: str) -> float:
        """For text with the query's very letters."""
        plain = self._spelling.isalpha()  # Then a stray mark beside or in the word changes nothing.
        return 1 if plain or shown == self.text or _spelling(shown) == self._spelling else 0.9

    def places(self, words: Sequence[str]) -> Iterator[Placement]:
        terms = list(map(_folded, words))
        squash, edges = "".join(terms), [0, *accumulate(map(len, terms))]
        start = squash.find(self.term) if self.term else -1
        while start >= 0:
            end = start + len(self.term)
            first = bisect_right(edges, start) - 1
            last = bisect_left(edges, end) - 1
            opens, closes = edges[first] == start, edges[last + 1] == end
            if opens and closes:
                yield Placement(first, last, self.fit(" ".join(words[first : last + 1])))
            elif first == last or len(self.words) > 1 or not self._runs_on_by_chance(opens):
                share = len(self.term) / (edges[last + 1] - edges[first])
                yield Placement(first, last, 0.3 * opens + 0.1 * closes + 0.4 * share)
            start = squash.find(self.term, start + 1)

    def _runs_on_by_chance(self, opens: bool) -> bool:
        """`heat` is not in `the atom`, but `16TG` is in `RE16 TGK`."""
        return self.term.isascii() and self.term.isalpha() and not (opens and len(self.term) >= 6)
