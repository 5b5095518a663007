"""Layers that both networks use."""

from torch import Tensor, nn


def convolution(
    inputs: int, outputs: int, size: int | tuple[int, int] = 3, stride: int | tuple[int, int] = 1, padding: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)
