"""The closer look at the best few candidates, and ratios within a library."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkshield.writers import shortlist
from inkshield.writers.calibration import Circumstances
from inkshield.writers.described import MOST_CODES, together
from inkshield.writers.model import load_model


@pytest.fixture(scope="module")
def described(hands):
    return {name: load_model().describe(words) for name, words in hands.items()}


@pytest.fixture(scope="module")
def word(described):
    return min(described["Alder"][:8], key=lambda own: abs(own.letters - 5))


def rescored(scores, questioned, described):
    codes = [together(own[8:]).codes for own in described.values()]
    return shortlist.rescored(load_model().network, np.array(scores), questioned, lambda n: codes[n % 5])


def test_the_discriminator_alone_finds_the_writer_of_a_word(described):
    asked = [(n, own) for n, words in enumerate(described.values()) for own in words[:8] if own.letters < 15]
    found = [rescored(np.zeros(5), own, described).argmax() == n for n, own in asked]
    assert len(found) > 25 and np.mean(found) > 0.7  # chance is 0.2


def test_it_moves_only_the_best_few_and_leaves_long_ink(described, word):
    scores = np.linspace(0.5, 0, 8)
    moved = rescored(scores, word, described) != scores
    assert moved.tolist() == [True] * shortlist.SHORTLIST + [False] * 3
    assert (rescored(scores, together(described["Alder"][:8]), described) == scores).all()


@given(st.integers(0, 7), st.integers(0, 10**6))
def test_no_score_jumps_when_candidates_change_places(described, word, nudged, seed):
    scores = np.random.default_rng(seed).choice([0.1, 0.2, 0.3], 8)
    other = scores + 1e-5 * (np.arange(8) == nudged)
    assert rescored(other, word, described) == pytest.approx(rescored(scores, word, described), abs=0.005)


def test_pages_of_known_ink_keep_a_bounded_number_of_codes(described):
    assert len(together(described["Alder"] * 20).codes) == MOST_CODES


def test_a_library_uses_its_writers_codes(library, hands, monkeypatch):
    with_it = library.identify(hands["Birch"][1])
    monkeypatch.setattr(shortlist, "WORTH", 0)
    without = library.identify(hands["Birch"][1])
    assert with_it.best.name == "Birch"
    assert with_it.best.score != without.best.score


def ratios(scores):
    ones = np.ones((1, len(scores)))
    how = Circumstances(25 * ones, 75 * ones, ones, 0 * ones, (0 * ones, 0 * ones), 0 * ones)
    calibration = load_model().calibration
    return (own(np.array([scores]), how)[0] for own in (calibration.log10_lr, calibration.in_library))


def test_a_score_that_the_whole_library_shares_supports_no_one():
    alone, in_library = ratios([0.85] * 20)
    assert alone.min() > 1 and in_library.max() < 0.3


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30))
def test_a_library_never_strengthens_a_ratio_or_turns_it(scores):
    alone, in_library = ratios(scores)
    assert (abs(in_library) <= abs(alone)).all() and (in_library * alone >= 0).all()
    assert len(scores) > 2 or in_library == pytest.approx(alone, abs=1e-9)
