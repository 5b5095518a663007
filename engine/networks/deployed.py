"""The networks as every runtime runs them: raw pixels in, and no more out than is needed."""

import torch
from torch import Tensor, nn

from engine.networks.detector import Detector
from engine.networks.reader import Reader

CHOICES = 8


class DeployedDetector(nn.Module):
    """Bytes (batch, height, width, 3) → the detector's maps."""

    def __init__(self) -> None:
        super().__init__()
        self.network = Detector()

    def forward(self, pictures: Tensor) -> Tensor:
        return self.network(pictures.to(self.network.head.weight.dtype).permute(0, 3, 1, 2)).float()

    @staticmethod
    def example() -> tuple[Tensor, dict[int, object]]:
        """An input, and which of its dimensions vary."""
        batch, rows, columns = (
            torch.export.Dim(name, min=1, max=most) for name, most in (("batch", 64), ("rows", 64), ("columns", 64))
        )
        return torch.zeros(2, 96, 128, 3, dtype=torch.uint8), {0: batch, 1: 32 * rows, 2: 32 * columns}


class DeployedReader(nn.Module):
    """Lines (batch, 1, 32, width) → (batch, 2, columns, choices): the likeliest probabilities, then their classes."""

    def __init__(self) -> None:
        super().__init__()
        self.network = Reader()

    def forward(self, lines: Tensor) -> Tensor:
        probabilities, classes = self.network(lines.to(self.network.head.dtype)).float().softmax(-1).topk(CHOICES)
        return torch.stack([probabilities, classes.float()], 1)

    @staticmethod
    def example() -> tuple[Tensor, dict[int, object]]:
        batch, sixteenths = torch.export.Dim("batch", min=1, max=256), torch.export.Dim("sixteenths", min=3, max=1024)
        return torch.zeros(2, 1, 32, 128), {0: batch, 3: 16 * sixteenths}


def deployed(name: str, weights: dict[str, Tensor]) -> DeployedDetector | DeployedReader:
    module = DeployedDetector() if name == "detector" else DeployedReader()
    module.network.load_state_dict(weights)
    return module.eval().requires_grad_(False)
