"""Convolution through the Fourier transform, as matrix products: for 9×9 filters it takes a fifth of the time."""

import math
from functools import cache

import torch
from torch import Tensor


def _waves(rows: int, columns: int, period: int) -> Tensor:
    return torch.exp(2j * math.pi * torch.outer(torch.arange(rows), torch.arange(columns)) / period)


def _as_real(matrix: Tensor) -> Tensor:
    """(rows, 2, columns, 2): the same map on real and imaginary parts."""
    return torch.stack([torch.view_as_real(matrix.conj().resolve_conj()), torch.view_as_real(matrix).flip(-1)], 1)


@cache
def _transforms(width: int, height: int, size: int, device: torch.device) -> list[Tensor]:
    half = width // 2 + 1  # Real input needs only half of the frequencies along one axis.
    along = torch.view_as_real(_waves(half, width, -width)).transpose(1, 2).flatten(0, 1)
    down = _as_real(_waves(height, height, -height)).transpose(2, 3).flatten(2).flatten(0, 1)
    back = _waves(height - size + 1, height, height) / height
    up, up_turned = (_as_real(matrix).transpose(0, 1).flatten(2).flatten(0, 1) for matrix in (back, 1j * back))
    twice = torch.tensor([1, *[2] * (half - 2), 1]) / width
    out = _as_real(_waves(width - size + 1, half, width) * twice)[:, 0].flatten(1)
    taps = torch.einsum("gx,fy->gfyx", _waves(half, size, width), _waves(height, size, height)).flatten(2).flatten(0, 1)
    return [matrix.contiguous().to(device) for matrix in (along, down, up, up_turned, out, taps.real, taps.imag)]


def spectrum(weight: Tensor, width: int, height: int) -> list[Tensor]:
    """Real and imaginary parts of (outputs, inputs, size, size) filters, each (frequencies, inputs, outputs)."""
    outputs, inputs, size, _ = weight.shape
    flat = weight.permute(2, 3, 1, 0).reshape(size * size, -1)
    return [(taps @ flat).view(-1, inputs, outputs) for taps in _transforms(width, height, size, weight.device)[-2:]]


def convolve(features: Tensor, filters: list[Tensor], size: int) -> Tensor:
    """As `conv2d` without padding, on features of shape (width, height, batch, channels). The width is even."""
    width, height, batch, channels = features.shape
    along, down, up, up_turned, out, _, _ = _transforms(width, height, size, features.device)
    half = width // 2 + 1
    spectra = torch.bmm(down.expand(half, -1, -1), (along @ features.flatten(1)).view(half, 2 * height, -1))
    real, imaginary = (torch.bmm(spectra.view(-1, 2 * batch, channels), part) for part in filters)
    rows = torch.bmm(up.expand(half, -1, -1), real.view(half, 2 * height, -1))
    rows = rows.baddbmm(up_turned.expand(half, -1, -1), imaginary.view(half, 2 * height, -1))
    return (out @ rows.view(2 * half, -1)).view(width - size + 1, height - size + 1, batch, -1)
