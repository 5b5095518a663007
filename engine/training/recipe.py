"""From labelled folders to a model folder: train, export, calibrate and report."""

import json
import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import loky
import torch

from engine.builtin import WEIGHTS, Builtin
from engine.errors import EngineError
from engine.runtimes import Device
from engine.training import validation
from engine.training.corpus import MODEL_LABELLED_SETS, PUBLIC_SETS, DataSet, PackedSet
from engine.training.export import export_network, write_card
from engine.training.loop import Schedule, show_progress
from engine.training.materials import Materials
from engine.training.run import train_network
from engine.training.sieve import Sieve

log = logging.getLogger(__name__)
FINE_TUNING_RATE = 6e-4
FEWEST_MARKS = 1000  # Words in held-out scenes, below which confidence keeps the calibration that it had.
Figures = dict[str, float]


@dataclass(frozen=True)
class Outcome:
    """Held-out figures in percent, by name. `before` is empty for a model trained from nothing."""

    before: Figures
    after: Figures


def data_sets(public: Path | None, folders: Sequence[Path]) -> list[DataSet]:
    """With public sets beside them, a user's folders together get a third to a half of the real samples."""
    share = 100 / max(1, len(folders))
    own = [DataSet(os.fspath(folder), reading=share, detecting=share, held_out=5) for folder in folders]
    if not public and not own:
        raise EngineError("There is nothing to train on: give --data or --public.")
    if not public:
        return own
    present = [about for about in MODEL_LABELLED_SETS if (public / about.place).is_dir()]
    return [replace(about, place=os.fspath(public / about.place)) for about in (*PUBLIC_SETS, *present)] + own


def _figures(folder: Path, sets: Sequence[PackedSet]) -> tuple[Figures, list[validation.Mark]]:
    model, figures, marks = Builtin(folder, Device()), {}, []
    for packed in sets:
        name = Path(packed.about.place).name
        if count := len(packed.validation.crops):
            figures[f"{name}: accuracy on {count} crops"] = 100 * validation.crop_accuracy(model, packed)
        if packed.about.detecting and packed.validation.scenes:
            own, labelled = validation.scene_marks(model, packed)
            marks += own
            if labelled:
                figures[f"{name}: F on {labelled} words in scenes"] = 100 * validation.best_f(own, labelled)
    return figures, marks


def _train_apart(
    name: str, sets: list[DataSet], schedule: Schedule, start: Path | None, work: Path, threads: int
) -> Path:
    show_progress()
    return train_network(name, Materials.gather(sets, work), schedule, start, work, threads, Sieve)


def train(
    sets: list[DataSet], output: Path, start: Path | None, networks: Sequence[str], schedule: Schedule, work: Path
) -> Outcome:
    """Networks that are not trained are copied from `start`. With no minutes, checkpoints are only exported."""
    if start and not all((start / f"{name}.pt").is_file() for name in ("reader", "detector")):
        raise EngineError(f"{start} has no reader.pt and detector.pt to start from.")
    if output.resolve() in (work.resolve(), start and start.resolve()):
        raise EngineError("The output must be a folder of its own, so that what training starts from is kept.")
    log.info("Preparing the data in %s.", work)
    materials = Materials.gather(sets, work)
    if not any(packed.training.crops for packed in materials.sets):
        raise EngineError(
            "No labelled word can be used: each must be level, 5 pixels high, and in the model's alphabet."
        )
    if not any(packed.about.detecting and packed.training.scenes for packed in materials.sets):
        networks = [name for name in networks if name != "detector"]
    checkpoints = {name: (start or WEIGHTS) / f"{name}.pt" for name in ("reader", "detector")}
    card = start / "model.json" if start and (start / "model.json").exists() else WEIGHTS / "model.json"
    before = _figures(start, materials.sets)[0] if start and card.parent == start else {}
    if schedule.minutes and len(networks) > 1 and not torch.cuda.is_available():
        # Two runs on half the cores each learn more than one after the other on all of them.
        threads = max(1, loky.cpu_count() // 2)
        with loky.ProcessPoolExecutor(2) as pool:
            running = {name: pool.submit(_train_apart, name, sets, schedule, start, work, threads) for name in networks}
            checkpoints |= {name: run.result() for name, run in running.items()}
    elif schedule.minutes:
        each = replace(schedule, minutes=schedule.minutes / max(1, len(networks)))
        checkpoints |= {name: train_network(name, materials, each, start, work, 0, Sieve) for name in networks}
    output.mkdir(parents=True, exist_ok=True)
    for name, checkpoint in checkpoints.items():
        if checkpoint.with_suffix(".onnx").exists():
            for suffix in (".pt", ".onnx"):
                shutil.copyfile(checkpoint.with_suffix(suffix), output / f"{name}{suffix}")
        else:
            export_network(name, checkpoint, output, materials)
    name = output.resolve().name
    write_card(output, name, json.loads(card.read_text("utf-8"))["calibration"])
    after, marks = _figures(output, materials.sets)
    if len(marks) >= FEWEST_MARKS:
        write_card(output, name, validation.calibrate(marks))
    return Outcome(before, after)
