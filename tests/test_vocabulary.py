from random import Random

import numpy as np
import pytest

from engine.evidence import BLANK, Evidence
from engine.folding import fold
from engine.geometry import box
from engine.lexicon import Lexicon
from engine.model import Reading
from engine.spelling import respelled
from engine.verdict import decide
from engine.words import Spotting


def seen(text, rival, chance):
    """A word whose letters that differ from the rival's have this chance."""
    columns = [column for pair in zip(text, rival, strict=True) for column in (list(map(ord, pair)), [BLANK, BLANK])]
    evidence = Evidence(np.array(columns, np.int32), np.full((len(columns), 2), [chance, 1 - chance], np.float32))
    return Spotting(box(0, 0, 100, 20), Reading.of(evidence), 0.9, chance)


@pytest.mark.parametrize(
    ("text", "rival", "chance", "answer"),
    [
        ("HARBOP,", "HARBOR,", 0.8, "HARBOR,"),
        ("Fllling", "Filling", 0.8, "Filling"),
        ("Stras5e", "Strasse", 0.8, "Strasse"),
        ("HARBOP", "HARBOR", 0.97, "HARBOP"),  # Clear, so that is what it says.
        ("lodide", "Iodide", 0.999, "Iodide"),  # The two letters look the same, however clear.
        ("(lsland)", "(Island)", 0.999, "(Island)"),
        ("Iight", "light", 0.999, "light"),
        ("bullding", "building", 0.98, "building"),
        ("bullding", "building", 0.9999, "bullding"),
        ("Iago", "lago", 0.999, "Iago"),
        ("lstat", "Istat", 0.999, "lstat"),
        ("MARKET", "MARKER", 0.6, "MARKET"),
        ("XQZVK", "XQZVR", 0.6, "XQZVK"),
        ("100", "lOO", 0.6, "100"),
        ("index.ts", "index.es", 0.6, "index.ts"),
        ("B05TON9", "BOSTONS", 0.9, "B05TON9"),
    ],
)
def test_frequencies_settle_doubtful_words_alone(spotter, text, rival, chance, answer):
    verdict = decide(spotter.model, [seen(text, rival, chance)], None, False)
    assert (verdict.text, verdict.read_as, verdict.listed) == (answer, answer, False)


def test_a_listed_name_beats_a_common_word(spotter):
    verdict = decide(spotter.model, [seen("GARLIM", "GARLIC", 0.8)], Lexicon(["garlim"]), False)
    assert (verdict.text, verdict.read_as) == ("GARLIM", "GARLIC")


@pytest.mark.parametrize(
    ("text", "term", "spelled"),
    [("Zürjch!", "zurich", "Zürich!"), ("dom't", "dont", "don't"), ("McDonad", "mcdonald", "McDonald")],
)
def test_respelling_keeps_case_accents_and_marks(text, term, spelled):
    assert respelled(text, term) == spelled


def test_respelling_always_spells_the_term():
    dice = Random(0)
    for _ in range(2000):
        text = dice.choice("aBß") + "".join(dice.choices("aAbBéÆßİ1-'. ", k=dice.randint(0, 6)))
        term = "".join(dice.choices("abes", k=dice.randint(1, 6)))
        assert fold(respelled(text, term)) == term


def test_the_likeliest_terms_come_in_the_order_of_their_scores():
    evidence = Evidence.joined(
        seen(*pair).reading.evidence for pair in (("c", "e", 0.7), ("a", "o", 0.9), ("t", "t", 1))
    )
    assert evidence.likeliest(8) == ["cat", "eat", "cot", "eot"]
