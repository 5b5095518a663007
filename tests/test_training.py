import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from footage import Caption, box_of, picture

import indexer
from engine.builtin import WEIGHTS
from engine.training import kit, typefaces
from engine.training.materials import Materials
from engine.training.recipe import data_sets

ABSENT = ["av", "openvino", "onnx", "rapidfuzz", "fontTools", "wordfreq", "loky", "yaml", "typer"]
BARE = f"import sys; sys.modules.update(dict.fromkeys({ABSENT}));"


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    monkeypatch.setattr(typefaces, "FONT_FOLDERS", [])
    (folder := tmp_path / "labelled").mkdir()
    with (folder / "labels.jsonl").open("w") as labels:
        for number in range(20):
            picture([caption := Caption(f"GATE{number}")]).save(folder / f"{number}.png")
            left, top, right, bottom = box_of(caption)
            word = {"text": caption.text, "polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]}
            print(json.dumps({"image": f"{number}.png", "words": [word]}), file=labels)
    return folder


def samples(checkpoint):
    return torch.load(checkpoint)["samples"]


def test_fine_tuning_writes_a_model_that_loads(tmp_path, labelled):
    outcome = indexer.train(model := tmp_path / "model", labelled, start="builtin", minutes=0.03, only="reader")
    assert outcome.before.keys() == outcome.after.keys() != set()
    assert samples(model / "reader.pt") > samples(WEIGHTS / "reader.pt")
    assert [word.text for word in indexer.Spotter(model).spot(np.asarray(picture([Caption("HARBOR")])))] == ["HARBOR"]


@pytest.mark.parametrize("network", ["reader", "detector"])
def test_the_kit_trains_and_resumes_on_a_bare_machine(tmp_path, labelled, network):
    kit.pack(Materials.gather(data_sets(None, [labelled]), tmp_path / "work"), network, tmp_path / "kit", megabytes=5)
    arguments = ["--kit", tmp_path / "kit", "train", "--minutes", "0.002", "--decay", "0", "--output", tmp_path]
    counts = []
    for _ in range(2):
        subprocess.run(
            [sys.executable, "-c", f"{BARE} from engine.training.kit import main; main()", *arguments], check=True
        )
        counts.append(samples(tmp_path / f"{network}.pt"))
    assert 0 < counts[0] < counts[1]
