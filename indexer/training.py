"""Training and fine-tuning, for the command line and for programs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.errors import InputError
from indexer.extras import need_train_extra
from indexer.filters import Location, as_list

if TYPE_CHECKING:
    from engine.training.recipe import Outcome


def train(
    output: Location,
    data: Location | Iterable[Location] = (),
    *,
    public: Location | None = None,
    start: Location | None = None,
    minutes: float = 10,
    decay: float = 0.4,
    only: str | None = None,
    work: Location | None = None,
    maxout: bool = False,
) -> Outcome:
    """Train on labelled folders and write one that `Spotter` loads. `start` is `builtin` or a folder of weights."""
    need_train_extra()
    if only not in (None, "reader", "detector") or minutes < 0 or not 0 <= decay <= 1:
        raise InputError(
            "The network is reader or detector, minutes are 0 or more, and the decay lies between 0 and 1."
        )
    from engine.builtin import WEIGHTS
    from engine.training import recipe
    from engine.training.loop import Schedule

    sets = recipe.data_sets(Path(public) if public else None, list(map(Path, as_list(data))))
    work = Path(work) if work else Path(output, "work")
    if maxout:
        from engine.classic import training

        if start or only or not minutes:
            raise InputError("The maxout network is trained whole, from nothing, and for more than 0 minutes.")
        return recipe.Outcome({}, training.train(sets, Path(output), minutes, work))
    rate = recipe.FINE_TUNING_RATE if start and not public else Schedule.rate
    return recipe.train(
        sets,
        Path(output),
        WEIGHTS if start == "builtin" else Path(start) if start else None,
        [only] if only else ["reader", "detector"],
        Schedule(minutes, decay, rate),
        work,
    )
