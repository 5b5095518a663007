"""Recall on any real footage, by a stronger model's labels: `python benchmarks/real.py FOLDER TEACHER [MODEL]`.

The teacher reads a frame every two seconds at the start of each video. A word is a label if the teacher is sure of it,
and reads it again a moment later. Labels are kept in FOLDER. They lack what it cannot read, and some are wrong.
"""

import json
import math
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path
from statistics import mean

import indexer
from engine.folding import fold
from engine.spotter import detect_in
from engine.words import read_regions
from indexer.media.video import Reel, Segment, frames

FIRST, EVERY, MOMENT, LAST, SLACK = 0.6, 2, 0.12, 9.5, 0.75  # Seconds.
MOST_WORDS = 25  # From one video, so that screens full of text do not outweigh the rest.


def terms(teacher, frame):
    side = min(frame.size)
    scale = min(1.5, min(max(side, 736), 960) / side)
    lines = detect_in(teacher, picture := frame.rgb(), (0, 0, *frame.size), scale)[:MOST_WORDS]
    readings = (word.reading for word in read_regions(teacher, picture, lines))
    return {r.term for r in readings if len(r.term) > 2 and r.term.isascii() and r.certainty > math.log(0.7)}


def labelled(teacher, video: Path) -> dict[str, float]:
    """Each word, with the time at which it was first read."""
    labels, due, shown = {}, FIRST, takewhile(lambda frame: frame.start < LAST, frames(video, Segment(), Reel()))
    for frame in shown:
        if frame.start >= due:
            due, new = frame.start + EVERY, terms(teacher, frame) - labels.keys()
            if new and (later := next((other for other in shown if other.start >= frame.start + MOMENT), None)):
                labels |= dict.fromkeys(sorted(new & terms(teacher, later)), frame.start)
    return dict(list(labels.items())[:: math.ceil(len(labels) / MOST_WORDS) or 1])


def main(folder: Path, teacher: str, model: str = "builtin") -> None:
    if not (kept := folder / "labels.json").exists():
        reader = indexer.Spotter(teacher).model
        kept.write_text(json.dumps({video.name: labelled(reader, video) for video in sorted(folder.iterdir())}))
    videos = {name: labels for name, labels in json.loads(kept.read_text()).items() if labels}
    spotter, marks, sightings, began = indexer.Spotter(model), [], 0, time.process_time()
    for name, labels in videos.items():
        with tempfile.TemporaryDirectory() as work:
            index = indexer.Index(Path(work, "index.db"))
            index.ingest(folder / name, spotter=spotter, end=max(labels.values()) + 2 * SLACK, workers=1)
            seen = [(fold(s.text), s.start - SLACK, s.end + SLACK) for s in index.sightings()]
        marks.append([any(t == term and start <= at <= end for t, start, end in seen) for term, at in labels.items()])
        sightings += len(seen)
    print(f"{sum(map(sum, marks))} of {sum(map(len, marks))} words in {len(videos)} videos")
    print(f"{100 * mean(map(mean, marks)):.1f}% of a video's words on average")
    print(f"{sightings} sightings, {time.process_time() - began:.1f} CPU s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
