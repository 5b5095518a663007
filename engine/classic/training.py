"""Training the maxout network in the paper's two stages, and searching for the weights of its word score."""

import json
import logging
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from engine.classic.breakpoints import Weights, fit
from engine.classic.network import CASED, PLAIN, SIDE, Maxout, save_in_bytes
from engine.classic.responses import respond
from engine.classic.samples import Annotated, Patches, Sampler, annotate_crop, commonest_bigrams
from engine.crops import rectify
from engine.geometry import box, size
from engine.training import loop
from engine.training.corpus import Crop, DataSet, Part
from engine.training.materials import Materials

log = logging.getLogger(__name__)
CROPS_FROM_EACH = 1500


def _loss(network: nn.Module, batch: Patches, device: torch.device) -> Tensor:
    with torch.autocast(device.type, enabled=False):  # The Fourier transform needs full precision.
        logits = network(torch.as_tensor(batch.pixels, device=device).float(), batch.head)
        return nn.functional.cross_entropy(logits, torch.tensor(batch.classes, device=device))


def _words(part: Part, count: int) -> list[Crop]:
    words = [crop for crop in part.crops if len(crop.text) > 2 and set(crop.text) <= set(CASED)]
    return Random(0).sample(words, min(count, len(words)))


def _annotated(network: Maxout, materials: Materials) -> list[Annotated]:
    network.cpu().eval().requires_grad_(False)
    words = [
        word
        for packed in materials.sets
        for crop in _words(packed.training, CROPS_FROM_EACH if packed.about.exact else CROPS_FROM_EACH // 5)
        for word in annotate_crop(network, crop, packed.about.exact)
    ]
    log.info("Annotated %d characters of real words.", sum(len(word.text) for word in words))
    return words


def _start_heads(network: Maxout) -> None:
    """The other heads begin from what the plain one has learnt; the shared layers stay as they are."""
    network.requires_grad_(False).heads.requires_grad_(True)
    for head in network.heads.values():
        head.get_submodule("hidden").load_state_dict(network.plain.hidden.state_dict())


def train(sets: list[DataSet], output: Path, minutes: float, work: Path) -> dict[str, float]:
    """Each step leaves its weights in the work folder, and a finished step is not done again."""
    cv2.setNumThreads(1)
    materials, network, progress = Materials.gather(sets, work), Maxout(), loop.Progress()
    pairs = commonest_bigrams(materials.languages[0])
    network.pairs = torch.tensor([list(map(PLAIN.index, pair)) for pair in pairs])
    steps = {
        "generated": (["plain"], 512, loop.Schedule(0.25 * minutes, 0.1, 2e-3)),
        "annotated": (["plain"], 512, loop.Schedule(0.45 * minutes, 0.8, 1.5e-3)),
        "heads": (["text", "cased", "bigrams", "bigrams"], 256, loop.Schedule(0.3 * minutes, 0.8, 1e-3)),
    }
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    for step, (heads, count, schedule) in steps.items():
        resume, best, done = (work / f"maxout-{step}{suffix}.pt" for suffix in ("", ".best", ".done"))
        if not done.exists():
            real = [] if step == "generated" else _annotated(network, materials)
            if step == "heads":
                _start_heads(network)
            else:
                network.requires_grad_(True).heads.requires_grad_(False)
            progress = loop.load(resume, network) if resume.exists() else progress
            batches = Sampler(materials, real, network.bigrams(), Random(progress.samples)).batches(heads, count)
            loop.fit(network, batches, _loss, schedule, progress, resume, best, device)
            shutil.copyfile(best, done)
        progress = loop.load(done, network := Maxout())
    output.mkdir(parents=True, exist_ok=True)
    save_in_bytes(network, output / "maxout.pt")
    held_out = [crop for packed in materials.sets if packed.about.exact for crop in _words(packed.validation, 80)]
    weights, accuracy = search_weights(network.eval().requires_grad_(False), held_out)
    (output / "maxout.json").write_text(json.dumps(weights._asdict(), indent=1) + "\n")
    return {f"accuracy on {len(held_out)} crops, with lists of 50": 100 * accuracy}


def search_weights(network: Maxout, crops: Sequence[Crop]) -> tuple[Weights, float]:
    """One weight at a time, over a grid, for the right word to beat 49 others, in boxes as loose as people draw."""
    dice, vocabulary, bigrams = Random(0), sorted({crop.text.lower() for crop in crops}), network.bigrams()
    cases = []
    for crop in crops:
        others = [word for word in vocabulary if word != crop.text.lower()]
        loose = crop.quad + size(crop.quad)[1] * box(*(dice.uniform(0, most) for most in (-0.5, -0.25, 0.5, 0.25)))
        responses = respond(network, rectify(crop.grey, loose, SIDE), bigrams)
        cases.append((responses, [crop.text.lower(), *dice.sample(others, min(49, len(others)))]))

    def margins(weights: Weights) -> NDArray[np.float64]:
        scores = np.array([[fitted.score for fitted in fit(words, responses, weights)] for responses, words in cases])
        return (scores[:, 0] - scores[:, 1:].max(1, initial=-99)) / (scores.std(1) + 1e-6)

    @cache
    def merit(weights: Weights) -> float:
        return float(np.tanh(8 * margins(weights)).mean())  # Accuracy, smoothed.

    best = Weights()
    for name in 2 * Weights._fields:
        best = max((best._replace(**{name: round(getattr(best, name) * f, 3)}) for f in (1, 0.4, 2.5)), key=merit)
    return best, float((margins(best) > 0).mean())
