"""How ink was recorded doesn't change the answer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkshield import Sample
from inkshield.lab.data.pens import Ink
from inkshield.lab.data.recordings import CONDITIONS, JITTER, coarse, jittered, suffering, turned
from inkshield.writers.clock import reports
from inkshield.writers.demo import demo_library
from inkshield.writers.described import rows_of
from inkshield.writers.model import load_model
from inkshield.writers.path import writing_curve

ENROLLED = ["Alder", "Birch", "Cedar", "Hazel"]


@pytest.fixture(scope="module")
def demo():
    with demo_library() as library:
        yield library


def inks(samples):
    return [Ink("", "", sample.points[:, :2], sample.lengths) for sample in samples]


def samples(inks):
    return [Sample.of(np.split(ink.points, ink.lengths.cumsum()[:-1])) for ink in inks]


def ratios(library, inks):
    return {each.name: each.log10_lr for each in library.identify(samples(inks)).candidates}


@settings(max_examples=25)
@given(
    name=st.sampled_from([*ENROLLED, "Stranger"]),
    count=st.integers(1, 5),
    grid=st.sampled_from([0, 0.25]),
    degrees=st.floats(-0.1, 0.1),
    jitter=st.floats(0, JITTER),
    seed=st.integers(0, 1000),
)
def test_a_change_too_small_to_see_moves_no_ratio_far(demo, hands, name, count, grid, degrees, jitter, seed):
    rng = np.random.default_rng(seed)
    before = [coarse(ink, rng, grid) if grid else ink for ink in inks(hands[name][seed % 4 :][:count])]
    after = [jittered(turned(ink, rng, degrees), rng, jitter) for ink in before]
    assert ratios(demo, after) == pytest.approx(ratios(demo, before), abs=0.2)


@pytest.mark.parametrize("condition", [name for name in CONDITIONS if name != "25% lost, no times"])
def test_a_faulty_recording_still_names_its_writer(demo, hands, condition):
    found = [demo.identify(samples(suffering(inks(hands[name][:8]), condition))).match for name in ENROLLED]
    assert found == ENROLLED


@pytest.mark.parametrize("degrees", [-30, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_ink_is_read_the_same_whichever_way_up(hands, degrees, mirrored):
    model, words = load_model(), inks(hands["Birch"][:5])
    posed = [turned(replace(ink, xy=ink.xy * [1, -1 if mirrored else 1]), None, degrees) for ink in words]
    upright, other = (rows_of(model.describe(samples(own))).sum(0, keepdims=True) for own in (words, posed))
    assert model.scores(upright, other) > 0.95


def test_each_file_is_set_upright_by_itself(hands):
    model, words = load_model(), hands["Cedar"][:6]
    flipped = [replace(word, points=word.points * [1, -1, 1, 1, 1, 1], source="b") for word in words]
    mixed = [word for pair in zip(words, flipped, strict=True) for word in pair]
    rows = rows_of(model.describe(mixed))
    assert (model.scores(rows[::2], rows[1::2]).diagonal() > 0.95).all()


@pytest.mark.parametrize(("period", "stamp"), [(5, 1), (15, 10), (8, 0.001)])
def test_lost_reports_are_counted_from_rough_stamps(period, stamp):
    kept = np.flatnonzero(np.random.default_rng(0).random(400) > 0.25)
    along, times = kept + 8 * np.sin(kept / 12), kept * period // stamp * stamp
    counts = reports(np.diff(along), np.diff(times), np.ones(len(kept) - 1, bool))
    assert np.mean(abs(counts - np.diff(kept)) < 0.2) > 0.95


def test_bunched_stamps_are_not_taken_for_lost_reports():
    steps = np.arange(400.0)
    counts = reports(
        np.diff(steps + 8 * np.sin(steps / 12)), np.diff(5 * steps // 15.6 * 15.6), steps[1:] > 0
    )
    assert counts == pytest.approx(1, abs=0.01)


def test_one_character_gets_a_ranking_and_a_modest_ratio(demo, hands):
    word = hands["Cedar"][0]
    result = demo.identify(Sample.of([word.points[: min(word.lengths[0], len(word.points) // 5)]]))
    assert result.match is None and result.letters < 4
    assert all(each.score is not None and abs(each.log10_lr) < 1 for each in result.candidates)


def test_a_long_stroke_of_a_chinese_character_is_not_taken_for_an_underline():
    levels = [(0, 100), (30, 70), (30, 70), (30, 70), (30, 70), (30, 70)]
    strokes = [np.linspace((left, 18 * n), (right, 18 * n), 20) for n, (left, right) in enumerate(levels)]
    assert writing_curve(np.vstack(strokes), np.full(6, 20)).stroke[-1] == 5
