"""The paper's weak spotter: strokes propose words, a forest screens them, a graph cut cleans them for OCR."""

import os
import shutil
import string
import subprocess
from collections.abc import Iterator
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from sklearn.ensemble import RandomForestClassifier

from engine.characters.features import gradient_histograms
from engine.classic.strokes import Chain, chains
from engine.crops import luma, resize
from engine.errors import EngineError
from engine.geometry import Picture, Quad, box
from engine.training.damage import damaged

LONGEST_SIDE, CUT_HEIGHT = 900, 56
EDGE_LEVELS = (30, 80)  # The transform is touchy, so it runs with each.
Grey = NDArray[np.uint8]


def _features(crops: list[Grey]) -> NDArray[np.float32]:
    """Gradient directions in four bands, wherever along the word they are."""
    cells = gradient_histograms(np.stack([resize(crop, 96, 32) for crop in crops]))
    return np.concatenate([cells.mean(2), cells.std(2)], 1).reshape(len(crops), -1)


def _drawn(dice: Random, lettered: bool) -> Grey:
    """A word, or the bars, bricks and blots that are taken for one."""
    image = Image.new("L", (400, 80), 60)
    pen = ImageDraw.Draw(image)
    if lettered:
        text = "".join(
            dice.choices(dice.choice([string.ascii_lowercase, string.ascii_uppercase]), k=dice.randint(3, 8))
        )
        style = {"font": ImageFont.load_default(40), "stroke_width": dice.randint(0, 2)}
        pen.text((10, 10), text, 200, **style)  # type: ignore[arg-type]
        return damaged(np.asarray(image.crop(pen.textbbox((10, 10), text, **style))), dice, 0.4)  # type: ignore[arg-type]
    shape, regular = getattr(pen, dice.choice(["rectangle", "ellipse", "line"])), dice.random() < 0.5
    for number in range(dice.randint(3, 30)):
        x, y = (25 * number, 0) if regular else (dice.randrange(150), dice.randrange(-20, 40))
        shape((x, y, x + dice.randint(2, 20), y + (40 if regular else dice.randint(2, 40))), fill=dice.randrange(256))
    return damaged(np.asarray(image.crop((0, 0, 150, 40))), dice, 0.4)


@cache
def _forest() -> RandomForestClassifier:
    dice, labels = Random(0), [False, True] * 600
    return RandomForestClassifier(60, random_state=0).fit(_features([_drawn(dice, label) for label in labels]), labels)


def _cut_out(picture: Picture, chain: Chain) -> Grey:
    """Black letters on white, by a graph cut with colours learnt from the strokes."""
    left, top, right, bottom = chain.bounds
    reach = (bottom - top) // 4
    piece = np.pad(picture, ((reach, reach), (reach, reach), (0, 0)), "edge")[
        top : bottom + 2 * reach, left : right + 2 * reach
    ]
    size = (max(8, round(CUT_HEIGHT * piece.shape[1] / len(piece))), CUT_HEIGHT)
    ink = cv2.resize(np.pad(chain.ink, reach).view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, 3)
    marks = np.where(ink, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    marks[[0, -1]] = cv2.GC_BGD
    marks[(ink > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3))))] = cv2.GC_FGD  # Or thin strokes are smoothed away.
    if ink.sum() > 20:
        cv2.setRNGSeed(0)
        ground, letters = np.zeros((2, 1, 65))
        cv2.grabCut(resize(piece, *size), marks, (0, 0, 0, 0), ground, letters, 1, cv2.GC_INIT_WITH_MASK)
    return np.pad(~np.isin(marks, (cv2.GC_FGD, cv2.GC_PR_FGD)), 8, constant_values=True) * np.uint8(255)


def _tesseract(pages: list[Grey]) -> list[str]:
    done = subprocess.run(
        ["tesseract", "stdin", "stdout", "--psm", "7"],
        input=cv2.imencodemulti(".tiff", pages)[1].tobytes(),
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    if done.returncode:
        raise EngineError(f"Tesseract failed: {done.stderr.decode(errors='replace').strip().splitlines()[-1:]}")
    return [page.strip() for page in done.stdout.decode().split("\f")]


def spot_weakly(picture: Picture) -> Iterator[tuple[str, Quad, list[Quad]]]:
    """Each candidate's reading, its box and its letters' boxes. A word may come twice."""
    if not shutil.which("tesseract"):
        raise EngineError("The weak spotter needs Tesseract: install your system's `tesseract-ocr` package.")
    scale = min(1, LONGEST_SIDE / max(picture.shape))
    picture = resize(picture, max(1, round(picture.shape[1] * scale)), max(1, round(len(picture) * scale)))
    grey = luma(picture)
    found = [chain for plane in (grey, ~grey) for low in EDGE_LEVELS for chain in chains(plane, low)]
    crops = [grey[top:bottom, left:right] for left, top, right, bottom in (chain.bounds for chain in found)]
    chances = _forest().predict_proba(_features(crops))[:, 1] if found else []
    found = [chain for chain, chance in zip(found, chances, strict=True) if chance > 0.3]
    texts = _tesseract([_cut_out(picture, chain) for chain in found]) if found else []
    for text, chain in zip(texts, found, strict=False):
        yield text, box(*chain.bounds) / np.float32(scale), [box(*edges) / np.float32(scale) for edges in chain.letters]
