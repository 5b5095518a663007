"""A model that reads better labels the words that the built-in one finds, for it to learn from."""

import math

from engine.crops import rectify, with_margin
from engine.geometry import Picture, Quad, size
from engine.model import Care, Model, Reading
from engine.words import SURE, Spotting, read_regions

# In held-out scenes the teacher hardly ever corrects a word that is surer than `SURE`, or less sure than this.
HOPELESS = 0.02
TRUSTED = math.log(0.88)  # The teacher's certainty, from which its reading stands.
SHORTEST = 7  # Pixels.


def taught(teacher: Model, pupil: Model, picture: Picture) -> list[tuple[str | None, Quad]]:
    """Each word's text and outline. One without text is neither a legible word nor background."""
    words = read_regions(pupil, picture, pupil.detect(picture, Care.THOROUGH))
    texts = {word: word.reading.text for word in words if word.confidence > SURE}
    asked = [word for word in words if word not in texts and _worth_asking(word)]
    answers = teacher.read([rectify(picture, with_margin(word.quad), teacher.line_height) for word in asked])
    texts |= {word: answer.text for word, answer in zip(asked, answers, strict=True) if _trusted(answer)}
    return [(texts.get(word), word.quad) for word in words]


def _worth_asking(word: Spotting) -> bool:
    return word.confidence > HOPELESS and size(word.quad)[1] >= SHORTEST and len(word.reading.term) > 1


def _trusted(answer: Reading) -> bool:
    return len(answer.term) > 1 and answer.certainty > TRUSTED
