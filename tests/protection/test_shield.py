"""The invisible stage: the paper's Algorithm 1."""

import warnings
from dataclasses import replace

import lpips
import numpy as np
import pytest
import torch

from inkshield import STRENGTHS
from inkshield.analysis import analyse
from inkshield.analysis.mask import edge_mask
from inkshield.devices import CPU, seeded
from inkshield.documents import Page
from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.words import Word
from inkshield.mimicry.crops import embed, unit
from inkshield.mimicry.embedded import SURROGATE, load_reader
from inkshield.protection.protector import Protector
from inkshield.protection.shield.lpips_vgg import Lpips
from inkshield.protection.shield.objective import Batch, PerceptualTerm
from inkshield.protection.shield.optimise import Shielder
from inkshield.protection.shield.surrogates import decoy_words
from inkshield.protection.shield.tiles import Tiles

SHORT_PAPER = STRENGTHS["paper"].with_shield(steps=3, lpips=False, texts=1, sampling=0.1)


@pytest.fixture(scope="module")
def words(note):
    return analyse(Page(note)).having("protect")


@pytest.fixture(scope="module")
def sheet():
    """A narrow word and a wide one, 64 px high."""
    images = decoy_words()[0][:, :50], decoy_words()[9]
    return Sheet.of([Word("", "", "", "", 64, image) for image in images])


@pytest.mark.parametrize("settings", [STRENGTHS["light"], SHORT_PAPER])
def test_shade_alone_keeps_to_the_mask_and_the_budget(note, settings):
    analysis = analyse(Page(note))
    change = abs(Protector(settings, CPU).protect(Page(note), analysis).pixels.astype(int) - note).max(2)
    assert 8 <= change.max() <= 16
    assert not change[~analysis.mask()].any()


def test_light_moves_the_generators_encoder_far_more_than_noise_does(note, words):
    copy = Shielder(STRENGTHS["light"], CPU).protect(Page(note), words)
    change = (copy.pixels.astype(int) - note) * np.random.default_rng(0).choice([-1, 1], (*note.shape[:2], 1))
    pages = Page(note), copy, Page((note + change).clip(0, 255).astype(np.uint8))
    encoder = load_reader(SURROGATE, CPU).encoder
    clean, light, noisy = (unit(embed(encoder, [word.grey(page) for word in words])) for page in pages)
    assert 1 - (clean * light).sum(1).mean() > 4 * (1 - (clean * noisy).sum(1).mean())


def test_the_mask_is_that_of_each_word_alone(sheet):
    together = Tiles.of(sheet.page, sheet.analysis.words, CPU)
    for word, mask in zip(sheet.analysis.words, together.words(together.mask), strict=True):
        alone = Tiles.of(sheet.page, [word], CPU)
        assert torch.equal(mask, alone.words(alone.mask)[0])
        assert (mask[0, 0].numpy() == edge_mask(255 - word.grey(sheet.page))).mean() > 0.97


def test_eq_6_is_the_lpips_packages_own_distance_over_each_word_alone(sheet):
    """The trunk's weights are random, since tests download nothing. The heads and the arithmetic are real."""
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        theirs = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    ours = Lpips("vgg", {key.split(".", 1)[1]: own for key, own in theirs.net.state_dict().items()}, CPU)
    tiles = Tiles.of(sheet.page, sheet.analysis.words, CPU)
    changed = (tiles.grey + 0.3 * tiles.mask * torch.randn_like(tiles.grey)).clamp(0, 1)
    score = PerceptualTerm(ours, 0, 1)(Batch([0, 1], tiles, seeded(0, CPU), lambda: None))
    expected = [
        theirs(a, b, normalize=True).item()
        for a, b in zip(tiles.words(tiles.grey), tiles.words(changed), strict=True)
    ]
    assert (-score(changed, None)).tolist() == pytest.approx(expected, rel=0.05)


def test_out_of_memory_shrinks_the_batch(note, words, monkeypatch):
    tried, ascend = [], Shielder._ascend

    def starved(self, batch, *rest):
        tried.append(len(batch.words))
        if len(batch.words) > 2:
            raise torch.OutOfMemoryError
        return ascend(self, batch, *rest)

    monkeypatch.setattr(Shielder, "_ascend", starved)
    copy = Shielder(replace(STRENGTHS["light"], steps=1), CPU).protect(Page(note), words)
    assert tried[0] > 2 and all((copy.pixels != note)[word.box.window].any() for word in words)


@pytest.mark.parametrize(
    ("error", "recovers"),
    [(torch.OutOfMemoryError, True), (NotImplementedError, True), (RuntimeError, False)],
)
def test_a_gpu_that_cannot_do_the_work_hands_it_to_the_cpu_and_hides_no_other_error(
    sheet, monkeypatch, error, recovers
):
    protect, settings = Shielder.protect, replace(STRENGTHS["light"], steps=1)

    def failing(self, *rest):
        if self.device != CPU:
            raise error
        return protect(self, *rest)

    monkeypatch.setattr(Shielder, "protect", failing)
    protector = Protector(settings, torch.device("meta"))
    if recovers:
        copy = protector.protect(sheet.page, sheet.analysis)
        assert protector.device == CPU
        assert np.array_equal(
            copy.pixels, Protector(settings, CPU).protect(sheet.page, sheet.analysis).pixels
        )
    else:
        with pytest.raises(error):
            protector.protect(sheet.page, sheet.analysis)
