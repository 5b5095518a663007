from pathlib import Path
from typing import Annotated

from typer import Context, Option

import indexer
from indexer.commands import options
from indexer.exports import FORMATS


def export(
    context: Context,
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[
        str | None,
        Option(metavar="|".join(FORMATS), help="txt is a transcript.  [default: by the output's name, or jsonl]"),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output.")
    ] = None,
    region: options.Regions = None,
    source: options.Source = None,
    start: options.Start = None,
    end: options.End = None,
    since: options.Since = None,
    until: options.Until = None,
    min_confidence: options.MinConfidence = None,
    near: options.Near = None,
    within: options.Within = None,
    bbox: options.Bbox = None,
) -> None:
    """Write the index's words as a table, a map's points, subtitles or a transcript."""
    suffix = output.suffix[1:].lower() if output else ""
    indexer.Index(db).export(
        (format or (suffix if suffix in FORMATS else "jsonl")).lower(), output, region or (), **options.filters(context)
    )
