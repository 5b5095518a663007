from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from indexer.commands.terminal import show_table

app = Typer(help="Train and try classifiers of single characters on Chars74K.", no_args_is_help=True)
Chars74k = Annotated[Path, Argument(metavar="DIR", help="Chars74K, in its published folders.")]
Folder = Annotated[Path, Option("--model", metavar="DIR", help="The folder of classifiers.")]
DEFAULT_FOLDER = Path("characters")


def _show(figures: dict[str, Any]) -> None:
    rows = (
        [name, *("" if x is None else f"{x:.1f}" for x in (f.top_1, f.top_5, f.photographed)), " ".join(f.confusions)]
        for name, f in figures.items()
    )
    show_table([["%", "top-1", "top-5", "photographs", "commonest confusions"], *rows])


@app.command()
def train(
    chars74k: Chars74k,
    model: Folder = DEFAULT_FOLDER,
    only: Annotated[list[str] | None, Option(metavar="svm|a|b|c|googlenet", help="Train these alone.")] = None,
    width: Annotated[float, Option(metavar="0..1", help="The share of the report's channels.")] = 0.125,
    minutes: Annotated[float, Option(help="How long to train each network.")] = 10,
) -> None:
    """Train the classifiers, and show their figures on the validation part."""
    from indexer import characters

    _show(characters.train(chars74k, model, only or (), width, minutes))


@app.command()
def evaluate(
    chars74k: Chars74k,
    model: Folder = DEFAULT_FOLDER,
    part: Annotated[str, Option(metavar="training|validation|test", help="The part to score.")] = "test",
) -> None:
    """Show each classifier's figures, and the ensemble's."""
    from indexer import characters

    _show(characters.evaluate(chars74k, model, part))


@app.command()
def classify(
    pictures: Annotated[list[Path], Argument(metavar="PICTURE...", help="Each of one character.")],
    model: Folder = DEFAULT_FOLDER,
) -> None:
    """Name the character in each picture."""
    from indexer import characters

    answers = characters.classify(pictures, model)
    show_table([["character", "picture"], *([*pair] for pair in zip(answers, map(str, pictures), strict=True))])
