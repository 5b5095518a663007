"""The `indexer` command."""

import io
import signal
import sys

import typer

from indexer.commands import (
    characters,
    classic,
    demo,
    doctor,
    export,
    footage,
    ingest,
    search,
    serve,
    train,
    upkeep,
    watch,
)
from indexer.commands.terminal import complain, show_log
from indexer.errors import USER_ERRORS, describe

app = typer.Typer(
    help="Search the text that is visible in video, live streams and photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, and with them a stream's password.
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    ingest.ingest,
    search.search,
    serve.serve,
    watch.watch,
    export.export,
    footage.frame,
    footage.clip,
    upkeep.sources,
    upkeep.stats,
    upkeep.remove,
    upkeep.relink,
    upkeep.check,
    upkeep.compact,
    train.train,
    train.label,
    train.harvest,
    classic.mine,
    classic.annotate,
    classic.visualize,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(characters.app, name="characters")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop as tidily as on Ctrl-C.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_log()
    try:
        app(prog_name="indexer")
    except USER_ERRORS as error:
        complain(describe(error))
        sys.exit(2)


if __name__ == "__main__":
    main()
