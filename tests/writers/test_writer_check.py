"""The answers of the embedded model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkshield import InkShieldError, Sample
from inkshield.writers.calibration import Circumstances
from inkshield.writers.cmae import EMBEDDED
from inkshield.writers.evidence import ratio_text, wording
from inkshield.writers.model import load_model


def altered(samples, change):
    return [Sample.of([change(stroke[:, :2]) for stroke in sample.strokes]) for sample in samples]


def scores(result):
    return {candidate.name: candidate.score for candidate in result.candidates}


def page(words, a_line):
    """The words as one sample of several lines."""
    return Sample.of(
        [
            s[:, :2] + (6000 * (n % a_line), 2500 * (n // a_line))
            for n, word in enumerate(words)
            for s in word.strokes
        ]
    )


def test_enrolled_writers_are_named_and_a_stranger_is_not(library, hands):
    results = {name: library.identify(words[:8]) for name, words in hands.items()}
    assert [result.match for result in results.values()] == ["Alder", "Birch", "Cedar", "Hazel", None]
    assert results["Stranger"].verdict == "none"
    for result in results.values():
        ratios = [candidate.log10_lr for candidate in result.candidates]
        assert len(ratios) == 4
        assert ratios == sorted(ratios, reverse=True)
        assert max(map(abs, ratios)) <= np.log10(library.model.calibration.writers)


def denser(stroke):
    places = np.arange(2 * len(stroke) - 1) / 2
    return np.stack([np.interp(places, np.arange(len(stroke)), axis) for axis in stroke.T], 1)


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        pytest.param(lambda s: s + np.array([1e6, -3e5]), 1e-3, id="position"),
        pytest.param(lambda s: s * 0.0013, 1e-3, id="small"),
        pytest.param(lambda s: s * 41, 1e-3, id="large"),
        pytest.param(lambda s: s.repeat(1 + np.arange(len(s)) % 3, 0), 1e-3, id="repeated points"),
        pytest.param(
            lambda s: np.c_[s, np.arange(len(s)) * 7, np.linspace(0, 1, len(s))], 1e-3, id="time, pressure"
        ),
        pytest.param(lambda s: np.rint(denser(s) / 7), 0.2, id="whole pixels"),
        pytest.param(denser, 0.08, id="twice the rate"),
        pytest.param(lambda s: np.vstack([s[:-1:2], s[-1:]]), 0.15, id="half the rate"),
    ],
)
def test_the_answer_does_not_depend_on_the_recording(library, hands, change, tolerance):
    for name in ("Alder", "Cedar", "Stranger"):
        before, after = (
            library.identify(words) for words in (hands[name][:8], altered(hands[name][:8], change))
        )
        assert after.match == before.match
        assert scores(after) == pytest.approx(scores(before), abs=tolerance)


@pytest.mark.parametrize("grid", [15, 25, 40])
def test_ink_too_coarse_to_match_does_not_rule_its_writer_out(library, hands, grid):
    for name in list(hands)[:4]:
        result = library.identify(altered(hands[name][:8], lambda s: np.rint(denser(s) / grid)))
        assert result.match == name or result.verdict == "inconclusive"


def test_all_of_a_long_sample_is_used(library, hands):
    start = hands["Birch"][:3]
    whole = page([*start, *hands["Alder"][:8] * 3], 5)
    assert len(page(start, 5).points) > 400
    assert library.identify(whole).candidates[0].name == "Alder"
    lines, line = (library.identify(page(hands["Alder"][:8], a_line)) for a_line in (3, 8))
    assert lines.match == line.match == "Alder"
    assert lines.letters == pytest.approx(line.letters, rel=1e-3)


@pytest.mark.parametrize("end", [(48_000, 1500), (0, 9000)])
def test_an_underline_or_a_margin_mark_changes_nothing(library, hands, end):
    line = page(hands["Alder"][:8], 8)
    marked = Sample.of([*line.strokes, np.linspace((0, 1500), end, 80)])
    assert scores(library.identify(marked)) == pytest.approx(scores(library.identify(line)), abs=0.02)


def test_more_ink_gives_stronger_evidence_both_ways(library, hands):
    def evidence(size):
        pieces = [(name, hands[name][n : n + size]) for name in list(hands)[:4] for n in range(0, 8, size)]
        ratios = [
            (c.name == name, c.log10_lr) for name, words in pieces for c in library.identify(words).candidates
        ]
        return [np.mean([ratio for same, ratio in ratios if same == wanted]) for wanted in (True, False)]

    (same_1, other_1), (same_8, other_8) = evidence(1), evidence(8)
    assert other_8 < other_1 < 0 < same_1 < same_8


def test_the_same_ink_twice_is_no_more_evidence(library, hands):
    assert library.identify(hands["Alder"][:1] * 9) == library.identify(hands["Alder"][:1])


along = np.linspace(0, 60, 900)
NOT_WRITING = {
    "dot": [[(5, 5)]],
    "dots": [[(n, n % 3)] * 4 for n in range(40)],
    "level line": [np.c_[along, along * 0]],
    "upright line": [np.c_[along * 0, along]],
    "slanted line": [[(0, 0), (300, 200)]],
    "zigzag": [np.c_[along, 6 * abs(along % 2 - 1)]],
    "loops": [np.c_[along + 3 * np.cos(2 * along), 3 * np.sin(2 * along)]],
    "random walk": [np.random.default_rng(1).normal(size=(600, 2)).cumsum(0)],
}


@pytest.mark.parametrize("name", NOT_WRITING)
def test_scribbles_name_no_one_and_enrol_no_one(library, name):
    scribble = Sample.of(NOT_WRITING[name])
    result = library.identify([scribble])
    assert (result.match, result.verdict) == (None, "too_little_ink")
    assert [candidate.log10_lr for candidate in result.candidates] == [0] * 4
    with pytest.raises(InkShieldError, match="doesn't look like handwriting"):
        library.enrol("Scribbler", [scribble])


def test_one_letter_is_too_little(library, hands):
    assert library.identify(Sample.of([hands["Alder"][0].points[:25]])).verdict == "too_little_ink"


def test_mouse_ink_is_weighed_only_against_mouse_ink(library, hands):
    by_mouse = [replace(word, tool="mouse") for word in hands["Alder"]]
    result = library.identify(by_mouse[:8])
    assert result.match is None
    assert {candidate.wording for candidate in result.candidates} == {"not compared"}
    assert "mouse" in result.cautions[0]
    library.enrol("Mouse user", by_mouse[1:8])
    assert [c.name for c in library.identify(by_mouse[:1]).candidates if c.score is not None] == [
        "Mouse user"
    ]
    with pytest.raises(InkShieldError, match="mix"):
        library.identify([by_mouse[0], hands["Alder"][1]])


def test_twins_are_not_told_apart_by_luck(library, hands):
    library.enrol("Twin", hands["Alder"][9:])
    assert library.identify(hands["Alder"][:8]).verdict == "inconclusive"


@given(st.lists(st.floats(-8, 8), min_size=1, max_size=30), st.integers(1, 1000))
def test_more_enrolled_writers_only_raise_the_bar(ratios, more):
    larger = np.concatenate([ratios, np.full(more, -9.0)])
    calibration = load_model().calibration
    assert calibration.lead(larger) < calibration.lead(np.array(ratios)) <= max(ratios) - 1 + 1e-9


@given(st.floats(0.5, 1000), st.floats(0.5, 1000), *[st.floats(0, 1)] * 4)
def test_a_higher_score_is_never_weaker_evidence(questioned, known, running, unlike, noise, doubt):
    circumstances = Circumstances(questioned, known, running, unlike, (noise, 0.01), doubt)
    assert (np.diff(load_model().calibration.log10_lr(np.linspace(-1, 1, 50), circumstances)) >= 0).all()


@given(
    st.lists(st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=9), min_size=1, max_size=5)
)
def test_any_path_gives_finite_features_of_bounded_length(strokes):
    sample = Sample.of(strokes)
    features = EMBEDDED.features(sample.points, sample.lengths)
    assert np.isfinite(features).all()
    assert 1 <= len(features) <= 15 * len(sample.points)


def test_ratios_in_words():
    assert [ratio_text(value) for value in (2.13, 0.5, 0, -1)] == ["130", "3.2", "1", "1/10"]
    assert wording(1.5) == "moderate support for the same writer"
    assert wording(-0.4) == "weak support for a different writer"
    assert wording(0.2) == "no support either way"
