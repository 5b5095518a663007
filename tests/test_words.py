import numpy as np
import pytest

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
