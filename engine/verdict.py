"""The final word on a word: merge its readings, then consult the vocabulary and the lexicon."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine import vocabulary
from engine.crops import in_own_length
from engine.folding import fold
from engine.lexicon import Lexicon, joint_score
from engine.model import Model
from engine.spelling import respelled
from engine.words import Spotting


@dataclass(frozen=True)
class Verdict:
    text: str  # Empty for text that could not be read. It has spaces only between listed words.
    read_as: str
    confidence: float
    listed: bool
    clearest: Spotting

    def words(self) -> Iterator[tuple[str, float, float]]:
        """Each word of the text, and the fractions of the whole length at which it starts and ends."""
        extent = self.clearest.reading.extent(fold(self.text))
        start, end = (in_own_length(self.clearest.quad, share) for share in extent) if extent else (0, 1)
        position, step = 0, (end - start) / max(1, len(self.text))
        for word in self.text.split(" "):
            yield word, start + position * step, end - (len(self.text) - position - len(word)) * step
            position += len(word) + 1


def decide(
    model: Model, spottings: Sequence[Spotting], lexicon: Lexicon | None, lexicon_only: bool, whole: bool = False
) -> Verdict:
    """One verdict from several views of the same word.

    With `lexicon_only` it is always a listed word or, unless it must stay `whole`, two that were run together.
    """
    views = sorted(spottings, key=lambda view: -view.confidence)
    views = [view for view in views if view.confidence >= views[0].confidence / 3]
    if len(terms := list(dict.fromkeys(view.reading.term for view in views))) > 1:
        agreed = terms[joint_score([view.reading for view in views], terms).argmax()]
        views.sort(key=lambda view: view.reading.term != agreed)
    clearest, readings = views[0], [view.reading for view in views]
    free = clearest.reading

    def confidence(term: str, scores: Iterable[float]) -> float:
        each = (view.chance(model, term, score) for score, view in zip(scores, views, strict=True))
        best = sorted(each, reverse=True)[:2]
        return (2 * best[0] + best[-1]) / 3

    def as_seen(term: str) -> float:
        return confidence(term, (float(reading.score([term])[0]) for reading in readings))

    if model.reconsiders and vocabulary.is_wordlike(free):
        likeliest, scores = vocabulary.likeliest(readings)
        read_as, sureness = respelled(free.text, likeliest), confidence(likeliest, scores)
    else:
        read_as, sureness = free.text, as_seen(free.term) if free.text else 0

    if lexicon and lexicon_only and not whole and (two := lexicon.parted(read_as)) and not vocabulary.knows(read_as):
        return Verdict(two, read_as, sureness, True, clearest)
    term = lexicon and (lexicon.nearest(readings) if lexicon_only else lexicon.guide(readings))
    if not lexicon or not term:
        return Verdict(read_as, read_as, sureness, False, clearest)
    # Being listed raises the odds, by less for short words, which many stray marks resemble.
    chance = min(max(as_seen(term), sureness * (term == fold(read_as))), 1 - 1e-9)
    favour = lexicon.favour * min(1, (len(term) - 1) / 6)
    if lexicon_only:  # In a blur every letter costs something, though a long word seldom fits one by chance.
        favour += 0.4 * free.letter_bonus * (min(len(term), 12) - 5) * (1 - math.exp(free.certainty))
    odds = chance / (1 - chance) * math.exp(favour) * bool(free.term)
    return Verdict(lexicon.as_shown(term, free.text), read_as, odds / (1 + odds), True, clearest)
