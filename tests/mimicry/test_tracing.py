"""A trace keeps a word's shape and nothing of its pen."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkshield.devices import CPU
from inkshield.mimicry.tracing import Traces, batches, darkness, trace


def loops(grey=0, thickness=2):
    turns = np.linspace(0, 19, 200)
    points = np.stack([20 + 7 * turns + 14 * np.cos(turns), 32 + 25 * np.sin(turns)], 1)
    return cv2.polylines(
        np.full((64, 180), 250, np.uint8), [points.astype(np.int32)], False, grey, thickness, 16
    )


def drawn(word):
    return Traces.of([trace(darkness(word))], CPU).drawn(160, repeat=False).flatten().numpy()


@pytest.mark.parametrize("pen", [{"grey": 200}, {"thickness": 4}])
def test_another_pen_gives_the_same_picture(pen):
    assert np.corrcoef(drawn(loops()), drawn(loops(**pen)))[0, 1] > 0.85
    assert drawn(loops(**pen)).sum() == pytest.approx(drawn(loops()).sum(), rel=0.08)


def test_a_rule_is_not_traced():
    ruled = loops()
    ruled[50:52] = ruled[50:52] * 0.6
    assert drawn(ruled).sum() == pytest.approx(drawn(loops()).sum(), rel=0.08)


def test_stretching_a_trace_does_not_change_the_pen():
    rows = np.arange(41.0)
    points = np.stack([np.zeros(41), rows], 1)
    bar = np.stack([points[:-1], points[1:]], 1)
    words = [np.concatenate([bar, bar + np.array([gap, 0])]) for gap in (20, 60)]
    narrow, wide = Traces.of(words, CPU).drawn(96, repeat=False).sum((1, 2, 3)).tolist()
    assert narrow == pytest.approx(wide, rel=0.05)


@given(st.integers(0, 2**32), st.integers(1, 90), st.integers(1, 400))
def test_any_ink_has_a_trace_that_can_be_drawn(seed, height, width):
    rng = np.random.default_rng(seed)
    ink = ((rng.random((height, width)) < rng.random() ** 4) * 255).astype(np.uint8)
    word = trace(ink)
    ((batch, columns),) = batches([word])
    pictures = Traces.of([word], CPU).drawn(columns)
    assert batch == [0] and pictures.isfinite().all() and pictures.max() > 0
