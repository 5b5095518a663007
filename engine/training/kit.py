"""Training on a machine that has a GPU but no network, fonts or data: only torch, NumPy, OpenCV and Pillow.

    python -m engine.training.kit pack --public DATA
    python -m engine.training.kit train reader --minutes 20 --output OUT

A kit is made of pickles: use only kits that you packed yourself.
"""

import argparse
import lzma
import pickle
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import cv2
import numpy as np

from engine.geometry import Picture, size
from engine.training.corpus import Crop, PackedSet, Part, Scene, quad_of, shrunk
from engine.training.damage import Pixels
from engine.training.loop import Schedule, show_progress
from engine.training.materials import Materials
from engine.training.run import train_network

FILE_BYTES = 8_000_000
CROPS, SCENES = 2500, 250  # The most that a set brings for each point of its share.
SCENE_SIDE, SMALLEST_TEXT = 640, 18  # A scene is shrunk until it reaches either.
Item = TypeVar("Item")


@dataclass
class UnpackedSet(PackedSet):
    pictures: dict[str, Picture] = field(default_factory=dict)

    def picture(self, scene: Scene) -> Picture:
        return self.pictures[scene.name]


def _encoded(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def _decoded(encoded: bytes, flags: int = cv2.IMREAD_GRAYSCALE) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), flags))


def _small_crop(quality: int, crop: Crop) -> tuple[Any, ...]:
    return _encoded(crop.grey, quality), crop.quad.tolist(), crop.text


def _small_scene(packed: PackedSet, scene: Scene) -> tuple[Any, ...]:
    picture = np.array(packed.picture(scene))
    smallest = min((size(quad_of(label))[1] for label in scene.labels if label.text), default=np.inf)
    scale = max(SCENE_SIDE / max(picture.shape), SMALLEST_TEXT / max(smallest, 1))
    smaller, labels = shrunk(picture, scene.labels, scale)
    return _encoded(smaller, 60), Scene(scene.name, labels)


def _some(items: Sequence[Item], most: float) -> list[Item]:
    return Random(0).sample(items, min(len(items), int(most)))


def _write(kit: Path, name: str, value: object) -> None:
    whole = lzma.compress(pickle.dumps(value), preset=1)
    for old in kit.glob(f"{name}-*"):
        old.unlink()
    for start in range(0, len(whole), FILE_BYTES):
        (kit / f"{name}-{start // FILE_BYTES:03}").write_bytes(whole[start : start + FILE_BYTES])


def _read(kit: Path, name: str) -> Any:
    return pickle.loads(lzma.decompress(b"".join(map(Path.read_bytes, sorted(kit.glob(f"{name}-*"))))))


def pack(materials: Materials, kit: Path) -> None:
    """Files named `common`, with typefaces and words, and files named after each network, with its real data."""
    kit.mkdir(parents=True, exist_ok=True)
    coarse = [
        replace(face, glyphs={c: g._replace(ink=(g.ink // 26 + 1) // 2 * 51) for c, g in face.glyphs.items()})
        for face in materials.faces
    ]
    _write(kit, "common", (coarse, materials.languages, [_encoded(patch, 60) for patch in materials.patches]))
    crops, scenes = [], []
    with ThreadPoolExecutor() as threads:
        for packed in materials.sets:
            about, part = packed.about, packed.training
            shrink = partial(_small_crop, 80 if about.exact else 55)
            crops.append((about, list(threads.map(shrink, _some(part.crops, CROPS * about.reading)))))
            chosen = _some(part.scenes, SCENES * about.detecting)
            scenes.append((about, list(threads.map(partial(_small_scene, packed), chosen))))
    _write(kit, "reader", crops)
    _write(kit, "detector", scenes)


def unpack(kit: Path, network: str) -> Materials:
    sets: list[PackedSet] = []
    with ThreadPoolExecutor() as threads:
        common = threads.submit(_read, kit, "common")
        for about, items in _read(kit, network):
            sets.append(own := UnpackedSet(about, kit, Part(), Part()))
            if network == "reader":
                own.training.crops = [Crop(_decoded(e), np.array(quad, np.float32), text) for e, quad, text in items]
            else:
                own.training.scenes = [scene for _, scene in items]
                pictures = threads.map(lambda item: _decoded(item[0], cv2.IMREAD_COLOR), items)
                own.pictures = dict(zip((scene.name for _, scene in items), pictures, strict=True))
    faces, languages, patches = common.result()
    return Materials(sets, faces, languages, list(map(_decoded, patches)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kit", type=Path, default=Path("kit"))
    steps = parser.add_subparsers(dest="step", required=True)
    packing, training = steps.add_parser("pack"), steps.add_parser("train")
    packing.add_argument("--public", type=Path)
    packing.add_argument("--data", type=Path, action="append", default=[])
    packing.add_argument("--work", type=Path, default=Path("run"))
    training.add_argument("network", choices=["reader", "detector"])
    training.add_argument("--minutes", type=float, default=20)
    training.add_argument("--decay", type=float, default=Schedule.decay)
    training.add_argument("--cores", type=int, default=0, help="By default, all.")
    training.add_argument("--from", dest="start", type=Path)
    training.add_argument("--output", type=Path, required=True)
    given = parser.parse_args()
    show_progress()
    if given.step == "pack":
        from engine.training.recipe import data_sets

        pack(Materials.gather(data_sets(given.public, given.data), given.work), given.kit)
        return
    given.output.mkdir(parents=True, exist_ok=True)
    materials, schedule = unpack(given.kit, given.network), Schedule(given.minutes, given.decay)
    train_network(given.network, materials, schedule, given.start, given.output, given.cores)


if __name__ == "__main__":
    main()
