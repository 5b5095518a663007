"""Search and export on a generated index: `python benchmarks/search.py INDEX [WORDS]`. The index is made if absent."""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from generated import LOGO, VOCABULARY, build

import indexer
from store.records import Ingest


def sources(words: int) -> list[Ingest]:
    """Of 10,000 words each, recorded on one day after another."""
    return [
        Ingest(f"/footage/{n}.mp4", "video", "", "", "", "builtin", 6000, 1.6e9 + 86400 * n, segments_done=1)
        for n in range(words // 10_000)
    ]


def main(path: Path, count: int) -> None:
    if not path.exists():
        subprocess.run([sys.executable, __file__, "--build", path, str(count)], check=True)
    index = indexer.Index(path)
    lines = [sighting.line.split() for sighting in index.sightings(source="/footage/0.mp4")[:200:5]]
    words = [VOCABULARY[rank] for rank in np.geomspace(1, 20_000, 30).astype(int)] + [LOGO]
    kinds = {
        "words": words,
        "phrases": [" ".join(line[n % 4 : n % 4 + 2]) for n, line in enumerate(lines)],
        "prefixes": [word[: 1 + n % 4] for n, word in enumerate(words)],
    }
    filters = [
        {},
        {"source": "/footage/1.mp4"},
        {"start": 3000, "end": 3060},
        {"start": 7000},
        {"since": "2020-09-14", "until": "2020-09-20"},
        {"min_confidence": 0.9},
    ]
    cases = [(kind, queries, {"exact": True, **each}) for kind, queries in kinds.items() for each in filters]
    pooled = {}
    for kind, queries, options in [*cases, ("near", [word[:-1] + "q" for word in VOCABULARY[5000:5030]], {})]:
        seconds = []
        for query in queries:
            began = time.perf_counter()
            index.search(query, **options)
            seconds.append(time.perf_counter() - began)
        print(
            f"{kind:9} p50, p95: {(1000 * np.percentile(seconds, [50, 95])).round()} ms  {options}",
            flush=True,
        )
        pooled.setdefault(kind, []).extend(seconds)
    print("p95 over all filters:", {kind: round(1000 * np.percentile(each, 95)) for kind, each in pooled.items()})
    for number, _ in enumerate(index.iter_sightings(), 1):
        if number in (10**4, 10**5, 10**6, count):
            print(
                f"export: peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB after {number:,} words",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1] == "--build":
        build(Path(sys.argv[2]), sources(int(sys.argv[3])))
    else:
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10**7)
