"""Kill ingests at random moments, resume each, and compare with a clean run: `python benchmarks/kills.py [KILLS]`."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import indexer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from footage import Caption, picture, write_clip


def main(folder: Path, kills: int) -> None:
    (footage := folder / "footage").mkdir()
    captions = [Caption(f"GATE {n}", 9 * n, 9 * n + 7) for n in range(28)] + [Caption("CHANNEL", at=(20, 20))]
    write_clip(footage / "long.mp4", captions, 250, rate=2)
    picture([Caption("FERRY")]).save(footage / "photo.jpg")

    def ingest(name: str, workers: int) -> subprocess.Popen:
        command = ["indexer", "ingest", footage, "--db", folder / name, "--workers", str(workers)]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    began = time.perf_counter()
    ingest("clean.db", 1).wait()
    seconds, clean = time.perf_counter() - began, indexer.Index(folder / "clean.db").sightings()
    dice, spotter, stored, same = Random(0), indexer.Spotter(), Counter(), 0
    while stored.total() < kills:
        index = indexer.Index(folder / f"{dice.random()}.db")
        with ingest(index.path.name, dice.choice([1, 1, 2])) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(dice.uniform(0.2, 1) * seconds)
                continue
            process.kill()
        words = 0
        with suppress(indexer.StoreError):
            words = len(index.sightings())
        stored[words] += 1
        index.ingest(footage, spotter=spotter)
        same += index.sightings() == clean and not index.check()
    print(f"{same} of {kills} resumed to the clean run's {len(clean)} words")
    print("kills by the words stored before them:", dict(sorted(stored.items())))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 50)
