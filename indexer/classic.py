"""The 2014 paper's tools: mining labelled crops from titled pictures, annotating characters, and visualising."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from engine.crops import rectify, with_margin
from engine.folding import fold
from engine.geometry import Picture, Quad, box, overlap, size
from engine.loading import load_model
from engine.spotter import spot
from indexer.errors import USER_ERRORS, InputError, describe
from indexer.extras import need_train_extra
from indexer.filters import Location
from indexer.labelled import add_label, add_picture, new_folder
from indexer.media.photo import load_photo
from indexer.records import MIN_CONFIDENCE
from indexer.textfiles import titles

need_train_extra()
from engine.classic import visuals, weak  # noqa: E402
from engine.classic.annotation import character_boxes  # noqa: E402
from engine.classic.model import MaxoutSpotter  # noqa: E402
from engine.training import corpus, labelled  # noqa: E402

log = logging.getLogger(__name__)
SHORTEST_MINED = 3


def _maxout(model: Location) -> MaxoutSpotter:
    if not isinstance(loaded := load_model(os.fspath(model), "cpu"), MaxoutSpotter):
        raise InputError(f"{model} is not a maxout model.")
    return loaded


def _corners(quad: Quad) -> list[list[float]]:
    return quad.astype(float).round(1).tolist()


def mine(table: Location, output: Location, spotter: Location = "builtin") -> int:
    """Keep each spotted word that is in its picture's title and has as many shapes as letters. Returns how many."""
    titled, folder, count = titles(Path(table)), new_folder(output), 0
    (folder / "characters").mkdir()
    model, aligner = (None, None) if spotter == "swt" else (load_model(os.fspath(spotter)), _maxout("maxout"))

    def candidates(picture: Picture, wanted: set[str]) -> Iterator[tuple[str, Quad, list[Quad]]]:
        if not (model and aligner):
            yield from weak.spot_weakly(picture)
            return
        for word in spot(model, picture):
            if word.reading.term in wanted and word.confidence > MIN_CONFIDENCE:
                boxes = character_boxes(aligner, picture, word.quad, word.reading.text)
                yield word.reading.text, word.quad, [quad for _, quad in boxes]

    for path, title in titled.items():
        try:
            picture = load_photo(path)
        except USER_ERRORS as error:
            log.warning(describe(error))
            continue
        wanted = {term for word in title.split() if len(term := fold(word)) >= SHORTEST_MINED}
        kept: list[Quad] = []
        for text, quad, boxes in candidates(picture, wanted):
            letters = [character for character in text if fold(character)]
            whole = fold(text) in wanted and len(letters) == len(boxes) and " " not in text
            if whole and all(overlap(quad, other) < 0.5 for other in kept):
                kept.append(quad)
                count, height = count + 1, max(8, round(size(quad)[1]))
                origin = {"source": os.fspath(path), "polygon": _corners(quad)}
                add_picture(folder, f"{count}.png", rectify(picture, with_margin(quad), height), text=text, **origin)
                for number, (letter, own) in enumerate(zip(letters, boxes, strict=True)):
                    add_picture(
                        folder / "characters", f"{count}-{number}.png", rectify(picture, own, height), text=letter
                    )
    return count


def annotate(data: Location, output: Location, model: Location = "maxout") -> int:
    """Write a labelled folder's labels anew, with each word's `characters`. Returns how many there are."""
    examples, aligner = list(labelled.labelled_folder(Path(data))), _maxout(model)
    folder, count = new_folder(output), 0

    def fitted(picture: Picture, quad: Quad, text: str) -> dict[str, Any]:
        nonlocal count
        count += len(boxes := character_boxes(aligner, picture, quad, text))
        return {"text": text, "characters": [{"text": letter, "polygon": _corners(own)} for letter, own in boxes]}

    for example in examples:
        picture = corpus.load_rgb(example.path)
        row: dict[str, Any] = {"image": os.path.relpath(example.path.resolve(), folder.resolve())}
        if example.text is not None:
            row |= fitted(picture, box(0, 0, picture.shape[1], len(picture)), example.text)
        else:
            row["words"] = [
                {"polygon": _corners(label.outline), "ignore": label.text is None}
                | fitted(picture, corpus.quad_of(label), label.text or "")
                for label in example.labels
            ]
        add_label(folder, row)
    return count


def visualize(
    what: str, output: Location, picture: Location | None = None, text: str | None = None, model: Location = "maxout"
) -> None:
    """`what` is a picture's `saliency`, a cropped `word`'s responses, or the `classes`."""
    if what not in ("saliency", "word", "classes") or (picture is None) != (what == "classes"):
        raise InputError("Ask for `saliency PICTURE`, `word PICTURE` or `classes`.")
    if Path(output).suffix.lower() not in (".png", ".jpg"):
        raise InputError(f"{output}: the name must end in .png or .jpg.")
    if picture and Path(output).exists() and Path(output).samefile(picture):
        raise InputError(f"{output} is the picture itself: choose another name.")
    if picture is None:
        drawn = visuals.class_pictures(_maxout(model))
    elif what == "word":
        drawn = visuals.word_picture(_maxout(model), load_photo(Path(picture)), text)
    else:
        drawn = visuals.saliency_picture(_maxout(model), load_photo(Path(picture)))
    Image.fromarray(drawn).save(output)
