from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import indexer
from indexer.commands import options
from indexer.commands.terminal import counted, say, show_table


def train(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")] = Path("model"),
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Crops or scenes with a labels.jsonl. Repeatable.")
    ] = None,
    public: Annotated[
        Path | None, Option(metavar="DIR", help="The public training sets, laid out as the docs say.")
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="builtin|DIR", help="Start from these weights, not from nothing.")
    ] = None,
    minutes: Annotated[float, Option(help="How long to train. 0 only exports and measures.")] = 10,
    decay: Annotated[
        float, Option(metavar="0..1", help="The share of the time in which the learning rate falls.")
    ] = 0.4,
    only: Annotated[str | None, Option(metavar="reader|detector", help="Train this network alone.")] = None,
    work: Annotated[
        Path | None, Option(metavar="DIR", help="For decoded data and checkpoints.  [default: OUTPUT/work]")
    ] = None,
    maxout: Annotated[bool, Option("--maxout", help="Train the 2014 paper's network instead of ours.")] = False,
) -> None:
    """Train or fine-tune a model. Run it again to resume."""
    outcome = indexer.train(
        output,
        data or (),
        public=public,
        start=start,
        minutes=minutes,
        decay=decay,
        only=only,
        work=work,
        maxout=maxout,
    )
    rows = (
        [name, f"{outcome.before[name]:.1f}" if name in outcome.before else "", f"{after:.1f}"]
        for name, after in outcome.after.items()
    )
    show_table([["held out, %", "before", "after"], *rows])
    say(f"Use it with --model {output}.")


def label(
    photos: Annotated[list[Path], Argument(metavar="PHOTO...", help="Photos, or folders of them.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder to write.")] = Path("labelled"),
    teacher: Annotated[str, Option(metavar="NAME|DIR", help="The model that reads the doubtful words.")] = "ppocr",
) -> None:
    """Label photos to train on: a slower model reads the words that the built-in one doubts."""
    count = indexer.label(photos, output, indexer.Spotter(teacher))
    say(f"{counted(count, 'model-labelled word')} in {output}. Train on them with --from builtin --data {output}.")


def harvest(
    context: Context,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder to write.")] = Path("harvest"),
    model: options.Model = "builtin",
    db: options.Db = options.DEFAULT_DB,
    source: options.Source = None,
) -> None:
    """Cut crops to train on out of indexed video: a word's clear frames label its blurred ones."""
    count = indexer.Index(db).harvest(output, indexer.Spotter(model), **options.filters(context))
    say(f"{counted(count, 'model-labelled crop')} in {output}. Train on them with --from {model} --data {output}.")
