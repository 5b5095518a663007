"""Muon: momentum whose update is made orthogonal. torch's own takes no convolutions, and is slow without bfloat16."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonal(matrices: Tensor) -> Tensor:
    """Push every singular value of each matrix towards 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


class Muon:
    """Weights of one shape are stepped together, as a GPU waits on the number of calls, not on their size."""

    def __init__(self, weights: Iterable[Tensor], decay: float, precision: torch.dtype, momentum: float = 0.95) -> None:
        alike = defaultdict(list)
        for weight in weights:
            alike[weight.shape].append(weight)
        self.groups = [(group, group[0].new_zeros(len(group), *shape).flatten(2)) for shape, group in alike.items()]
        self.decay, self.precision, self.momentum = decay, precision, momentum

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weights, velocities in self.groups:
            gradients = torch.stack([weight.grad for weight in weights]).flatten(2)  # type: ignore[misc]
            velocities.lerp_(gradients, 1 - self.momentum)
            updates = _orthogonal(gradients.lerp(velocities, self.momentum).to(self.precision))
            # Scaled to the size of an AdamW update, so that one rate serves both.
            size = rate * 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - rate * self.decay).add_(update.reshape(weight.shape), alpha=-size)
