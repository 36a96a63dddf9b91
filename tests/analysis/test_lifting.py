"""The ink as a layer, the page without it, and the user's edits."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkshield import Box, Edit
from inkshield.analysis import analyse
from inkshield.analysis.mask import edge_mask
from inkshield.analysis.paper import paper_beneath
from inkshield.analysis.word import small_letters
from inkshield.checking.check import PageCheck
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.documents.page import turned
from inkshield.lab.bench.finding import VISIBLE, ghost, unmoved


@pytest.fixture(scope="module")
def found(note):
    return analyse(Page(note))


def test_lifted_ink_leaves_no_ghost(note, found):
    assert ghost(Page(note), found) < 0.01
    assert (found.emptied(Page(note)).pixels[..., 1] < 200).sum() < 0.02 * (note[..., 1] < 200).sum()


def test_ink_put_back_unmoved_looks_as_it_did(note, found):
    assert np.percentile(cv2.absdiff(unmoved(Page(note), found).pixels, note)[found.ink() > 0], 99) < VISIBLE


@pytest.mark.parametrize("tilt", [0, 0.06])
def test_a_rule_runs_on_beneath_a_stroke_and_no_other_line_appears(tilt):
    paper = cv2.line(np.full((80, 160), 230, np.uint8), (0, 35), (160, 35 + round(160 * tilt)), 120, 2)
    holes = np.zeros(paper.shape, bool)
    holes[10:70, 40:50] = holes[10:70, 90:104] = True
    filled = paper_beneath(np.where(holes, 0, paper)[..., None].astype(np.float32), holes, paper < 200, 40)[
        ..., 0
    ]
    assert filled[holes & (paper < 200)].mean() < 150
    assert filled[holes & (cv2.erode(paper, np.ones((7, 7))) > 200)].min() > 225


def test_a_slanted_line_is_mended_where_it_was_crossed_and_a_doubtful_stroke_is_not_painted_back():
    paper = cv2.line(np.full((80, 160), 230, np.uint8), (10, 5), (80, 75), 60, 4)
    holes = np.zeros(paper.shape, bool)
    holes[10:70, 42:48] = holes[10:70, 120:126] = True
    marks = paper < 200
    marks[10:70, 120:126] = True
    filled = paper_beneath(np.where(holes, 0, paper)[..., None].astype(np.float32), holes, marks, 40)[..., 0]
    assert filled[holes & (paper < 200)].mean() < 110
    assert filled[:, 120:126].min() > 225


def test_the_analysis_is_smaller_than_the_page(note, found):
    assert len(pickle.dumps(found)) < note.nbytes / 2


def test_the_baseline_lies_under_the_small_letters_and_over_a_descender():
    ink = np.zeros((90, 200), np.uint8)
    ink[30:60, 10::20] = ink[:60, 10] = ink[30:, 190] = 255
    assert small_letters(ink) == pytest.approx((30, 60), abs=4)


def test_the_mask_is_the_rim_of_a_thick_stroke():
    dark = np.zeros((40, 40), np.uint8)
    dark[10:30, 10:30] = 200
    rim = dark > 0
    rim[12:28, 12:28] = False
    assert np.array_equal(edge_mask(dark), rim)


def test_regions_are_kept_and_protected_in_order(found):
    whole, left = Box(0, 0, 640, 310), Box(0, 0, 200, 310)
    assert not found.edited([Edit(left, False)]).mask()[left.window].any()
    assert found.edited([Edit(left, False), Edit(left, True)]).mask()[left.window].any()
    only = found.edited([Edit(whole, False), Edit(left, True)])
    assert 0 < len(only.having("protect")) < len(found.words)
    assert not (only.mask() & ~found.mask()).any()  # a region adds no paper to the writing


def test_a_click_changes_one_word_and_the_analysis_stays_as_it_was(found):
    for index, word in enumerate(found.words):
        edited = found.edited([Edit(word.box, False)])
        assert [n for n, own in enumerate(edited.words) if own.state == "keep"] == [index]
    assert not found.having("keep")


def test_possible_writing_keeps_a_page_from_being_protected_until_it_is_decided(note, found):
    first, *rest = found.found
    doubted, page = replace(found, found=(replace(first, state="unsure"), *rest)), Page(note)
    cover = [Edit(word.box, False, cover=True) for word in rest]

    def status(edits):
        analysis = doubted.edited(edits)
        return PageCheck(page, analysis, CPU).report(analysis.emptied(page)).status

    assert (status(cover), status([*cover, Edit(first.box, False)])) == ("unclear", "protected")


@given(st.integers(-4, 4), st.builds(Box, *[st.integers(1, 9)] * 4))
def test_a_box_turns_with_its_image(turns, box):
    image = np.arange(600, dtype=np.uint16).reshape(20, 30)
    assert np.array_equal(
        turned(image, turns)[box.turned(turns, 30, 20).window], np.rot90(image[box.window], turns)
    )


@given(*[st.builds(Box, *[st.integers(0, 12)] * 4)] * 2)
def test_an_overlap_holds_the_pixels_that_both_boxes_do(first, second):
    counts = np.zeros((24, 24), int)
    for box in (first, second):
        counts[box.window] += 1
    assert (counts == 2).sum() == first.overlap(second).area


@pytest.mark.parametrize("cover", [False, True])
def test_a_region_takes_strokes_that_the_finder_left_but_not_the_rule_beneath(cover):
    rule, flourish = np.zeros((2, 300, 700), np.uint8)
    cv2.line(rule, (0, 200), (700, 200), 255, 2)
    cv2.ellipse(flourish, (350, 150), (150, 70), 5, 0, 340, 255, 2, cv2.LINE_AA)
    page = Page(255 - np.maximum(rule, flourish))
    missed = replace(analyse(page), found=())
    emptied = missed.edited([Edit(Box(170, 50, 360, 200), True, cover)]).completed(lambda: page).emptied(page)
    assert (emptied.pixels[(flourish > 127) & (cv2.dilate(rule, np.ones((9, 9))) == 0)] > 230).mean() > 0.98
    assert (emptied.pixels[rule > 0] < 128).mean() > 0.9


def test_not_even_a_neighbours_halo_is_lifted_from_a_kept_region(note, found):
    for word in found.words:
        beside = Box(word.box.x + word.box.width + 1, 0, 3, 310)
        assert np.array_equal(
            found.edited([Edit(beside, False)]).emptied(Page(note)).pixels[beside.window], note[beside.window]
        )
