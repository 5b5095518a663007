"""The built-in networks as TensorRT engines, through Torch-TensorRT."""

import logging
from hashlib import sha256
from pathlib import Path

import tensorrt
import torch
import torch_tensorrt
from torch import Tensor, nn

from engine.errors import EngineError
from engine.runtimes import Device, Network
from engine.runtimes.buckets import BUCKETS, Bucket, bucket_for, check_agreement
from engine.runtimes.engine_cache import cache_folder, cached
from engine.runtimes.torch import as_network, module_for

log = logging.getLogger(__name__)


def _engine(network: nn.Module, bucket: Bucket, weights: Path) -> nn.Module:
    like = next(network.parameters())

    def build() -> nn.Module:
        log.info("Compiling the %s for TensorRT. This takes a few minutes, once.", weights.stem)
        shapes = torch_tensorrt.Input(
            min_shape=bucket.smallest, opt_shape=bucket.usual, max_shape=bucket.largest, dtype=like.dtype
        )
        # Engines are strongly typed: their precision is the exported module's.
        return checked(
            torch_tensorrt.dynamo.compile(bucket.export(network, like), arg_inputs=[shapes], min_block_size=1)
        )

    def checked(engine: nn.Module) -> nn.Module:
        noise = torch.rand(bucket.usual, generator=torch.Generator().manual_seed(0))
        sample = (255 * noise if weights.stem == "detector" else 3 * noise - 1.5).to(like)
        with torch.inference_mode():
            check_agreement(network(sample), engine(sample), weights.stem)
        return engine

    def save(engine: nn.Module, path: Path) -> None:
        torch_tensorrt.save(engine, str(path), retrace=False)

    versions = torch.__version__, torch.version.cuda, torch_tensorrt.__version__, tensorrt.__version__
    key = (
        sha256(weights.read_bytes()).hexdigest(),
        bucket,
        torch.cuda.get_device_name(),
        torch.cuda.get_device_capability(),
        versions,
    )
    return cached(
        cache_folder() / "tensorrt", key, build, save, lambda path: checked(torch_tensorrt.load(str(path)).module())
    )


class Bucketed(nn.Module):
    """Stands in for a network. Shapes that no engine takes, such as a pyramid's smallest levels, run in torch."""

    def __init__(self, network: nn.Module, weights: Path) -> None:
        super().__init__()
        self.fallback = network
        self.engines = {bucket: _engine(network, bucket, weights) for bucket in BUCKETS[weights.stem]}

    def forward(self, batch: Tensor) -> Tensor:
        if (bucket := bucket_for(list(self.engines), batch.shape)) is None:
            return self.fallback(batch)
        return torch.cat([self.engines[bucket](part.contiguous()) for part in batch.split(bucket.largest[0])])  # type: ignore[no-untyped-call]


def load(onnx: Path, device: Device) -> Network:
    module = module_for(onnx, device)
    try:
        module.network = Bucketed(module.network, onnx.with_suffix(".pt"))
    except EngineError:
        raise
    except Exception as error:  # The compiler has no error type of its own.
        raise EngineError(
            f"TensorRT could not compile the {onnx.stem} ({type(error).__name__}). Try --device cuda."
        ) from error
    return as_network(module, device)
