"""Exact and partial matches, and the folding of repeats into one."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.folding import fold
from indexer.search.query import Placement, Query
from store.candidates import Candidates

REPEAT_SECONDS = 2
_CLOCK = re.compile(r"\d:\d\d")


@dataclass(slots=True)
class Match:
    """`score` is 2 to 3 for an exact match, 1 to 2 for a partial one, and below 1 for a near one."""

    query: Query
    score: float
    ingest_id: int
    word_ids: tuple[int, ...]
    start: float
    end: float
    shown: str  # The same for repeats of one another.
    line: sqlite3.Row | None = None  # The line that it was found in, if not its first word's own.
    repeats: int = 1
    whole: bool = True  # Whether the query is all of its words, not a part.

    @classmethod
    def of(cls, query: Query, score: float, words: Sequence[sqlite3.Row], line: sqlite3.Row | None = None) -> Match:
        if len(words) == 1:  # By far the commonest, and a logo makes thousands.
            word = words[0]
            return cls(query, score, word["ingest_id"], (word["id"],), word["start"], word["end"], _shown(word), line)
        start = max(word["start"] for word in words)
        end = max(start, min(word["end"] for word in words))
        shown = "".join(map(_shown, words))
        return cls(query, score, words[0]["ingest_id"], tuple(word["id"] for word in words), start, end, shown, line)


def _shown(word: sqlite3.Row) -> str:
    return "clock" if ":" in word["text"] and _CLOCK.search(word["text"]) else word["term"]


def _scored(query: Query, fit: float, words: Sequence[sqlite3.Row], line: sqlite3.Row | None = None) -> Match:
    confidence = min(word["confidence"] for word in words)
    # A match spaced like the query comes before one with a space lost or added.
    score = (
        2 + confidence * (1 if len(words) == len(query.words) else 0.8)
        if fit == 1
        else 1 + 0.7 * fit + 0.29 * confidence
    )
    match = Match.of(query, score, words, line)
    match.whole = fit >= 0.9
    return match


def whole_words(candidates: Candidates, query: Query) -> Iterator[Match]:
    for word in candidates.words(query.term):
        # Where a lexicon changed this reading into another word, it is no longer what the index says was shown.
        yield _scored(query, query.fit(word["text"]) if word["term"] == query.term else 0.9, [word])


def in_lines(candidates: Candidates, query: Query, read: set[int]) -> Iterator[Match]:
    """Lines in `read` are passed over, and the others are added to it."""
    # Two Latin letters are inside nearly everything, so they only find the starts of words.
    short = len(query.term) < 3 and query.term.isascii() and query.term.isalpha() and len(query.words) == 1
    if short and not candidates.few_lines:
        for word in candidates.words_starting(query.term):
            yield _scored(query, 0.3 + 0.4 * len(query.term) / len(word["term"]), [word])
        return
    unread = [line for line in candidates.lines(query.term) if line["id"] not in read]
    read.update(line["id"] for line in unread)
    lines = ((line, line["text"].split(" ")) for line in unread)
    placed = (
        (line, place)
        for line, words in lines
        for place in query.places(words)
        if not short or fold(words[place.first]).startswith(query.term)
    )
    others = (
        (line, place) for line, place in placed if place.first < place.last or place.fit < 0.9
    )  # Than whole words.
    for line, place, words in with_words(candidates, others):
        yield _scored(query, place.fit, words, line)


def with_words(
    candidates: Candidates, placed: Iterable[tuple[sqlite3.Row, Placement]]
) -> Iterator[tuple[sqlite3.Row, Placement, list[sqlite3.Row]]]:
    """Each placement with its words, if all of them are in scope."""
    wanted = [(line, place, json.loads(line["word_ids"])[place.first : place.last + 1]) for line, place in placed]
    words = candidates.words_among({ids[0] for _, _, ids in wanted})
    words |= candidates.words_among({word_id for _, _, ids in wanted if ids[0] in words for word_id in ids[1:]})
    return ((line, place, [words[i] for i in ids]) for line, place, ids in wanted if all(i in words for i in ids))


def grouped(matches: Iterable[Match]) -> list[Match]:
    """Best first, with each run of repeats as one match that spans them all."""
    best: dict[tuple[str, tuple[int, ...]], Match] = {}
    for match in matches:
        if (key := (match.query.term, match.word_ids)) not in best or match.score > best[key].score:
            best[key] = match
    groups: list[Match] = []
    latest: dict[tuple[int, str, str, int], int] = {}
    for match in sorted(best.values(), key=lambda match: match.start):
        kin = (match.ingest_id, match.query.term, match.shown, min(2, int(match.score)))
        group = groups[latest[kin]] if kin in latest else None
        # Two signs in one photo are two hits.
        if group and match.end > 0 and match.start <= group.end + REPEAT_SECONDS:
            group.end, group.repeats = max(group.end, match.end), group.repeats + 1
            if match.score > group.score:
                group.score, group.word_ids, group.line = match.score, match.word_ids, match.line
        else:
            latest[kin] = len(groups)
            groups.append(replace(match))
    return sorted(groups, key=lambda match: (-round(match.score, 2), match.ingest_id, match.start))
