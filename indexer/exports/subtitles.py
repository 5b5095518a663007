"""Formats that follow what the screen shows: subtitles, and a transcript."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from indexer.records import Sighting
from indexer.text import natural, printable
from indexer.times import timecode

TOGETHER = 0.15  # Seconds. Words that come or go within this of one another do so together.


class Cue(NamedTuple):
    start: float
    end: float
    lines: tuple[str, ...]


def _lines(words: Sequence[Sighting], time: float) -> tuple[str, ...]:
    import numpy as np

    from engine.spotter import in_rows

    rows = in_rows([np.array(word.polygon_at(time), np.float32) for word in words])
    texts = (" ".join(words[number].text for line in row for number in line) for row in rows)
    # Marks alone are what is left of a line in a script that the model cannot read.
    return tuple(printable(natural(text)) for text in texts if any(map(str.isalnum, text)))


def _screens(sightings: Iterable[Sighting]) -> Iterator[Cue]:
    """What shows between one change and the next. The sightings are of one source, in order of their start."""
    waiting = iter(sightings)
    coming = next(waiting, None)
    showing: list[Sighting] = []
    now = 0.0
    while coming or showing:
        now = now if showing or not coming else max(now, coming.start)
        while coming and coming.start <= now + TOGETHER:
            showing.append(coming)
            coming = next(waiting, None)
        until = min([word.end for word in showing] + ([coming.start] if coming else []))
        yield Cue(now, max(now, until), _lines(showing, (now + until) / 2))
        now = max(now, until)
        showing = [word for word in showing if word.end > now + TOGETHER]


def cues(sightings: Iterable[Sighting]) -> Iterator[Cue]:
    held = None
    for cue in _screens(sightings):
        if held and held.lines == cue.lines and cue.start - held.end <= TOGETHER:
            held = held._replace(end=cue.end)
            continue
        if held:
            yield held
        held = cue if cue.lines else None
    if held:
        yield held


def _span(cue: Cue) -> str:
    return f"{timecode(cue.start, 3, hours=True)} --> {timecode(cue.end, 3, hours=True)}"


def srt(sightings: Iterable[Sighting]) -> Iterator[str]:
    for number, cue in enumerate((cue for cue in cues(sightings) if cue.end > cue.start), 1):
        # SRT has no escapes. An invisible joiner keeps players from taking text for a tag, an override or a time line.
        text = re.sub(r"<(?=[/\w])|\{(?=\S)|\\(?=\w)|--(?=>)", "\\g<0>\u2060", "\n".join(cue.lines))
        yield f"{number}\n{_span(cue).replace('.', ',')}\n{text}\n\n"


def vtt(sightings: Iterable[Sighting]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for cue in (cue for cue in cues(sightings) if cue.end > cue.start):
        yield _span(cue) + "\n" + html.escape("\n".join(cue.lines), quote=False) + "\n\n"


def _typed_on(line: str, later: Iterable[str]) -> bool:
    return any(new.startswith(line) for new in later)


def new_lines(sightings: Iterable[Sighting]) -> Iterator[tuple[float, str]]:
    """Each line once, when it appears. A line that is being typed is given when it is complete."""
    previous: dict[str, float] = {}
    finished: list[tuple[float, str]] = []
    for cue in cues(sightings):
        given = set(previous) if cue.start <= max(previous.values(), default=0) + TOGETHER else set()
        grown = [line for line in cue.lines if given and line not in given]
        yield from ((time, line) for time, line in finished if line in cue.lines or not _typed_on(line, grown))
        finished = [(cue.start, line) for line in cue.lines if line not in given]
        previous = dict.fromkeys(cue.lines, cue.end)
    yield from finished


def transcript(sightings: Iterable[Sighting]) -> Iterator[str]:
    for number, (source, own) in enumerate(groupby(sightings, lambda sighting: sighting.source)):
        yield "\n" * bool(number) + f"# {printable(source)}\n"
        for _, run in groupby(own, lambda sighting: sighting.ingest_id):  # A stream has a clock for each run.
            yield from (f"[{timecode(time, 0)}] {line}\n" for time, line in new_lines(run))
