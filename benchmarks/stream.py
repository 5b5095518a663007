"""A long RTSP stream with a new word every few seconds: `python benchmarks/stream.py [MINUTES]`. It needs MediaMTX."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

import indexer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from cameras import ServedCamera
from footage import panning

SHOWN_SECONDS = 4
WORDS = [word.upper() for word in top_n_list("en", 30_000) if re.fullmatch("[a-z]{7}", word)]


def megabytes(process) -> int:
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def delay(camera, index, word: str) -> float:
    """From when the word was first sent until a search finds it."""
    camera.word, until = word, time.monotonic() + SHOWN_SECONDS
    while time.monotonic() < until:
        with suppress(indexer.StoreError):
            if index.search(word, exact=True):
                seconds = time.monotonic() - camera.sent[word]
                time.sleep(max(0, until - time.monotonic()))
                return seconds
        time.sleep(0.05)
    return np.inf


def main(folder: Path, minutes: float) -> None:
    index = indexer.Index(folder / "index.db")
    with ServedCamera("rtsp", folder, panning()) as camera:
        time.sleep(2)
        with subprocess.Popen(["indexer", "ingest", camera.address, "--db", index.path]) as ingest:
            try:
                time.sleep(8)
                words = WORDS[: round(60 * minutes / SHOWN_SECONDS)]
                delays, memory = np.array([(delay(camera, index, word), megabytes(ingest)) for word in words]).T
            finally:
                ingest.terminate()
    found = delays[np.isfinite(delays)]
    print(f"{len(found)} of {len(words)} words found; median, p99, longest: {np.percentile(found, [50, 99, 100])} s")
    print("MB in each sixth of the run:", [int(part.max()) for part in np.array_split(memory, 6)])
    print("gaps:", index.sources()[0].gaps)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]) if len(sys.argv) > 1 else 30)
