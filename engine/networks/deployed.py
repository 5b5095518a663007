"""The networks as every runtime runs them: raw pixels in, and no more out than is needed."""

from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from engine.errors import EngineError
from engine.networks.detector import Detector
from engine.networks.reader import Reader

NETWORKS = {"detector": Detector, "reader": Reader}
CHOICES = 8


class Deployed(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def _run(self, batch: Tensor) -> Tensor:
        return self.network(batch.to(next(self.parameters()).dtype)).float()


class DeployedDetector(Deployed):
    """Bytes (batch, height, width, 3) → the detector's maps."""

    def forward(self, pictures: Tensor) -> Tensor:
        return self._run(pictures.permute(0, 3, 1, 2))


class DeployedReader(Deployed):
    """Lines (batch, 1, 32, width) → (batch, 2, columns, choices): the likeliest probabilities, then their classes."""

    def forward(self, lines: Tensor) -> Tensor:
        probabilities, classes = self._run(lines).softmax(-1).topk(CHOICES)
        return torch.stack([probabilities, classes.float()], 1)


def restore(network: nn.Module, checkpoint: Path) -> dict[str, Any]:
    """Load a checkpoint's weights into the network. Returns what else the file holds."""
    content = BytesIO(checkpoint.read_bytes())
    try:
        saved = torch.load(content, "cpu", weights_only=True)
        network.load_state_dict(saved.pop("weights"))
    except Exception as error:  # Unpickling has no error type of its own.
        raise EngineError(f"{checkpoint} is damaged, or is from another version. Train the model again.") from error
    return saved


def deployed(name: str, checkpoint: Path) -> Deployed:
    restore(network := NETWORKS[name](), checkpoint)
    return (DeployedDetector if name == "detector" else DeployedReader)(network).eval().requires_grad_(False)
