"""Classifiers of single characters, trained on Chars74K."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from indexer.errors import InputError
from indexer.extras import need_train_extra
from indexer.filters import Location, as_list
from indexer.media.photo import load_photo

need_train_extra()
from engine.characters import classifiers, data  # noqa: E402


def train(
    chars74k: Location, output: Location, names: Iterable[str] = (), width: float = 0.125, minutes: float = 10
) -> dict[str, classifiers.Figures]:
    """Train the named classifiers, or all, each network for `minutes`. Returns the figures on the validation part."""
    known = ("svm", *classifiers.NETWORKS)
    if not set(names := list(names) or known) <= set(known) or not 0 < width <= 1 or minutes <= 0:
        raise InputError(f"The classifiers are {', '.join(known)}; the width is up to 1, and minutes are more than 0.")
    samples, folder = data.load(Path(chars74k), "training"), Path(output)
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if name == "svm":
            classifiers.train_svm(samples, folder)
        else:
            classifiers.train_network(name, width, samples, minutes, folder)
    return evaluate(chars74k, output, "validation")


def evaluate(chars74k: Location, model: Location, part: str = "test") -> dict[str, classifiers.Figures]:
    if part not in data.PARTS:
        raise InputError(f"The parts are {', '.join(data.PARTS)}.")
    samples = data.load(Path(chars74k), part)
    answers = classifiers.scores(Path(model), samples.pixels)
    return {name: classifiers.figures(own, samples) for name, own in answers.items()}


def classify(pictures: Location | Iterable[Location], model: Location) -> list[str]:
    """Each picture's character, by the ensemble where there is one."""
    pixels = np.stack([data.squared(load_photo(Path(picture))) for picture in as_list(pictures)])
    *_, answers = classifiers.scores(Path(model), pixels).values()
    return [data.CHARACTERS[number] for number in answers.argmax(1)]
