"""Recall on footage made from the held-out scenes: `python benchmarks/moving.py DATA WORK [MODEL]`.

A shaking camera pans and zooms over each scene for three seconds. On this footage, and on that of `real.py`, the
tracker's thresholds are chosen. WORK is a training run's folder, and keeps the clips.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np

import indexer
from engine.folding import fold
from engine.geometry import size
from engine.training.corpus import pack, quad_of
from engine.training.recipe import data_sets

RATE, FRAMES, SCENES = 20, 60, 50
SHORTEST, FEWEST_FRAMES = 9, 10  # A word counts if it is this many pixels high, and whole, in this many frames.
# Each set's frame size, and how much of the scene's width the camera sees.
SETS = {"icdar2015_train": ((1280, 720), 0.75), "svt_train": ((854, 480), 0.75), "total_text_train": ((480, 270), 0.9)}


def views(scene_size, frame_size, share, dice):
    """For each frame, the matrix from the scene's pixels to its own."""
    scene_size, frame_size = np.array(scene_size), np.array(frame_size)
    side, zoom = dice.choice([-1, 1]), dice.uniform(0.85, 1.35)
    ends = 0.5 + np.array([[-0.25 * side, dice.uniform(-0.2, 0.1)], [0.25 * side, dice.uniform(-0.1, 0.2)]])
    for step in np.linspace(0, 1, FRAMES):
        scale = frame_size[0] / (share * scene_size[0]) * zoom**step
        middle = scene_size * (ends[0] + step * (ends[1] - ends[0])) + [dice.gauss(0, 1), dice.gauss(0, 1)]
        yield np.column_stack([scale * np.eye(2), frame_size / 2 - scale * middle])


def film(packed, clip: Path, frame_size, share) -> list[tuple[str, float]]:
    """Returns the words that were shown, with the start of their scene."""
    dice, truth = Random(0), []
    with av.open(clip, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "27"})
        stream.codec_context.width, stream.codec_context.height = frame_size
        for number, scene in enumerate(packed.validation.scenes[:SCENES]):
            picture = np.array(packed.picture(scene))
            matrices = list(views(picture.shape[1::-1], frame_size, share, dice))
            soft = cv2.GaussianBlur(picture, (0, 0), max(0.1, 0.35 / matrices[0][0, 0]))
            for matrix in matrices:
                frame = av.VideoFrame.from_ndarray(cv2.warpAffine(soft, matrix, frame_size), "rgb24")
                container.mux(stream.encode(frame))
            for label in (label for label in scene.labels if len(fold(label.text or "")) > 2):
                quads = (cv2.transform(quad_of(label)[None], matrix)[0] for matrix in matrices)
                if sum(size(q)[1] >= SHORTEST and ((q > 0) & (q < frame_size)).all() for q in quads) >= FEWEST_FRAMES:
                    truth.append((fold(label.text), number * FRAMES / RATE))
        container.mux(stream.encode())
    return truth


def main(data: Path, work: Path, model: str = "builtin") -> None:
    spotter = indexer.Spotter(model)
    for about in data_sets(data, []):
        if (name := Path(about.place).name) not in SETS:
            continue
        clip, labels = work / f"{name}.mp4", work / f"{name}.json"
        if not labels.exists():
            labels.write_text(json.dumps(film(pack(about, work), clip, *SETS[name])))
        truth, began = json.loads(labels.read_text()), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            (index := indexer.Index(Path(folder, "index.db"))).ingest(clip, spotter=spotter, workers=1)
            seen = index.sightings()
        found = sum(
            any(fold(s.text) == term and s.start < start + FRAMES / RATE and s.end > start for s in seen)
            for term, start in truth
        )
        print(f"{name}: {found} of {len(truth)} words, {len(seen)} sightings, {time.process_time() - began:.1f} CPU s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
