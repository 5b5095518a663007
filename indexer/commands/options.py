"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from indexer.filters import Filters

Db = Annotated[Path, Option("--db", envvar="INDEXER_DB", metavar="FILE", help="The index.")]
DEFAULT_DB = Path("index.db")
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Model = Annotated[str, Option(metavar="NAME|DIR", help="builtin, ppocr, maxout, or a model's folder.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|tensorrt", help="Where the networks run.")]
Every = Annotated[float, Option(metavar="SECONDS", help="Time between detections where the picture keeps moving.")]
Regions = Annotated[
    list[str] | None,
    Option("--region", metavar="X,Y,W,H", help="Only words here, in fractions of the picture. Repeatable."),
]
IgnoredRegions = Annotated[
    list[str] | None, Option("--ignore-region", metavar="X,Y,W,H", help="No words from here. Repeatable.")
]
Keep = Annotated[
    str | None, Option(metavar="TIME", help="Delete a stream's words once they are this old, such as 30d.")
]

Source = Annotated[
    list[str] | None, Option("--source", metavar="NAME", help="Only this file, folder, pattern or stream. Repeatable.")
]
Start = Annotated[str | None, Option(metavar="TIME", help="From this far into the source, such as 90 or 1:30.")]
End = Annotated[str | None, Option(metavar="TIME", help="Up to this far into the source.")]
Since = Annotated[
    str | None, Option(metavar="DATE", help="Only what was recorded on or after this date, such as 2024-03-31.")
]
Until = Annotated[str | None, Option(metavar="DATE", help="Only what was recorded on or before this date.")]
MinConfidence = Annotated[float | None, Option(metavar="0..1", help="Leave out weaker readings.  [default: 0.5]")]
Near = Annotated[str | None, Option(metavar="LAT,LON", help="Only what was seen from near here.")]
Within = Annotated[str | None, Option(metavar="DISTANCE", help="How near, such as 100m or 2km.  [default: 250m]")]
Bbox = Annotated[str | None, Option(metavar="WEST,SOUTH,EAST,NORTH", help="Only what was seen from inside this box.")]


def filters(context: Context) -> Any:
    """The command's own arguments that are filters."""
    return {name: value for name, value in context.params.items() if name in Filters.__annotations__ and value != ()}
