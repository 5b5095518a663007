"""Each feature through each interface, at a usual size and ten times that: `python benchmarks/features.py FOLDER`."""

import sys
import time
from functools import partial
from pathlib import Path

import httpx
from generated import TOWN, VOCABULARY, build
from ingest import command

import indexer
from store.records import Ingest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import serving
from footage import Caption, picture, write_clip

WORDS = [word for word in VOCABULARY[2000:6000] if len(word) > 4]
ONE = "/footage/0.mp4"


def make(folder: Path, scale: int) -> None:
    """Three minutes of slides, 100 photos, 100 listed words and an index of 30,000, each times the scale."""
    (folder / "photos").mkdir(parents=True)
    slides = [Caption(" ".join(WORDS[n : n + 3]), n, n + 10, (20, 150), 30) for n in range(0, 180 * scale, 10)]
    write_clip(folder / "slides.mp4", slides, 180 * scale, rate=2)
    for number in range(100 * scale):
        picture([Caption(WORDS[number])], size=(640, 480)).save(folder / "photos" / f"{number}.jpg")
    (folder / "list.txt").write_text("\n".join(VOCABULARY[5000 : 5000 + 100 * scale]))
    about = "video", "", "", "", "builtin", 6000 * scale
    build(folder / "words.db", [Ingest(f"/footage/{n}.mp4", *about, segments_done=1) for n in range(3)], placed=True)


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def timings(folder: Path, spotter: indexer.Spotter) -> dict[str, list]:
    """Each feature's seconds by command, in Python and over HTTP, and the command's peak memory."""
    words, read = indexer.Index(folder / "words.db"), indexer.Index(folder / "read.db")
    last, output = " ".join(WORDS[170:172]), folder / "output"
    features = {
        f"ingest {name}": (read, ["ingest", path, "--force"], partial(read.ingest, path, None, spotter, force=True), "")
        for name, path in {"photos": folder / "photos", "video": folder / "slides.mp4"}.items()
    }
    features |= {
        "ingest unchanged": (
            read,
            ["ingest", folder / "photos"],
            partial(read.ingest, folder / "photos", None, spotter),
            "",
        ),
        "frame": (
            read,
            ["frame", last, "-o", f"{output}.jpg"],
            lambda: read.save_frame(read.search(last)[0], f"{output}.jpg"),
            "",
        ),
        "clip": (
            read,
            ["clip", last, "-o", f"{output}.mp4"],
            lambda: read.save_clip(read.search(last)[0], f"{output}.mp4"),
            "",
        ),
        "search": (words, ["search", "house"], partial(words.search, "house"), "search?q=house"),
        "search near": (words, ["search", "harbourq"], partial(words.search, "harbourq"), "search?q=harbourq"),
        "search --all": (
            words,
            ["search", "--all", "of", "city"],
            partial(words.search, "of city", all_words=True),
            "search?q=of city&all=1",
        ),
        "search by place": (
            words,
            ["search", "house", "--near", "{},{}".format(*TOWN), "--within", "3km"],
            partial(words.search, "house", near=TOWN, within=3000),
            "search?q=house&near={},{}&within=3km".format(*TOWN),
        ),
        "search --any-of": (
            words,
            ["search", "--any-of", folder / "list.txt"],
            partial(words.search, any_of=folder / "list.txt"),
            "",
        ),
        "sources": (words, ["sources"], words.sources, "sources"),
        "check": (words, ["check"], words.check, ""),
        "compact": (words, ["compact"], words.compact, ""),
    }
    for kind in ("csv", "geojson", "srt", "txt"):
        arguments = ["export", "--source", ONE, "-o", f"{output}.{kind}"]
        features[f"export {kind}"] = words, arguments, partial(words.export, kind, output, source=ONE), ""
    rows = {}
    with serving(words.path) as address, httpx.Client(base_url=f"{address}api") as web:
        web.get("search?q=warm")
        for name, (index, arguments, work, query) in features.items():
            taken, peak = command(*arguments, "--db", index.path)
            rows[name] = [taken, seconds(work), query and seconds(lambda q=query: web.get(q).raise_for_status()), peak]
    return rows


def main(folder: Path) -> None:
    for scale in (1, 10):
        if not (folder / str(scale)).exists():
            make(folder / str(scale), scale)
    spotter = indexer.Spotter()
    usual, large = (timings(folder / str(scale), spotter) for scale in (1, 10))
    print(f"{'':18}{'command, s':18}{'Python, s':18}{'web, s':18}command, MB")
    for name in usual:
        cells = (f"{a:.3g} → {b:.3g}" if a else "" for a, b in zip(usual[name], large[name], strict=True))
        print(f"{name:18}" + "".join(cell.ljust(18) for cell in cells))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
