"""Everything that samples are made from, and the endless batches that each network learns on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import torch

from engine.training.corpus import DataSet, PackedSet, pack, text_free_patches
from engine.training.damage import Pixels
from engine.training.lettering import Signwriter
from engine.training.lines import Line, LineBatch, Lines, of_one_width
from engine.training.painting import Painter
from engine.training.phrases import vocabularies
from engine.training.scenes import SceneBatch, Scenes
from engine.training.typefaces import Typeface, installed_typefaces

REAL_SHARE = 0.55
LINE_PIXELS, SCENES = 10240, 16  # A batch on a processor. A GPU's is `GPU_FACTOR` times as large.
GPU_FACTOR = 12
Sifting = Callable[[Iterator[Line], Random], Iterator[Line]]


@dataclass
class Materials:
    sets: list[PackedSet]
    faces: list[Typeface]
    languages: list[list[str]]
    patches: list[Pixels]

    @classmethod
    def gather(cls, sets: list[DataSet], work: Path) -> "Materials":
        """Slow the first time; the work folder keeps what was decoded and rendered."""
        work.mkdir(parents=True, exist_ok=True)
        packed = [pack(about, work) for about in sets]
        return cls(packed, installed_typefaces(work), vocabularies(), text_free_patches(packed))


@dataclass(eq=False)
class Batches(torch.utils.data.IterableDataset[LineBatch | SceneBatch]):
    materials: Materials
    network: str
    seed: int
    factor: int = 1
    sieve: Sifting | None = None

    def __iter__(self) -> Iterator[LineBatch | SceneBatch]:
        cv2.setNumThreads(1)
        worker, materials = torch.utils.data.get_worker_info(), self.materials
        dice = Random(f"{self.seed} {worker and worker.id}")
        writer = Signwriter(materials.faces, materials.languages, dice)
        if self.network == "reader":
            lines = Lines(materials.sets, Painter(materials.patches, writer)).endless(REAL_SHARE)
            lines = self.sieve(lines, dice) if self.sieve else lines
            return map(LineBatch.of, of_one_width(lines, LINE_PIXELS * self.factor))
        return Scenes(materials.sets, writer, dice).batches(SCENES * self.factor, twice=self.factor == 1)
