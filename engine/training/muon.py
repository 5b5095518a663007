"""Muon: momentum whose update is made orthogonal. torch's own takes no convolutions, and is slow without bfloat16."""

from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Muon:
    def __init__(self, weights: Iterable[Tensor], decay: float, precision: torch.dtype, momentum: float = 0.95) -> None:
        self.velocities = {weight: torch.zeros_like(weight) for weight in weights}
        self.decay, self.precision, self.momentum = decay, precision, momentum

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, velocity in self.velocities.items():
            assert weight.grad is not None
            velocity.lerp_(weight.grad, 1 - self.momentum)
            update = _orthogonal(weight.grad.lerp(velocity, self.momentum).flatten(1).to(self.precision))
            # Scaled to the size of an AdamW update, so that one rate serves both.
            weight.mul_(1 - rate * self.decay).add_(
                update.reshape(weight.shape), alpha=-rate * 0.2 * max(update.shape) ** 0.5
            )
