"""The built-in networks in torch: on the processor, or in half precision on CUDA."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.networks.deployed import Deployed, deployed
from engine.runtimes import Device, Network
from engine.runtimes.batching import halving, shared


def module_for(onnx: Path, device: Device) -> Deployed:
    if not (weights := onnx.with_suffix(".pt")).is_file():
        raise EngineError(f"This model has no {weights.name}, so it runs with --device cpu only.")
    module = deployed(onnx.stem, weights).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return module.cuda().half() if device.is_gpu else module


def as_network(module: Callable[[torch.Tensor], torch.Tensor], device: Device) -> Network:
    @torch.inference_mode()
    def run(batch: NDArray[Any]) -> NDArray[np.float32]:
        inputs = torch.from_numpy(np.require(batch, requirements=["C", "W"]))
        if not device.is_gpu:
            return module(inputs).numpy()
        outputs = module(inputs.pin_memory().cuda(non_blocking=True))  # torch keeps pinned blocks for reuse.
        return torch.empty(outputs.shape, dtype=outputs.dtype, pin_memory=True).copy_(outputs).numpy()

    return shared(halving(run, torch.OutOfMemoryError))


def load(onnx: Path, device: Device) -> Network:
    return as_network(module_for(onnx, device), device)
