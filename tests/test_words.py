import numpy as np
import pytest
from footage import font
from PIL import Image, ImageDraw

from engine.evidence import Evidence
from engine.geometry import box
from engine.model import Reading, Region
from engine.words import Spotting, cut_words, with_second_look


@pytest.mark.parametrize(("column", "words"), [(8, ["the", "mantel"]), (13, ["the", "man", "tel"])])
def test_a_weak_space_parts_a_word_unless_it_is_the_last_spaces_echo(spotter, column, words):
    codes = np.array([[code, ord(" ")] for letter in "the mantel" for code in (ord(letter), 0)], np.int32)
    chances = np.tile(np.float32([1, 0]), (len(codes), 1))
    chances[column] = 0.6, 0.4
    found = cut_words(spotter.model, Region((box(0, 0, 200, 30),), (0.9,)), Reading.of(Evidence(codes, chances)))
    assert [word.reading.text for word in found] == words


@pytest.mark.parametrize(("confidence", "texts"), [(0.34, {"SE", "MAIN"}), (0.45, {"SEMAINSTREET"})])
def test_a_doubtful_word_gives_way_to_surer_ones_in_its_place(confidence, texts):
    def word(text, left, right, confidence):
        codes = np.array([[code] for letter in text for code in (ord(letter), 0)], np.int32)
        reading = Reading.of(Evidence(codes, np.ones(codes.shape, np.float32)))
        return Spotting(box(left, 0, right, 30), reading, 0.9, confidence)

    again = [word("SE", 0, 30, 0.9), word("MAIN", 40, 200, 0.4)]
    kept = with_second_look([word("SEMAINSTREET", 0, 200, confidence)], again)
    assert {word.reading.text for word in kept} == texts


def test_a_small_narrow_street_name_is_found(data, seen):
    assert "MORRISON" in [word.text for word in seen(data / "formats" / "gps_stop_sign.jpg")]


@pytest.mark.parametrize("degrees", [-140, 140])
def test_a_crop_of_a_word_on_an_arc_is_read(spotter, degrees):
    sign = Image.new("L", (600, 600))
    for letter, angle in zip("LIGHTHOUSE", np.linspace(degrees / 2, -degrees / 2, 10) * 0.95, strict=True):
        ink = Image.new("L", sign.size)
        ImageDraw.Draw(ink).text((300, 300 - 130 * np.sign(degrees)), letter, 255, font(40), anchor="mm")
        sign.paste(255, mask=ink.rotate(angle, Image.Resampling.BICUBIC))
    crop = sign.crop(np.add(sign.getbbox(), (-3, -3, 3, 3)).tolist())
    assert spotter.read(np.asarray(crop)).text == "LIGHTHOUSE"
