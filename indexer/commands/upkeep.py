import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import indexer
from indexer.commands import options
from indexer.commands.terminal import counted, say, short, show_table
from indexer.exports.tables import json_line
from indexer.records import Source
from indexer.text import printable
from indexer.times import timecode


def _state(source: Source) -> str:
    state = "complete" if source.finished else "live, or cut off" if source.kind == "stream" else "unfinished"
    return state + (f", {counted(len(source.gaps), 'gap')}" if source.gaps else "")


def _place(source: Source) -> str:
    if not source.track:
        return ""
    _, latitude, longitude = source.track[0]
    return "a track from " * (len(source.track) > 1) + f"{latitude:.5f},{longitude:.5f}"


def sources(db: options.Db = options.DEFAULT_DB, json: options.Json = False) -> None:
    """List what is indexed."""
    found = indexer.Index(db).sources()
    if json:
        sys.stdout.writelines(json_line(vars(source)) for source in found)
        return
    rows = (
        [
            short(s.source),
            s.kind + " 360°" * s.panorama,
            timecode(s.duration, 0) if s.duration else "",
            f"{s.words:,}",
            (s.recorded or "unknown")[:16].replace("T", " "),
            _place(s),
            printable(s.model),
            _state(s),
        ]
        for s in found
    )
    show_table([["source", "kind", "length", "words", "recorded", "place", "model", "state"], *rows])


def stats(db: options.Db = options.DEFAULT_DB, json: options.Json = False) -> None:
    """Count the index's sources, words and bytes."""
    totals = indexer.Index(db).stats()
    sys.stdout.writelines(
        [json_line(totals)]
        if json
        else (f"{name.replace('_', ' '):16}{value:,.0f}\n" for name, value in totals.items())
    )


def remove(
    names: Annotated[list[str], Argument(metavar="SOURCE...", help="Files, folders, patterns or streams.")],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Remove sources' words from the index. The files stay."""
    for source in indexer.Index(db).remove(names):
        say(f"Removed {short(source)}.")


def relink(
    old: Annotated[str, Argument(help="The file or folder as it was indexed.")],
    new: Annotated[Path, Argument(help="Where it is now.")],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Follow a file or a folder that has moved."""
    say(f"Relinked {counted(len(indexer.Index(db).relink(old, new)), 'source')}.")


def check(db: options.Db = options.DEFAULT_DB) -> None:
    """Check the index, and the files that it names. Exits with 1 if anything is wrong."""
    faults = indexer.Index(db).check()
    print("\n".join(map(printable, faults)) or "The index is sound.")
    raise Exit(bool(faults))


def compact(db: options.Db = options.DEFAULT_DB) -> None:
    """Give back the space that removed words left."""
    indexer.Index(db).compact()
    say(f"The index now takes {db.stat().st_size / 1e6:,.1f} MB.")
