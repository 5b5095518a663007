"""Figures on the held-out part of the training sets, and the calibration of confidence on it."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.crops import rectify, with_margin
from engine.folding import fold
from engine.geometry import overlap
from engine.model import Calibration, Model
from engine.spotter import spot
from engine.training.corpus import PackedSet, quad_of
from engine.training.labelled import Label
from engine.words import Spotting

Mark = tuple[Spotting, bool]  # A word, and whether it is right.


def crop_accuracy(model: Model, packed: PackedSet) -> float:
    """The share of held-out crops read right, without regard to case, accents or punctuation."""
    crops = packed.validation.crops
    readings = model.read([rectify(np.dstack([crop.grey] * 3), with_margin(crop.quad)) for crop in crops])
    return float(np.mean([reading.term == fold(crop.text) for reading, crop in zip(readings, crops, strict=True)]))


def marked(words: Sequence[Spotting], labels: Sequence[Label]) -> Iterator[Mark]:
    """Whether each word is right. Words on illegible labels are left out."""
    quads = [quad_of(label) for label in labels]
    for word in (word for word in words if word.reading.term):
        under = [label.text for label, quad in zip(labels, quads, strict=True) if overlap(word.quad, quad) > 0.5]
        right = any(text and fold(text) == word.reading.term for text in under)
        if right or None not in under:
            yield word, right


def scene_marks(model: Model, packed: PackedSet) -> tuple[list[Mark], int]:
    """The marked words of a set's held-out scenes, and how many words are labelled."""
    scenes = packed.validation.scenes
    marks = [mark for scene in scenes for mark in marked(spot(model, np.array(packed.picture(scene))), scene.labels)]
    return marks, sum(bool(fold(label.text or "")) for scene in scenes for label in scene.labels)


def best_f(marks: Sequence[Mark], labelled: int) -> float:
    right = np.cumsum([ok for _, ok in sorted(marks, key=lambda mark: -mark[0].confidence)])
    return float((2 * right / (np.arange(1, len(right) + 1) + labelled)).max(initial=0))


def calibrate(marks: Sequence[Mark]) -> list[float]:
    """Logistic regression by Newton's method, with a light ridge."""
    features = np.array(
        [Calibration.features(w.reading.certainty, w.belief, w.length(w.reading.term)) for w, _ in marks]
    )
    right = np.array([ok for _, ok in marks])
    weights = np.zeros(features.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * chance * (1 - chance)) @ features + 0.05 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (right - chance) - 0.05 * weights)
    return [float(weight) for weight in weights]
