"""ONNX networks on the processor, through OpenVINO."""

import os
import threading
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.runtimes import Device, Network
from engine.runtimes.engine_cache import cache_folder, cached

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
import openvino

# One for the process. Each Core sets a stack for signals, and freeing several out of order leaves a freed one in use.
CORE = openvino.Core()
KEPT_KERNELS = 1500  # Enough for about a hundred shapes of input, each of which holds a megabyte.


def _compiled(onnx: Path, threads: int) -> openvino.CompiledModel:
    # Full precision everywhere: left alone, some processors would use bfloat16 and read other words.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    settings["CPU_RUNTIME_CACHE_CAPACITY"] = KEPT_KERNELS
    processor = [CORE.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    return cached(
        cache_folder() / "openvino",
        (sha256(onnx.read_bytes()).hexdigest(), openvino.__version__, processor),
        lambda: CORE.compile_model(onnx, "CPU", settings),
        lambda network, path: path.write_bytes(network.export_model().getvalue()),
        lambda path: CORE.import_model(BytesIO(path.read_bytes()), "CPU", settings),
        ".blob",
    )


def load(onnx: Path, device: Device) -> Network:
    try:
        network = _compiled(onnx, device.threads)
    except RuntimeError as error:
        raise EngineError(f"{onnx} is not a network that OpenVINO can run.") from error
    request, lock = network.create_infer_request(), threading.Lock()
    # Each size of batch is a new shape to prepare, which pays only where it keeps many threads busy.
    singly = network.get_property("INFERENCE_NUM_THREADS") <= 2

    def run(batch: NDArray[Any]) -> NDArray[np.float32]:
        with lock:
            if singly and len(batch) > 1:
                return np.concatenate([request.infer(item[None], share_inputs=True)[0] for item in batch])
            return request.infer(batch, share_inputs=True)[0]

    return run


def inspect(onnx: Path) -> tuple[list[int], dict[str, str]]:
    """The shape of a network's output, with -1 for what varies, and the file's metadata."""
    try:
        model = CORE.read_model(onnx)
    except RuntimeError as error:
        raise EngineError(f"{onnx} is not a network that OpenVINO can run.") from error
    shape = [side.get_length() if side.is_static else -1 for side in model.outputs[0].partial_shape]
    names = dict(model.get_rt_info().items()).get("framework", ())
    return shape, {name: model.get_rt_info(["framework", name]).astype(str) for name in names}
