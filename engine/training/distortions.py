"""Changes to a whole batch, made on the device that holds it, so that a sample is not met twice alike."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from engine.training import targets


def _between(like: Tensor, low: float, high: float, chance: float = 1) -> Tensor:
    """(samples, 1, 1, 1): for each sample a value in the range, or by `1 - chance`, zero."""
    value, luck = torch.rand(2, len(like), 1, 1, 1, device=like.device)
    return (low + (high - low) * value) * (luck < chance)


def _chosen(like: Tensor, chance: float) -> Tensor:
    """(samples, 1, 1, 1): by that chance one, and else zero."""
    return _between(like, 1, 1, chance)


def _field(like: Tensor, channels: int, rows: int, columns: int) -> Tensor:
    """Values of about -1 to 1 that drift across each picture."""
    coarse = torch.randn(len(like), channels, rows, columns, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="bilinear", align_corners=True)


def _places(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's x and y, from -1 to 1."""
    y, x = ((2 * torch.arange(side, device=pictures.device) + 1) / side - 1 for side in pictures.shape[2:])
    return x, y[:, None]


def _sampled(pictures: Tensor, x: Tensor, y: Tensor, beyond: str) -> Tensor:
    return functional.grid_sample(pictures, torch.stack([x[:, 0], y[:, 0]], -1), "bicubic", beyond, align_corners=False)


def _refocused(pictures: Tensor, chance: float) -> Tensor:
    """Sharpened or blurred."""
    blurred = functional.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False)
    return pictures.lerp(blurred, _between(pictures, -1, 1, chance))


def distorted_lines(batch: Any) -> Any:
    """A `LineBatch` of tensors. The ends of a line hardly move, so that no letter is lost."""
    lines = batch.pixels
    height, width = lines.shape[2:]
    (x, y), bending = _places(lines), _between(lines, 0.3, 1, 0.65)
    drift = _field(lines, 2, 2, width // 24 + 2)
    across = 2.5 * drift[:, :1] * (1 - x**4) + y * _between(lines, -2.5, 2.5)
    down = 1.3 * drift[:, 1:] + y * _between(lines, -0.5, 2.5)
    lines = _sampled(lines, x + bending * across * 2 / width, y + bending * down * 2 / height, "border")
    weight = _between(lines, -1, 1).sign()  # Bolder or thinner.
    lines = lines.lerp(weight * functional.max_pool2d(weight * lines, 3, 1, 1), _between(lines, 0, 0.45, 0.2))
    lines = _refocused(lines, 0.35)
    lines = lines + _between(lines, -0.12, 0.12, 0.4) * lines.clamp(-3, 3) ** 2
    light = _field(lines, 2, 3, width // 32 + 2) * _between(lines, 0, 0.3, 0.35)
    lines = lines * light[:, :1].exp() + 1.5 * light[:, 1:]
    lines = lines + _between(lines, -0.25, 0.25, 0.2) * lines.roll(1, 0).flip(2).roll(height // 3, 2)
    lines = lines + _between(lines, 0, 0.14, 0.3) * torch.randn_like(lines)
    deviation, mean = torch.std_mean(lines, (2, 3), keepdim=True)
    scale = batch.pixels.std((2, 3), keepdim=True) / (deviation + 1e-6) * (1 - 2 * _chosen(lines, 0.04))
    return batch._replace(pixels=(lines - mean) * scale)


def distorted_scenes(batch: Any) -> Any:
    """A `SceneBatch` of tensors. What moves in from beyond a picture's edge has no weight."""
    pictures = batch.pixels.permute(0, 3, 1, 2).float() / 255
    moved = _chosen(pictures, 0.7)
    growth, angle = moved * _between(pictures, -0.15, 0.25), moved * _between(pictures, -0.12, 0.12, 0.4)
    widening = (moved * _between(pictures, -0.12, 0.12)).exp()
    # By whole cells of the targets, so that those of a picture that is only shifted stay sharp.
    left, up = (_between(pictures, -8, 8).round() * 2 / batch.targets.shape[2] for _ in range(2))
    cosine, sine = angle.cos() / growth.exp(), angle.sin() / growth.exp()

    def warped(planes: Tensor, beyond: str) -> Tensor:
        x, y = _places(planes)
        return _sampled(planes, (cosine * x + sine * y) / widening + left, cosine * y - sine * x + up, beyond)

    wanted = warped(batch.targets, "zeros")
    wanted[:, targets.WEIGHT].clamp_(min=0)
    for plane in (targets.CORE, targets.WORD, targets.TINY):
        wanted[:, plane].clamp_(0, 1)
    wanted[:, targets.HEIGHT] += growth[:, 0] * wanted[:, targets.WORD]
    way = torch.complex(wanted[:, targets.COSINE], wanted[:, targets.SINE])
    way = way * torch.complex((2 * angle).cos(), (2 * angle).sin())[:, 0]
    wanted[:, targets.COSINE], wanted[:, targets.SINE] = way.real, way.imag

    pictures = _refocused(warped(pictures, "border"), 0.3)
    pictures = pictures.lerp(pictures.roll(1, 1), _between(pictures, -0.5, 1, 0.4))
    pictures = pictures.clamp(0, 1) ** _between(pictures, -0.4, 0.4, 0.5).exp()
    pictures = pictures.lerp(0.5 + 0.3 * _field(pictures, 3, 3, 3), _between(pictures, -0.1, 0.35, 0.35))
    pictures = pictures + _between(pictures, 0, 0.025, 0.25) * torch.randn_like(pictures[:, :1])
    return batch._replace(pixels=(255 * pictures.clamp(0, 1)).permute(0, 2, 3, 1), targets=wanted)
