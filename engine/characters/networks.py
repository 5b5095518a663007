"""The report's networks. Each takes RGB bytes (batch, 64, 64, 3); `width` scales every layer's channels."""

import torch
from torch import Tensor, nn

from engine.characters.data import CHARACTERS
from engine.networks.layers import convolution

ALEXNETS = {"a": (128, 256, 512, 512, 256), "b": (256,) * 5, "c": (256, 256, 512, 512, 256)}
# Channels of an inception module's branches: 1×1; before and of the 3×3; before and of the 5×5; after the pooling.
INCEPTIONS = (
    [(64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)],
    [
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ],
    [(256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)],
)


class Inception(nn.Module):
    def __init__(self, inputs: int, one: int, to_three: int, three: int, to_five: int, five: int, pooled: int) -> None:
        super().__init__()
        self.outputs = one + three + five + pooled
        self.branches = nn.ModuleList(
            [
                convolution(inputs, one, 1, padding=0),
                nn.Sequential(convolution(inputs, to_three, 1, padding=0), convolution(to_three, three)),
                nn.Sequential(convolution(inputs, to_five, 1, padding=0), convolution(to_five, five, 5, padding=2)),
                nn.Sequential(nn.MaxPool2d(3, 1, 1), convolution(inputs, pooled, 1, padding=0)),
            ]
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self.branches], 1)


class Classifier(nn.Module):
    def __init__(self, name: str, width: float) -> None:
        super().__init__()
        self.width = width
        layers, features = self._alexnet(name) if name in ALEXNETS else self._googlenet()
        self.body = nn.Sequential(*layers, nn.Dropout(0.2))
        self.head = nn.Linear(features, len(CHARACTERS))

    def forward(self, pictures: Tensor) -> Tensor:
        deviation, mean = torch.std_mean(pictures.float(), (1, 2, 3), keepdim=True)
        return self.head(self.body(((pictures - mean) / (deviation + 8)).permute(0, 3, 1, 2)))

    def _scaled(self, *channels: int) -> list[int]:
        return [8 * max(1, round(count * self.width / 8)) for count in channels]

    def _alexnet(self, name: str) -> tuple[list[nn.Module], int]:
        first, second, third, fourth, fifth, hidden = self._scaled(*ALEXNETS[name], 4096)
        size = 5 if name == "a" else 3
        return [
            *(convolution(3, first), nn.MaxPool2d(2)),
            *(convolution(first, second, size, padding=size // 2), nn.MaxPool2d(2)),
            *(convolution(second, third), convolution(third, fourth), convolution(fourth, fifth), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(64 * fifth, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()),
        ], hidden

    def _googlenet(self) -> tuple[list[nn.Module], int]:
        stem, channels = self._scaled(64, 192)
        layers: list[nn.Module] = [convolution(3, stem, 5, 2, padding=2), nn.MaxPool2d(2)]
        layers += [convolution(stem, stem, 1, padding=0), convolution(stem, channels)]
        for stage in INCEPTIONS:
            layers.append(nn.MaxPool2d(2))
            for branches in stage:
                layers.append(module := Inception(channels, *self._scaled(*branches)))
                channels = module.outputs
        return [*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()], channels
