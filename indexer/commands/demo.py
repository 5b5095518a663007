from pathlib import Path
from typing import Annotated

from typer import Option

import indexer
from indexer.commands.terminal import say, show_hits, show_report


def demo(
    folder: Annotated[Path, Option(metavar="DIR", help="Where to put the clip and its index.")] = Path("indexer-demo"),
) -> None:
    """Make a short clip, ingest it and search it."""
    from indexer.demo import write_demo

    folder.mkdir(parents=True, exist_ok=True)
    clip, db = folder / "demo.mp4", folder / "demo.db"
    if not clip.exists():
        write_demo(clip)
    say(f"$ indexer ingest {clip} --db {db}")
    show_report(*(index := indexer.Index(db)).ingest(clip))
    for query in ("harbor", "gate 12"):
        say(f"$ indexer search {query} --db {db}")
        show_hits(index.search(query))
