from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import indexer
from indexer.commands import options
from indexer.commands.terminal import progress_bar, say, show_report


def ingest(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...", help="Videos, photos, folders, stream URLs, a capture device, or - for standard input."
        ),
    ],
    db: options.Db = options.DEFAULT_DB,
    lexicon: Annotated[
        Path | None,
        Option(metavar="FILE", help="Words to expect, one on each line. They win where a reading is in doubt."),
    ] = None,
    lexicon_only: Annotated[bool, Option("--lexicon-only", help="Keep the listed words alone.")] = False,
    model: options.Model = "builtin",
    device: options.Device = "auto",
    every: options.Every = 0.5,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Detect and read everything at each interval, reusing nothing.")
    ] = False,
    region: options.Regions = None,
    ignore_region: options.IgnoredRegions = None,
    start: options.Start = None,
    end: options.End = None,
    panorama: Annotated[
        bool | None, Option("--panorama/--flat", help="Whether it is 360° footage.  [default: told by each file]")
    ] = None,
    gpx: Annotated[Path | None, Option(metavar="FILE", help="Place the footage on this GPS track.")] = None,
    gpx_offset: Annotated[
        str | None, Option(metavar="TIME", help="What to add to the footage's clock to get the track's, such as -2h.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes.  [default: one for each core, where that pays]")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")] = None,
    keep: options.Keep = None,
    force: Annotated[bool, Option("--force", help="Index again what is already indexed.")] = False,
) -> None:
    """Find and read the words in footage, and store them in the index."""
    spotter = indexer.Spotter(model, device)
    say(f"Reading with {spotter.model.name} on {spotter.model.device}.")
    with progress_bar() as progress:
        reports = indexer.Index(db).ingest(
            sources,
            lexicon,
            spotter,
            exhaustive,
            lexicon_only=lexicon_only,
            every=every,
            regions=region or (),
            ignore_regions=ignore_region or (),
            start=start or 0,
            end=end,
            panorama=panorama,
            gpx=gpx,
            gpx_offset=gpx_offset,
            force=force,
            workers=workers,
            cluster=cluster,
            keep=keep,
            progress=progress,
            on_report=show_report,
        )
    if any(report.error for report in reports):
        raise Exit(2)
