"""Training on a machine that has a GPU but no network, fonts or data: only torch, NumPy, OpenCV and Pillow.

    python -m engine.training.kit pack reader --public DATA
    python -m engine.training.kit train --minutes 7 --from checkpoints --output OUT

A kit is a pickle: use only kits that you packed yourself.
"""

import argparse
import lzma
import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from engine.crops import resize
from engine.training.corpus import Crop, PackedSet, Part, Scene
from engine.training.damage import Pixels
from engine.training.labelled import Label
from engine.training.loop import Schedule, show_progress
from engine.training.materials import Materials
from engine.training.run import train_network
from engine.training.typefaces import FOREIGN, popularity

FILE_BYTES = 16_000_000
FACES, PATCHES = 600, 700
SCENE_SIDE = 800


def _encoded(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def _decoded(encoded: bytes, flags: int = cv2.IMREAD_GRAYSCALE) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), flags))


def _small_crop(_: PackedSet, crop: Crop) -> tuple[Any, ...]:
    return _encoded(crop.grey, 70), crop.quad.tolist(), crop.text


def _small_scene(packed: PackedSet, scene: Scene) -> tuple[Any, ...]:
    picture = np.array(packed.picture(scene))
    scale = min(1, SCENE_SIDE / max(picture.shape))
    smaller = resize(picture, round(picture.shape[1] * scale), round(len(picture) * scale))
    return _encoded(smaller, 45), [(label.text, (label.outline * scale).tolist()) for label in scene.labels]


def _within(
    budget: float, packed: PackedSet, items: Iterable[Any], shrink: Callable[..., tuple[Any, ...]]
) -> list[tuple[Any, ...]]:
    kept = []
    for item in Random(0).sample(items := list(items), len(items)):
        kept.append(shrink(packed, item))
        if (budget := budget - len(kept[-1][0]) - 40) < 0:
            break
    return kept


def pack(materials: Materials, network: str, kit: Path, megabytes: float) -> None:
    """Typefaces and words, then as much of each real set as its share of the remaining room holds."""
    chances = np.array(popularity(materials.faces))
    chosen = np.random.default_rng(0).choice(len(chances), min(FACES, len(chances)), False, chances / chances.sum())
    faces = [face for number, face in enumerate(materials.faces) if number in chosen or FOREIGN[0] in face.glyphs]
    coarse = [
        replace(face, glyphs={c: g._replace(ink=g.ink // 32 * 36) for c, g in face.glyphs.items()}) for face in faces
    ]
    fixed = lzma.compress(
        pickle.dumps((coarse, materials.languages, [_encoded(patch, 60) for patch in materials.patches[:PATCHES]])),
        preset=1,
    )
    reading = network == "reader"
    shares = [packed.about.reading if reading else packed.about.detecting for packed in materials.sets]
    room, sets = megabytes * 1e6 - len(fixed), []
    for packed, share in zip(materials.sets, shares, strict=True):
        items, shrink = (packed.training.crops, _small_crop) if reading else (packed.training.scenes, _small_scene)
        sets.append((packed.about, _within(room * share / sum(shares), packed, items if share else [], shrink)))
    whole = pickle.dumps((network, fixed, lzma.compress(pickle.dumps(sets), preset=0)))
    kit.mkdir(parents=True, exist_ok=True)
    for old in kit.glob("part-*"):
        old.unlink()
    for start in range(0, len(whole), FILE_BYTES):
        (kit / f"part-{start // FILE_BYTES:03}").write_bytes(whole[start : start + FILE_BYTES])


def unpack(kit: Path, work: Path) -> tuple[str, Materials]:
    network, fixed, real = pickle.loads(b"".join(map(Path.read_bytes, sorted(kit.glob("part-*")))))
    faces, languages, patches = pickle.loads(lzma.decompress(fixed))
    sets = []
    for place, (about, items) in enumerate(pickle.loads(lzma.decompress(real))):
        part = Part()
        for number, (encoded, *labels) in enumerate(items):
            if network == "reader":
                part.crops.append(Crop(_decoded(encoded), np.array(labels[0], np.float32), labels[1]))
            else:
                np.save(work / (name := f"{place}-{number}.npy"), _decoded(encoded, cv2.IMREAD_COLOR))
                part.scenes.append(
                    Scene(name, tuple(Label(text, np.array(outline, np.float32)) for text, outline in labels[0]))
                )
        sets.append(PackedSet(about, work, part, Part()))
    return network, Materials(sets, faces, languages, list(map(_decoded, patches)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kit", type=Path, default=Path("kit"))
    steps = parser.add_subparsers(dest="step", required=True)
    packing, training = steps.add_parser("pack"), steps.add_parser("train")
    packing.add_argument("network", choices=["reader", "detector"])
    packing.add_argument("--public", type=Path)
    packing.add_argument("--data", type=Path, action="append", default=[])
    packing.add_argument("--work", type=Path, default=Path("run"))
    packing.add_argument("--megabytes", type=float, default=48)
    training.add_argument("--minutes", type=float, default=7)
    training.add_argument("--decay", type=float, default=Schedule.decay)
    training.add_argument("--from", dest="start", type=Path)
    training.add_argument("--output", type=Path, required=True)
    given = parser.parse_args()
    show_progress()
    if given.step == "pack":
        from engine.training.recipe import data_sets

        pack(
            Materials.gather(data_sets(given.public, given.data), given.work), given.network, given.kit, given.megabytes
        )
        return
    given.output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        train_network(
            *unpack(given.kit, Path(scratch)), Schedule(given.minutes, given.decay), given.start, given.output
        )


if __name__ == "__main__":
    main()
