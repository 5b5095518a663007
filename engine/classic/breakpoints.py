"""Fitting words to response maps: the best breakpoints between their characters, by dynamic programming."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.classic.network import CASED, PLAIN
from engine.classic.responses import Map, Responses

WIDEST = 24  # Columns that one character may take: twice the crop's height.
MARGIN = 2  # Columns expected beyond each end of the word.
FLOOR = 1e-4
IMPOSSIBLE = -30.0
_WIDTHS = dict.fromkeys("ijl1", 0.55) | dict.fromkeys("ftr", 0.85) | dict.fromkeys("mw", 1.35)


class Weights(NamedTuple):
    """Of each term, beside 1 for the plain character at its centre. The search for them starts here."""

    placement: float = 1  # A breakpoint's distance from where it is expected.
    edge: float = 1  # The first and last breakpoints' distance from the crop's edges.
    gap: float = 0.3  # No text at a breakpoint.
    bigram: float = 0.2  # The bigram at a breakpoint.
    cased: float = 0.3  # The character, by the case-sensitive head.
    ink: float = 0.2  # Some text at a character's centre.
    width: float = 1  # A character's deviation from its expected width.
    rescue: float = 0.3  # The bigrams on both sides, standing in for an unclear character.


class Terms(NamedTuple):
    """For words of one length. A breakpoint at x lies just before column x."""

    unary: Map  # (words, breakpoints, x)
    pairwise: Map  # (words, characters, width - 1, x): the character ends at x.


def terms_of(words: Sequence[str], responses: Responses, weights: Weights) -> Terms:
    columns = responses.plain.shape[1]
    x, widths = np.arange(columns + 1), np.arange(1, min(WIDEST, columns) + 1)[:, None]
    before, after = np.maximum(x - 1, 0), np.minimum(x, columns - 1)
    starts = np.maximum(x - widths, 0)
    centres = np.minimum((starts + x) // 2, columns - 1)
    plain = responses.plain[[[1 + PLAIN.index(c) for c in word] for word in words]]
    small, large = (
        responses.cased[[[1 + CASED.index(c) for c in case(word)] for word in words]] for case in (str.lower, str.upper)
    )
    classes = responses.bigram_classes
    pairs = np.array([[0, *(classes.get(word[i : i + 2], 0) for i in range(len(word)))] for word in words])
    bigrams = np.where(pairs[..., None], responses.bigrams[pairs][..., after], np.float32(0.02))
    expected = np.array([[0] + [_WIDTHS.get(c, 1) for c in word] for word in words], np.float32)
    expected *= max(columns - 2 * MARGIN, 1) / expected.sum(1, keepdims=True)

    def log(chances: Map) -> Map:
        return np.log(chances + np.float32(FLOOR))

    astray = (x.astype(np.float32) - MARGIN - expected.cumsum(1)[..., None]) / 12  # In heights.
    unary = weights.gap * log((responses.plain[0, before] + responses.plain[0, after]) / 2)
    unary = unary + weights.bigram * log(bigrams) * (pairs[..., None] > 0) - weights.placement * astray**2
    unary[:, 1:-1] += weights.bigram * np.log(0.02) * (pairs[:, 1:-1, None] == 0)
    unary[:, [0, -1]] -= weights.edge * np.abs(astray[:, [0, -1]])
    sides = np.sqrt(bigrams[:, :-1][..., starts] * bigrams[:, 1:, None])
    pairwise = log((plain[..., centres] + weights.rescue * sides) / np.float32(1 + weights.rescue))
    pairwise += (weights.cased * log(small + large) + weights.ink * log(1 - responses.plain[0]))[..., centres]
    pairwise -= weights.width * np.log(widths.astype(np.float32) / expected[:, 1:, None, None]) ** 2
    pairwise[..., x < widths] = -np.inf
    return Terms(unary, pairwise)


def best_breakpoints(terms: Terms) -> tuple[Map, NDArray[np.intp]]:
    """Each word's best sum of terms, and its breakpoints."""
    words, length, widest, places = terms.pairwise.shape
    starts = np.maximum(np.arange(places) - np.arange(1, widest + 1)[:, None], 0)
    best, chosen = terms.unary[:, 0], []
    for character in range(length):
        options = best[:, starts] + terms.pairwise[:, character]
        chosen.append(options.argmax(1) + 1)
        best = options.max(1) + terms.unary[:, character + 1]
    breakpoints = [best.argmax(1)]
    for widths in reversed(chosen):
        breakpoints.append(np.maximum(breakpoints[-1] - widths[np.arange(words), breakpoints[-1]], 0))
    return best.max(1), np.stack(breakpoints[::-1], 1)


class Fit(NamedTuple):
    score: float  # The mean of the terms over the breakpoints: at most 0.
    breakpoints: list[float]  # Fractions of the crop's width. None where the word cannot be there.


def fit(words: Sequence[str], responses: Responses, weights: Weights) -> list[Fit]:
    """Words are folded. Those of one length are fitted together."""
    columns, lengths = responses.plain.shape[1], defaultdict(list)
    for word in words:
        if word and set(word) <= set(PLAIN) and len(word) <= columns:
            lengths[len(word)].append(word)
    fits: dict[str, Fit] = {}
    for length, alike in lengths.items():
        sums, breakpoints = best_breakpoints(terms_of(alike, responses, weights))
        scores = (sums / (length + 1)).clip(IMPOSSIBLE, 0).tolist()
        fits.update(zip(alike, map(Fit, scores, (breakpoints / columns).tolist()), strict=True))
    return [fits.get(word, Fit(IMPOSSIBLE, [])) for word in words]
