"""PP-OCR's pre- and post-processing."""

import math
from collections.abc import Iterator, Sequence
from hashlib import sha256

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.crops import resize
from engine.evidence import BLANK, UNSEEN, Evidence
from engine.geometry import STEEP, Picture, enclose, grow, size
from engine.model import Calibration, Care, Reading, Region, by_width
from engine.ppocr.files import Files
from engine.runtimes import Device
from engine.tiles import in_tiles

CHOICES = 8
STRIDE = 8  # Pixels of a crop for each column of its reading.
LARGEST_SIDE = 1600  # A much larger photo is also looked at in this size.
HASTY_SCALE = 0.75


def _as_input(pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Both networks take planes of blue, green and red, from -1 to 1."""
    return np.ascontiguousarray(pictures.transpose(0, 3, 1, 2)[:, ::-1]).astype(np.float32) / 127.5 - 1


class PpOcr:
    name = "ppocr"
    line_height = 48
    reconsiders = True
    calibration = Calibration((-6.18, 0.66, 6.15, -0.11, -2.09))  # Fitted on 601 words of held-out scenes.

    def __init__(self, files: Files, device: Device) -> None:
        self.device = device
        self.alphabet = "".join(files.characters)
        self.digest = sha256(
            files.detector.read_bytes() + files.recogniser.read_bytes() + self.alphabet.encode()
        ).hexdigest()
        self._codes = np.array([BLANK, *(ord(character[0]) for character in files.characters)], np.int32)
        self._detector, self._recogniser = device.load(files.detector), device.load(files.recogniser)

    def detect(self, picture: Picture, care: Care = Care.USUAL) -> list[Region]:
        """This detector costs ten times the built-in one, so in haste it sees the picture smaller."""
        scales = [HASTY_SCALE if care is Care.HASTY else 1]
        if care is Care.THOROUGH and (scale := LARGEST_SIDE / max(picture.shape)) < 0.7:
            scales.append(scale)
        return [
            region.moved(1 / scale, 0, 0)
            for scale in scales
            for region in self._lines(resize(picture, *(max(1, round(side * scale)) for side in picture.shape[1::-1])))
        ]

    def _lines(self, picture: Picture) -> Iterator[Region]:
        """The network marks each line shrunk by a distance that depends on its area and its perimeter."""
        chances = in_tiles(lambda batch: self._detector(_as_input(batch)), picture, stride=1, tile=1280, widths=())[0]
        for contour in cv2.findContours((chances > 0.3).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(contour)
            inside = cv2.drawContours(np.zeros((height, width), np.uint8), [contour], 0, 1, cv2.FILLED, offset=(-x, -y))
            belief = cv2.mean(chances[y : y + height, x : x + width], inside)[0]
            corners = cv2.boxPoints(cv2.minAreaRect(contour)) + 0.5
            level, steep = sorted(
                [corners[1] - corners[0], corners[2] - corners[1]],
                key=lambda side: abs(side[1]) / (abs(side[0]) + 1e-3),
            )
            if min(np.hypot(*level), np.hypot(*steep)) < 2 or belief < 0.5:
                continue
            along = steep if np.hypot(*steep) > 2 * np.hypot(*level) else level
            along = along if -math.pi + STEEP < math.atan2(along[1], along[0]) <= STEEP else -along
            core = grow(enclose(corners, along), 1, 1)
            length, thickness = size(core)
            reach = 0.8 * length * thickness / (length + thickness)
            # The margin that is added for reading brings this up to the box that the recogniser was trained on.
            yield Region((grow(core, 0.6 * reach, 0.7 * reach),), (belief,))

    def read(self, crops: Sequence[Picture]) -> list[Reading]:
        widths = [max(2, round(self.line_height * crop.shape[1] / len(crop) / STRIDE)) * STRIDE for crop in crops]
        readings = {}
        for padded, batch in by_width([-(-(width + 16) // 64) * 64 for width in widths]):
            lines = np.full((len(batch), self.line_height, padded, 3), 128, np.uint8)
            for line, number in zip(lines, batch, strict=True):
                line[:, : widths[number]] = resize(crops[number], widths[number], self.line_height)
            for number, chances in zip(batch, self._recogniser(_as_input(lines)), strict=True):
                readings[number] = Reading.of(self._evidence(chances, widths[number] // STRIDE))
        return [readings[number] for number in range(len(crops))]

    def _evidence(self, chances: NDArray[np.float32], columns: int) -> Evidence:
        spilled = np.flatnonzero(chances.argmax(1) != BLANK)  # A last letter may be placed in the padding.
        chances = chances[: max(columns, spilled.max(initial=0) + 1)]
        plausible = np.union1d(np.flatnonzero(chances.max(0) > UNSEEN), np.arange(CHOICES))
        order = np.argsort(-chances[:, plausible], 1)[:, :CHOICES]
        return Evidence(self._codes[plausible[order]], np.take_along_axis(chances[:, plausible], order, 1))
