"""From text saliency at many scales to candidate word boxes."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from engine.classic.network import SIDE, Maxout
from engine.crops import resize

Grey = NDArray[np.uint8]
Box = tuple[float, float, float, float]  # Left, top, right and bottom.
HEIGHTS = np.geomspace(16, 260, 16)
LONGEST_SIDE = 640  # Larger pictures are shrunk to this first.
WINDOW = 1.25  # The network's window, in text heights.
STRIDE = 4
SALIENT = 0.7


def saliency(network: Maxout, scaled: Grey) -> NDArray[np.float32]:
    """The chance of text that fills the window, centred on every fourth pixel."""
    padded = np.pad(scaled, (SIDE - STRIDE) // 2, "edge")
    return network.slide(torch.from_numpy(padded).float(), ("text",), (STRIDE, STRIDE))[0][..., 1].numpy()


def pyramid(grey: Grey) -> Iterator[tuple[float, Grey]]:
    """Each scale, and the picture at it."""
    cap = min(1, LONGEST_SIDE / max(grey.shape))
    for scale in (cap * SIDE / WINDOW / HEIGHTS).tolist():
        if min(grey.shape) * scale >= SIDE / 2:
            yield scale, resize(grey, round(grey.shape[1] * scale), round(len(grey) * scale))


def _runs(row: NDArray[np.bool_]) -> NDArray[np.intp]:
    """(runs, 2): where each run of true values starts and stops."""
    return np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2)


def smoothed(mask: NDArray[np.bool_], widest: int) -> Grey:
    """Run-length smoothing: fill each row's gaps below 3μ − 0.5σ of them all, and no wider than `widest`."""
    joined = mask.astype(np.uint8)
    for row, filled in zip(mask, joined, strict=True):
        if len(gaps := _runs(row).ravel()[1:-1].reshape(-1, 2)):
            lengths = gaps[:, 1] - gaps[:, 0]
            for start, stop in gaps[(lengths < 3 * lengths.mean() - 0.5 * lengths.std()) & (lengths <= widest)]:
                filled[start:stop] = 1
    return joined


def split_words(line: Grey) -> Iterator[Box]:
    """Otsu's threshold parts the letters from the ground, and the wider gaps between them part the words."""
    height, width = line.shape
    core = line[height // 4 : -height // 4, width // 10 : width - width // 10]
    ink = (line > cv2.threshold(core, 0, 1, cv2.THRESH_OTSU)[0]).astype(np.uint8)
    for mask in (ink, 1 - ink):
        x, y, w, h, _ = cv2.connectedComponentsWithStats(mask)[2][1:].T
        lettered = (h > 0.22 * height) & (h < height) & (y < height / 2) & (y + h > height / 2) & (w < width)
        letters = np.stack([x, y, x + w, y + h], 1)[lettered][x[lettered].argsort()]
        if not len(letters):
            continue
        gaps = (letters[1:, 0] - np.maximum.accumulate(letters[:-1, 2])).clip(0)
        tall = np.median(letters[:, 3] - letters[:, 1])
        space = max(0.25 * tall, 1.5 * gaps.sum() / max(1, len(gaps)))  # The mean gap alone would part a single word.
        for word in np.split(letters, np.flatnonzero(gaps > space) + 1):
            (left, top), (right, bottom) = word[:, :2].min(0).tolist(), word[:, 2:].max(0).tolist()
            yield left, top, right, bottom


def _candidates(network: Maxout, grey: Grey) -> Iterator[tuple[Box, float]]:
    for scale, scaled in pyramid(grey):
        chances = saliency(network, scaled)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(smoothed(chances > SALIENT, 4))
        for number in (n for n in range(1, count) if stats[n, cv2.CC_STAT_WIDTH] > 2):
            x, y, width, height, _ = stats[number].tolist()
            own = chances[y : y + height, x : x + width] * (labels[y : y + height, x : x + width] == number)
            level = STRIDE * (y + 0.5 + float(np.average(np.arange(height), weights=own.sum(1))))
            window = np.array([STRIDE * x - 20, level - 17, STRIDE * (x + width) + 20, level + 17]) / scale
            left, top, right, bottom = window.clip(0).astype(int).tolist()
            if min((line := grey[top:bottom, left:right]).shape) < 8:
                continue
            for word in split_words(line):
                x0, y0, x1, y1 = np.add(word, (left, top, left, top)).tolist()
                if 0.45 * SIDE < (y1 - y0) * scale < 1.15 * SIDE and 1 < (x1 - x0) / (y1 - y0) < 16:
                    first, last = int(x0 * scale / STRIDE), int(x1 * scale / STRIDE)
                    yield (x0, y0, x1, y1), float(chances[y : y + height, first : last + 1].max(0).mean())


def word_boxes(network: Maxout, grey: Grey) -> list[tuple[Box, float]]:
    """With their mean saliency. Of boxes that mostly coincide, the most salient stays."""
    found = list(_candidates(network, grey))
    rectangles = [(left, top, right - left, bottom - top) for (left, top, right, bottom), _ in found]
    return [found[number] for number in cv2.dnn.NMSBoxes(rectangles, [belief for _, belief in found], SALIENT, 0.75)]
