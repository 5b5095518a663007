"""What one stretch of footage showed, as rows for the store."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from engine import geometry
from engine.folding import fold
from engine.geometry import Quad, grow, part
from engine.model import Model
from engine.verdict import Verdict, decide
from indexer.records import MIN_CONFIDENCE
from indexer.settings import Settings
from indexer.tracking.track import Track
from store.records import Polygon, StoredWord

CLEAR = math.log(0.999)  # A reading this certain is never offered as a near match for another word.
LEAST_LISTED = 0.02  # With only listed words kept, a word less likely than this is simply another word.
LEAST_UNREAD = 0.75  # The detector's belief above which a region that could not be read is kept as unread.


@dataclass
class Findings:
    words: list[StoredWord] = field(default_factory=list)
    lines: list[tuple[int, ...]] = field(default_factory=list)  # Places in `words`.
    start: float = 0
    end: float = 0
    damaged: bool = False

    def extend(self, later: Findings) -> None:
        self.lines += (tuple(len(self.words) + place for place in line) for line in later.lines)
        self.words += later.words

    def add_line(self, places: Sequence[int]) -> None:
        """Weak readings at a line's ends are mostly stray marks, and are left out of it."""
        sure = [number for number, place in enumerate(places) if self.words[place].confidence >= MIN_CONFIDENCE]
        if sure:
            self.lines.append(tuple(place for place in places[sure[0] : sure[-1] + 1] if self.words[place].text))

    def add_words(self, words: Iterable[StoredWord]) -> list[int]:
        """Each word is at least a line of its own, so that any part of it can be found."""
        first = len(self.words)
        self.words += words
        places = list(range(first, len(self.words)))
        self.lines.append(tuple(place for place in places if self.words[place].text))
        return places


def polygon_of(quad: Quad, size: tuple[int, int]) -> Polygon:
    """Boxes hug large letters more closely than people draw them, so those get a little room above and below."""
    quad = grow(quad, 0, max(0, 0.06 * geometry.size(quad)[1] - 0.6))
    return [[round(min(max(x, 0), size[0]), 1), round(min(max(y, 0), size[1]), 1)] for x, y in quad.tolist()]


def stored_words(
    verdict: Verdict | None, settings: Settings, size: tuple[int, int], track: Track | None = None
) -> Iterator[StoredWord]:
    """Nothing, one word, or the words of a listed phrase. Without a track it is a photo's word."""
    if verdict is None or (settings.lexicon_only and verdict.confidence < LEAST_LISTED):
        return
    view = verdict.clearest
    if not verdict.text and view.belief < LEAST_UNREAD:
        return
    start, end, at, path = (track.start, track.end, track.views[view], track.path) if track else (0, 0, 0, [])
    for text, low, high in verdict.words():
        whole = text == verdict.text
        yield StoredWord(
            text=text,
            read_as=verdict.read_as,
            term=fold(text),
            free_term=view.reading.term if whole else fold(text),
            listed=verdict.listed,
            doubtful=whole
            and bool(fold(text))
            and (view.reading.certainty < CLEAR or verdict.confidence < MIN_CONFIDENCE),
            confidence=round(verdict.confidence, 4),
            start=round(start, 4),
            end=round(end, 4),
            at=round(at, 4),
            width=size[0],
            height=size[1],
            polygon=polygon_of(part(view.quad, low, high), size),
            path=[(round(time, 4), polygon_of(part(quad, low, high), size)) for time, quad in path if len(path) > 1],
            evidence=view.reading.evidence.to_bytes(),
            snapshot=track.snapshot if track else None,
        )


def add_tracks(
    findings: Findings,
    tracks: Iterable[Track],
    lines: Iterable[Sequence[Track]],
    model: Model,
    settings: Settings,
    size: tuple[int, int],
) -> dict[Track, list[int]]:
    """Returns each track's places in the findings. Words are added by their start, then in reading order."""
    lines = list(lines)
    order = {track: number for number, track in enumerate(dict.fromkeys(track for line in lines for track in line))}
    places = {}
    for track in sorted(tracks, key=lambda track: (track.start, order.get(track, 0))):
        verdict = None if track.withdrawn else decide(model, list(track.views), settings.lexicon, settings.lexicon_only)
        places[track] = findings.add_words(stored_words(verdict, settings, size, track))
    for line in lines:
        findings.add_line([place for track in line for place in places.get(track, ())])
    return places
