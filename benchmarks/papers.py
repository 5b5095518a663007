"""The 2014 paper's figures that need no outside scorer: `python benchmarks/papers.py patches|mining FOLDER [SPOTTER]`.

FOLDER holds scenes with a `labels.jsonl`. Words with `splits` give their own characters; others are annotated.
"""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch

from engine.classic.annotation import character_boxes
from engine.classic.network import CASED, PLAIN, SIDE
from engine.classic.responses import SQUASH
from engine.crops import resize
from engine.folding import fold
from engine.geometry import box, overlap
from engine.loading import load_model
from engine.training.corpus import load_rgb
from indexer import classic

WINDOW = 1.15  # In word heights.


def scenes(folder):
    return [json.loads(line) for line in (folder / "labels.jsonl").read_text("utf-8").splitlines()]


def window(grey, x, y, side, stretch=1):
    """Shrunk by averaging, around a point."""
    side = max(4, round(side))
    cut = cv2.getRectSubPix(grey, (round(stretch * side), side), (float(x), float(y)))
    return resize(cut, SIDE, SIDE)


def patches(folder):
    model, samples, dice = load_model("maxout"), defaultdict(list), Random(0)
    for scene in scenes(folder):
        grey = cv2.cvtColor(picture := load_rgb(folder / scene["image"]), cv2.COLOR_RGB2GRAY)
        quads = [np.float32(word["polygon"]) for word in scene["words"]]
        for word, quad in zip(scene["words"], quads, strict=True):
            (left, top), (right, bottom), text = quad.min(0), quad.max(0), word["text"]
            if "splits" in word:
                edges = [left, *(left + split for split in word["splits"]), right]
            else:
                edges = [own[0, 0] for _, own in character_boxes(model, picture, quad, text)] + [right]
            if word["ignore"] or len(edges) != len(text) + 1:
                continue
            level, side = (top + bottom) / 2, WINDOW * (bottom - top)
            for character, (start, end) in zip(text, pairwise(edges), strict=True):
                if character in CASED:
                    cut = window(grey, (start + end) / 2, level, side)
                    samples["plain"].append((cut, 1 + PLAIN.index(character.lower())))
                    samples["cased"].append((cut, 1 + CASED.index(character)))
                    samples["text"].append((cut, 1))
                    x, y = dice.randrange(grey.shape[1]), dice.randrange(len(grey))
                    if not any(overlap(box(x - side / 2, y - side / 2, x + side / 2, y + side / 2), q) for q in quads):
                        samples["text"].append((window(grey, x, y, side), 0))
            for pair, edge in zip(pairwise(text.lower()), edges[1:], strict=False):
                if number := model.bigrams.get("".join(pair)):
                    samples["bigrams"].append((window(grey, edge, level, side, SQUASH), number))
    for head, own in samples.items():
        pixels, classes = map(np.array, zip(*own, strict=True))
        logits = torch.cat([model.network(some, head) for some in torch.tensor(pixels).float().split(256)]).numpy()
        first = head != "text"  # As in the paper, a patch known to be a character is not offered "none".
        print(f"{head}: {100 * np.mean(logits[:, first:].argmax(1) + first == classes):.1f}% of {len(own)}")


def mining(folder, spotter="builtin"):
    """Each title has about half of its picture's words, and five from other pictures."""
    rows, dice = {str(folder.resolve() / scene["image"]): scene["words"] for scene in scenes(folder)}, Random(0)
    vocabulary = [word["text"] for words in rows.values() for word in words]
    titles = {path: [word["text"] for word in words if dice.random() < 0.5] for path, words in rows.items()}
    with tempfile.TemporaryDirectory() as scratch:
        with open(table := Path(scratch, "titles.csv"), "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [path, " ".join(own + dice.sample(vocabulary, 5))] for path, own in titles.items()
            )
        classic.mine(table, Path(scratch, "mined"), spotter)
        right = [
            any(
                fold(word["text"]) == fold(row["text"])
                and overlap(np.float32(row["polygon"]), np.float32(word["polygon"])) > 0.5
                for word in rows[row["source"]]
            )
            for row in scenes(Path(scratch, "mined"))
        ]
    print(f"{sum(right)} of {len(right)} mined words are right; the titles name {sum(map(len, titles.values()))}")


if __name__ == "__main__":
    {"patches": patches, "mining": mining}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
