"""Training, keeping and consulting the classifiers. A folder holds `svm.npz`, and `NAME-WIDTH.pt` for each network."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from engine.characters.data import CHARACTERS, SIDE, Samples
from engine.characters.features import describe
from engine.characters.networks import ALEXNETS, Classifier
from engine.errors import EngineError
from engine.training import loop

NETWORKS = (*ALEXNETS, "googlenet")
BATCH = 128


@dataclass(frozen=True)
class Figures:
    """In percent."""

    top_1: float
    top_5: float
    photographed: float | None  # Top-1 on the photographed characters alone.
    confusions: list[str]  # The commonest, as `true→said`.


def train_svm(samples: Samples, folder: Path) -> None:
    svm = LinearSVC(C=0.1, dual=True, tol=0.05, random_state=0).fit(describe(samples.pixels), samples.classes)
    weights, biases = np.zeros((len(CHARACTERS), svm.coef_.shape[1])), np.full(len(CHARACTERS), -9.0)
    weights[svm.classes_], biases[svm.classes_] = svm.coef_, svm.intercept_
    np.savez(folder / "svm.npz", weights=weights, biases=biases)


def _batches(samples: Samples, seed: int) -> Iterator[Samples]:
    """Slightly turned and moved. Photographs, which are few and hard, come twice as often."""
    dice, pool = np.random.default_rng(seed), np.repeat(np.arange(len(samples.classes)), 1 + samples.photographed)
    while True:
        for chosen in np.array_split(dice.permutation(pool), -(-len(pool) // BATCH)):
            batch = Samples(*(column[chosen] for column in samples))
            for picture in batch.pixels:
                move = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), dice.normal(0, 3), 1)
                move[:, 2] = move[:, 2] + dice.normal(0, 1, 2)
                picture[:] = cv2.warpAffine(picture, move, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
            yield batch


def _loss(network: nn.Module, batch: Samples, device: torch.device) -> Tensor:
    logits = network(torch.as_tensor(batch.pixels, device=device))
    return nn.functional.cross_entropy(logits, torch.as_tensor(batch.classes, device=device))


def train_network(name: str, width: float, samples: Samples, minutes: float, folder: Path) -> None:
    """It goes on from the checkpoint in the folder's `work`, if there is one of this width."""
    network, resume = Classifier(name, width), folder / "work" / f"{name}-{width}.pt"
    resume.parent.mkdir(exist_ok=True)
    progress, best = loop.load(resume, network) if resume.exists() else loop.Progress(), resume.with_suffix(".best")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    schedule = loop.Schedule(minutes, 0.7, 6e-3)
    loop.fit(network, _batches(samples, progress.samples), _loss, schedule, progress, resume, best, device)
    for earlier in folder.glob(f"{name}-*.pt"):
        earlier.unlink()
    best.replace(folder / resume.name)


@torch.inference_mode()
def scores(folder: Path, pixels: NDArray[np.uint8]) -> dict[str, NDArray[np.float32]]:
    """(pictures, classes) from each classifier in the folder, best last. The ensemble is the networks' mean."""
    found = {}
    for path in sorted(path for name in NETWORKS for path in folder.glob(f"{name}-*.pt")):
        name, _, width = path.stem.partition("-")
        loop.load(path, network := Classifier(name, float(width)).eval())
        found[name] = torch.cat([network(some).softmax(1) for some in torch.split(torch.tensor(pixels), BATCH)]).numpy()
    if len(found) > 1:
        found["ensemble"] = np.mean(list(found.values()), 0)
    if (folder / "svm.npz").exists():
        with np.load(folder / "svm.npz") as svm:
            found = {"svm": describe(pixels) @ svm["weights"].T + svm["biases"]} | found
    if not found:
        raise EngineError(f"{folder}: it has no classifiers. Make them with `indexer characters train`.")
    return found


def figures(answers: NDArray[np.float32], samples: Samples) -> Figures:
    ranked = np.argsort(-answers, 1)
    right = ranked[:, 0] == samples.classes
    errors = Counter(zip(samples.classes[~right], ranked[~right, 0], strict=True))
    return Figures(
        100 * float(right.mean()),
        100 * float((ranked[:, :5] == samples.classes[:, None]).any(1).mean()),
        100 * float(right[samples.photographed].mean()) if samples.photographed.any() else None,
        [f"{CHARACTERS[true]}→{CHARACTERS[said]}" for (true, said), _ in errors.most_common(5)],
    )
