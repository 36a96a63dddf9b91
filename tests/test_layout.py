"""Finding the handwriting."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkshield import Box, Edit
from inkshield.documents import Page
from inkshield.documents.page import turned
from inkshield.protection.layout import find_layout
from inkshield.protection.mask import edge_mask
from inkshield.protection.words import split_words


def near(mask, radius):
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2)).view(bool)


def shadowed(page):
    light = np.linspace(0.45, 1, page.shape[1])[None, :, None] * np.ones((len(page), 1, 1))
    light[500:] *= 0.7
    return page * light + np.random.default_rng(0).normal(0, 2, page.shape)


def ruled(page):
    rules = np.full(page.shape, 255, np.uint8)
    x = np.arange(page.shape[1])
    for y in range(40, len(page), 62):
        curve = np.stack([x, y + 25 * np.sin(x / 500)], 1).astype(np.int32)
        cv2.polylines(rules, [curve], False, (150, 180, 230), 1, cv2.LINE_AA)
    return page * (rules / 255)


CONDITIONS = {
    "clean": lambda page: page,
    "shadow": shadowed,
    "curved rules": ruled,
    "pencil": lambda page: 255 - (255 - page) * 0.3,
    "blue ink": lambda page: np.maximum(page, (40, 60, 190)),
    "yellow paper": lambda page: page * (1, 0.95, 0.5),
    "chalk": lambda page: 255 - page,
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_strokes_are_found_and_paper_is_not(letter, condition):
    layout = find_layout(Page(CONDITIONS[condition](letter.astype(float)).clip(0, 255).astype(np.uint8)))
    assert layout.ink[letter[..., 1] < 110].mean() > 0.985
    assert (layout.ink & ~near(letter[..., 1] < 200, 6)).sum() < 0.03 * layout.ink.sum()
    assert 40 <= len(layout.words) <= 80


@pytest.mark.parametrize("scale", [0.4, 3])
def test_the_scale_follows_the_writing(note, scale):
    resized = cv2.resize(note, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert find_layout(Page(resized)).height == pytest.approx(
        scale * find_layout(Page(note)).height, rel=0.25
    )


def test_wood_around_the_sheet_is_not_ink(letter):
    grain = cv2.blur(np.random.default_rng(0).normal(0, 1, (1500, 1600)), (3, 40))
    photo = (np.array([170, 115, 55]) * (1 + grain / grain.std() * 0.07)[..., None]).astype(np.uint8)
    sheet = np.s_[250 : 250 + letter.shape[0], 250 : 250 + letter.shape[1]]
    photo[sheet] = letter
    ink = find_layout(Page(photo)).ink
    assert ink[sheet][letter[..., 1] < 110].mean() > 0.985
    assert ink[sheet].sum() > 0.97 * ink.sum()


@pytest.mark.parametrize("condition", ["clean", "shadow", "curved rules"])
def test_a_blank_page_has_no_words(condition):
    page = CONDITIONS[condition](np.full((1400, 1000, 3), 240.0)).clip(0, 255).astype(np.uint8)
    page[700:702, 300:302] = 90  # dust
    assert find_layout(Page(page)).words == []


def test_a_sideways_page_gives_the_same_words(letter):
    upright, sideways = find_layout(Page(letter)), find_layout(Page(letter).turned(1))
    assert (upright.sideways, sideways.sideways) == (False, True)
    assert len(sideways.words) == pytest.approx(len(upright.words), abs=5)


def test_the_mask_is_the_rim_of_a_thick_stroke():
    dark = np.zeros((40, 40), np.uint8)
    dark[10:30, 10:30] = 200
    rim = dark > 0
    rim[12:28, 12:28] = False
    assert np.array_equal(edge_mask(dark, dark > 0, 64), rim)


def test_regions_are_excluded_and_added_in_order(note):
    page = note.copy()
    page[:, 400:] = 245 - (245 - page[:, 400:].clip(0, 245)) // 14  # too faint to find unasked
    left, right = Box(0, 0, 200, 310), Box(420, 0, 220, 310)
    assert not find_layout(Page(page)).ink[right.window].any()
    edited = find_layout(Page(page), [Edit(right, True), Edit(left, False)])
    assert edited.mask[right.window].any()
    assert not edited.mask[left.window].any()
    assert find_layout(Page(page), [Edit(left, False), Edit(left, True)]).mask[left.window].any()


@given(st.integers(0, 2**32), st.floats(12, 90), st.integers(1, 300), st.integers(1, 300))
def test_boxes_cover_all_ink_and_stay_on_the_page(seed, height, rows, columns):
    rng = np.random.default_rng(seed)
    ink = np.zeros((rows, columns), np.uint8)
    for _ in range(rng.integers(30)):
        points = rng.integers(300, size=2) + rng.integers(-30, 30, (rng.integers(1, 8), 2)).cumsum(0)
        cv2.polylines(ink, [points.astype(np.int32)], True, 1, int(rng.integers(1, 4)))
    for box in split_words(ink.view(bool), height):
        assert ink[box.window].shape == (box.height, box.width)
        ink[box.window] &= 0
    assert not ink.any()


@given(st.integers(-4, 4), st.builds(Box, *[st.integers(1, 9)] * 4))
def test_a_box_turns_with_its_image(turns, box):
    image = np.arange(600, dtype=np.uint16).reshape(20, 30)
    assert np.array_equal(
        turned(image, turns)[box.turned(turns, 30, 20).window], np.rot90(image[box.window], turns)
    )


def printed_form():
    form = np.full((800, 900), 255, np.uint8)
    for row in range(14):
        text = "The undersigned agrees to the terms and conditions that are set out in this form"
        cv2.putText(form, text, (20, 25 + 22 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0, 1, cv2.LINE_AA)
    return form


@pytest.mark.parametrize("on_dark", [False, True])
def test_large_writing_under_small_print_is_found_whole(note, on_dark):
    form, writing = printed_form(), cv2.resize(note[165:250, :400, 1], None, fx=1.5, fy=1.5)
    place = np.s_[500 : 500 + len(writing), 100 : 100 + writing.shape[1]]
    form[400:] = np.median(writing)
    form[place] = writing
    form[400:] = ~form[400:] if on_dark else form[400:]
    layout = find_layout(Page(form))
    assert layout.ink[place][writing < 110].mean() > 0.98
    assert layout.ink[:400][form[:400] < 110].mean() > 0.98
    assert max(word.box.height for word in layout.words) > 3 * np.median([w.box.height for w in layout.words])
