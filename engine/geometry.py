"""Quadrilaterals around text: four (x, y) points, clockwise from the text's top left, with pixel edges at integers."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter

import cv2
import numpy as np
from numpy.typing import NDArray

Quad = NDArray[np.float32]
Picture = NDArray[np.uint8]  # (height, width, 3), RGB
STEEP = 1.15  # Radians. Steeper text might run either way.


def size(quad: Quad) -> tuple[float, float]:
    """Length along the text, and height across it."""
    a, b, c, d = quad.tolist()
    return (math.dist(a, b) + math.dist(d, c)) / 2, (math.dist(a, d) + math.dist(b, c)) / 2


def centre(quad: Quad) -> tuple[float, float]:
    a, b, c, d = quad.tolist()
    return (a[0] + b[0] + c[0] + d[0]) / 4, (a[1] + b[1] + c[1] + d[1]) / 4


def _unit(x: float, y: float) -> tuple[float, float]:
    angle = math.atan2(y, x)
    return math.cos(angle), math.sin(angle)


def direction(quad: Quad) -> tuple[float, float]:
    """The unit vector along the text."""
    a, b, c, d = quad.tolist()
    return _unit(b[0] - a[0] + c[0] - d[0], b[1] - a[1] + c[1] - d[1])


def is_steep(quad: Quad) -> bool:
    return direction(quad)[0] < math.cos(STEEP)


def overlap(first: Quad, second: Quad) -> float:
    """The share of the smaller quad that the other covers."""
    return cv2.intersectConvexConvex(first, second)[0] / max(min(cv2.contourArea(first), cv2.contourArea(second)), 1e-6)


def box(left: float, top: float, right: float, bottom: float) -> Quad:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def axes(along: Iterable[float]) -> NDArray[np.float32]:
    """Rows: the unit vectors along the text and down it."""
    x, y = _unit(*along)
    return np.array([[x, y], [-y, x]], np.float32)


def _enclosing(points: Sequence[Sequence[float]], along: Iterable[float]) -> tuple[float, Quad]:
    """In plain Python, which is faster on so few points. The rectangle comes after its height."""
    x, y = _unit(*along)
    forth, down = [a * x + b * y for a, b in points], [b * x - a * y for a, b in points]
    left, top, right, bottom = min(forth), min(down), max(forth), max(down)
    corners = (left, top), (right, top), (right, bottom), (left, bottom)
    return bottom - top, np.array([(a * x - b * y, a * y + b * x) for a, b in corners], np.float32)


def enclose(points: NDArray[np.floating], along: Iterable[float]) -> Quad:
    """The smallest rectangle around the points that runs in the given direction."""
    return _enclosing(points.reshape(-1, 2).tolist(), along)[1]


def line_around(words: Sequence[Quad]) -> Quad:
    """The rectangle around words that follow one another."""
    if len(words) == 1:
        return words[0]
    points = [point for word in words for point in word.tolist()]
    own = [
        sum(end[axis] - start[axis] for start, end in zip(points[::4], points[1::4], strict=True)) for axis in (0, 1)
    ]
    through = [last - first for first, last in zip(centre(words[0]), centre(words[-1]), strict=True)]
    return min(_enclosing(points, own), _enclosing(points, through), key=itemgetter(0))[1]


def grow(quad: Quad, along: float, across: float) -> Quad:
    """Move the ends out by `along` pixels each, and the top and bottom by `across`."""
    x, y = direction(quad)
    first, second = (along * x - across * y, along * y + across * x), (along * x + across * y, along * y - across * x)
    return quad + np.array([(-first[0], -first[1]), second, first, (-second[0], -second[1])], np.float32)


def part(quad: Quad, start: float, end: float) -> Quad:
    """The piece between two fractions of the length."""
    if (start, end) == (0, 1):
        return quad
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    return np.stack([quad[0] + start * top, quad[0] + end * top, quad[3] + end * bottom, quad[3] + start * bottom])


def edges_of(quad: Quad) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    xs, ys = quad.T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def bounds(quads: Sequence[Quad]) -> NDArray[np.float32]:
    """(quads, 4): the edges of many at once."""
    corners = np.array(quads, np.float32).reshape(-1, 4, 2).transpose(1, 0, 2).copy()
    return np.concatenate([corners.min(0), corners.max(0)], 1)


def join_lines(words: Sequence[Quad]) -> list[list[int]]:
    """Group words that follow one another on a straight line. Each group lists its words in reading order."""
    if len(words) < 2:
        return [[0]] * len(words)
    stack = np.array(words)
    along = np.array([direction(word) for word in words])
    heights = np.array([size(word)[1] for word in words])
    starts, ends = (stack[:, 0] + stack[:, 3]) / 2, (stack[:, 1] + stack[:, 2]) / 2
    by_y = np.argsort(starts[:, 1])
    lows, highs = (np.searchsorted(starts[by_y, 1], ends[:, 1] + sign * 3 * heights) for sign in (-1, 1))
    first = np.repeat(np.arange(len(words)), highs - lows)
    second = np.concatenate([by_y[low:high] for low, high in zip(lows, highs, strict=True)])

    taller = np.maximum(np.maximum(heights[first], heights[second]), 1e-6)
    step = (starts[second] - ends[first]) / taller[:, None]
    gap = (step * along[first]).sum(1)
    offset = np.abs(step[:, 1] * along[first, 0] - step[:, 0] * along[first, 1])
    advances = ((starts[second] - starts[first]) * along[first]).sum(1) > 0
    alike = (np.minimum(heights[first], heights[second]) > 0.55 * taller) & (
        (along[first] * along[second]).sum(1) > 0.97
    )
    fitting = np.flatnonzero(advances & alike & (gap > -0.6) & (gap < 1.3) & (offset < 0.33))

    following: dict[int, int] = {}
    followers: set[int] = set()
    for pair in fitting[np.argsort(gap[fitting] + offset[fitting])]:
        if first[pair] not in following and second[pair] not in followers:
            following[int(first[pair])] = int(second[pair])
            followers.add(int(second[pair]))
    lines = []
    for head in sorted(set(range(len(words))) - followers):
        chain = [head]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        lines += _straight_runs(chain, words, heights)
    return lines


def _straight_runs(chain: list[int], words: Sequence[Quad], heights: NDArray[np.floating]) -> list[list[int]]:
    if len(chain) == 1 or size(line_around([words[i] for i in chain]))[1] < 1.4 * heights[chain].max():
        return [chain]
    half = len(chain) // 2
    return _straight_runs(chain[:half], words, heights) + _straight_runs(chain[half:], words, heights)
