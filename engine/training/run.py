"""Training one network from its materials. This much runs on a bare GPU machine too."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import torch

from engine.networks.deployed import NETWORKS
from engine.training import loop
from engine.training.echo import echoing
from engine.training.losses import detecting_loss, reading_loss
from engine.training.materials import GPU_FACTOR, Batches, Materials, Sifting


def train_network(
    name: str,
    materials: Materials,
    schedule: loop.Schedule,
    start: Path | None,
    work: Path,
    threads: int = 0,
    sieve: Callable[[Path, Materials], Sifting] | None = None,
) -> Path:
    """Go on from the work folder's checkpoint, or else from the one in `start`. Returns the best weights' file.

    The sieve is used on a processor only: a GPU learns from a line faster than a processor judges it.
    """
    if threads:
        torch.set_num_threads(threads)
    network, progress = NETWORKS[name](), loop.Progress()
    resume, best = work / f"{name}.pt", work / f"{name}.best.pt"
    if resume.exists() or start:
        progress = loop.load(resume if resume.exists() or not start else start / resume.name, network)
    gpu = torch.cuda.is_available()
    torch.backends.cudnn.benchmark = True
    sifting = sieve(best, materials) if sieve and not gpu else None
    batches = Batches(materials, name, progress.samples, GPU_FACTOR if gpu else 1, sifting)
    loss = reading_loss if name == "reader" else detecting_loss
    device = torch.device("cuda" if gpu else "cpu")
    # Beside a GPU the other cores make samples. A processor is better used making its own between steps.
    with echoing(batches, device, max(1, (threads or os.cpu_count() or 1) - 1)) if gpu else nullcontext(batches) as fed:
        loop.fit(network, iter(fed), loss, schedule, progress, resume, best, device)
    return best
