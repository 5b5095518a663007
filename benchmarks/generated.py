"""Large indexes of made-up words: Zipf English, a logo on every line of five, and a tenth misread by one letter."""

import gc
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

from engine.evidence import Evidence
from indexer.places.route import USUAL_VIEW, place_words
from store import database, ingests, routes
from store import words as stored
from store.records import Fix, Ingest, Route, StoredWord

LOGO, LINE_SECONDS, TOWN = "newsnet", 3, (45.517, -122.573)
VOCABULARY = [word for word in top_n_list("en", 100_000) if word.isascii() and word.isalpha()]
CHANCES = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))
BOX = [[10, 10], [90, 10], [90, 30], [10, 30]]
dice = np.random.default_rng(0)


def evidence(read: str, true: str) -> bytes:
    codes = np.array([pair for a, b in zip(read, true, strict=True) for pair in ([ord(a), ord(b)], [0, 32])], np.int32)
    return Evidence(codes, np.where(codes[:, :1] == 0, [1, 0], [0.7, 0.3]).astype(np.float32)).to_bytes()


def made_up_words(lines: int) -> list[StoredWord]:
    words, clear = [], evidence(LOGO, LOGO)
    ranks = CHANCES.searchsorted(dice.random(5 * lines) * CHANCES[-1]).tolist()
    for number, (rank, luck) in enumerate(zip(ranks, dice.random(len(ranks)).tolist(), strict=True)):
        true = text = VOCABULARY[rank] if number % 5 else LOGO
        if misread := luck < 0.1:
            place = number % len(true)
            text = true[:place] + chr(97 + int(luck * 260)) + true[place + 1 :]
        start, seen = number // 5 * LINE_SECONDS, evidence(text, true) if misread else clear
        span = start, start + 2, start
        words.append(StoredWord(*[text] * 4, False, misread, 0.55 + 0.4 * luck, *span, 1920, 1080, BOX, [], seen))
    return words


def drive(seconds: float) -> Route:
    """A straight one, between two places within some kilometres of the town's middle."""
    ends = dice.normal(TOWN, 0.02, (2, 2))
    steps = np.linspace([0, *ends[0]], [seconds, *ends[1]], int(seconds // 30))
    return Route("gpx", [Fix(*step) for step in steps.tolist()], USUAL_VIEW)


def build(path: Path, sources: Sequence[Ingest], placed: bool = False) -> None:
    gc.disable()
    with database.writing(path) as connection:
        connection.execute("PRAGMA cache_size = -2000000")
        for first in range(0, len(sources), 100):
            with database.transaction(connection):
                for source in sources[first : first + 100]:
                    ingest_id = ingests.put(connection, source).id
                    words = made_up_words(int(source.duration // LINE_SECONDS))
                    ids = stored.put_words(connection, ingest_id, words)
                    lines = [tuple(ids[n : n + 5]) for n in range(0, len(ids), 5)]
                    stored.put_lines(connection, ingest_id, lines, dict(zip(ids, words, strict=True)))
                    if placed:
                        routes.put(connection, ingest_id, route := drive(source.duration))
                        place_words(connection, ingest_id, route)
    gc.enable()
