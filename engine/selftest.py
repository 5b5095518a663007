"""Checking and timing every device on a generated picture.

`python -m engine.selftest` needs only torch, NumPy, OpenCV and Pillow.
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.builtin import WEIGHTS, Builtin
from engine.errors import EngineError
from engine.runtimes import RUNTIMES, Device, Network
from engine.runtimes.availability import obstacle
from engine.spotter import spot

LINES = {"HARBOR MARKET": 64, "Boarding at Gate 12": 32, "tickets and travel": 20}


@dataclass(frozen=True)
class Checkup:
    device: str
    usable: bool
    passed: bool
    detail: str


def _calls_per_second(network: Network, batch: np.ndarray, threads: int) -> float:
    """Several callers at once, as in an ingest. Upload and download are included."""

    def call_until(deadline: float) -> int:
        calls = 0
        while not calls or time.perf_counter() < deadline:
            network(batch)
            calls += 1
        return calls

    with ThreadPoolExecutor(threads) as callers:
        for seconds in (0.3, 1):  # The first round warms up.
            began = time.perf_counter()
            calls = sum(callers.map(call_until, [began + seconds] * threads))
    return calls / (time.perf_counter() - began)


def check_devices(timed: bool = False) -> Iterator[Checkup]:
    image = Image.new("RGB", (800, 400), (20, 70, 110))
    for number, (text, height) in enumerate(LINES.items()):
        ImageDraw.Draw(image).text((60, 60 + 110 * number), text, "white", ImageFont.load_default(height))
    expected = sorted(" ".join(LINES).lower().split())
    for name in RUNTIMES:
        if reason := obstacle(name):
            yield Checkup(name, False, False, reason)
            continue
        try:
            model = Builtin(WEIGHTS, Device(name))
            found = sorted(word.reading.term for word in spot(model, np.asarray(image)) if word.confidence > 0.5)
            detail = (
                "it reads the test picture" if found == expected else f"it misreads the test picture: {' '.join(found)}"
            )
            if timed:
                threads = 8 if model.device.is_gpu else 1
                frames = _calls_per_second(model.detector, np.zeros((1, 1088, 1920, 3), np.uint8), threads)
                words = 32 * _calls_per_second(model.reader, np.zeros((32, 1, 32, 128), np.float32), threads)
                detail += f"; {frames:,.1f} frames of 1080p and {words:,.0f} words a second"
            yield Checkup(name, True, found == expected, detail)
        except (EngineError, RuntimeError) as error:
            yield Checkup(name, True, False, str(error).partition("\n")[0])


if __name__ == "__main__":
    failed = False
    for checkup in check_devices(timed=True):
        print(f"{checkup.device}: {checkup.detail}", flush=True)
        failed |= checkup.usable and not checkup.passed
    sys.exit(failed)
