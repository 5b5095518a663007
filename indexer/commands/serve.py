from typing import Annotated

from typer import Option

import indexer
from indexer.commands import options


def serve(
    db: options.Db = options.DEFAULT_DB,
    host: Annotated[str, Option(metavar="ADDRESS", help="Listen here. Other machines need the token.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8000,
    token: Annotated[
        str | None,
        Option("--token", envvar="INDEXER_TOKEN", metavar="SECRET", help="[default: made up, where one is needed]"),
    ] = None,
    tiles: Annotated[
        str | None, Option(metavar="URL", help="A map tile server, such as https://tiles.example.org/{z}/{x}/{y}.png.")
    ] = None,
) -> None:
    """Serve a page to search and watch."""
    indexer.Index(db).serve(host, port, token, tiles)
