"""Ingest beside decoding alone, on 1080p clips that it generates in a folder: `python benchmarks/ingest.py FOLDER`."""

import cProfile
import pstats
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import av
from wordfreq import top_n_list

import indexer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from footage import Caption, panning, write_clip

SIZE = (1920, 1080)
WORDS = [word for word in top_n_list("en", 120_000) if word.isalpha() and word.isascii()][:90_000]
STAGES = {
    "_probe": "change map",
    "follow": "following",
    "detect_in": "detecting",
    "read_regions": "reading",
    "update": "spans",
    "_commit": "storing",
}


def lines(seconds: int, every: int, rows: range) -> list[Caption]:
    starts = range(0, seconds, every)
    return [
        Caption(" ".join(WORDS[500 + 60 * t + y // 20 :][:5]), t, t + every, (200, y), 48) for t in starts for y in rows
    ]


def cpu_ratio(work, other) -> float:
    """The median of five pairs of runs."""
    cpu_seconds = partial(timeit.timeit, timer=time.process_time, number=1)
    return statistics.median(cpu_seconds(work) / cpu_seconds(other) for _ in range(5))


def decode(clip: Path) -> None:
    with av.open(clip) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def command(*arguments) -> tuple[float, int]:
    """Seconds, and the largest process's peak in MB. A small launcher runs it: a peak starts from the parent's size."""
    launcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "status = subprocess.run(sys.argv[1:], capture_output=True).returncode;"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024);"
        "sys.exit(status > 1)"
    )
    seconds, peak = subprocess.check_output([sys.executable, "-c", launcher, "indexer", *map(str, arguments)]).split()
    return round(float(seconds), 2), int(peak)


def main(folder: Path, db: Path) -> None:
    folder.mkdir(exist_ok=True)
    recipes = {
        "slides": (lines(20, 10, range(200, 900, 120)), 20, None),
        "moving": (lines(5, 2, range(900, 901)), 5, panning(SIZE)),
    }
    for name, (captions, seconds, ground) in recipes.items():
        if not (clip := folder / f"{name}.mp4").exists():
            write_clip(clip, captions, seconds, SIZE, ground=ground)
    for name in recipes:
        print(f"{name}: the ingest command's seconds and MB:", *command("ingest", folder / f"{name}.mp4", "--db", db))
    print("the search command's seconds and MB:", *command("search", WORDS[510], "--db", db))
    index, options = indexer.Index(db), {"spotter": indexer.Spotter(), "force": True, "workers": 1}
    for name in recipes:
        index.ingest(clip := folder / f"{name}.mp4", **options)
        plain, listed = (partial(index.ingest, clip, lexicon, **options) for lexicon in (None, WORDS))
        ratios = cpu_ratio(plain, partial(decode, clip)), cpu_ratio(listed, plain)
        print("{}: {:.2f}× decoding's CPU time; lexicon {:.2f}×".format(name, *ratios))
        with cProfile.Profile() as profile:
            index.ingest(clip, **options)
        times = pstats.Stats(profile).get_stats_profile()
        print(
            "  "
            + ", ".join(f"{stage} {times.func_profiles[f].cumtime / times.total_tt:.0%}" for f, stage in STAGES.items())
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch, "index.db"))
