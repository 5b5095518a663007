import numpy as np
import pytest
from footage import font
from PIL import Image, ImageDraw

from engine.evidence import Evidence
from engine.geometry import box
from engine.model import Reading, Region
from engine.words import cut_words


@pytest.mark.parametrize(("column", "words"), [(8, ["the", "mantel"]), (13, ["the", "man", "tel"])])
def test_a_weak_space_parts_a_word_unless_it_is_the_last_spaces_echo(spotter, column, words):
    codes = np.array([[code, ord(" ")] for letter in "the mantel" for code in (ord(letter), 0)], np.int32)
    chances = np.tile(np.float32([1, 0]), (len(codes), 1))
    chances[column] = 0.6, 0.4
    found = cut_words(spotter.model, Region((box(0, 0, 200, 30),), (0.9,)), Reading.of(Evidence(codes, chances)))
    assert [word.reading.text for word in found] == words


@pytest.mark.parametrize("degrees", [-140, 140])
def test_a_crop_of_a_word_on_an_arc_is_read(spotter, degrees):
    sign = Image.new("L", (600, 600))
    for letter, angle in zip("LIGHTHOUSE", np.linspace(degrees / 2, -degrees / 2, 10) * 0.95, strict=True):
        ink = Image.new("L", sign.size)
        ImageDraw.Draw(ink).text((300, 300 - 130 * np.sign(degrees)), letter, 255, font(40), anchor="mm")
        sign.paste(255, mask=ink.rotate(angle, Image.Resampling.BICUBIC))
    crop = sign.crop(np.add(sign.getbbox(), (-3, -3, 3, 3)).tolist())
    assert spotter.read(np.asarray(crop)).text == "LIGHTHOUSE"
