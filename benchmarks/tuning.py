"""What a short training does for footage that is read badly: `python benchmarks/tuning.py FONT [MINUTES]`.

First labelled crops in the given typeface, then self-training on unlabelled video whose words are mostly doubled by
shaking. Each is scored on other words than it trained on.
"""

import json
import sys
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from wordfreq import top_n_list

import indexer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from footage import Caption, write_clip

dice = Random(0)
WORDS = dice.sample(
    [w.upper() for w in top_n_list("en", 30_000) if w.isascii() and w.isalpha() and 3 < len(w) < 9], 600
)
TRAINED, SCORED = WORDS[:400], WORDS[400:]


def lettered(word: str, font: ImageFont.FreeTypeFont) -> Image.Image:
    left, top, right, bottom = font.getbbox(word)
    crop = Image.new("RGB", (right - left + 16, bottom - top + 10), (dice.randrange(90),) * 3)
    ImageDraw.Draw(crop).text((8 - left, 5 - top), word, "white", font)
    return crop


def shaken(image: Image.Image) -> Image.Image:
    return Image.blend(image, Image.fromarray(np.roll(image, (dice.randint(8, 11), dice.randint(7, 10)), (0, 1))), 0.5)


def compare(name: str, data: Path, crops: list[Image.Image], minutes: float) -> None:
    indexer.train(model := data.with_suffix(".model"), data, start="builtin", minutes=minutes, only="reader")
    before, after = (
        np.mean([spotter.read(np.asarray(crop)).text.upper() == word for crop, word in zip(crops, SCORED, strict=True)])
        for spotter in (indexer.Spotter(), indexer.Spotter(model))
    )
    print(f"{name}: {before:.1%} of {len(crops)} words before, {after:.1%} after")


def main(folder: Path, font: ImageFont.FreeTypeFont, minutes: float) -> None:
    (labelled := folder / "labelled").mkdir()
    for word in TRAINED:
        lettered(word, font).save(labelled / f"{word}.png")
    (labelled / "labels.jsonl").write_text("\n".join(json.dumps({"image": f"{w}.png", "text": w}) for w in TRAINED))
    compare("a typeface", labelled, [lettered(word, font) for word in SCORED], minutes)

    # Each page of five words is steady for half a second, shaken for half a second, and steady again.
    starts = {number: 2 * (number // 5) for number in range(len(TRAINED))}
    captions = [Caption(TRAINED[n], t, t + 1.6, (120, 15 + 68 * (n % 5)), 36) for n, t in starts.items()]
    frames = iter(range(-1, 10**6))
    store = lambda image: shaken(image) if 6 <= next(frames) % 20 < 11 else image  # noqa: E731
    index = indexer.Index(folder / "index.db")
    index.ingest(write_clip(folder / "shaky.mp4", captions, 2 * len(TRAINED) // 5, rate=10, store=store))
    print(index.harvest(folder / "harvest"), "crops harvested")
    compare(
        "self-training", folder / "harvest", [shaken(lettered(w, ImageFont.load_default(36))) for w in SCORED], minutes
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), ImageFont.truetype(sys.argv[1], 36), float(sys.argv[2]) if sys.argv[2:] else 2)
