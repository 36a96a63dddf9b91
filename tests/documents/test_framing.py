import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkshield.documents import Page
from inkshield.documents.framing import Framing, find_sheet, reframed, whole_picture

CORNERS = np.array([(120, 90), (680, 90), (680, 400), (120, 400)])


def photographed(sheet, corners, ground):
    rng = np.random.default_rng(0)
    table = (ground + cv2.blur(rng.normal(0, 25, (500, 800)), (25, 1))[..., None]).clip(0, 255)
    matrix = cv2.getPerspectiveTransform(np.float32(whole_picture(sheet.shape[1::-1])), np.float32(corners))
    return cv2.warpPerspective(
        sheet, matrix, (800, 500), table.astype(np.uint8), borderMode=cv2.BORDER_TRANSPARENT
    )


@settings(max_examples=12)
@given(
    st.lists(st.integers(-60, 60), min_size=8, max_size=8),
    st.sampled_from([(30, 30, 35), (170, 120, 70), (150, 160, 170)]),
)
def test_the_sheet_is_found_and_straightened(note, shifts, ground):
    corners = CORNERS + np.reshape(shifts, (4, 2))
    photo = Page(photographed(note, corners, np.array(ground)))
    found = find_sheet(photo)
    assert abs(found - corners).max() < 8
    sheet = cv2.resize(Framing(corners=found).applied(photo).pixels, (64, 31), interpolation=cv2.INTER_AREA)
    assert abs(sheet.astype(int) - cv2.resize(note, (64, 31), interpolation=cv2.INTER_AREA)).mean() < 6


def test_a_scan_with_a_soft_shadow_is_all_sheet(note):
    shaded = (note * np.linspace(0.5, 1, 640)[:, None]).astype(np.uint8)
    assert find_sheet(Page(shaded)) == whole_picture((640, 310))


def test_an_upright_crop_keeps_its_pixels_and_then_turns(note):
    framing = Framing(1, ((10, 20), (110, 20), (110, 70), (10, 70)))
    assert np.array_equal(framing.applied(Page(note)).pixels, np.rot90(note[20:70, 10:110]))


def test_crossed_corners_are_refused():
    with pytest.raises(ValueError, match="clockwise"):
        Framing(corners=((0, 0), (100, 100), (100, 0), (0, 100)))


@given(st.integers(0, 3), st.integers(0, 3), st.booleans())
def test_a_box_follows_its_pixels_from_one_framing_to_another(before, after, cropped):
    pixels = np.zeros((100, 160), np.uint8)
    pixels[30:50, 40:90] = 255
    old, new = (
        Framing(before),
        Framing(after, ((10, 20), (150, 20), (150, 90), (10, 90)) if cropped else None),
    )
    box, moved = (cv2.boundingRect(own.applied(Page(pixels)).pixels) for own in (old, new))
    assert reframed(box, old, new, (160, 100)) == moved
