"""The stage that moves strokes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inkshield import STRENGTHS, Box
from inkshield.analysis import analyse
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.mimicry.crops import hands
from inkshield.mimicry.embedded import CHECKER, load_reader, load_recogniser
from inkshield.mimicry.recogniser import read
from inkshield.mimicry.tracing import Traces, hand_styles
from inkshield.protection.decoys import at_percentile, style_distances
from inkshield.protection.disguise.hand import Disguiser
from inkshield.protection.disguise.movement import Movement, Outline
from inkshield.protection.disguise.proportions import Proportions, measure, step_toward
from inkshield.protection.disguise.render import lay_back, outlines_of
from inkshield.protection.settings import Disguise


@pytest.fixture(scope="module")
def found(ballpoint):
    return analyse(Page(ballpoint[:260, :1400]))


@pytest.fixture(scope="module")
def outlines(found):
    return outlines_of(found.having("protect"), found.words)


@pytest.fixture(scope="module")
def movements(outlines):
    return Disguiser(Disguise(), CPU).movements(outlines)


def likeness(outlines, movements):
    """How like the writer's other words the checker, which takes no part, finds the moved ones."""
    encoder = load_reader(CHECKER, CPU).encoder
    before, after = (hand_styles(encoder, [own.trace for own in each]) for each in (outlines, movements))
    return (hands(before) * after).sum(1).mean()


def test_each_part_takes_the_hand_further_and_a_random_warp_does_not(outlines, movements):
    rng = np.random.default_rng(0)
    shuffled = [Movement(own.outline, Proportions(), rng.permutation(own.warp)) for own in movements]
    reshaped = [Movement(own.outline, own.step) for own in movements]
    stronger = Disguiser(STRENGTHS["strong"].stages[0], CPU).movements(outlines)
    clean, random, shaped, balanced, strong = (
        likeness(outlines, own) for own in (outlines, shuffled, reshaped, movements, stronger)
    )
    assert clean > shaped > balanced > strong
    assert clean - balanced > 4 * (clean - random)


def test_words_read_as_they_did(outlines, movements):
    def texts(words):
        with torch.no_grad():
            return read(
                load_recogniser(CPU)(Traces.of([w.trace for w in words], CPU).drawn(192, repeat=False))
            )

    assert np.mean(np.array(texts(outlines)) == texts(movements)) >= 0.7


def test_the_ink_lands_where_the_trace_was_sent(ballpoint, found, movements):
    copy, words = lay_back(Page(ballpoint[:260, :1400]), found, movements)
    to_ink = cv2.distanceTransform((copy.pixels > 215).view(np.uint8), cv2.DIST_L2, 3)
    for word, movement in zip(words, movements, strict=True):
        x, y = (
            np.rint(movement.trace[:, 0] + word.layer.box[:2])
            .astype(int)
            .clip(0, np.subtract(copy.size, 1))
            .T
        )
        assert np.percentile(to_ink[y, x], 90) <= 1.5


def test_words_keep_their_baselines_and_touch_no_other(ballpoint, found, movements):
    _, words = lay_back(Page(ballpoint[:260, :1400]), found, movements)
    inked = np.zeros(found.size[::-1], int)
    for word in words:
        inked[word.layer.box.window] += word.layer.share() > 100
    assert inked.max() == 1
    shifts = [
        abs(a.box.y + a.baseline - b.box.y - b.baseline) / a.height
        for a, b in zip(found.having("protect"), words, strict=True)
    ]
    assert np.median(shifts) < 0.08


def test_the_pages_of_one_writer_get_one_other_hand(outlines):
    disguiser, decoys = Disguiser(Disguise(steps=0), CPU), []
    for page in (outlines[::2], outlines[1::2]):
        disguiser.movements(page)
        decoys.append(disguiser.decoy)
    assert decoys[0] == decoys[1] is not None


@pytest.mark.parametrize("step", [Proportions(slant=0.3), Proportions(width=0.2), Proportions(width=-0.2)])
def test_a_step_changes_the_proportion_that_it_names(outlines, step):
    roomy = [replace(own, room=own.room.grown(99, 99)) for own in outlines]
    before, after = (measure([w.trace for w in own]) for own in (roomy, [Movement(o, step) for o in roomy]))
    assert np.subtract(after, before)[:2] == pytest.approx(step[:2], abs=0.07)


def test_the_step_depends_on_the_decoy_and_has_a_limit():
    own, most = Proportions(0.1, 0, -1), Proportions(0.4, 0.2, 0.1)
    assert step_toward(own, Proportions(0.3, -0.5, -0.95), most) == pytest.approx((0.2, -0.2, 0.05))


@given(st.integers(0, 2**32), *[st.floats(-0.3, 0.3)] * 3)
def test_no_movement_leaves_its_room_sideways_or_breaks_a_join(seed, slant, width, zones):
    rng = np.random.default_rng(seed)
    points = rng.integers((20, 20), (180, 80), (12, 2))
    ink = cv2.polylines(np.zeros((100, 200), np.uint8), [points.astype(np.int32)], False, 255, 2)
    box = Box(*cv2.boundingRect(ink))
    outline = Outline.of(ink, box, box.grown(4, 4), 60, np.zeros((0, 2), int))
    warp = rng.uniform(-0.1, 0.1, (outline.knots[0] * outline.knots[1], 2))
    moved = Movement(outline, Proportions(slant, width, zones), warp).trace[..., 0]
    assert box.x - 6 <= moved.min() and moved.max() <= box.x + box.width + 6
    joined = Movement(replace(outline, joins=points[:1]), Proportions(slant, width, zones), warp)
    assert joined(points[:1].astype(float)) == pytest.approx(points[:1])


def test_the_decoy_is_at_the_percentile():
    angles = np.random.default_rng(0).permutation(100) / 100
    pool = np.stack([np.cos(angles), np.sin(angles)], 1)
    assert angles[at_percentile(style_distances([np.array([1.0, 0.0])], [pool]), 0.95)] == 0.94
