"""Feeding a GPU, which learns from samples many times faster than the cores beside it can make them.

The latest batches stay in its memory. Each step takes one of them at random, and distorts it anew.
"""

import random
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import cv2
import torch

from engine.training.distortions import distorted_lines, distorted_scenes
from engine.training.materials import Batches

MEMORY_SHARE = 0.2


@contextmanager
def echoing(batches: Batches, device: torch.device, makers: int) -> Iterator[Iterator[Any]]:
    gpu = device.type == "cuda"
    cv2.setNumThreads(1)  # A maker forked beside OpenCV's threads would wait for them for ever.
    loader = torch.utils.data.DataLoader(batches, batch_size=None, num_workers=makers, pin_memory=gpu)
    fresh = (batch._make(part.to(device, non_blocking=True) for part in batch) for batch in loader)
    first, done = next(fresh), threading.Event()
    room = MEMORY_SHARE * torch.cuda.mem_get_info()[1] if gpu else 1e9
    latest = deque([first], int(room / sum(part.nbytes for part in first)) + 1)
    distorted = distorted_lines if batches.network == "reader" else distorted_scenes

    def keep_filling() -> None:
        while not done.is_set():
            latest.append(next(fresh))

    def echoes() -> Iterator[Any]:
        while not filling.done():
            yield distorted(random.choice(latest))
        filling.result()

    with ThreadPoolExecutor(1) as thread:
        filling = thread.submit(keep_filling)
        try:
            yield echoes()
        finally:
            done.set()
