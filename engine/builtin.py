"""The built-in networks, and any trained like them, behind the `Model` contract."""

import json
import math
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.cores import STRIDE, noticed, word_boxes
from engine.crops import LINE_HEIGHT, normalise, reading_width, resize, to_grey
from engine.errors import EngineError
from engine.evidence import BLANK, Evidence
from engine.geometry import Picture, join_lines, size
from engine.model import HASTY_AREA, Calibration, Care, Reading, Region, by_width
from engine.mosaic import in_mosaic
from engine.runtimes import Device
from engine.tiles import in_tiles

WEIGHTS = Path(__file__).parent / "weights"


class Builtin:
    """A folder with `model.json`, and the detector and reader as `.onnx` (for OpenVINO) and `.pt` (for torch)."""

    line_height = LINE_HEIGHT
    reconsiders = True

    def __init__(self, folder: Path, device: Device) -> None:
        self.device = device
        try:
            card = json.loads((folder / "model.json").read_text("utf-8"))
            self.name, self.alphabet = str(card["name"]), str(card["alphabet"])
            self.calibration = Calibration(tuple(card["calibration"]))
        except (ValueError, KeyError, TypeError) as error:
            raise EngineError(f"{folder / 'model.json'} was not written by `indexer train`.") from error
        files = (folder / name for name in ("model.json", "detector.onnx", "reader.onnx"))
        self.digest = sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
        self._codes = np.array([BLANK, *map(ord, self.alphabet)], np.int32)
        self.detector, self.reader = device.load(folder / "detector.onnx"), device.load(folder / "reader.onnx")

    def detect(self, picture: Picture, care: Care = Care.USUAL) -> list[Region]:
        """Each level of a pyramid answers for the text heights that it sees best.

        In haste, a large level is run only where the one above it noticed text.
        """
        thorough = care is Care.THOROUGH
        step, shortest, tallest = (2, 10, 90) if thorough else (3, 15, 64)
        levels = [picture]
        while min(levels[-1].shape[:2]) > (tallest if thorough else 2 * tallest):
            height, width = (side // step for side in levels[-1].shape[:2])
            levels.append(resize(levels[-1][: height * step, : width * step], width, height))
        regions: list[Region] = []
        maps = None
        for number, level in reversed(list(enumerate(levels))):
            if care is not Care.HASTY or maps is None or level.shape[0] * level.shape[1] < HASTY_AREA:
                maps = in_tiles(self.detector, level, STRIDE)
            elif (maps := in_mosaic(self.detector, level, STRIDE, noticed(maps), step * STRIDE)) is None:
                break
            words = [
                (q, belief)
                for q, belief in word_boxes(maps, faintest=0.4 if thorough else 0.65)
                if (number == 0 or size(q)[1] > shortest) and (level is levels[-1] or size(q)[1] < tallest)
            ]
            for line in join_lines([quad for quad, _ in words]):
                quads, beliefs = zip(*(words[i] for i in line), strict=True)
                regions.append(Region(quads, beliefs).moved(step**number, 0, 0))
        return regions

    def read(self, crops: Sequence[Picture]) -> list[Reading]:
        """Narrow letters crowd their columns, so a crowded line that is in doubt is read again, wider."""
        greys = [to_grey(crop) for crop in crops]
        readings = self._read(greys, 1)
        again = [number for number, reading in enumerate(readings) if _crowded(reading)]
        for number, reading in zip(again, self._read([greys[number] for number in again], 1.4), strict=True):
            readings[number] = reading
        return readings

    def _read(self, greys: Sequence[NDArray[np.uint8]], stretch: float) -> list[Reading]:
        readings = {}
        for width, batch in by_width([reading_width(stretch * grey.shape[1] / len(grey)) for grey in greys]):
            lines = np.stack([normalise(resize(greys[number], width, LINE_HEIGHT)) for number in batch])
            for number, (probabilities, classes) in zip(batch, self.reader(lines[:, None]), strict=True):
                readings[number] = Reading.of(Evidence(self._codes[classes.astype(int)], probabilities))
        return [readings[number] for number in range(len(greys))]


def _crowded(reading: Reading) -> bool:
    """A line that is nearly all doubt is illegible at any width."""
    doubts = reading.evidence.probabilities[:, 0] < 0.7
    if len(reading.text) <= 0.28 * len(doubts) or doubts.mean() >= 0.35:
        return False
    spaces = np.convolve(reading.evidence.spaces, np.ones(3), "same")
    gaps = spaces[reading.evidence.spaces > 0.1]
    return bool((gaps < 0.7).any()) or reading.certainty < math.log(0.8)
