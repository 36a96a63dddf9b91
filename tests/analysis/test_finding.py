"""Finding the handwriting, and only the handwriting, with the embedded finder."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from inkshield import STRENGTHS
from inkshield.analysis import analyse
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.protection.protector import Protector


def near(mask, radius):
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2)).view(bool)


def page_of(pixels):
    return Page(np.ascontiguousarray(pixels.clip(0, 255), np.uint8))


def lifted(analysis):
    where = np.zeros(analysis.size[::-1], bool)
    for word in analysis.having("protect"):
        where[word.layer.box.window] |= word.layer.lifted
    return where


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


def inked(page, colour, ground):
    cover = (1 - page[..., 1:2] / 245).clip(0, 1)
    return cover * colour + (1 - cover) * ground


def busy(shape):
    blobs = np.random.default_rng(0).normal(0, 22, (shape[0] // 12, shape[1] // 12, 3))
    return cv2.resize(blobs, shape[1::-1], interpolation=cv2.INTER_CUBIC) + np.array([110, 140, 150])


CONDITIONS = {
    "clean": lambda page: page,
    "shadow": shadowed,
    "curved rules": ruled,
    "pencil": lambda page: 255 - (255 - page) * 0.3,
    "faint pencil": lambda page: inked(page, 228, 255),
    "blue ink": lambda page: np.maximum(page, (40, 60, 190)),
    "yellow paper": lambda page: page * (1, 0.95, 0.5),
    "chalk": lambda page: 255 - page,
    "white pen on kraft": lambda page: inked(page, np.full(3, 250), np.array([190, 150, 105])),
    "red pen on a busy ground": lambda page: inked(page, np.array([225, 25, 25]), busy(page.shape)),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_strokes_are_found_and_paper_is_not(letter, condition):
    analysis = analyse(page_of(np.broadcast_to(CONDITIONS[condition](letter.astype(float)), letter.shape)))
    assert lifted(analysis)[letter[..., 1] < 110].mean() > 0.985
    ink = analysis.ink() > 60
    assert (ink & ~near(letter[..., 1] < 200, 6)).sum() < 0.03 * ink.sum()
    assert 40 <= len(analysis.words) <= 80


@pytest.mark.parametrize("scale", [0.4, 3])
def test_the_size_follows_the_writing(note, scale):
    resized = cv2.resize(note, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    boxes = (np.array([word.box for word in analyse(Page(own)).words]) for own in (resized, note))
    typical, usual = (np.average(own[:, 3], weights=own[:, 2]) for own in boxes)
    assert typical == pytest.approx(scale * usual, rel=0.25)


def test_a_long_strip_has_as_many_words_as_its_parts(note):
    once = len(analyse(Page(note)).words)
    assert len(analyse(Page(np.tile(note[..., 1], (14, 1)))).words) == pytest.approx(14 * once, rel=0.25)


def test_a_dithered_scan_has_words_and_not_dots(note):
    dithered = np.asarray(Image.fromarray((note[..., 1] * 0.92).astype(np.uint8)).convert("1").convert("L"))
    assert len(analyse(Page(dithered)).words) == pytest.approx(len(analyse(Page(note)).words), abs=5)


def test_wood_around_the_sheet_is_not_ink(letter):
    grain = cv2.blur(np.random.default_rng(0).normal(0, 1, (1500, 1600)), (3, 40))
    photo = (np.array([170, 115, 55]) * (1 + grain / grain.std() * 0.07)[..., None]).astype(np.uint8)
    sheet = np.s_[250 : 250 + letter.shape[0], 250 : 250 + letter.shape[1]]
    photo[sheet] = letter
    ink = lifted(analyse(Page(photo)))
    assert ink[sheet][letter[..., 1] < 110].mean() > 0.985
    assert ink[sheet].sum() > 0.97 * ink.sum()


@pytest.mark.parametrize("condition", ["clean", "shadow", "curved rules"])
def test_a_blank_page_has_no_words(condition):
    page = CONDITIONS[condition](np.full((900, 700, 3), 240.0))
    page[700:702, 300:302] = 90  # dust
    assert analyse(page_of(page)).words == []


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_page_gives_the_same_words_and_their_direction(letter, turns):
    words = analyse(Page(letter).turned(turns)).words
    assert len(words) == pytest.approx(len(analyse(Page(letter)).words), abs=5)
    assert np.mean([word.turns == turns for word in words]) > 0.9


def printed_form(font="DejaVuSans"):
    form = Image.new("L", (900, 800), 255)
    for row, size in enumerate((14, 14, 18, 18, 24, 24, 32, 44)):
        typeface = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/{font}.ttf", size)
        text = "The undersigned agrees to pay $1,998.00 by 6/10/2019 under the terms of this form"
        ImageDraw.Draw(form).text((20, 15 + 42 * row), text, 0, typeface)
    return np.array(form)


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSerif-Italic", "cmtt10", "STIXGeneralBol"])
def test_a_printed_page_has_no_words(font):
    assert analyse(Page(printed_form(font))).words == []


@pytest.mark.parametrize("on_dark", [False, True])
def test_large_writing_under_print_is_found_whole_and_alone(note, on_dark):
    form, writing = printed_form(), cv2.resize(note[165:250, :400, 1], None, fx=1.5, fy=1.5)
    place = np.s_[500 : 500 + len(writing), 100 : 100 + writing.shape[1]]
    form[400:] = np.median(writing)
    form[place] = writing
    form[400:] = ~form[400:] if on_dark else form[400:]
    ink = lifted(analyse(Page(form)))
    assert ink[place][writing < 110].mean() > 0.98
    assert not ink[:400].any()


def test_a_drawing_on_grid_paper_is_left_and_its_label_is_found(note):
    page = np.full((600, 900), 240, np.uint8)
    page[::28], page[:, ::28] = 190, 190
    drawing = np.zeros_like(page)
    wobble = np.random.default_rng(0).integers(-4, 5, (4, 2))
    cv2.polylines(
        drawing, [np.array([(60, 90), (560, 90), (560, 290), (60, 290)]) + wobble], True, 255, 2, 16
    )
    cv2.arrowedLine(drawing, (560, 190), (850, 200), 255, 2, cv2.LINE_AA, tipLength=0.07)
    cv2.circle(drawing, (300, 460), 90, 255, 2, cv2.LINE_AA)
    label, place = note[165:250, :400, 1], np.s_[150:235, 110:510]
    page = page * (1 - 0.85 * drawing / 255)
    page[place] *= (label / 245).clip(0, 1)
    ink = lifted(analyse(page_of(page)))
    assert ink[place][label < 110].mean() > 0.97
    assert ink[drawing > 127].mean() < 0.02


def test_writing_that_shows_through_never_gets_easier_to_read(letter):
    cover = (1 - letter[..., 1] / 245).clip(0, 1)
    front, back = cover[330:640].copy(), cv2.GaussianBlur(cover[600:910, ::-1], (0, 0), 1.3)
    front[:, 560:] = 0
    page, behind = page_of(255 - np.maximum(80 * front, 40 * back)), ~near(front > 0.1, 12)
    analysis = analyse(page)
    assert lifted(analysis)[front > 0.6].mean() > 0.95
    copy = Protector(STRENGTHS["balanced"], CPU).protect(page, analysis)
    before, after = (255 - own.pixels[behind] for own in (page, copy))
    assert after.mean() <= 1.02 * before.mean()
    assert np.percentile(after, 99.5) <= np.percentile(before, 99.5) + 1


def test_pens_of_every_colour_are_found_on_a_clear_page(note):
    alpha = np.where(note[..., 1] < 225, 255 - note[..., 1], 0).astype(np.uint8)
    colours = np.full_like(note, 255)
    colours[:150] = 225, 25, 25
    assert lifted(analyse(Page(colours, alpha)))[alpha > 150].mean() > 0.97


def test_neat_digits_between_print_on_a_real_form_are_found_and_its_print_is_left():
    form = np.array(Image.open(Path(__file__).with_name("filled-in-form.jpg")))
    ink, dark = lifted(analyse(Page(form))), form[..., 1] < 110
    for digits in (np.s_[375:398, 140:195], np.s_[372:398, 226:274], np.s_[370:398, 310:372]):
        assert ink[digits][dark[digits]].mean() > 0.9
    for label in (np.s_[375:405, 20:115], np.s_[260:295, 20:490], np.s_[445:475, 500:700]):
        assert ink[label][dark[label]].mean() < 0.01


def test_a_tick_is_handwriting_and_an_empty_box_is_not():
    form = printed_form()
    cv2.putText(form, "Yes          No", (140, 530), cv2.FONT_HERSHEY_DUPLEX, 1.1, 0, 2, cv2.LINE_AA)
    for left in (95, 335):
        cv2.rectangle(form, (left, 502, 30, 30), 0, 1)
    clean = form.copy()
    cv2.polylines(
        form, [np.array([(99, 515), (103, 521), (107, 531), (115, 512), (132, 492)])], False, 50, 2, 16
    )
    ink = lifted(analyse(Page(form)))
    assert ink[(form < 128) & (clean > 250)].mean() > 0.8 and not ink[:, 300:].any()
