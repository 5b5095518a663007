"""Pictures of what the maxout network sees."""

import cv2
import numpy as np
import torch

from engine.classic.breakpoints import fit
from engine.classic.detection import pyramid, saliency
from engine.classic.model import MaxoutSpotter
from engine.classic.network import PLAIN, SIDE
from engine.crops import luma, resize
from engine.errors import EngineError
from engine.folding import fold
from engine.geometry import Picture

ROW, ZOOM, LEGEND = 12, 8, 28  # Pixels: of a class's row, of a column, and for the rows' names.


def _heat(chances: np.typing.NDArray[np.float32]) -> Picture:
    return np.ascontiguousarray(cv2.applyColorMap((255 * chances).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1])


def saliency_picture(model: MaxoutSpotter, picture: Picture) -> Picture:
    """The highest chance of text at any scale, over the dimmed picture."""
    grey = luma(picture)
    highest = np.zeros(grey.shape, np.float32)
    for _, scaled in pyramid(grey):
        highest = np.maximum(highest, cv2.resize(saliency(model.network, scaled), grey.shape[::-1]))
    return np.asarray(cv2.addWeighted(picture, 0.35, _heat(highest**4), 0.65, 0))


def word_picture(model: MaxoutSpotter, crop: Picture, text: str | None) -> Picture:
    """The crop above each class's response and those of the word's bigrams, crossed by its breakpoints."""
    responses = model.respond(crop)
    term = fold(text or responses.evidence().best_path()[0])
    if not (breakpoints := fit([term], responses, model.weights)[0].breakpoints):
        raise EngineError("No word of Latin letters and digits fits this picture. Give a picture of one word.")
    pairs = [pair for i in range(len(term)) if (pair := term[i : i + 2]) in model.bigrams]
    rows = np.vstack([responses.plain, responses.bigrams[[model.bigrams[pair] for pair in pairs]]])
    maps = _heat(rows).repeat(ROW, 0).repeat(ZOOM, 1)
    width, height = maps.shape[1], ZOOM * SIDE // 2
    sheet = np.pad(np.vstack([resize(crop, width, height), maps]), ((0, 0), (LEGEND, 0), (0, 0)))
    for number, name in enumerate(["-", *PLAIN, *pairs], 1):
        cv2.putText(sheet, name, (4, height + ROW * number - 2), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    for share in breakpoints:
        sheet[:, LEGEND + min(round(share * width), width - 1)] = (0, 255, 0)
    return sheet


def class_pictures(model: MaxoutSpotter, steps: int = 60) -> Picture:
    """For each of the 36 characters, the patch that gradient ascent finds most like it."""
    patches = torch.randn(len(PLAIN), SIDE, SIDE, generator=torch.Generator().manual_seed(0)).mul(3).requires_grad_()
    ascent = torch.optim.Adam([patches], 3, maximize=True)
    for _ in range(steps):
        ascent.zero_grad()
        roughness = patches.diff(dim=1).abs().mean() + patches.diff(dim=2).abs().mean()
        (model.network(patches)[:, 1:].diagonal().mean() - 0.5 * roughness).backward()
        ascent.step()
    scaled = patches.detach() / patches.detach().std((1, 2), keepdim=True)
    tiles = np.pad((128 + 50 * scaled).clamp(0, 255).byte().numpy(), ((0, 0), (1, 1), (1, 1)))
    sheet = np.block([list(row) for row in np.split(tiles, 3)])
    return np.dstack([resize(sheet, 3 * sheet.shape[1], 3 * len(sheet))] * 3)
