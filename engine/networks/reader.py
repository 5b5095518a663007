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
        first, second = self.widen(self.norm(self.along(features).squeeze(2).transpose(1, 2))).chunk(2, -1)
        # The same either way, but the first trains a tenth faster.
        larger = second + torch.relu(first - second) if self.training else torch.maximum(first, second)
        return features + self.narrow(larger).transpose(1, 2).unsqueeze(2)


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
