"""Typefaces as glyph atlases: each glyph is rendered once, and text is pasted together with NumPy."""

import pickle
import re
import string
from collections import Counter
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from engine.alphabet import ALPHABET
from engine.training.corpus import cache

EM = 40
FONT_FOLDERS = [Path("/usr/share", name) for name in ("fonts", "texlive/texmf-dist/fonts", "texmf/fonts", "wine/fonts")]
FONT_FOLDERS.append(Path.home() / ".local/share/fonts")
# Characters that are drawn but labelled as their plain twins.
TWINS = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "·": "•"}
# Other scripts, which the reader learns to leave unread.
FOREIGN = "".join(map(chr, range(0x4E00, 0x7A00, 11))) + "".join(map(chr, range(0x3041, 0x3094)))
_NOT_TEXT = re.compile(
    "math|symbol|icon|emoji|awesome|ding|orn|semaf|semaph|phaistos|hamnosys|logix|yinit|church|aboensis|missaali|beuron|"
    "countries|D050|dantelogo|mfizz|belleek|weather|marlett|wingd|webd|drm|aesupp|almfixed|fonetika|frederika|tanka|flower",
    re.IGNORECASE,
)
_EVERYDAY = re.compile(
    "liberation|nimbussans|heros|roboto|opensans|dejavu|inter-|carlito|rg2014|-din|lato|bebas|montserrat|franklin|"
    "archivo|adventor|tahoma|sourcesans|spartan",
    re.IGNORECASE,
)
_FAINT = re.compile("thin|hair|light|two|four|eight|dseg|ocrb[flx]", re.IGNORECASE)
_BOLD = re.compile("bold|black|heavy|medium|demi|-[79]00-", re.IGNORECASE)
_SCRIPT = re.compile("script|lobster|leckerli|brush|hand|marker", re.IGNORECASE)
_SLANTED = re.compile("italic|oblique|it$|slant", re.IGNORECASE)


class Glyph(NamedTuple):
    ink: NDArray[np.uint8]
    left: int
    top: int  # From the baseline; negative above it.
    advance: float

    def scaled(self, factor: float) -> "Glyph":
        ink = np.asarray(cv2.resize(self.ink, None, fx=factor, fy=factor), np.uint8)
        return Glyph(ink, round(self.left * factor), round(self.top * factor), self.advance * factor)


@dataclass(frozen=True)
class Typeface:
    name: str
    family: str
    glyphs: dict[str, Glyph]
    capitals_only: bool

    @property
    def monospaced(self) -> bool:
        return self.glyphs["i"].advance == self.glyphs["M"].advance


@dataclass(frozen=True)
class Lettering:
    """A line of text as coverage from 0 to 255, and each word's ink box: left, top, right, bottom."""

    ink: NDArray[np.uint8]
    boxes: list[tuple[int, int, int, int]]
    spans: list[tuple[int, int]]  # Each character's left and right.


def letter(text: str, face: Typeface, spacing: float = 0, word_spacing: float = 1, initials: float = 1) -> Lettering:
    """Set the text with an em of room at each end.

    `spacing` is added between letters, in ems, and `initials` scales the first letter of each word.
    """
    placed, pen = [], float(EM)
    for word in text.split():
        glyphs = []
        for glyph in (face.glyphs[word[0]].scaled(initials), *map(face.glyphs.__getitem__, word[1:])):
            glyphs.append((max(0, round(pen) + glyph.left), max(0, EM * 7 // 4 + glyph.top), glyph.ink))
            pen += glyph.advance + spacing * EM
        placed.append(glyphs)
        pen += max(face.glyphs[" "].advance, 0.24 * EM) * word_spacing + 1.5 * max(spacing, 0) * EM
    ink = np.zeros((3 * EM, round(pen) + 2 * EM), np.uint8)
    boxes = []
    for glyphs in placed:
        for x, y, mask in glyphs:
            spot = ink[y : y + mask.shape[0], x : x + mask.shape[1]]
            np.maximum(spot, mask[: spot.shape[0], : spot.shape[1]], out=spot)
        lefts, tops, rights, bottoms = zip(*((x, y, x + m.shape[1], y + m.shape[0]) for x, y, m in glyphs), strict=True)
        boxes.append((min(lefts), min(tops), max(rights), max(bottoms)))
    return Lettering(ink, boxes, [(x, x + mask.shape[1]) for glyphs in placed for x, _, mask in glyphs])


def _glyph(font: ImageFont.FreeTypeFont, character: str) -> Glyph:
    mask, (left, top) = font.getmask2(character, "L", anchor="ls")
    ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
    x, y, width, height = cv2.boundingRect(ink) if ink.size else (0, 0, 0, 0)
    return Glyph(ink[y : y + height, x : x + width].copy(), left + x, top + y, font.getlength(character))


def _likeness(glyphs: dict[str, Glyph], model: dict[str, Glyph], letters: str) -> float:
    """How much these letters look like the model's: symbol and Greek fonts put other shapes in their places."""
    a, b = (
        np.stack([cv2.resize(face[c].ink, (6, 6), interpolation=cv2.INTER_AREA) for c in letters]).ravel()
        for face in (glyphs, model)
    )
    return float(np.corrcoef(a, b)[0, 1])


def _typeface(name: str, file: bytes, model: dict[str, Glyph]) -> Typeface | None:
    from fontTools.ttLib import TTFont, TTLibError  # Not needed where the atlases are already made.

    try:
        known = TTFont(BytesIO(file), lazy=True, fontNumber=0).getBestCmap() or {}
        font = ImageFont.truetype(BytesIO(file), EM, layout_engine=ImageFont.Layout.BASIC)
        drawn = {c: _glyph(font, c) for c in ALPHABET + "".join(TWINS) + FOREIGN if ord(c) in known}
    except (OSError, TTLibError):  # A bitmap font, or outlines too ornate for FreeType.
        return None
    glyphs = {c: glyph for c, glyph in drawn.items() if glyph.ink.size or c == " "}
    if not set(string.ascii_letters + string.digits + " ") <= glyphs.keys():
        return None
    if _likeness(glyphs, model, string.ascii_uppercase + string.digits) < 0.1:
        return None
    capitals_only = glyphs["b"].top > 1.1 * glyphs["n"].top
    family = re.sub(r"^(ffm|cmun|iwona|kurier|clara|newcm).*|[-_\d].*", r"\1", name.lower())[:6]
    return Typeface(name, family, glyphs, capitals_only)


def installed_typefaces(work: Path) -> list[Typeface]:
    """Pillow's own font and every usable one of this system, rendered once into the work folder."""
    if not (atlas := work / "typefaces.pickle").exists():
        plain = ImageFont.load_default(EM)
        assert isinstance(plain, ImageFont.FreeTypeFont)
        model = {c: _glyph(plain, c) for c in string.ascii_uppercase + string.digits}
        found = (path for folder in FONT_FOLDERS for kind in ("*.[ot]t[fc]", "*.woff") for path in folder.rglob(kind))
        paths = {path.stem: path for path in sorted(found)}
        wanted = (path for path in paths.values() if not _NOT_TEXT.search(f"{path.parent.name}/{path.stem}"))
        files = chain([("Aileron", plain.font_bytes)], ((path.stem, path.read_bytes()) for path in wanted))
        cache(atlas, [face for name, file in files if (face := _typeface(name, file, model))])
    return pickle.loads(atlas.read_bytes())


def popularity(faces: list[Typeface]) -> list[float]:
    """How often to draw each face: like signs and screens, mostly upright, sans and bold, and no family too often."""
    members = Counter(face.family for face in faces)
    factors = ((_EVERYDAY, 11), (_FAINT, 0.25), (_BOLD, 1.6), (_SLANTED, 0.3), (_SCRIPT, 3))
    return [
        members[face.family] ** -0.6 * float(np.prod([factor for kind, factor in factors if kind.search(face.name)]))
        for face in faces
    ]
