from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import indexer
from indexer.commands import options
from indexer.commands.terminal import show_report
from indexer.exports.tables import json_line


def watch(
    streams: Annotated[
        list[str], Argument(metavar="STREAM...", help="Stream URLs, a capture device, or - for standard input.")
    ],
    words: Annotated[
        Path, Option("--for", metavar="FILE", help="The words and phrases to watch for, one on each line.")
    ],
    webhook: Annotated[str | None, Option(metavar="URL", help="Also POST each alert here, as JSON.")] = None,
    command: Annotated[
        str | None,
        Option(
            "--command", metavar="COMMAND", help="Also run this for each alert, with the JSON on its standard input."
        ),
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    model: options.Model = "builtin",
    device: options.Device = "auto",
    every: options.Every = 0.5,
    region: options.Regions = None,
    ignore_region: options.IgnoredRegions = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Stop after this long.")] = None,
    keep: options.Keep = None,
) -> None:
    """Index live streams, and print a line of JSON each time a listed word appears."""
    reports = indexer.Index(db).watch(
        streams,
        words,
        lambda alert: print(json_line(alert.to_json()), end="", flush=True),
        webhook,
        command,
        spotter=indexer.Spotter(model, device),
        every=every,
        regions=region or (),
        ignore_regions=ignore_region or (),
        end=end,
        keep=keep,
        on_report=show_report,
    )
    if any(report.error for report in reports):
        raise Exit(2)
