"""The page in Chromium, and search by place, on a million words in 1,000 drives: `python benchmarks/page.py FOLDER`."""

import sys
import time
from pathlib import Path

import av
import numpy as np
from generated import LOGO, TOWN, VOCABULARY, build

import indexer
from indexer.media import files
from store.records import Ingest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import chromium, serving
from footage import panning, write_clip

SECONDS, SIZE = 600, (1920, 1080)
QUERIES = [VOCABULARY[rank] for rank in np.geomspace(10, 20_000, 19).astype(int)] + [LOGO]
# From the last keystroke to the first card, and to the first four thumbnails.
TYPE = """async (query) => {
    const until = async (met) => { while (!met()) await new Promise(requestAnimationFrame); return performance.now(); };
    const box = document.querySelector("input[type=search]");
    const type = (text) => { box.value = text; box.dispatchEvent(new Event("input", {bubbles: true})); };
    type("");
    await until(() => !document.querySelector(".card"));
    await new Promise((done) => setTimeout(done, 700));
    const began = performance.now();
    type(query);
    const listed = await until(() => document.querySelector(".card"));
    const first = [...document.querySelectorAll(".card img")].slice(0, 4);
    return [listed - began, await until(() => first.every((image) => image.naturalWidth)) - began];
}"""


def make(folder: Path) -> None:
    """Every source is a link to one moving 1080p video, with a key frame every two seconds."""
    piece, whole = write_clip(folder / "piece.mp4", [], 2, SIZE, ground=panning(SIZE)), folder / "whole.mp4"
    with av.open(piece) as once, av.open(whole, "w") as output:
        stream = output.add_stream_from_template(original := once.streams.video[0])
        for start in range(0, SECONDS, 2):
            once.seek(0)
            for packet in (packet for packet in once.demux(original) if packet.size):
                shift = int(start / original.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                output.mux(packet)
    for number in range(1000):
        (folder / f"{number}.mp4").symlink_to(whole.name)
    about = "video", files.digest(whole), files.stamp(whole), "", "builtin", SECONDS
    sources = [Ingest(str(folder / f"{number}.mp4"), *about, segments_done=1) for number in range(1000)]
    build(folder / "index.db", sources, placed=True)


def show(name: str, milliseconds) -> None:
    print(f"{name}: median, p95 {np.percentile(milliseconds, [50, 95]).round()} ms", flush=True)


def main(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir()
        make(folder)
    index, (north, east) = indexer.Index(folder / "index.db"), TOWN
    places = {f"within {within}": {"near": TOWN, "within": within} for within in ("100m", "1km", "20km")}
    for name, place in (places | {"in a box": {"bbox": (east, north, east + 0.02, north + 0.02)}}).items():
        for exact in (False, True):
            seconds = []
            for query in QUERIES:
                began = time.perf_counter()
                index.search(query, exact=exact, **place)
                seconds.append(time.perf_counter() - began)
            show(name + ", without near matches" * exact, 1000 * np.array(seconds))
    with serving(index.path) as address, chromium() as browser:
        (page := browser.new_page()).goto(address)
        results, thumbnails = np.array([page.evaluate(TYPE, query) for query in QUERIES]).T
    show("results", results)
    show("four thumbnails", thumbnails)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
