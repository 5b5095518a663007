"""Writing the labelled folders that training reads."""

import json
from pathlib import Path
from typing import Any

from PIL import Image

from engine.geometry import Picture
from indexer.errors import InputError
from indexer.filters import Location


def new_folder(output: Location) -> Path:
    if (folder := Path(output)).is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def add_label(folder: Path, row: dict[str, Any]) -> None:
    with (folder / "labels.jsonl").open("a", encoding="utf-8") as labels:
        labels.write(json.dumps(row) + "\n")


def add_picture(folder: Path, name: str, picture: Picture, **row: Any) -> None:
    Image.fromarray(picture).save(folder / name)
    add_label(folder, {"image": name, **row})
