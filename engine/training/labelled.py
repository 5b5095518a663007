"""Labelled pictures, from a folder with `labels.jsonl` or from the public sets that have formats of their own."""

import csv
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.geometry import axes, box


@dataclass(frozen=True)
class Label:
    """`text` is None for something that is neither a legible word nor background."""

    text: str | None
    outline: NDArray[np.float32]


@dataclass(frozen=True)
class Example:
    """A scene with its `labels`, or a crop with its `text`."""

    path: Path
    labels: tuple[Label, ...] = ()
    text: str | None = None


def _points(values: object) -> NDArray[np.float32]:
    return np.asarray_chkfinite(values, np.float32).reshape(-1, 2)


def _text(value: str | float) -> str:
    """A spreadsheet may have made a number of it. A null raises an `AttributeError`."""
    return normalize("NFC", " ".join((str(value) if isinstance(value, int | float) else value).split()))


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def labelled_folder(folder: Path) -> Iterator[Example]:
    listing = folder / "labels.jsonl"
    for number, line in enumerate(listing.read_text("utf-8-sig", "surrogateescape").split("\n"), 1):
        try:
            if line.strip():
                yield _example(folder, json.loads(line.encode()))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise EngineError(
                f"{listing}, line {number}: not UTF-8 JSON with `image`, and `text` or `words` with polygons."
            ) from error


def _example(folder: Path, row: dict[str, Any]) -> Example:
    path = folder / row["image"].replace("\\", "/")
    if "words" not in row:
        return Example(path, text=_text(row.get("text_punct", row["text"])))
    texts = (None if word.get("ignore") else _text(word["text"]) for word in row["words"])
    return Example(
        path, tuple(Label(text, _points(word["polygon"])) for text, word in zip(texts, row["words"], strict=True))
    )


def wildreceipt(folder: Path) -> Iterator[Example]:
    for row in map(json.loads, _lines(folder / "test.txt")):
        corners = ((line["text"], _points(line["box"])) for line in row["annotations"])
        if (path := folder / row["file_name"]).exists():  # One name is garbled.
            yield Example(path, tuple(Label(text, box(*p.min(0), *p.max(0))) for text, p in corners))


def sroie(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.glob("box/*.csv")):
        rows = (line.split(",", 8) for line in _lines(path))
        yield Example(folder / "img" / f"{path.stem}.jpg", tuple(Label(row[8], _points(row[:8])) for row in rows))


def european_plates(folder: Path) -> Iterator[Example]:
    for listing in sorted(folder.glob("*_list.txt")):
        for name, text in csv.reader(_lines(listing), delimiter="\t"):
            yield Example(folder / name, text=text)


def vietnamese_plates(folder: Path) -> Iterator[Example]:
    for row in csv.DictReader(_lines(folder / "label_cropped.csv")):
        yield Example(folder / "cropped" / row["Name"], text=row["Label"])


def msra(folder: Path) -> Iterator[Example]:
    """Its boxes hold whole lines without their text, so only what lies outside them teaches."""
    for path in sorted(folder.glob("*/*.gt")):
        labels = []
        for line in _lines(path):
            x, y, width, height, angle = map(float, line.split()[2:])
            turned = box(-width, -height, width, height) / 2 @ axes(np.array([math.cos(angle), math.sin(angle)]))
            labels.append(Label(None, _points(turned + [x + width / 2, y + height / 2])))
        yield Example(path.with_suffix(".JPG"), tuple(labels))


def wallpapers(folder: Path) -> Iterator[Example]:
    """Text-free pictures from Debian's `mate-backgrounds` and `plasma-workspace-wallpapers`, under `/usr/share`."""
    plasma = (
        max(sizes.iterdir(), key=lambda path: path.stat().st_size) for sizes in folder.glob("wallpapers/*/*/images")
    )
    yield from map(Example, sorted([*folder.glob("backgrounds/mate/nature/*.jpg"), *plasma]))
