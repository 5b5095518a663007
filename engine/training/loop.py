"""The training loop: a flat rate for as long as there is time, then a decay, with checkpoints to resume from."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from engine.networks.deployed import restore
from engine.training.muon import Muon

log = logging.getLogger(__name__)
WARM_UP_STEPS = 50
SAVE_SECONDS = 120


@dataclass
class Progress:
    samples: int = 0
    core_hours: float = 0  # Of training on a processor.
    gpu_hours: float = 0


@dataclass(frozen=True)
class Schedule:
    minutes: float
    decay: float = 0.4  # The share of the time, at the end, in which the rate falls to nothing.
    rate: float = 3e-3


def show_progress() -> None:
    """For a process that only trains. The exporter's libraries log hundreds of lines at the same level."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("engine").setLevel(logging.INFO)


def save(path: Path, network: nn.Module, progress: Progress) -> None:
    weights = {
        name: value.half() if value.dim() > 1 and value.is_floating_point() else value
        for name, value in network.state_dict().items()
    }
    torch.save({"weights": weights, **vars(progress)}, partial := path.with_suffix(".partial"))
    partial.replace(path)


def load(path: Path, network: nn.Module) -> Progress:
    return Progress(**restore(network, path))


@contextmanager
def _without_denormals() -> Iterator[None]:
    """They slow a processor many times over. The setting would otherwise outlast training in the caller's program."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def fit(
    network: nn.Module,
    batches: Iterator[Any],
    loss_of: Callable[[nn.Module, Any, torch.device], Tensor],
    schedule: Schedule,
    progress: Progress,
    resume: Path,
    best: Path,
    device: torch.device,
) -> None:
    """Keep the weights from before the decay in `resume`, and a running average, which reads better, in `best`."""
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    named = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    matrices = {name: w for name, w in named.items() if w.dim() > 1 and w.shape[1] > 3 and "head" not in name}
    # Where the processor has bfloat16 it trains twice as fast; elsewhere it is emulated, and far slower.
    halved = device.type == "cuda" or bool(torch.cpu._is_avx512_bf16_supported())
    muon = Muon(matrices.values(), 0.05, torch.bfloat16 if halved else torch.float32)
    adam = torch.optim.AdamW(
        [w for name, w in named.items() if name not in matrices], betas=(0.9, 0.99), weight_decay=0.01, fused=True
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)  # type: ignore[no-untyped-call]
    began = saved = time.monotonic()
    clock, losses = time.process_time(), []
    for step, batch in enumerate(batches, 1):
        left = max(0, 1 - (time.monotonic() - began) / (60 * schedule.minutes))
        rate = schedule.rate * min(1, step / WARM_UP_STEPS, left / max(schedule.decay, 1e-9))
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            loss = loss_of(network, batch, device)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.step(rate)
        if step % 8 == 1:
            average.update_parameters(network)
        progress.samples += len(batch.pixels)
        losses.append(loss.detach())
        if not left or time.monotonic() - saved > SAVE_SECONDS:
            if device.type == "cuda":
                progress.gpu_hours += (time.monotonic() - saved) / 3600
            else:
                progress.core_hours += (time.process_time() - clock) / 3600
            if left >= schedule.decay:
                save(resume, network, progress)
            save(best, average.module if step > 3000 else network, progress)
            log.info(
                "%s: loss %.3f after %d samples, %.2f core-hours and %.2f GPU-hours",
                resume.stem,
                torch.stack(losses).mean(),
                *vars(progress).values(),
            )
            saved, clock, losses = time.monotonic(), time.process_time(), []
        if not left:
            return
