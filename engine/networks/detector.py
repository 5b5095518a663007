"""The word detector: a small feature pyramid that marks the core of each word."""

from torch import Tensor, nn

from engine.networks.layers import Residual, convolution


def _doubled(features: Tensor) -> Tensor:
    return nn.functional.interpolate(features, scale_factor=2.0)


class Detector(nn.Module):
    """RGB (batch, 3, height, width), 0 to 255, sides in multiples of 32 → maps (batch, 8, height / 4, width / 4).

    Channels 0 to 3 are the core's logits for the four quarters of a cell, so that small words stay apart. Channel 4 is
    log(text height / 16 pixels). Channels 5 and 6 are the cosine and sine of twice the text's angle. Channel 7 is the
    logit of lying on text at all, even on text too small to outline.
    """

    def __init__(self) -> None:
        super().__init__()
        self.to_4 = convolution(3, 32, 6, 4)
        self.to_8 = nn.Sequential(convolution(32, 48, stride=2), Residual(48))
        self.to_16 = nn.Sequential(convolution(48, 80, stride=2), Residual(80), Residual(80))
        self.to_32 = nn.Sequential(convolution(80, 112, stride=2), Residual(112), Residual(112))
        self.from_32 = convolution(112, 80, 1, padding=0)
        self.from_16 = convolution(80, 48)
        self.from_8 = nn.Sequential(convolution(48, 48), convolution(48, 32, 1, padding=0))
        self.head = nn.Conv2d(32, 8, 3, padding=1)

    def forward(self, pictures: Tensor) -> Tensor:
        at_4 = self.to_4((pictures - 128) / 64)
        at_8 = self.to_8(at_4)
        at_16 = self.to_16(at_8)
        at_16 = at_16 + _doubled(self.from_32(self.to_32(at_16)))
        at_8 = at_8 + _doubled(self.from_16(at_16))
        return self.head(at_4 + _doubled(self.from_8(at_8)))
