"""Search and export on a generated index: `python benchmarks/search.py INDEX [WORDS]`. The index is made if absent."""

import gc
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

import indexer
from engine.evidence import Evidence
from store import database, ingests
from store import words as stored
from store.records import Ingest, StoredWord

LINES_A_SOURCE, LOGO = 2000, "newsnet"
BOX = [[10, 10], [90, 10], [90, 30], [10, 30]]
VOCABULARY = [word for word in top_n_list("en", 100_000) if word.isascii() and word.isalpha()]
dice = np.random.default_rng(0)


def evidence(read: str, true: str) -> bytes:
    codes = np.array([pair for a, b in zip(read, true, strict=True) for pair in ([ord(a), ord(b)], [0, 32])], np.int32)
    return Evidence(codes, np.where(codes[:, :1] == 0, [1, 0], [0.7, 0.3]).astype(np.float32)).to_bytes()


def build(path: Path, count: int) -> None:
    """Zipf English, a logo on every line of five words, and a tenth of the words misread by one letter."""
    chances = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))
    clear = evidence(LOGO, LOGO)
    gc.disable()
    with database.writing(path) as connection:
        connection.execute("PRAGMA cache_size = -2000000")
        for first in range(0, count // 5 // LINES_A_SOURCE, 100):
            with database.transaction(connection):
                for source in range(first, min(first + 100, count // 5 // LINES_A_SOURCE)):
                    about = Ingest(
                        f"/footage/{source}.mp4",
                        "video",
                        "",
                        "",
                        "",
                        "builtin",
                        6000,
                        1.6e9 + 86400 * source,
                        segments_done=1,
                    )
                    ingest_id, words = ingests.put(connection, about).id, []
                    ranks = chances.searchsorted(dice.random(5 * LINES_A_SOURCE) * chances[-1]).tolist()
                    for number, (rank, luck) in enumerate(zip(ranks, dice.random(len(ranks)).tolist(), strict=True)):
                        true = text = VOCABULARY[rank] if number % 5 else LOGO
                        if misread := luck < 0.1:
                            place = number % len(true)
                            text = true[:place] + chr(97 + int(luck * 260)) + true[place + 1 :]
                        start, seen = number // 5 * 3, evidence(text, true) if misread else clear
                        words.append(
                            StoredWord(
                                text,
                                text,
                                text,
                                text,
                                False,
                                misread,
                                0.55 + 0.4 * luck,
                                start,
                                start + 2,
                                start,
                                640,
                                360,
                                BOX,
                                [],
                                seen,
                            )
                        )
                    ids = stored.put_words(connection, ingest_id, words)
                    lines = [tuple(ids[n : n + 5]) for n in range(0, len(ids), 5)]
                    stored.put_lines(connection, ingest_id, lines, dict(zip(ids, words, strict=True)))
    gc.enable()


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
        build(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10**7)
