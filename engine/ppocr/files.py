"""Getting PP-OCR's files, and telling which is which."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from engine.errors import EngineError
from engine.runtimes.openvino import inspect

DETECTOR = ("PaddlePaddle/PP-OCRv6_small_det_onnx", "28fe5895c24fd108c19eb3e8479f4ab385fbfc62")
RECOGNISER = ("PaddlePaddle/PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513")


@dataclass(frozen=True)
class Files:
    detector: Path
    recogniser: Path
    characters: list[str]  # Class n is `characters[n - 1]`; class 0 is the blank.


def download() -> Files:
    from huggingface_hub import hf_hub_download

    def fetch(repository: str, revision: str, name: str) -> Path:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except Exception as error:  # Its errors are those of whichever HTTP client it uses.
            raise EngineError(
                f"PP-OCR could not be downloaded. Put huggingface.co/{DETECTOR[0]} and huggingface.co/{RECOGNISER[0]}"
                " in one folder, and name it with --model FOLDER."
            ) from error

    fetch(*RECOGNISER, "inference.yml")
    return _sorted_out([fetch(*DETECTOR, "inference.onnx"), fetch(*RECOGNISER, "inference.onnx")], "The download")


def in_folder(folder: Path) -> Files:
    if not folder.is_dir():
        raise EngineError(f"{folder} is not `builtin`, `maxout`, `ppocr` or a model's folder.")
    return _sorted_out(sorted([*folder.glob("*.onnx"), *folder.glob("*/*.onnx")]), str(folder))


def _sorted_out(paths: list[Path], place: str) -> Files:
    """A detector answers with one map, and a recogniser with a sequence of classes."""
    networks = {path: inspect(path) for path in paths}
    detectors = [path for path, (shape, _) in networks.items() if len(shape) == 4 and shape[1] == 1]
    recognisers = [path for path, (shape, _) in networks.items() if len(shape) == 3]
    if len(detectors) != 1 or len(recognisers) != 1:
        raise EngineError(
            f"{place} should hold a model.json, or one PP-OCR detector and one recogniser as .onnx files;"
            f" it has {len(detectors)} and {len(recognisers)}."
        )
    shape, metadata = networks[recognisers[0]]
    return Files(detectors[0], recognisers[0], _characters(recognisers[0], metadata.get("character"), shape[2]))


def _characters(recogniser: Path, embedded: str | None, classes: int) -> list[str]:
    """From the network's metadata, or else from a list beside it that has the right length."""

    def listed(path: Path) -> list[str]:
        try:
            text = path.read_text("utf-8-sig")
            return (
                _lines(text)
                if path.suffix == ".txt"
                else list(map(str, yaml.load(text, yaml.BaseLoader)["PostProcess"]["character_dict"]))
            )
        except (ValueError, LookupError, TypeError, yaml.YAMLError):
            return []

    beside = (path for path in sorted(recogniser.parent.iterdir()) if path.suffix in (".yml", ".yaml", ".txt"))
    for characters in [_lines(embedded)] if embedded else map(listed, beside):
        if classes - len(characters) in (1, 2):  # The space, where there is one, comes last and is not listed.
            return [*characters, " "][: classes - 1]
    raise EngineError(
        f"{recogniser} needs its list of {classes - 2} characters beside it: inference.yml, or a .txt file."
    )


def _lines(text: str) -> list[str]:
    return [line for line in text.replace("\r\n", "\n").split("\n") if line]
