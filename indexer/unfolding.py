"""Putting what a panorama's views showed back into the panorama, with each word once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.geometry import Quad, overlap, size
from indexer.area import Area
from indexer.findings import Findings
from indexer.media.panorama import View
from indexer.records import on_path
from store.records import Polygon, StoredWord

CELL_SECONDS = 2


def _worth(word: StoredWord) -> float:
    """A word at its view's edge is stretched, and may be cut off."""
    quad = np.array(word.polygon, np.float32)
    margin = min(quad.min(), ((word.width, word.height) - quad).min())
    aside = math.dist(quad.mean(0) / (word.width, word.height), (0.5, 0.5))
    cut = margin < 0.6 * size(quad)[1]
    return (word.confidence + 0.01) * (len(word.term) + 0.01) ** 0.7 * (1 - aside / 5) * (0.1 if cut else 1)


def _in_panorama(word: StoredWord, view: View) -> StoredWord:
    def moved(polygon: Polygon) -> Polygon:
        points = view.to_panorama(np.array(polygon)).astype(float)
        return (points - (points[:, 0].min() // view.whole[0] * view.whole[0], 0)).round(1).tolist()

    path = [(time, moved(polygon)) for time, polygon in word.path]
    return replace(word, width=view.whole[0], height=view.whole[1], polygon=moved(word.polygon), path=path)


def _quad_at(word: StoredWord, time: float) -> Quad:
    return np.array(on_path(word.path, time, word.width) if word.path else word.polygon, np.float32)


def _same_place(kept: StoredWord, other: StoredWord) -> bool:
    start, end = max(kept.start, other.start), min(kept.end, other.end)
    if start > end or (start == end > 0 and kept.term != other.term):
        return False
    first, second = (_quad_at(word, (start + end) / 2) for word in (kept, other))
    second[:, 0] += round(float(first[0, 0] - second[0, 0]) / kept.width) * kept.width
    if kept.term == other.term:
        return overlap(first, second) > 0.1
    return end - start >= (other.end - other.start) / 2 and overlap(first, second) > 0.4


def unfolded(seen: Sequence[tuple[View, Findings]], area: Area) -> Findings:
    """The best view of each word stands for the others, for as long as any of them shows it."""
    sightings = [(number, place, word) for number, (_, own) in enumerate(seen) for place, word in enumerate(own.words)]
    kept: dict[int, StoredWord] = {}
    parts: dict[int, list[tuple[int, int]]] = {}  # The view and the place of each sighting that a kept word stands for.
    cells: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    for key, (number, place, flat) in enumerate(sorted(sightings, key=lambda sighting: -_worth(sighting[2]))):
        word = _in_panorama(flat, seen[number][0])
        if not area.holds(word.polygon, word.width, word.height):
            continue
        own = _cells(word)
        near = sorted({rival for cell in own for rival in cells[cell] if rival in kept})
        rivals = [r for r in near if any(view != number for view, _ in parts[r]) and _same_place(kept[r], word)]
        if rivals and kept[rivals[0]].term != word.term:
            continue
        # It may bridge two words that other views saw before and after.
        kept[key], parts[key] = word, [(number, place)]
        best, *others = [*(rival for rival in rivals if kept[rival].term == word.term), key]
        for other in others:
            own |= _cells(kept[other])
            kept[best] = _lengthened(kept[best], kept.pop(other))
            parts[best] += parts.pop(other)
        for cell in own:
            cells[cell].add(best)
    places = {part: key for key, own in parts.items() for part in own}
    order = sorted(kept, key=lambda key: (kept[key].start, kept[key].polygon[0][0]))
    ranks = {old: new for new, old in enumerate(order)}
    lines = [
        tuple(dict.fromkeys(ranks[places[number, place]] for place in line if (number, place) in places))
        for number, (_, own) in enumerate(seen)
        for line in own.lines
    ]
    return Findings([kept[n] for n in order], lines)


def _cells(word: StoredWord) -> set[tuple[int, int]]:
    """The stretches of time, and the slices of the compass, that a word touches."""
    polygons = [word.polygon, *(polygon for _, polygon in word.path)]
    slices = {
        column % 36
        for left, right in ((min(p)[0], max(p)[0]) for p in polygons)
        for column in range(math.floor(36 * left / word.width), math.floor(36 * right / word.width) + 1)
    }
    times = range(int(word.start // CELL_SECONDS), int(word.end // CELL_SECONDS) + 1)
    return {(time, column) for time in times for column in slices}


def _lengthened(kept: StoredWord, other: StoredWord) -> StoredWord:
    steps = [step for step in other.path if not kept.start <= step[0] <= kept.end]
    path = sorted([*(kept.path or [(kept.at, kept.polygon)]), *steps]) if steps else kept.path
    return replace(kept, start=min(kept.start, other.start), end=max(kept.end, other.end), path=path)
