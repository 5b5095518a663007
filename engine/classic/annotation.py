"""Character boxes from word boxes, by forced alignment."""

from itertools import pairwise

import numpy as np

from engine.classic.model import MaxoutSpotter
from engine.crops import in_own_length, rectify, with_margin
from engine.folding import fold
from engine.geometry import Picture, Quad, part


def character_boxes(model: MaxoutSpotter, picture: Picture, quad: Quad, text: str) -> list[tuple[str, Quad]]:
    """Each letter and digit with its box, or nothing if the word cannot be fitted."""
    characters = [character for character in text if fold(character)]
    shares = model.breakpoints(rectify(picture, with_margin(quad), model.line_height), text)
    if len(shares) != len(characters) + 1:
        return []
    edges = np.clip([in_own_length(quad, share) for share in shares], 0, 1).tolist()
    return [(character, part(quad, *span)) for character, span in zip(characters, pairwise(edges), strict=True)]
