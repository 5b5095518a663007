"""The maxout network: two shared layers and four heads, on grey patches of 24×24 pixels.

The shared layers have no bias and the first layer's filters sum to zero. Normalising a patch then only scales its
features, so a whole picture can be convolved once and still give what each normalised patch would.
"""

import string
from pathlib import Path

import torch
from torch import Tensor, nn

from engine.classic.spectral import convolve, spectrum

SIDE = 24
PLAIN, CASED = string.digits + string.ascii_lowercase, string.digits + string.ascii_letters
CLASSES = {"plain": 37, "text": 2, "cased": 63, "bigrams": 604}  # In each, class 0 is "none of the others".
DROPOUT = 0.1  # The paper drops half, of 186,000 samples seen many times. Ours are seldom seen twice.
NOISE = 4  # Grey levels added to a patch's deviation, so that a flat one is not blown up.
TILE, TILES_AT_ONCE = 40, 48


def maxout(features: Tensor, group: int) -> Tensor:
    for _ in range(group // 2):
        first, second = features.chunk(2, -1)
        features = second + torch.relu(first - second)
    return features


class Head(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.hidden, self.head = nn.Conv2d(64, 512, 8), nn.Linear(128, 4 * classes)

    def forward(self, features: Tensor, deviation: Tensor | float = 1, stride: tuple[int, int] = (1, 1)) -> Tensor:
        """(batch, 64, rows, columns) → logits (batch, rows, columns, classes)."""
        features = nn.functional.dropout(features, DROPOUT, self.training)
        if features.shape[2:] == (8, 8):  # The same sum, which is far faster as one product.
            hidden = nn.functional.linear(features.flatten(1), self.hidden.weight.flatten(1))[:, None, None]
        else:
            hidden = nn.functional.conv2d(features, self.hidden.weight, None, stride).permute(0, 2, 3, 1)
        assert self.hidden.bias is not None
        hidden = maxout(hidden / deviation + self.hidden.bias, 4)
        return maxout(self.head(nn.functional.dropout(hidden, DROPOUT, self.training)), 4)


class Maxout(nn.Module):
    pairs: Tensor  # (603, 2): each bigram class's characters, as places in `PLAIN`.

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Conv2d(1, 96, 9, bias=False), nn.Conv2d(48, 128, 9, bias=False)
        self.plain = Head(CLASSES["plain"])
        self.heads = nn.ModuleDict({name: Head(count) for name, count in CLASSES.items() if name != "plain"})
        self.register_buffer("pairs", torch.zeros(CLASSES["bigrams"] - 1, 2, dtype=torch.long))
        self._spectra: dict[tuple[int, int], list[Tensor]] = {}

    def head(self, name: str) -> nn.Module:
        return self.plain if name == "plain" else self.heads[name]

    def bigrams(self) -> dict[str, int]:
        return {PLAIN[a] + PLAIN[b]: number for number, (a, b) in enumerate(self.pairs.tolist(), 1)}

    def features(self, grey: Tensor) -> Tensor:
        """(batch, height, width) → (batch, 64, height - 16, width - 16)."""
        filters = self.first.weight.flatten(1)
        windows = grey.permute(2, 1, 0).unfold(1, 9, 1).unfold(0, 9, 1).flatten(3)
        first = maxout(windows @ (filters - filters.mean(1, keepdim=True)).T, 2)
        shape = len(first), first.shape[1]
        kept = {} if self.second.weight.requires_grad else self._spectra
        if shape not in kept:
            kept[shape] = spectrum(self.second.weight, *shape)
        return maxout(convolve(first, kept[shape], 9), 2).permute(2, 3, 1, 0)

    def forward(self, patches: Tensor, name: str = "plain") -> Tensor:
        """(batch, 24, 24) grey levels → one head's logits."""
        deviation, mean = torch.std_mean(patches, (1, 2), correction=0, keepdim=True)
        return self.head(name)(self.features((patches - mean) / (deviation + NOISE))).flatten(1)

    @torch.no_grad()
    def slide(self, grey: Tensor, names: tuple[str, ...], stride: tuple[int, int]) -> list[Tensor]:
        """Each named head's probabilities (rows, columns, classes) for the patches of one (height, width) picture."""
        height, width = grey.shape
        tall, grey = min(height, TILE), grey - grey.mean()
        down, across = tall - 16, TILE - 16
        padded = nn.functional.pad(grey, (0, -(width - 16) % across, 0, -(height - 16) % down))
        tiles = padded.unfold(0, tall, down).unfold(1, TILE, across)
        features = torch.cat([self.features(some) for some in torch.split(tiles.flatten(0, 1), TILES_AT_ONCE)])
        features = torch.unflatten(features, 0, tiles.shape[:2]).permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
        features = features[None, : height - 16, : width - 16].permute(0, 3, 1, 2)
        mean, square = nn.functional.avg_pool2d(torch.stack([grey, grey * grey]), SIDE, stride)
        deviation = (square - mean * mean).clamp(min=0).sqrt()[..., None] + NOISE
        return [self.head(name)(features, deviation, stride)[0].softmax(-1) for name in names]


def save_in_bytes(network: Maxout, path: Path) -> None:
    """Each filter is stored as 8-bit multiples of a step of its own."""
    stored: dict[str, Tensor | tuple[Tensor, Tensor]] = {}
    for name, value in network.cpu().state_dict().items():
        if value.dim() > 1 and value.is_floating_point():
            step = value.abs().amax(tuple(range(1, value.dim())), keepdim=True).clamp(min=1e-8) / 127
            stored[name] = (value / step).round().to(torch.int8).contiguous(), step
        else:
            stored[name] = value
    torch.save(stored, path)


def load_from_bytes(path: Path) -> Maxout:
    network, stored = Maxout(), torch.load(path, "cpu", weights_only=True)
    network.load_state_dict({name: v[0] * v[1] if isinstance(v, tuple) else v for name, v in stored.items()})
    return network.eval().requires_grad_(False)
