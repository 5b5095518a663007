"""The ranges of shapes that TensorRT engines are built for, and exporting a network for one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from engine.errors import EngineError


@dataclass(frozen=True)
class Bucket:
    """Shapes are (batch, channels, height, width). Sides vary in multiples of `step`."""

    smallest: tuple[int, int, int, int]
    usual: tuple[int, int, int, int]
    largest: tuple[int, int, int, int]
    step: int

    def export(self, network: nn.Module, like: Tensor) -> torch.export.ExportedProgram:
        varying: dict[int, Any] = {0: torch.export.Dim("batch", min=1, max=self.largest[0])}
        for axis in (axis for axis in (2, 3) if self.smallest[axis] < self.largest[axis]):
            steps = torch.export.Dim(
                f"steps_{axis}", min=self.smallest[axis] // self.step, max=self.largest[axis] // self.step
            )
            varying[axis] = self.step * steps
        return torch.export.export(network, (like.new_zeros(self.usual),), dynamic_shapes=(varying,))


BUCKETS = {
    "detector": (
        Bucket((1, 3, 64, 64), (2, 3, 192, 384), (32, 3, 640, 640), 32),
        Bucket((1, 3, 64, 64), (2, 3, 1088, 1920), (8, 3, 2048, 2048), 32),
    ),
    "reader": (
        Bucket((1, 1, 32, 48), (32, 1, 32, 128), (256, 1, 32, 512), 16),
        Bucket((1, 1, 32, 48), (4, 1, 32, 768), (16, 1, 32, 16384), 16),
    ),
}


def bucket_for(buckets: Sequence[Bucket], shape: Sequence[int]) -> Bucket | None:
    """The first that takes items of this shape; None for those too small to be worth an engine, or too large."""
    fitting = (
        b
        for b in buckets
        if all(low <= side <= high for low, side, high in zip(b.smallest[1:], shape[1:], b.largest[1:], strict=True))
    )
    return next(fitting, None)


def check_agreement(expected: Tensor, actual: Tensor, name: str) -> None:
    """Half precision leaves errors of a few thousandths of the outputs' spread; a wrong kernel leaves far more."""
    error = float((actual.float() - expected.float()).abs().max()) if actual.shape == expected.shape else math.inf
    if not error <= 0.1 * float(expected.float().std()):
        raise EngineError(f"TensorRT's {name} disagrees with torch's, so it is not used. Try --device cuda.")
