from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

import indexer
from indexer.commands import options
from indexer.commands.terminal import say, short
from indexer.records import Hit
from indexer.times import timecode

Words = Annotated[list[str], Argument(metavar="QUERY", help="As for search.")]
Number = Annotated[int, Option("--hit", metavar="N", min=1, help="Which hit, by its number in the search's results.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to save it.")]


def _chosen(index: indexer.Index, context: Context, query: list[str], number: int) -> Hit:
    hits = index.search(" ".join(query), max(20, number), **options.filters(context))
    if len(hits) < number:
        say(f"There is no hit {number}: the search has {len(hits)}.")
        raise Exit(1)
    return hits[number - 1]


def _saved(hit: Hit, output: Path) -> None:
    say(f"Saved {output}: {hit.text} ({hit.match}) at {timecode(hit.start)} in {short(hit.source)}.")


def frame(
    context: Context,
    query: Words,
    output: Output = Path("frame.jpg"),
    number: Number = 1,
    db: options.Db = options.DEFAULT_DB,
    source: options.Source = None,
    start: options.Start = None,
    end: options.End = None,
) -> None:
    """Save a hit's picture, with its box."""
    index = indexer.Index(db)
    index.save_frame(hit := _chosen(index, context, query, number), output)
    _saved(hit, output)


def clip(
    context: Context,
    query: Words,
    output: Output = Path("clip.mp4"),
    number: Number = 1,
    margin: Annotated[str, Option(metavar="TIME", help="How much to keep before and after the hit.")] = "2",
    db: options.Db = options.DEFAULT_DB,
    source: options.Source = None,
    start: options.Start = None,
    end: options.End = None,
) -> None:
    """Cut the video around a hit."""
    index = indexer.Index(db)
    index.save_clip(hit := _chosen(index, context, query, number), output, margin)
    _saved(hit, output)
