"""Finding and reading the words of one picture."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.crops import resize
from engine.framings import HOPELESS
from engine.geometry import Picture, Quad, bounds, edges_of, join_lines, size
from engine.model import Care, Model, Region
from engine.words import SURE, Spotting, lying_on, read_regions, with_second_look

SMALL_PICTURE = 300_000  # Pixels. Below this the whole picture is also looked at enlarged.
SMALL_TEXT = 16
MOST_CLOSER_LOOKS = 40


def detect_in(
    model: Model, picture: Picture, window: Sequence[int], scale: float = 1, care: Care = Care.USUAL
) -> list[Region]:
    """Detect in a window (left, top, right, bottom) at another scale. Regions are in the picture's own pixels."""
    left, top, right, bottom = window
    piece = picture[top:bottom, left:right]
    piece = resize(piece, max(1, round(piece.shape[1] * scale)), max(1, round(len(piece) * scale)))
    return [region.moved(1 / scale, left, top) for region in model.detect(piece, care)]


def spot(model: Model, picture: Picture) -> list[Spotting]:
    """Every word of a still picture, with a second, closer look where text is small and doubtful."""
    height, width = picture.shape[:2]
    words = _read_with_care(model, picture, model.detect(picture, Care.THOROUGH))
    if height * width < SMALL_PICTURE:
        return _with_enlarged(model, picture, words, detect_in(model, picture, (0, 0, width, height), 2))
    return with_closer_looks(model, picture, words, words, MOST_CLOSER_LOOKS)


def with_closer_looks(
    model: Model, picture: Picture, words: list[Spotting], among: Iterable[Spotting], most: int
) -> list[Spotting]:
    """The words, after those `among` them that are small and doubtful have been detected and read again, enlarged."""
    doubtful = [word for word in among if word.confidence < SURE and _is_small(word)]
    windows: list[list[int]] = []
    closer: list[Region] = []
    for edges in bounds([word.quad for word in sorted(doubtful, key=lambda word: -word.belief)]):
        if len(windows) < most and not any(within(edges, window, 4, picture) for window in windows):
            windows.append(np.clip(edges + [-64, -24, 64, 24], 0, picture.shape[1::-1] * 2).astype(int).tolist())
            found = detect_in(model, picture, windows[-1], 2)
            closer += (region for region in found if within(edges_of(region.quad), windows[-1], 4, picture))
    return _with_enlarged(model, picture, words, closer) if closer else words


def _with_enlarged(model: Model, picture: Picture, words: list[Spotting], regions: Sequence[Region]) -> list[Spotting]:
    small = [region for region in regions if size(region.quad)[1] < 2 * SMALL_TEXT]
    return with_second_look(words, _read_with_care(model, picture, small))


def _read_with_care(model: Model, picture: Picture, regions: Sequence[Region]) -> list[Spotting]:
    """A doubtful word that spans several of the detector's boxes may be several words, so each box is read alone."""
    words = read_regions(model, picture, regions)
    doubtful = [word for word in words if HOPELESS < word.confidence < SURE and len(word.reading.term) > 3]
    if not (model.reconsiders and doubtful):
        return words
    boxes = [Region((quad,), (score,)) for line in regions for quad, score in zip(line.boxes, line.scores, strict=True)]
    edges, apart = bounds(quads := [box.boxes[0] for box in boxes]), []
    for word in doubtful:
        if len(spanned := lying_on(word.quad, quads, edges)) > 1:
            apart += [boxes[number] for number in spanned]
    return with_second_look(words, read_regions(model, picture, apart)) if apart else words


def _is_small(word: Spotting) -> bool:
    """Tall letters that are very narrow, as on a street sign, have as little detail as small ones."""
    length, height = size(word.quad)
    narrow = word.belief > 0.7 and length < 0.6 * SMALL_TEXT * len(word.reading.term)
    return height < (2 * SMALL_TEXT if narrow else SMALL_TEXT)


def within(edges: Sequence[float] | Quad, window: Sequence[int], margin: float, picture: Picture) -> bool:
    """Whether a box keeps clear of those sides of the window that are not the picture's own."""
    left, top, right, bottom = window
    return bool(
        (left == 0 or edges[0] > left + margin)
        and (top == 0 or edges[1] > top + margin)
        and (right >= picture.shape[1] or edges[2] < right - margin)
        and (bottom >= len(picture) or edges[3] < bottom - margin)
    )


def in_rows(quads: Sequence[Quad]) -> list[list[list[int]]]:
    """Rows from top to bottom, each with the lines that are level, from left to right."""
    edges = bounds(quads)
    levels, heights = ((edges[:, 1] + edges[:, 3]) / 2).tolist(), (edges[:, 2:] - edges[:, :2]).min(1).tolist()
    rows: list[list[list[int]]] = []
    for line in sorted(join_lines(quads), key=lambda line: levels[line[0]]):
        if rows and levels[line[0]] - levels[rows[-1][0][0]] < heights[line[0]] / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: quads[line[0]][0, 0]) for row in rows]


def in_reading_order(quads: Sequence[Quad]) -> list[list[int]]:
    return [line for row in in_rows(quads) for line in row]
