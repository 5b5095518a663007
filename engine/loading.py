"""Models by name."""

from pathlib import Path

from engine.builtin import WEIGHTS, Builtin
from engine.errors import EngineError
from engine.model import Model
from engine.runtimes import Device


def load_model(name: str, device: str = "auto", threads: int = 0) -> Model:
    """`name` is `builtin` or a folder. `threads` bounds the cores that inference uses; 0 is all of them."""
    folder = WEIGHTS if name == "builtin" else Path(name)
    if not (folder / "model.json").is_file():
        raise EngineError(f"{name} is neither `builtin` nor a model's folder.")
    return Builtin(folder, Device("cpu", threads))
