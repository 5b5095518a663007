"""Talking to the person at the terminal. Results go to standard output, and all else to standard error."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from indexer.records import Hit, Report
from indexer.text import printable
from indexer.times import timecode


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(f"error: {message}")


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say("warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


def show_log() -> None:
    for package in ("indexer", "engine"):
        logging.getLogger(package).addHandler(_Log())
        logging.getLogger(package).setLevel(logging.INFO)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def short(source: str) -> str:
    """A file below the working folder, by its relative path."""
    return printable(source.removeprefix(os.path.join(Path.cwd(), "")))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading. Only the last column may hold styles."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)]
    for number, row in enumerate(rows):
        line = "  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip()
        typer.echo(typer.style(line, dim=True) if number == 0 else line)


def _marked(hit: Hit) -> str:
    before, match, after = map(printable, hit.parts())
    notes = [f"read as {printable(hit.read_as)}"] * (hit.read_as != hit.text) + [f"×{hit.repeats}"] * (hit.repeats > 1)
    notes += [f"also in {short(view.source)}" for view in hit.views[:2]]
    notes += [f"{len(hit.views) - 2} more views"] * (len(hit.views) > 2)
    return (
        before
        + typer.style(f"[{match}]", bold=True, fg="yellow")
        + after
        + (typer.style(f"  ({', '.join(notes)})", dim=True) if notes else "")
    )


def _where(hit: Hit) -> str:
    if hit.latitude is None:
        return ""
    away = "" if hit.distance is None else f", {hit.distance:,.0f} m away"
    return f"{hit.latitude:.5f},{hit.longitude:.5f}{away}" + f", looking {hit.bearing}°" * (hit.bearing is not None)


def show_hits(hits: Sequence[Hit]) -> None:
    def when(hit: Hit) -> list[str]:
        if not hit.end:
            return ["photo", ""]
        live = hit.time and not os.path.isabs(hit.source)
        return [
            hit.time[:19].replace("T", " ") if live and hit.time else timecode(hit.start),
            f"{hit.end - hit.start:.1f} s",
        ]

    placed = any(hit.latitude is not None for hit in hits)
    rows = (
        [str(number), short(hit.source), *when(hit), *[_where(hit)] * placed, hit.match, _marked(hit)]
        for number, hit in enumerate(hits, 1)
    )
    show_table([["#", "source", "time", "lasts", *["seen from"] * placed, "match", "line"], *rows])


def show_report(report: Report) -> None:
    if report.error:
        complain(report.error)
    elif report.outcome == "skipped":
        say(f"{short(report.source)}: skipped, already indexed with these settings (--force does it again).")
    elif report.outcome == "placed":
        say(f"{short(report.source)}: already indexed, and now placed on the track.")
    else:
        say(f"{short(report.source)}: {counted(report.words, 'word')} indexed.")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """Only on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    name = progress.TextColumn("{task.description}", markup=False)
    columns = name, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn(), "left"
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task("", total=1, visible=False)
        yield lambda source, share: bar.update(
            task, description=printable(os.path.basename(source)), completed=share, visible=share < 1
        )
