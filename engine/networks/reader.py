"""The line reader: a fully convolutional network trained with CTC."""

import unicodedata

import torch
from torch import Tensor, nn

from engine.alphabet import ALPHABET
from engine.networks.layers import Residual, convolution


def _character_parts() -> Tensor:
    """(classes, parts): each class is itself, its plain letter and its accents, so rare `Ž` learns from `z` and `š`."""
    classes = [["blank"]]
    for character in ALPHABET:
        base, *accents = list(unicodedata.normalize("NFD", character))
        classes.append([f"is {character}", f"base {base}", f"letter {base.lower()}", *accents])
    parts = sorted({part for described in classes for part in described})
    return torch.tensor([[float(part in described) for part in parts] for described in classes])


class Mixer(nn.Module):
    """Mixes neighbouring columns, then channels through a maxout. Features are (batch, channels, 1, columns)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.along = nn.Conv2d(channels, channels, (1, 7), padding=(0, 3), groups=channels)
        self.norm = nn.LayerNorm(channels)
        self.widen = nn.Linear(channels, 3 * channels)
        self.narrow = nn.Linear(3 * channels // 2, channels)

    def forward(self, features: Tensor) -> Tensor:
        mixed = self.along(features)
        if self.training:
            first, second = self.widen(self.norm(mixed.permute(0, 2, 3, 1))).chunk(2, -1)
            return features + self.narrow(second + torch.relu(first - second)).permute(0, 3, 1, 2)
        # The same, as convolutions, which alone run fast in 8 bits, and with all that is linear multiplied out.
        channels, half, narrow = self.widen.in_features, self.narrow.in_features, self.narrow.weight
        weight, bias = self.widen.weight * self.norm.weight * channels**0.5, self.widen(self.norm.bias)
        mixed = mixed - mixed.mean(1, keepdim=True)
        mixed = mixed / (mixed.square().sum(1, keepdim=True) + channels * self.norm.eps).sqrt()
        features = features + _convolved(mixed, narrow @ weight[half:], narrow @ bias[half:])
        excess = torch.relu(_convolved(mixed, weight[:half] - weight[half:], bias[:half] - bias[half:]))
        return features + _convolved(excess, narrow, self.narrow.bias)


def _convolved(features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return nn.functional.conv2d(features, weight[..., None, None], bias)


class Reader(nn.Module):
    """Normalised grey lines (batch, 1, 32, width) → logits (batch, width / 4, classes)."""

    parts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("parts", _character_parts(), persistent=False)
        self.body = nn.Sequential(
            convolution(1, 32, 5, 2, padding=2),
            convolution(32, 64, stride=2),
            Residual(64),
            Residual(64),
            convolution(64, 112, stride=(2, 1)),
            Residual(112),
            convolution(112, 192, (4, 1), padding=0),
            *(Mixer(192) for _ in range(5)),
        )
        self.norm = nn.LayerNorm(192)
        self.head = nn.Parameter(0.02 * torch.randn(self.parts.shape[1], 192))
        self.head_bias = nn.Parameter(torch.zeros(len(self.parts)))

    def forward(self, lines: Tensor) -> Tensor:
        columns = self.norm(self.body(lines).squeeze(2).transpose(1, 2))
        return nn.functional.linear(columns, self.parts @ self.head, self.head_bias)
