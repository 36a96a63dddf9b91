"""Protection, with the embedded weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import inkshield
from inkshield import STRENGTHS, Box, DocumentError, Edit, InkShieldError, NoInkError
from inkshield.checking.check import verdict_of
from inkshield.checking.report import Found
from inkshield.devices import CPU
from inkshield.documents import Page, open_document
from inkshield.downloads import Download
from inkshield.mimicry.crops import binarised, embed, unit
from inkshield.mimicry.embedded import CHECKER, SURROGATES, load_reader
from inkshield.protection.decoys import pick_decoy
from inkshield.protection.layout import find_layout, word_crops, writing_grey
from inkshield.protection.optimise import Optimiser
from inkshield.protection.pen import other_pens
from inkshield.protection.surrogates import load_surrogates
from inkshield.protection.upright import upright_turns

QUICK = replace(STRENGTHS["balanced"], steps=2, step_size=12 / 255)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


def likeness(clean, other):
    """How like the clean page's hand the checker finds the other page's words."""
    words, encoder = find_layout(clean).words, load_reader(CHECKER, CPU).encoder
    crops = (word_crops(writing_grey(page, None), words) for page in (clean, other))
    before, after = (unit(embed(encoder, list(map(binarised, own)))) for own in crops)
    return (after @ unit(before.mean(0)[None]).T).mean()


def test_each_strength_moves_a_held_out_encoder_further_than_the_last_and_than_noise(note):
    page, rng = Page(note), np.random.default_rng(0)
    layout = find_layout(page)
    copies = [
        Optimiser(STRENGTHS[name], CPU).protect(page, layout) for name in ("light", "balanced", "strong")
    ]
    clean, light, balanced, strong = (likeness(page, other) for other in (page, *copies))
    assert min(clean, light) > balanced > strong
    change = (copies[1].pixels.astype(int) - note) * rng.choice([-1, 1], (*note.shape[:2], 1))
    assert clean - balanced > 2 * (
        clean - likeness(page, Page((note + change).clip(0, 255).astype(np.uint8)))
    )


def test_the_default_hides_words_and_leaves_the_paper_alone(letter, tmp_path):
    Image.fromarray(letter).save(source := tmp_path / "letter.png")
    original = source.read_bytes()
    report = inkshield.protect_file(source, tmp_path / "copy.png")
    assert report.found.before > 0.6 * report.words
    assert len(report.pages[0].weak_words) == report.found.after < report.found.before
    changed = (pixels(report.target) != letter).any(2)
    assert not changed[cv2.distanceTransform((letter[..., 1] > 236).view(np.uint8), cv2.DIST_L2, 3) > 6].any()
    assert abs(pixels(report.target) - letter).mean() < 6
    assert source.read_bytes() == original


@pytest.mark.parametrize("settings", [STRENGTHS["light"], replace(STRENGTHS["paper"], steps=3, lpips=False)])
def test_shade_alone_keeps_to_the_mask_and_the_budget(note, settings):
    layout = find_layout(Page(note))
    change = abs(Optimiser(settings, CPU).protect(Page(note), layout).pixels.astype(int) - note).max(2)
    assert 8 <= change.max() <= 16
    assert not change[~layout.mask].any()


def test_a_seed_repeats_a_result(note_file, tmp_path):
    first, again, other = (
        inkshield.protect_file(
            note_file, tmp_path / f"{index}.png", QUICK, seed=seed, device="cpu"
        ).target.read_bytes()
        for index, seed in enumerate((5, 5, 6))
    )
    assert first == again != other


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_page_is_read_upright(letter, turns):
    page = Page(letter).turned(turns)
    assert (
        turns + upright_turns(page, find_layout(page), [load_reader(n, CPU) for n in SURROGATES])
    ) % 4 == 0


def test_a_sideways_page_is_protected_as_a_forger_would_turn_it(note, tmp_path):
    Image.fromarray(np.rot90(note)).save(tmp_path / "sideways.png")
    copy = pixels(inkshield.protect_file(tmp_path / "sideways.png", tmp_path / "copy.png").target)
    page = Page(note)
    direct = Optimiser(STRENGTHS["balanced"], CPU).protect(page, find_layout(page))
    assert likeness(page, Page(copy.astype(np.uint8)).turned(-1)) == pytest.approx(
        likeness(page, direct), abs=0.06
    )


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
    assert 0.2 < abs(after.look.astype(int) - before.look).mean() < 6
    assert (after.pixels == before.pixels).mean() > 0.7


def test_an_excluded_region_is_untouched_and_reported(note, note_file, tmp_path):
    box = Box(0, 0, 330, 310)
    report = inkshield.protect_file(note_file, tmp_path / "copy.png", QUICK, edits={0: [Edit(box, False)]})
    changed = pixels(report.target) != note
    assert changed.any()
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
    box = max((word.box for word in find_layout(Page(note)).words), key=lambda box: box.width)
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


def test_out_of_memory_shrinks_the_batch_then_leaves_the_gpu(note, monkeypatch):
    tried, ascend = [], Optimiser._ascend

    def starved(self, batch, *rest):
        tried.append((self.device.type, len(batch.words)))
        if self.device != CPU:
            raise torch.OutOfMemoryError
        return ascend(self, batch, *rest)

    monkeypatch.setattr(Optimiser, "_ascend", starved)
    monkeypatch.setattr(
        "inkshield.protection.optimise.load_surrogates",
        lambda own, _, *rest: load_surrogates(own, CPU, *rest),
    )
    optimiser, layout = Optimiser(QUICK, torch.device("meta")), find_layout(Page(note))
    copy = optimiser.protect(Page(note), layout)
    sizes = [size for device, size in tried if device == "meta"]
    assert sizes == sorted(set(sizes), reverse=True)
    assert (sizes[0], sizes[-1], optimiser.device) == (len(layout.words), 1, CPU)
    assert np.array_equal(copy.pixels, Optimiser(QUICK, CPU).protect(Page(note), layout).pixels)


def test_the_decoy_is_at_the_percentile():
    angles = np.random.default_rng(0).permutation(100) / 100
    pool = np.stack([np.cos(angles), np.sin(angles)], 1)
    assert angles[pick_decoy([np.array([1.0, 0.0])], [pool], 0.95)] == 0.94


def test_a_page_that_still_gives_its_writer_away_is_weak():
    counts = [(8, 0), (9, 6), (9, 7), (0, 0)]
    assert [verdict_of(10, Found(*each)) for each in counts] == [
        "protected",
        "protected",
        "weak",
        "unclear",
    ]


def test_light_writing_on_dark_is_changed_as_its_negative_is(note):
    pages = Page(note), Page(~note)
    plain, negative = (
        Optimiser(QUICK, CPU).protect(page, find_layout(page)).pixels.astype(int) for page in pages
    )
    assert abs(255 - negative - plain).mean() < 0.1 * abs(plain - note).mean()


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


def test_a_page_gets_one_other_pen_but_faint_words_never_fade():
    def word(grey, width):
        image = np.full((64, 160), 255, np.uint8)
        image[8:56, np.arange(160) % 20 < width] = grey
        return image

    bold, pencil = word(10, 7), word(160, 2)
    assert other_pens([bold, bold, pencil]).tolist() == [[-1, -1], [-1, -1], [1, 1]]
    assert other_pens([pencil, pencil, bold]).tolist() == [[1, 1]] * 3
    assert other_pens([bold, bold, word(215, 4)])[2, 1] == 0  # writing that shows through stays as faint


@pytest.mark.parametrize(
    ("changes", "aimed"),
    [({}, [False]), ({"generator_share": 0.2}, [True, False]), ({"ensemble": False}, [True])],
)
def test_the_generator_is_aimed_at_if_it_has_a_share_or_is_all_there_is(changes, aimed):
    models = load_surrogates(replace(STRENGTHS["balanced"], **changes), CPU, None, lambda: None)
    assert [encoder is models.generator.encoder for encoder in models.encoders] == aimed


def test_reading_words_goes_on_when_the_gpu_has_little_room():
    class Cramped(torch.nn.Linear):
        def forward(self, words):
            if len(words) > 2:
                raise torch.OutOfMemoryError
            return words.mean((2, 3))

    words = [np.full((64, 90), grey, np.uint8) for grey in range(0, 255, 51)]
    assert embed(Cramped(1, 1), words)[:, 0] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
