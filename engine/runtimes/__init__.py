"""Where networks run. Each runtime turns a model file into a function: batch in, array out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import EngineError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Network = Callable[["NDArray[Any]"], "NDArray[np.float32]"]
_RUNTIMES = {"cpu": "openvino"}


@dataclass(frozen=True)
class Device:
    name: str = "cpu"
    threads: int = 0  # 0 uses every core.

    def __str__(self) -> str:
        return f"{self.name} ({_RUNTIMES[self.name]})"

    def load(self, onnx: Path) -> Network:
        return import_module(f"{__name__}.{_RUNTIMES[self.name]}").load(onnx, self)
