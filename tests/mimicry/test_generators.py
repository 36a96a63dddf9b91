"""Both generators, with their trained weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inkshield import STRENGTHS
from inkshield.analysis import analyse
from inkshield.checking import forgers_view
from inkshield.devices import CPU
from inkshield.documents import Page
from inkshield.lab.metrics.forgery import assign_texts, forge
from inkshield.lab.metrics.yardstick import traced
from inkshield.lab.models.held_out import find_weights, load_forger
from inkshield.lab.options import BenchOptions
from inkshield.mimicry.embedded import load_generator
from inkshield.mimicry.encoder import StyleEncoder
from inkshield.mimicry.lettering import ALPHABET, columns_of, lettering
from inkshield.mimicry.tracing import hand_styles
from inkshield.protection.protector import Protector
from inkshield.protection.shield.objective import PSEUDO_TEXTS
from inkshield.protection.shield.surrogates import decoy_words

SETUP = BenchOptions(Path(), CPU, val=True)


@pytest.fixture(params=["embedded", "held-out"])
def generator(request):
    return load_generator(CPU) if request.param == "embedded" else load_forger(SETUP)


def words_of(page, analysis):
    crops = [word.grey(page) for word in analysis.words]
    return sorted(crops, key=lambda word: -word.shape[1])[:10]


@given(st.text(ALPHABET, min_size=1, max_size=20))
def test_a_lettering_spells_its_text_from_left_to_right(text):
    letters, through = lettering(text).reshape(2, -1)
    assert len(letters) == 2 * columns_of(text)
    starts = np.r_[True, np.diff(through) < 0]
    assert "".join(ALPHABET[int(n)] for n in letters[starts]) == text


@pytest.mark.parametrize("texts", [PSEUDO_TEXTS, forgers_view.TEXTS])
def test_the_fixed_texts_fit_one_batch(texts):
    assert len({(len(text), columns_of(text)) for text in texts}) == 1


def test_a_generator_follows_its_text_and_its_reference(generator):
    memory = torch.cat([generator.remember(word) for word in decoy_words()[:32:2]])
    texts = ["quake"] * len(memory)
    latents = generator.sample(memory, texts, torch.Generator().manual_seed(0), 8, lambda: None)

    def error(memory, texts):
        return generator.denoising_error(memory, texts, latents, torch.Generator().manual_seed(1)).mean()

    assert error(memory, texts) < 0.99 * min(error(memory.roll(1, 0), texts), error(memory, ["music"] * 16))


def test_the_default_moves_a_generator_away_from_an_unseen_hand(generator, note):
    page = Page(note)
    analysis = analyse(page)
    clean = words_of(page, analysis)
    protected = words_of(Protector(STRENGTHS["balanced"], CPU).protect(page, analysis), analysis)
    before, after = (
        forge(generator, [own[:5]], assign_texts(PSEUDO_TEXTS, 1, 8))[0] for own in (clean, protected)
    )
    encoder = StyleEncoder.load(find_weights(None, "judge"))

    def judge(words):  # of traces, since the pen stays as it was
        return hand_styles(encoder, [traced(word) for word in words])

    hand = judge(clean[5:]).mean(0)
    strangers, mimicry, left = ((judge(own) @ hand).mean() for own in (decoy_words()[::8], before, after))
    assert mimicry > 3 * strangers and left < 0.8 * mimicry


def test_the_generation_term_alone_raises_the_denoising_error(note):
    page, generator = Page(note), load_generator(CPU)
    analysis = analyse(page)
    settings = STRENGTHS["paper"].with_shield(
        steps=10, texts=1, attraction=0, repulsion=0, perceptual_weight=0
    )
    copy = Protector(settings, CPU).protect(page, analysis)
    clean, protected = (
        torch.cat([generator.remember(w) for w in words_of(own, analysis)] * 4) for own in (page, copy)
    )
    texts = ["thank"] * len(clean)
    latents = generator.sample(clean, texts, torch.Generator().manual_seed(0), 8, lambda: None)
    before, after = (
        generator.denoising_error(memory, texts, latents, torch.Generator().manual_seed(1)).mean()
        for memory in (clean, protected)
    )
    assert after > 1.005 * before
