"""Deciding whether a word just read is one that is already being tracked."""

import math
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from engine.geometry import Quad, bounds, centre, direction, edges_of, overlap, size
from engine.words import SURE
from indexer.tracking.track import Track

HIDDEN_SECONDS = 0.6  # A still word gone for longer is a new sighting when it returns.
UNSEEN_SECONDS = 1.3  # The same for a moving word, which blur and glare hide more often.


class Nearby:
    """Tracks, looked up by where they are expected."""

    def __init__(self, tracks: Sequence[Track], time: float) -> None:
        self.tracks = tracks
        self.quads = [track.expected(time) for track in tracks]
        self.edges = bounds(self.quads)
        self._outwards = (self.edges * (1, 1, -1, -1)).T.copy()  # So that one comparison tests all four.

    def within(self, quad: Quad, reach: float) -> list[tuple[Track, Quad]]:
        if not self.tracks:
            return []
        left, top, right, bottom = edges_of(quad)
        limits = np.array([[right + reach], [bottom + reach], [reach - left], [reach - top]])
        (near,) = np.logical_and.reduce(self._outwards < limits).nonzero()
        return [(self.tracks[number], self.quads[number]) for number in near.tolist()]

    def under(self, quad: Quad) -> list[Track]:
        return [track for track, own in self.within(quad, 0) if overlap(quad, own) > 0.45]


def spans(tracks: Sequence[Track], quad: Quad) -> bool:
    """Whether these tracks reach both ends of the quad."""
    if not tracks:
        return False
    length, height = size(quad)
    along = (np.concatenate([track.quad for track in tracks]) - quad[0]) @ direction(quad)
    return bool(along.min() < 0.45 * height and along.max() > length - 0.45 * height)


def same_text(old: Track, new: Track) -> bool:
    """Two clear readings that differ are two words, however alike. A doubtful one may be the other misread."""
    first, second = old.best, new.latest
    a, b = first.reading.term, second.reading.term
    if b in (a, old.latest.reading.term):
        return True
    if not a or not b:
        return not (old.still and new.still)
    if (old.clipped or new.clipped) and not (old.still and new.still) and one_letter_off(a, b):
        return True
    likeness = Levenshtein.normalized_similarity(a, b)
    least = 0.4 if not (old.still and new.still) else 0.7 if (a + b).isalpha() else 1
    if likeness >= least and min(first.confidence, second.confidence) < 0.6:
        return True
    if likeness >= 0.5 and max(
        first.reading.score([b])[0] - first.reading.certainty, second.reading.score([a])[0] - second.reading.certainty
    ) > math.log(0.1):
        return not (old.still and new.still and any(map(str.isdigit, a + b)))
    return False


def one_letter_off(first: str, second: str) -> bool:
    """In numbers and short words one letter is too much of the whole to be taken for a misreading."""
    return min(len(first), len(second)) > 3 and (first + second).isalpha() and Levenshtein.distance(first, second) == 1


def is_lapse(between: Track, title: Track) -> bool:
    """Whether a doubtful word that stood in a title's place, until the title came back, was that title misread."""
    doubtful = title.is_title and between.start > title.start and between.best.confidence < SURE
    return doubtful and one_letter_off(between.best.reading.term, title.best.reading.term)


def has_specks(new: Track, title: Track) -> bool:
    """Whether a doubtful reading is a sure title with a mark or two of its ground taken for letters."""
    term, longer = title.best.reading.term, new.best.reading.term
    return new.best.confidence < SURE < title.best.confidence and term in longer and 0 < len(longer) - len(term) < 3


def spell_together(pieces: Sequence[Track], whole: Track) -> bool:
    """Whether two or more words are another one with spaces in it."""
    ordered = sorted(pieces, key=lambda piece: float(piece.quad[0] @ direction(whole.quad)))
    spelled, term = "".join(piece.best.reading.term for piece in ordered), whole.best.reading.term
    return len(pieces) > 1 and Levenshtein.distance(spelled, term) <= (len(term) // 10 if term.isalpha() else 0)


def is_piece(piece: Track, whole: Track) -> bool:
    """Whether one reading is the start or the end of another, as when a word slides into view or out of it."""
    a, b = piece.latest.reading.term, whole.best.reading.term
    shorter = size(piece.quad)[0] / size(piece.quad)[1] < 0.98 * size(whole.best.quad)[0] / size(whole.best.quad)[1]
    return (
        len(a) < len(b) + (not piece.still)
        and shorter
        and (len(a) < 2 or max(fuzz.ratio(a, b[: len(a)]), fuzz.ratio(a, b[-len(a) :])) >= 66)
    )


def predecessor(new: Track, missing: Nearby, taken: set[Track]) -> Track | None:
    """The nearest of the missing tracks that the new one may continue."""
    length, height = size(new.quad)
    middle = centre(new.quad)
    # A title caught in its first frame passes for moving, and is then expected where the ground behind it went.
    around = missing.within(new.quad, length + 2 * height)
    for old, quad in sorted(around, key=lambda near: math.dist(centre(near[1]), middle)):
        if old in taken or not 0.5 < size(quad)[1] / height < 2:
            continue
        if old.still and new.still:
            placed = math.dist(centre(quad), middle) < max(0.5 * height, 0.15 * length)
        else:
            twin = (
                not old.still and len(new.latest.reading.term) > 2 and old.best.reading.term == new.latest.reading.term
            )
            placed = twin or overlap(quad, new.quad) > 0.3
        if placed and same_text(old, new):
            return old
    return None
