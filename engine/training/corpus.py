"""Real training data, decoded once into a work folder and split into training and validation parts."""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.alphabet import ALPHABET
from engine.crops import luma, rectify, resize, to_grey
from engine.folding import fold
from engine.geometry import Picture, Quad, box, enclose, grow, join_lines, line_around, size
from engine.pictures import to_rgb
from engine.training import labelled
from engine.training.labelled import Example, Label

LONGEST_SIDE = 1280
CONTEXT = 0.5  # Kept around a crop's text on every side, in text heights, so that training can move its edges.


@dataclass(frozen=True)
class DataSet:
    place: str
    load: Callable[[Path], Iterable[Example]] = labelled.labelled_folder
    reading: float = 0  # Its share of the reader's real samples.
    detecting: float = 0  # Its share of the detector's real samples.
    exact: bool = True  # Whether its labels keep case, spaces and punctuation.
    held_out: int = 20  # One picture in this many is kept for validation.


PUBLIC_SETS = (
    DataSet("scenes/icdar2015_train", reading=19, detecting=28),
    DataSet("scenes/total_text_train", reading=32, detecting=30),
    DataSet("scenes/icdar2003_train", reading=6, detecting=12, held_out=10),
    DataSet("scenes/born_digital_train", reading=10, detecting=11),
    DataSet("scenes/svt_train", reading=2, exact=False, held_out=2),  # Most of its words have no label: no negatives.
    DataSet("crops/iiit5k_train", reading=9, held_out=10),
    DataSet("extra/wildreceipt", labelled.wildreceipt, reading=12, exact=False, held_out=100),
    DataSet("extra/sroie", labelled.sroie, reading=5, exact=False, held_out=200),
    DataSet("extra/plates_eu", labelled.european_plates, reading=3, exact=False),
    DataSet("extra/plates_vn", labelled.vietnamese_plates, reading=2, exact=False, held_out=100),
    DataSet("extra/msra_td500", labelled.msra, detecting=13),
    DataSet("/usr/share", labelled.wallpapers, detecting=6),
)
# From `indexer label`, and used where they exist. No figure may rest on a model's labels, so none is held out.
MODEL_LABELLED_SETS = (
    DataSet("model_labelled/posters", reading=24, exact=False, held_out=2**32),
    DataSet("model_labelled/photos", reading=12, exact=False, held_out=2**32),
)


@dataclass(frozen=True)
class Crop:
    grey: NDArray[np.uint8]
    quad: Quad  # Where the text lies in `grey`.
    text: str


@dataclass(frozen=True)
class Scene:
    name: str
    labels: tuple[Label, ...]


@dataclass
class Part:
    crops: list[Crop] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)


@dataclass
class PackedSet:
    about: DataSet
    folder: Path
    training: Part
    validation: Part

    def picture(self, scene: Scene) -> Picture:
        return np.load(self.folder / scene.name, mmap_mode="r")


def load_rgb(path: Path) -> Picture:
    """As stored, with no EXIF rotation."""
    with Image.open(path) as image:
        return to_rgb(image)


def quad_of(label: Label) -> Quad:
    """The outline itself if it is four points in reading order, else the rectangle around it."""
    points = label.outline
    if len(points) == 4 and cv2.contourArea(points, oriented=True) > 0 and points[1, 0] > points[0, 0]:
        length, height = size(points)
        if length > 0.6 * height or len(label.text or "") < 3:
            return points
    corners = cv2.boxPoints(cv2.minAreaRect(points))
    sides = [corners[1] - corners[0], corners[2] - corners[1]]
    along = max(
        sides,
        key=lambda side: float((np.hypot(*side) + 1) ** (2 if len(label.text or "") > 2 else -1) * (abs(side[0]) + 1)),
    )
    return enclose(points, along if along[0] >= 0 else -along)


def _cut(picture: Picture, quad: Quad, text: str) -> Iterator[Crop]:
    length, height = size(quad)
    upright = quad[1, 0] - quad[0, 0] > 0.5 * length
    if height >= 5 and upright and 0.17 * len(text) < length / height < 14:
        grey = to_grey(rectify(picture, grow(quad, CONTEXT * height, CONTEXT * height), min(72, round(2 * height))))
        edge = len(grey) * CONTEXT / (1 + 2 * CONTEXT)
        yield Crop(grey, box(edge, edge, grey.shape[1] - edge, len(grey) - edge), text)


def _whole(picture: Picture, text: str) -> Iterator[Crop]:
    """A crop as it is; one that is too stubby for its text is a plate with two rows."""
    height, width = picture.shape[:2]
    if width / height > 0.25 * len(text) or " " not in text:
        rows = [(box(0, 0, width, height), text)]
    elif text.count(" ") == 1 and width < 1.7 * height:
        halves = (box(0, 0, width, 0.54 * height), box(0, 0.46 * height, width, height))
        rows = list(zip(halves, text.split(), strict=True))
    else:
        rows = []
    for quad, row in rows:
        yield from _cut(picture, grow(quad, -0.05 * size(quad)[1], -0.05 * size(quad)[1]), row)


def _crops(picture: Picture, example: Example) -> Iterator[Crop]:
    """Each word alone, and each with the next one or two on its line, unless one of them has no text."""
    if example.text:
        yield from _whole(picture, example.text)
    words = [(quad_of(label), (label.text or "").strip()) for label in example.labels]
    for line in join_lines([quad for quad, _ in words]):
        for start in range(len(line)):
            runs = [line[start : start + 1]] + [line[start : start + 2 + start % 2]] * (start + 1 < len(line))
            for run in (run for run in runs if all(fold(words[i][1]) for i in run)):
                yield from _cut(picture, line_around([words[i][0] for i in run]), " ".join(words[i][1] for i in run))


def shrunk(picture: Picture, labels: Iterable[Label], scale: float) -> tuple[Picture, tuple[Label, ...]]:
    """A scene at that scale, but never enlarged."""
    scale = min(1, scale)
    smaller = resize(picture, round(picture.shape[1] * scale), round(len(picture) * scale))
    return smaller, tuple(Label(label.text, label.outline * scale) for label in labels)


def cache(path: Path, value: object) -> None:
    (partial := path.with_suffix(".partial")).write_bytes(pickle.dumps(value))
    partial.replace(path)


def pack(about: DataSet, work: Path) -> PackedSet:
    """Decode a set into the work folder, unless that has been done."""
    source = Path(about.place).resolve()
    labels_file = source / "labels.jsonl"
    version = zlib.crc32(labels_file.read_bytes()) if about.load is labelled.labelled_folder else 0
    folder = work / "sets" / f"{source.name}-{zlib.crc32(bytes(source), version):08x}"
    if not (listing := folder / "parts.pickle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        training, validation = Part(), Part()
        for number, example in enumerate(about.load(source)):
            part = validation if zlib.crc32(example.path.name.encode()) % about.held_out == 0 else training
            picture = load_rgb(example.path)
            part.crops += (crop for crop in _crops(picture, example) if set(crop.text) <= set(ALPHABET))
            if example.text is None and (
                about.detecting or (part is validation and about.load is labelled.labelled_folder)
            ):
                smaller, labels = shrunk(picture, example.labels, LONGEST_SIDE / max(picture.shape))
                np.save(folder / f"{number}.npy", smaller)
                part.scenes.append(Scene(f"{number}.npy", labels))
        cache(listing, (training, validation))
    return PackedSet(about, folder, *pickle.loads(listing.read_bytes()))


def text_free_patches(sets: Sequence[PackedSet], count: int = 6000) -> list[NDArray[np.uint8]]:
    """Grey 64×256 pieces of the training scenes that touch no label, and some noise: grounds and inks for text."""
    dice = np.random.default_rng(0)
    scenes = [(packed, scene) for packed in sets if packed.about.detecting for scene in packed.training.scenes]
    patches = [resize(dice.integers(256, size=(cells, 4 * cells), dtype=np.uint8), 256, 64) for cells in range(1, 33)]
    for index in dice.integers(len(scenes), size=count) if scenes else ():
        packed, scene = scenes[index]
        picture = packed.picture(scene)
        height = int(dice.integers(20, 100))
        x, y = (int(dice.integers(max(1, room))) for room in (picture.shape[1] - 4 * height, len(picture) - height))
        spans = ((label.outline.min(0), label.outline.max(0)) for label in scene.labels)
        if not any((low < (x + 4 * height, y + height)).all() and (high > (x, y)).all() for low, high in spans):
            patch = np.ascontiguousarray(picture[y : y + height, x : x + 4 * height])
            patches.append(resize(luma(patch), 256, 64))
    return patches
