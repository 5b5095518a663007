import json
import shutil
import subprocess
import sys
from collections import Counter
from itertools import islice
from random import Random

import cv2
import numpy as np
import pytest
import torch
from footage import Caption, box_of, picture, write_clip
from PIL.ImageFilter import GaussianBlur
from torch.nn import Linear

import indexer
from engine.builtin import WEIGHTS
from engine.cores import UNIT_HEIGHT
from engine.geometry import box
from engine.networks.deployed import deployed
from engine.training import kit, targets, typefaces
from engine.training.corpus import pack
from engine.training.distortions import distorted_scenes
from engine.training.echo import echoing
from engine.training.labelled import Label
from engine.training.lines import CLASSES, Line, LineBatch, Spelling
from engine.training.loop import Progress, save
from engine.training.losses import line_losses
from engine.training.materials import Batches, Materials
from engine.training.recipe import data_sets
from engine.training.scenes import SceneBatch
from engine.training.sieve import sifted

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


def test_no_crop_runs_across_a_word_that_it_does_not_spell(tmp_path):
    picture([]).save(tmp_path / "a.png")
    words = [
        {"text": text, "ignore": text == "OF", "polygon": box(left, 100, right, 130).tolist()}
        for text, left, right in [("BANK", 20, 100), ("OF", 106, 128), ("NEW", 134, 200), ("YORK", 210, 290)]
    ]
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "a.png", "words": words}))
    packed = pack(data_sets(None, [tmp_path])[0], tmp_path / "work")
    assert {crop.text for crop in packed.training.crops + packed.validation.crops} == {
        "BANK",
        "NEW",
        "NEW YORK",
        "YORK",
    }


def test_the_sieve_keeps_hard_lines_and_few_easy_ones(spotter):
    grey = np.asarray(picture([Caption("HARBOR", at=(8, 0))], size=(190, 56)).convert("L").resize((112, 32)))
    lines = [Line(grey, text) for text in ("HARBOR", "HARBOUR", "Quizzically") for _ in range(100)]
    kept = Counter(line.text for line in sifted(lines, spotter.model.reader, Random(0)))
    assert 0 < kept["HARBOR"] < kept["Quizzically"] < kept["HARBOUR"] == 100


@pytest.mark.parametrize(
    ("label", "spelling", "allowed"),
    [
        ("Spider-Man", Spelling.EXACT, True),
        ("Spider Man", Spelling.EXACT, False),
        ("Spider Man", Spelling.UNMARKED, True),
        ("SpiderMan", Spelling.UNMARKED, True),
        ("SPIDERMAN", Spelling.UNMARKED, False),
        ("SPIDER MAN", Spelling.FOLDED, True),
    ],
)
def test_a_label_that_may_lack_punctuation_does_not_teach_leaving_it_out(label, spelling, allowed):
    written = torch.eye(len(CLASSES) + 1)[[CLASSES[character] for character in "Spider-Man"]]
    batch = LineBatch.of([Line(np.zeros((32, 40), np.uint8), label, spelling)])
    assert (line_losses((30 * written[None]).log_softmax(-1), batch).item() < 1) == allowed


def test_distorted_targets_still_describe_their_pictures():
    torch.manual_seed(0)
    outline = box(50, 100, 170, 124)
    pixels = cv2.fillPoly(np.zeros((224, 224, 3), np.uint8), [outline.astype(np.int32)], (255, 255, 255))
    planes = targets.targets([Label("WORD", outline)], 224)
    batch = distorted_scenes(SceneBatch(*(torch.as_tensor(np.stack([part] * 40)) for part in (pixels, planes))))
    for pixels, planes in zip(batch.pixels.numpy(), batch.targets.numpy(), strict=True):
        y, x = np.nonzero(pixels.mean(2) > (pixels.mean(2).max() + pixels.mean(2).min()) / 2)
        spreads, ways = np.linalg.eigh(np.cov(x, y))
        core = planes[:, round(y.mean() / 2), round(x.mean() / 2)]
        assert core[targets.CORE] > 0.9
        assert UNIT_HEIGHT * np.exp(core[targets.HEIGHT]) == pytest.approx(np.sqrt(12 * spreads[0]), rel=0.1)
        assert core[targets.SINE] == pytest.approx(2 * ways[:, 1].prod(), abs=0.04)


def test_echoed_lines_differ_and_still_spell_their_labels(tmp_path, labelled):
    torch.manual_seed(0)
    materials, cpu = Materials.gather(data_sets(None, [labelled]), tmp_path / "work"), torch.device("cpu")
    with echoing(Batches(materials, "reader", seed=0), cpu, makers=1) as echoes:
        batches = list(islice(echoes, 4))
    assert len({float(batch.pixels.abs().sum()) for batch in batches}) == 4
    reader = deployed("reader", WEIGHTS / "reader.pt").network
    assert all(line_losses(reader(batch.pixels).log_softmax(-1), batch).median() < 1 for batch in batches)


@pytest.mark.parametrize(
    "spoil", [lambda path: path.write_text("text"), lambda path: save(path, Linear(1, 1), Progress())]
)
def test_weights_that_do_not_fit_are_named(tmp_path, spoil):
    spoil(shutil.copytree(WEIGHTS, tmp_path / "model") / "reader.pt")
    with pytest.raises(indexer.EngineError, match=r"reader\.pt is damaged, or is from another version"):
        indexer.Spotter(tmp_path / "model", device="torch")


def test_clear_frames_label_blurred_ones(tmp_path, index, seen, spotter):
    blurs = iter([0] * 26 + [5] * 5 + [6] * 5)  # From 1 s to 1.4 s. The first picture is only measured.
    clip = write_clip(
        tmp_path / "a.mp4", [Caption("HARBOR")], 2.4, store=lambda i: i.filter(GaussianBlur(next(blurs, 0)))
    )
    seen(clip)
    count = index.harvest(tmp_path / "crops", spotter)
    rows = [json.loads(line) for line in (tmp_path / "crops" / "labels.jsonl").read_text().splitlines()]
    assert (
        len(rows) == count and {row["text"] for row in rows} == {"HARBOR"} and all(1 <= row["at"] < 1.4 for row in rows)
    )
    with pytest.raises(indexer.InputError, match="not empty"):
        index.harvest(tmp_path / "crops", spotter)


@pytest.mark.parametrize("network", ["reader", "detector"])
def test_the_kit_trains_and_resumes_on_a_bare_machine(tmp_path, labelled, network):
    kit.pack(Materials.gather(data_sets(None, [labelled]), tmp_path / "work"), tmp_path / "kit")
    arguments = [
        "--kit",
        tmp_path / "kit",
        "train",
        network,
        "--minutes",
        "0.002",
        "--decay",
        "0",
        "--output",
        tmp_path,
    ]
    counts = []
    for _ in range(2):
        subprocess.run(
            [sys.executable, "-c", f"{BARE} from engine.training.kit import main; main()", *arguments], check=True
        )
        counts.append(samples(tmp_path / f"{network}.pt"))
    assert 0 < counts[0] < counts[1]
