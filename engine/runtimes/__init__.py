"""Where networks run. Each runtime turns a model file into a function: batch in, array out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Network = Callable[["NDArray[Any]"], "NDArray[np.float32]"]
RUNTIMES = {"tensorrt": "tensorrt", "cuda": "torch", "cpu": "openvino", "torch": "torch"}  # Fastest first.


@dataclass(frozen=True)
class Device:
    name: str = "cpu"
    threads: int = 0  # 0 uses every core.

    @property
    def is_gpu(self) -> bool:
        return self.name in ("cuda", "tensorrt")

    def __str__(self) -> str:
        return f"the {'GPU' if self.is_gpu else 'CPU'} ({RUNTIMES[self.name]})"

    def load(self, onnx: Path) -> Network:
        """The torch runtimes take the `.pt` file beside it."""
        return import_module(f"{__name__}.{RUNTIMES[self.name]}").load(onnx, self)
