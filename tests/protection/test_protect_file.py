"""Protection, with the embedded weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import inkshield
from inkshield import STRENGTHS, Box, DocumentError, Edit, InkShieldError, NoInkError
from inkshield.analysis import analyse
from inkshield.devices import CPU
from inkshield.documents import Page, open_document
from inkshield.downloads import Download
from inkshield.files import resource
from inkshield.mimicry.crops import embed
from inkshield.protection.disguise.proportions import measure
from inkshield.protection.disguise.render import outlines_of
from inkshield.protection.protector import Protector
from inkshield.protection.settings import Disguise, Settings

QUICK = Settings((Disguise(steps=1, further_steps=0), STRENGTHS["balanced"].shield), steps=1)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


@pytest.mark.parametrize("name", ["ballpoint.webp", "letter-1921.jpg", "diagram-photo.jpg"])
def test_the_default_protects_real_scans_and_photos_and_leaves_the_paper_alone(name, tmp_path):
    source = resource(f"samples/{name}") if "photo" not in name else Path(__file__).with_name(name)
    original = source.read_bytes()
    report = inkshield.protect_file(source, tmp_path / "copy.png")
    assert report.status == "protected"
    assert report.found.before > 0.6 * report.words
    assert len(report.pages[0].weak_words) == report.found.after
    with open_document(source) as document, open_document(report.target) as copy:
        page, changed = document.page(0), np.atleast_3d(document.page(0).pixels != copy.page(0).pixels).any(2)
    for word in analyse(page).having("protect"):
        changed[word.layer.box.window] = False
    assert not changed.any()
    assert source.read_bytes() == original


def test_a_seed_repeats_a_result(note_file, tmp_path):
    first, again, other = (
        inkshield.protect_file(
            note_file, tmp_path / f"{index}.png", QUICK, seed=seed, device="cpu"
        ).target.read_bytes()
        for index, seed in enumerate((5, 5, 6))
    )
    assert first == again != other


@pytest.mark.parametrize("turns", [1, 2])
def test_a_turned_page_is_disguised_in_its_own_direction(letter, turns):
    def slant(page):
        words = analyse(page).having("protect")
        return measure([own.trace for own in outlines_of(words, words)]).slant

    page, turned = Page(letter[400:640]), Page(letter[400:640]).turned(turns)
    direct, back = (Protector(QUICK, CPU).protect(own, analyse(own)) for own in (page, turned))
    assert slant(back.turned(-turns)) == pytest.approx(slant(direct), abs=0.1)
    assert abs(slant(direct) - slant(page)) > 0.2


@pytest.mark.parametrize("colour", [0, 255])
def test_strokes_held_in_the_alpha_channel_are_changed_there(note, tmp_path, colour):
    alpha = np.where(note[..., 1] < 225, 255 - note[..., 1], 0).astype(np.uint8)
    Image.fromarray(np.dstack([np.full_like(note, colour), alpha])).save(tmp_path / "signature.png")
    copy = pixels(inkshield.protect_file(tmp_path / "signature.png", tmp_path / "copy.png", QUICK).target)
    assert (copy[..., 3] != alpha)[alpha > 40].mean() > 0.8
    assert (copy[..., 3] == 0).mean() > 0.9 * (alpha == 0).mean()


@pytest.mark.parametrize("mode", ["1", "P", "LA", "CMYK", "I;16"])
def test_a_copy_of_any_depth_looks_as_it_went_in(note, tmp_path, mode):
    deep = Image.fromarray(note[..., 1].astype(np.uint16) * 257)
    (deep if mode == "I;16" else Image.fromarray(note).convert(mode, dither=0)).save(tmp_path / "scan.tif")
    report = inkshield.protect_file(tmp_path / "scan.tif", tmp_path / "copy.png", QUICK)
    with open_document(report.source) as source, open_document(report.target) as copy:
        before, after = source.page(0), copy.page(0)
    assert after.pixels.dtype == before.pixels.dtype
    assert abs(after.look.astype(int) - before.look).mean() > 0.2
    assert abs(after.look.mean() - before.look.mean()) < 6  # strokes move, and the page's shade stays
    assert (after.pixels == before.pixels).mean() > 0.7
    invisible = inkshield.protect_file(report.source, tmp_path / "same.png", "light")
    with open_document(invisible.target) as copy:
        assert 0 < abs(copy.page(0).look.astype(int) - before.look).mean() < 6


def test_an_excluded_region_is_untouched_and_reported(note, note_file, tmp_path):
    box = Box(0, 0, 330, 310)
    report = inkshield.protect_file(note_file, tmp_path / "copy.png", QUICK, edits={0: [Edit(box, False)]})
    changed = pixels(report.target) != note
    assert changed.any(2)[:, 420:][note[:, 420:, 1] < 110].mean() > 0.8
    assert not changed[box.window].any()
    assert "The writing that you kept is unprotected." in report.notes()


@pytest.mark.parametrize("kind", ["pdf", "tif"])
def test_a_blank_page_is_kept_and_not_called_protected(note, tmp_path, kind):
    blank = Image.new("RGB", (300, 200), "white")
    blank.save(tmp_path / f"two.{kind}", save_all=True, append_images=[Image.fromarray(note)])
    report = inkshield.protect_file(tmp_path / f"two.{kind}", tmp_path / f"copy.{kind}", QUICK)
    assert [page.status == "no_ink" for page in report.pages] == [True, False]
    with open_document(report.target) as copy:
        assert [copy.page(index).size for index in range(len(copy))] == [(300, 200), (640, 310)]


@pytest.mark.parametrize("size", [(1, 1), (500, 3), (400, 600)])
def test_no_ink_means_no_copy(tmp_path, size):
    Image.new("L", size, 250).save(tmp_path / "blank.png")
    with pytest.raises(NoInkError, match=r"blank\.png: no ink"):
        inkshield.protect_file(tmp_path / "blank.png", tmp_path / "copy.png")
    assert [path.name for path in tmp_path.iterdir()] == ["blank.png"]


def test_one_word_is_its_own_writer(note, tmp_path):
    box = max((word.box for word in analyse(Page(note)).words), key=lambda box: box.width)
    Image.fromarray(note[box.window]).save(tmp_path / "word.png")
    report = inkshield.protect_file(tmp_path / "word.png", tmp_path / "copy.png", QUICK)
    assert report.found.before == report.words == 1


def test_no_original_is_ever_overwritten(note_file, tmp_path):
    (tmp_path / "link.png").hardlink_to(note_file)
    (tmp_path / "other.png").write_bytes(note_file.read_bytes())
    for name in ("note.png", "link.png", "other.png"):
        with pytest.raises(DocumentError, match="choose another name"):
            inkshield.protect_file(note_file, tmp_path / name)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_a_cancelled_run_leaves_nothing(note_file, tmp_path):
    def cancel(progress):
        if progress.stage == "Checking the copy":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inkshield.protect_file(note_file, tmp_path / "copy.png", QUICK, progress=cancel)
    assert list(tmp_path.iterdir()) == [note_file]


def test_a_white_pen_stays_white_and_its_ground_is_not_blotched(note):
    cover, kraft = (1 - note[..., 1:2] / 235).clip(0, 1), np.array([190, 150, 105])
    page = Page((cover * 250 + (1 - cover) * kraft).round().astype(np.uint8))
    copy = Protector(QUICK, CPU).protect(page, analyse(page)).pixels.astype(int)
    assert (copy[..., 2] < 200)[page.pixels[..., 2] > 220].mean() > 0.3  # the strokes have moved
    assert (copy[..., 2] > 200).sum() > 0.6 * (page.pixels[..., 2] > 200).sum()
    assert (copy < kraft - 12).any(2).mean() < 0.001


def test_settings_out_of_range_are_refused():
    with pytest.raises(InkShieldError, match="steps must be between"):
        replace(STRENGTHS["light"], steps=0)


def test_a_wrong_download_is_reported_and_not_kept(note_file, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(Download, "_chunks", lambda _: iter([b"a captive portal"]))
    with pytest.raises(InkShieldError, match="not the expected file"):
        inkshield.protect_file(note_file, tmp_path / "copy.png", "paper", progress=seen.append)
    assert seen[-1].stage.startswith("Downloading")
    assert list(tmp_path.iterdir()) == [note_file]


def test_reading_words_goes_on_when_the_gpu_has_little_room():
    class Cramped(torch.nn.Linear):
        def forward(self, words):
            if len(words) > 2:
                raise torch.OutOfMemoryError
            return words.mean((2, 3))

    words = [np.full((64, 90), grey, np.uint8) for grey in range(0, 255, 51)]
    assert embed(Cramped(1, 1), words)[:, 0] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
