"""CMAE's parts, and its training."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inkshield.devices import CPU
from inkshield.lab.data import pen_batches
from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.fit import Schedule
from inkshield.lab.metrics.pen_trials import BASELINE, Described, cllr, cmae_method, rank_1
from inkshield.lab.train.calibrate import calibrate
from inkshield.lab.train.cmae import CmaeRecipe, train_cmae
from inkshield.writers.cmae import EMBEDDED, PAPER, Cmae, contrastive_loss, hide
from inkshield.writers.features import PADDING, PEN_DOWN, PEN_UP


@pytest.fixture
def group(hands):
    writers = {
        name: [Ink(str(n % 2), word.text, word.points[:, :2], word.lengths) for n, word in enumerate(words)]
        for name, words in hands.items()
    }
    return Group("unipen", "tablet", "word", writers)


def test_the_papers_input_has_tokens_and_800_points():
    features = PAPER.features(np.array([[2.0, 2], [6, 4], [4, 3]]), np.array([2, 1]))
    patches, pieces = PAPER.pack([[features]], PAPER.points // PAPER.patch)
    assert patches.shape == (1, 160, 10)
    expected = [PEN_DOWN, (0, 0), (1, 0.5), PEN_UP, PEN_DOWN, (0.5, 0.25), PEN_UP, PADDING]
    assert patches.view(-1, 2)[:8].numpy() == pytest.approx(np.array(expected), abs=0.002)
    assert pieces[0, :3].tolist() == [1, 1, 0]


@pytest.mark.parametrize("config", [PAPER, EMBEDDED])
def test_equation_5_reaches_the_encoder_decoder_and_projector(hands, config):
    network = Cmae(config)
    rows = [
        [config.features(w.points[:, :2], w.lengths)] for name in ("Alder", "Birch") for w in hands[name][:2]
    ]
    network.pretraining_loss(*config.pack(rows, 24), torch.tensor([0, 0, 1, 1])).backward()
    for part in (network.encoder, network.decoder, network.projector):
        assert all(weight.grad.abs().sum() > 0 for weight in part.parameters())


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.floats(0, 1))
def test_only_unpadded_patches_are_hidden(lengths, share):
    lengths = torch.tensor(lengths)
    pieces = (torch.arange(40) < lengths[:, None]).long()
    hidden = hide(pieces, share)
    assert not hidden[pieces == 0].any()
    assert ((hidden.sum(1) - share * lengths).abs() <= 1).all()
    assert (hidden.sum(1) < lengths).all()


@pytest.mark.parametrize("config", [replace(PAPER, depth=1, decoder_depth=1), EMBEDDED])
def test_hidden_and_padded_patches_cannot_be_seen(config):
    encoder = Cmae(config).encoder
    pieces = (torch.arange(12) < 9).long()[None]
    visible = (pieces > 0) & (torch.arange(12) != 4)
    patches = torch.rand(1, 12, config.patch * config.channels)
    other = torch.where(visible[..., None], patches, torch.rand_like(patches))
    assert torch.equal(encoder(patches, pieces, visible)[visible], encoder(other, pieces, visible)[visible])


def test_pieces_packed_in_a_row_read_as_they_do_alone():
    network = Cmae(EMBEDDED)
    first, second = (np.random.default_rng(n).normal(size=(n, EMBEDDED.channels)) for n in (30, 41))
    together = network.pooled(*EMBEDDED.pack([[first, second]], 48))
    assert torch.allclose(together, network.means(network.read([first, second]).sum(0)[None]), atol=1e-4)


def test_the_contrastive_loss_matches_a_worked_case():
    embeddings = torch.tensor([[1.0, 0], [2, 0], [0, 1], [0, 3]])
    assert contrastive_loss(embeddings, torch.tensor([0, 0, 1, 1])) == pytest.approx(
        np.log1p(2 / np.e**10), abs=1e-6
    )
    assert contrastive_loss(embeddings, torch.tensor([0, 1, 0, 1])) == pytest.approx(10, abs=1e-3)


def test_training_teaches_both_the_cosine_and_the_discriminator(group, tmp_path, monkeypatch):
    monkeypatch.setitem(pen_batches.ROW_PATCHES, "word", (48,))
    recipe = CmaeRecipe(replace(EMBEDDED, width=48, convolutions=2), Schedule(150, rate=5e-3))
    network = train_cmae(recipe, [group], tmp_path / "checkpoint", CPU, lambda _: None)
    for share in (0, 1):
        method = cmae_method(network, share)
        assert rank_1(list(Described.of(group, method).draws(method, 3, 10, 20))) > 0.7  # chance is 0.2


def test_draws_keep_the_sittings_apart(group):
    rows = np.array([[n % 2, 1 - n % 2] for n in range(28)])
    described = Described(group, [rows] * 5, [rows[:, 0]] * 5)
    for draw in described.draws(BASELINE._replace(scores=lambda a, b: a @ b.T), 3, 10, 10):
        assert not draw.scores.diagonal().any()


def test_calibration_beats_saying_nothing(group):
    calibration, cost = calibrate([Described.of(group, BASELINE)], BASELINE)
    assert cllr(np.zeros(3), np.zeros(5)) == 1
    assert cost < 0.9
    assert calibration.bound == pytest.approx(np.log10(5))
