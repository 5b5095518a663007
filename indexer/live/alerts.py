"""Noticing listed words in a stream, once for each appearance."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import accumulate

from engine.folding import fold
from indexer.records import MIN_CONFIDENCE, Hit, Sighting
from indexer.search.matches import REPEAT_SECONDS
from indexer.search.query import Query
from indexer.sightings import hit_of

REMEMBERED = 10_000  # Appearances.


class Lookout:
    """Called with a stream's current lines. An entry must match whole words, though spaces may differ."""

    def __init__(self, entries: Sequence[str], receivers: Sequence[Callable[[Hit], None]]) -> None:
        self.queries = {query.term: query for query in map(Query, entries) if query.term}
        self.longest = max(map(len, self.queries))
        self.receivers = receivers
        self._latest: OrderedDict[tuple[int, str], float] = (
            OrderedDict()
        )  # When each entry was last seen in each stream.
        self._lock = threading.Lock()

    def __call__(self, lines: list[list[Sighting]]) -> None:
        with self._lock:
            for hit in sorted((hit for line in lines for hit in self._hits(line)), key=lambda hit: hit.start):
                last = self._latest.pop(key := (hit.ingest_id, hit.query), None)
                self._latest[key] = max(hit.end, last or 0)
                if last is None or hit.start > last + REPEAT_SECONDS / 2:
                    for receiver in self.receivers:
                        receiver(hit)
                if len(self._latest) > REMEMBERED:
                    self._latest.popitem(last=False)

    def _hits(self, line: Sequence[Sighting]) -> list[Hit]:
        hits = []
        terms, text = [fold(word.text) for word in line], " ".join(word.text for word in line)
        for first in (number for number, term in enumerate(terms) if term):
            for last, term in enumerate(accumulate(terms[first : first + self.longest]), first):
                words = line[first : last + 1]
                if term in self.queries and terms[last] and min(word.confidence for word in words) >= MIN_CONFIDENCE:
                    hits.append(
                        hit_of(words, text, first, self.queries[term].text, 2 + min(word.confidence for word in words))
                    )
        return hits
