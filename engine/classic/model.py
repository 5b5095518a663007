"""The maxout spotter behind the `Model` contract."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

import torch

from engine.classic.breakpoints import Weights, fit
from engine.classic.detection import word_boxes
from engine.classic.network import CASED, SIDE, load_from_bytes
from engine.classic.responses import Responses, respond
from engine.crops import luma, to_grey
from engine.errors import EngineError
from engine.folding import fold
from engine.geometry import Picture, box
from engine.model import Calibration, Care, Reading, Region
from engine.runtimes import Device


@dataclass(frozen=True, eq=False)
class FittedReading(Reading):
    """Its text is read greedily, and words are scored by their best breakpoints."""

    letter_bonus = 0

    responses: Responses = field(kw_only=True)
    weights: Weights = field(kw_only=True)

    def _score_anew(self, terms: Sequence[str]) -> list[float]:
        return [fitted.score for fitted in fit(terms, self.responses, self.weights)]

    def piece(self, text: str, columns: slice) -> Reading:
        return replace(self, text=text)  # It reads no spaces, so a piece is all of it.

    def extent(self, term: str) -> tuple[float, float] | None:
        breakpoints = fit([term], self.responses, self.weights)[0].breakpoints
        return (breakpoints[0], breakpoints[-1]) if breakpoints else None


class MaxoutSpotter:
    """A folder with `maxout.pt` and the weights of the word score in `maxout.json`."""

    name = "maxout"
    alphabet = CASED
    line_height = SIDE
    reconsiders = False  # As in the paper.
    calibration = Calibration((-1.8, 1.5, 1, 1, -1))  # Set so that 0.5 gives the best F on held-out scenes.

    def __init__(self, folder: Path, device: Device) -> None:
        if device.is_gpu:
            raise EngineError("The maxout model runs on the processor only: use --device cpu.")
        if device.threads:
            torch.set_num_threads(device.threads)
        self.device = replace(device, name="torch")
        self.digest = sha256((folder / "maxout.pt").read_bytes() + (folder / "maxout.json").read_bytes()).hexdigest()
        self.network = load_from_bytes(folder / "maxout.pt")
        self.weights = Weights(**json.loads((folder / "maxout.json").read_text("utf-8")))
        self.bigrams = self.network.bigrams()

    def detect(self, picture: Picture, care: Care = Care.USUAL) -> list[Region]:
        grey = luma(picture)
        return [Region((box(*edges),), (belief,)) for edges, belief in word_boxes(self.network, grey)]

    def respond(self, crop: Picture) -> Responses:
        return respond(self.network, to_grey(crop), self.bigrams)

    def read(self, crops: Sequence[Picture]) -> list[Reading]:
        readings: list[Reading] = []
        for responses in map(self.respond, crops):
            evidence = responses.evidence()
            readings.append(FittedReading(evidence.best_path()[0], evidence, responses=responses, weights=self.weights))
        return readings

    def breakpoints(self, crop: Picture, text: str) -> list[float]:
        """Forced alignment: the edges of the text's letters and digits, in fractions of the crop's width, or none."""
        return fit([fold(text)], self.respond(crop), self.weights)[0].breakpoints
