"""Make the picture of the page, from generated footage: `python docs/picture.py`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import indexer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import chromium, serving
from footage import Caption, write_clip

SIZE = (960, 540)
WAVES = np.random.default_rng(0).normal((40, 100, 130), (8, 10, 12), (60, 16, 3)).astype(np.uint8)


def sea(time):
    return np.asarray(Image.fromarray(np.roll(WAVES, int(time), 0)).resize(SIZE, Image.Resampling.BICUBIC))


FOOTAGE = {
    "lecture.mp4": (["History of the harbor", "Harbor trade, 1850-1914", "Dredging the old harbor"], 44, 200, None),
    "evening-news.mp4": (
        ["Storm closes HARBOR BRIDGE", "Meet me at the harbor.", "Harbor ferry resumes"],
        40,
        440,
        sea,
    ),
}

with tempfile.TemporaryDirectory() as scratch:
    (folder := Path(scratch, "footage")).mkdir()
    for name, (lines, size, top, ground) in FOOTAGE.items():
        captions = [Caption(line, 4 * n + 0.4, 4 * n + 1.8, (150, top), size) for n, line in enumerate(lines)]
        write_clip(folder / name, captions, 10, SIZE, rate=5, ground=ground)
    (index := indexer.Index(Path(scratch, "index.db"))).ingest(folder)
    with serving(index.path) as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 840, "height": 560})
        page.goto(f"{address}?q=harbor", wait_until="networkidle")
        page.locator("h2 small").evaluate_all("all => all.forEach(one => one.remove())")  # The scratch folder's name.
        page.screenshot(path=(output := Path(__file__).with_name("page.png")))
    Image.open(output).quantize(256).save(output, optimize=True)
