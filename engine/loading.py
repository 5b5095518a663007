"""Models by name, on the device asked for."""

import logging
import os
from importlib.util import find_spec
from pathlib import Path

from engine.builtin import WEIGHTS, Builtin
from engine.errors import EngineError
from engine.model import Model
from engine.runtimes import RUNTIMES, Device
from engine.runtimes.availability import obstacle

log = logging.getLogger(__name__)
SHIPPED = {"builtin": WEIGHTS, "maxout": Path(__file__).parent / "classic" / "weights"}


def portable(name: str) -> str:
    """The same model's name for a process in any folder."""
    return name if name in (*SHIPPED, "ppocr") else os.path.abspath(name)


def load_model(name: str, device: str = "auto", threads: int = 0) -> Model:
    """`name` is `builtin`, `maxout`, `ppocr` or a folder. `threads` bounds the cores used; 0 is all of them."""
    if device != "auto" and device not in RUNTIMES:
        raise EngineError(f"{device!r} is not a device. Choose from auto, {', '.join(RUNTIMES)}.")
    if device != "auto" and (reason := obstacle(device)):
        raise EngineError(f"The device {device} cannot be used: {reason}.")
    folder = SHIPPED.get(name, Path(name))
    if (folder / "maxout.json").is_file():
        if not find_spec("torch"):
            raise EngineError(
                "The maxout model needs the `train` extra: pip install '.[train]' in the project's folder."
            )
        from engine.classic.model import MaxoutSpotter

        return MaxoutSpotter(folder, Device("cpu" if device == "auto" else device, threads))
    if name == "ppocr" or not (folder / "model.json").is_file():
        from engine.ppocr import PpOcr, files

        found = files.download() if name == "ppocr" else files.in_folder(folder)
        return PpOcr(found, Device("cpu" if device == "auto" else device, threads))
    *faster, last = (
        [device] if device != "auto" else [*(gpu for gpu in ("tensorrt", "cuda") if not obstacle(gpu)), "cpu"]
    )
    for candidate in faster:
        try:
            return Builtin(folder, Device(candidate, threads))
        except (EngineError, RuntimeError) as error:
            log.warning("Passing over %s: %s", candidate, error)
    return Builtin(folder, Device(last, threads))
