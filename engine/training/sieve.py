"""Spending the reader's training on the lines that it can still learn from.

A trained reader already reads six lines in ten beyond doubt, and one in ten is illegible. Its own 8-bit export tells
them apart for a sixth of the cost of learning from them.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray

from engine.alphabet import ALPHABET
from engine.evidence import UNSEEN
from engine.runtimes import Device, Network
from engine.training.export import export_network
from engine.training.lines import Line, LineBatch, of_one_width
from engine.training.losses import line_losses
from engine.training.materials import Materials

FIRST_SECONDS, RENEWAL_SECONDS = 130, 1800  # The first checkpoint is written after two minutes.
HARD = 0.8  # A line's loss, from which it is always kept.
LEAST_CHANCE = 0.06
ILLEGIBLE_CHANCE = 0.4  # Some are kept, to teach doubt.


@dataclass(frozen=True)
class Sieve:
    checkpoint: Path
    materials: Materials

    def __call__(self, lines: Iterator[Line], dice: Random) -> Iterator[Line]:
        judge, renewal = None, time.monotonic() + FIRST_SECONDS
        for group in of_one_width(lines, 2048):
            if time.monotonic() > renewal and self.checkpoint.exists():
                judge, renewal = self._exported(), time.monotonic() + RENEWAL_SECONDS
            yield from sifted(group, judge, dice) if judge else group

    def _exported(self) -> Network:
        with TemporaryDirectory() as folder:
            export_network("reader", self.checkpoint, Path(folder), self.materials)
            return Device(threads=torch.get_num_threads()).load(Path(folder, "reader.onnx"))


def sifted(lines: list[Line], judge: Network, dice: Random) -> Iterator[Line]:
    """An easy line that is kept counts for more, as it stands for others."""
    for line, loss in zip(lines, _losses(LineBatch.of(lines), judge).tolist(), strict=True):
        if loss > 10 + 1.2 * len(line.text):
            if dice.random() < ILLEGIBLE_CHANCE:
                yield line
        elif dice.random() < (chance := min(1, max(LEAST_CHANCE, loss / HARD))):
            yield line._replace(weight=chance**-0.5)


def _losses(batch: LineBatch, judge: Network) -> NDArray[np.float32]:
    probabilities, classes = torch.from_numpy(judge(batch.pixels)).unbind(1)
    every = torch.full((*classes.shape[:2], len(ALPHABET) + 1), UNSEEN).scatter(2, classes.long(), probabilities)
    return line_losses(every.clamp(min=UNSEEN).log(), batch).numpy()
