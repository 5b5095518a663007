"""Which devices can be used here, and why the others cannot."""

import ctypes
import sys
from importlib import import_module
from importlib.util import find_spec


def _has_nvidia_gpu() -> bool:
    """Asked of the driver itself, because importing torch takes seconds."""
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def obstacle(device: str) -> str | None:
    """Why a device cannot be used, with what to install; None if it can."""
    package, extra = {"cpu": ("openvino", ""), "tensorrt": ("torch_tensorrt", "[tensorrt]")}.get(
        device, ("torch", "[gpu]")
    )
    install = f"pip install '.{extra}' in the project's folder"
    if device in ("cuda", "tensorrt") and not _has_nvidia_gpu():
        return f"there is no NVIDIA GPU with a working driver. It needs one, and {install}"
    if not find_spec(package):
        return f"{package} is not installed: {install}"
    if device in ("cuda", "tensorrt"):
        if not import_module("torch").cuda.is_available():
            return "this build of torch cannot use the GPU: install one built for its CUDA version"
        try:
            import_module(package)
        except Exception as error:  # It loads native libraries, which fail in many ways.
            return f"{package} does not load ({type(error).__name__}): {install}"
    return None
