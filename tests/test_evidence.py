import math
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.evidence import Evidence
from engine.folding import fold

CODES = np.array([0, *map(ord, "aAb-")])


def random_evidence(seed, columns):
    chances = np.random.default_rng(seed).dirichlet(np.ones(5) * 2, columns).astype(np.float32)
    order = np.argsort(-chances, 1)
    return Evidence(CODES[order].astype(np.int32), np.take_along_axis(chances, order, 1))


def clear(text):
    codes = np.array([[code, 35] for character in text for code in (ord(character), 0)], np.int32)
    return Evidence(codes, np.tile(np.float32([1, 0]), (len(codes), 1)))


@given(st.integers(0, 999), st.integers(1, 4), st.lists(st.text("ab", max_size=3), min_size=1, max_size=3))
def test_scores_equal_the_sum_over_all_paths(seed, columns, terms):
    evidence, totals = random_evidence(seed, columns), {}
    for path in product(range(5), repeat=columns):
        letters = [fold(chr(code)) for code in evidence.codes[range(columns), path]]
        spelled = "".join(letter for letter, _ in groupby(letters))
        totals[spelled] = totals.get(spelled, 0) + math.prod(evidence.probabilities[range(columns), path])
    assert np.exp(evidence.score(terms)) == pytest.approx([totals.get(term, 0) for term in terms], abs=1e-5)


@given(st.integers(0, 999), st.integers(3, 8))
def test_stored_evidence_scores_alike(seed, columns):
    evidence, terms = random_evidence(seed, columns), ["a", "ab", "ba"]
    assert Evidence.from_bytes(evidence.to_bytes()).score(terms) == pytest.approx(evidence.score(terms), abs=0.3)


@given(st.text("aßæÉłs7港 '", min_size=1, max_size=8))
def test_a_clear_reading_is_certain_of_its_own_term(text):
    own, other = clear(text).score([fold(text), fold(text) + "x"])
    assert own == pytest.approx(0, abs=0.01)
    assert other < -6


@given(st.text(max_size=12))
def test_folding_twice_changes_nothing(text):
    assert fold(fold(text)) == fold(text)


@pytest.mark.filterwarnings("error")
def test_a_short_term_beside_a_very_long_one_keeps_its_score():
    evidence = Evidence(np.tile(np.int32([0, ord("a")]), (2000, 1)), np.tile(np.float32([0.999, 0.001]), (2000, 1)))
    assert evidence.score(["a", "a" * 400])[0] == pytest.approx(evidence.score(["a"])[0])
