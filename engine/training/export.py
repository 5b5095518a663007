"""Writing trained networks as a model folder."""

import json
import logging
import shutil
import warnings
from itertools import islice
from pathlib import Path

import onnx
import torch
from onnxscript.optimizer import fold_constants, remove_unused_nodes

from engine.alphabet import ALPHABET
from engine.networks.deployed import deployed
from engine.training.materials import Batches, Materials
from engine.training.quantise import halve, quantise


def export_network(name: str, checkpoint: Path, folder: Path, materials: Materials) -> None:
    batch, rows, columns = (torch.export.Dim(dimension) for dimension in ("batch", "rows", "columns"))
    example, varying = {
        "detector": (torch.zeros(2, 96, 128, 3, dtype=torch.uint8), {0: batch, 1: 32 * rows, 2: 32 * columns}),
        "reader": (torch.zeros(2, 1, 32, 128), {0: batch, 3: 16 * columns}),
    }[name]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It warns of each operator of libraries that are absent.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(deployed(name, checkpoint), (example,), dynamic_shapes=(varying,), verbose=False)
    assert program is not None
    fold_constants(program.model, input_size_limit=10**6, output_size_limit=10**6)  # Weights that are only reshaped.
    remove_unused_nodes(program.model)
    model = program.model_proto
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]  # These hold stack traces, with the trainer's paths.
    del model.graph.value_info[:]
    quantise(model, (batch.pixels for batch in islice(Batches(materials, name, seed=0), 6)))
    halve(model)
    onnx.save(model, folder / f"{name}.onnx")
    shutil.copyfile(checkpoint, folder / f"{name}.pt")


def write_card(folder: Path, name: str, calibration: list[float]) -> None:
    card = {"name": name, "alphabet": ALPHABET, "calibration": [round(weight, 3) for weight in calibration]}
    (folder / "model.json").write_text(json.dumps(card, ensure_ascii=False, indent=1) + "\n", "utf-8")
