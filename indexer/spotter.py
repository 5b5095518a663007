"""Finding and reading words in single pictures."""

from __future__ import annotations

import logging
import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from engine.framings import views_of_crop, views_of_word
from engine.geometry import Picture, part
from engine.lexicon import Lexicon
from engine.loading import load_model, portable
from engine.spotter import in_reading_order, spot
from engine.verdict import decide
from indexer.errors import InputError
from indexer.findings import polygon_of
from indexer.limits import check_picture_size
from indexer.media.photo import load_photo
from indexer.records import MIN_CONFIDENCE, Word
from indexer.settings import Settings
from indexer.textfiles import WordList, entries

log = logging.getLogger(__name__)
Image = str | os.PathLike[str] | Picture


@lru_cache(maxsize=2)
def _lexicon(words: tuple[str, ...], alphabet: str) -> Lexicon:
    lexicon = Lexicon(words)
    if unreadable := lexicon.unreadable(alphabet):
        examples = ", ".join(unreadable[:3]) + ", …" * (len(unreadable) > 3)
        log.warning(
            "%d of the lexicon's words have letters outside the model's alphabet, and cannot be found: %s",
            len(unreadable),
            examples,
        )
    return lexicon


def _picture(image: Image) -> Picture:
    if isinstance(image, str | os.PathLike):
        return load_photo(Path(image))
    pixels = np.asarray(image)
    pixels = np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(
            f"A picture is a path, or RGB bytes of shape (height, width, 3); this is {pixels.dtype} {pixels.shape}."
        )
    check_picture_size(pixels.shape[1], len(pixels), "The picture")
    return np.ascontiguousarray(pixels)


class Spotter:
    """A loaded model. `model` is `builtin` or a folder; `device` is `auto`, `cpu`, `cuda` or `tensorrt`."""

    def __init__(self, model: str | os.PathLike[str] = "builtin", device: str = "auto") -> None:
        self.model = load_model(name := os.fspath(model), device)
        self.model_name = portable(name)

    def lexicon(self, words: WordList | None) -> Lexicon | None:
        return None if words is None else _lexicon(tuple(entries(words)), self.model.alphabet)

    def spot(
        self,
        image: Image,
        lexicon: WordList | None = None,
        lexicon_only: bool = False,
        min_confidence: float = MIN_CONFIDENCE,
    ) -> list[Word]:
        """Find and read every word, in reading order."""
        settings, picture = Settings(self.lexicon(lexicon), lexicon_only), _picture(image)
        found = spot(self.model, picture)
        ordered = (found[number] for line in in_reading_order([word.quad for word in found]) for number in line)
        views = (views_of_word(self.model, picture, word) for word in ordered)
        verdicts = (decide(self.model, own, settings.lexicon, lexicon_only) for own in views)
        return [
            Word(
                text,
                v.confidence,
                polygon_of(part(v.clearest.quad, low, high), (picture.shape[1], len(picture))),
                v.read_as,
                v.listed,
            )
            for v in verdicts
            if v.read_as and v.confidence >= min_confidence
            for text, low, high in v.words()
        ]

    def read(self, crop: Image, lexicon: WordList | None = None, lexicon_only: bool = False) -> Word:
        """Read a picture of one word. With `lexicon_only` the answer is always a listed word."""
        settings, picture = Settings(self.lexicon(lexicon), lexicon_only), _picture(crop)
        verdict = decide(self.model, views_of_crop(self.model, picture), settings.lexicon, lexicon_only, whole=True)
        return Word(verdict.text, verdict.confidence, verdict.clearest.quad.tolist(), verdict.read_as, verdict.listed)
