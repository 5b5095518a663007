"""Everything, beside the footage and the weights, that decides which words an ingest stores."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from indexer.area import Area
from indexer.errors import InputError

if TYPE_CHECKING:
    from engine.lexicon import Lexicon

REVISION = 7  # Raise it when the same settings come to give other words, so that no ingest resumes across the change.


@dataclass(frozen=True)
class Settings:
    lexicon: Lexicon | None = None
    lexicon_only: bool = False
    every: float = 0.5
    exhaustive: bool = False
    area: Area = field(default_factory=Area)
    start: float = 0
    end: float = math.inf
    panorama: bool | None = None  # None tells by each file.

    def __post_init__(self) -> None:
        if self.lexicon_only and not self.lexicon:
            raise InputError("Keeping only listed words needs a lexicon.")
        if not 0 < self.every < math.inf:
            raise InputError("The interval between detections must be more than 0 seconds.")
        if not 0 <= self.start < self.end:
            raise InputError("The start must lie before the end, and not before 0.")

    def describe(self, weights: str) -> str:
        values = vars(self) | {
            "lexicon": self.lexicon and self.lexicon.digest,
            "area": vars(self.area),
            "weights": weights,
            "revision": REVISION,
        }
        return json.dumps(
            values
            | {
                "every": float(self.every),
                "start": float(self.start),
                "end": None if math.isinf(self.end) else float(self.end),
            },
            sort_keys=True,
        )
