from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from indexer.commands.terminal import counted, say

NewFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder to write.")]
Maxout = Annotated[str, Option(metavar="maxout|DIR", help="The maxout model.")]


def mine(
    titles: Annotated[Path, Argument(metavar="FILE", help="A table of pictures' paths and their titles.")],
    output: NewFolder = Path("mined"),
    spotter: Annotated[
        str, Option(metavar="NAME|DIR", help="A model, or swt for the 2014 paper's weak spotter.")
    ] = "builtin",
) -> None:
    """Cut labelled words and characters out of pictures whose titles name them."""
    from indexer import classic

    say(f"{counted(classic.mine(titles, output, spotter), 'word')} mined into {output}.")


def annotate(
    data: Annotated[Path, Argument(metavar="DIR", help="Crops or scenes with a labels.jsonl.")],
    output: NewFolder = Path("annotated"),
    model: Maxout = "maxout",
) -> None:
    """Add a box for each character of labelled words."""
    from indexer import classic

    say(f"{counted(classic.annotate(data, output, model), 'character')} boxed in {output / 'labels.jsonl'}.")


def visualize(
    what: Annotated[str, Argument(metavar="saliency|word|classes", help="What to draw.")],
    picture: Annotated[Path | None, Argument(help="A scene for saliency, or one cropped word.")] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .png or .jpg.")] = Path("visual.png"),
    text: Annotated[str | None, Option(help="The word to fit, if not the one that is read.")] = None,
    model: Maxout = "maxout",
) -> None:
    """Draw what the maxout network sees."""
    from indexer import classic

    classic.visualize(what, output, picture, text, model)
    say(f"Saved {output}.")
