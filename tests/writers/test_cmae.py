"""CMAE's parts, and its training."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inkshield.devices import CPU
from inkshield.lab.bench import writers as writers_benchmark
from inkshield.lab.data import pen_batches
from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.data.recordings import CONDITIONS, draw_faults, suffering
from inkshield.lab.metrics.pen_errors import check_draws
from inkshield.lab.metrics.pen_histograms import HISTOGRAMS
from inkshield.lab.metrics.pen_trials import Method, Task, Trials, cllr, cmae_method, impostors, rank_1
from inkshield.lab.models.pen_baselines import DeepRnn, DeepWriterId
from inkshield.lab.train import calibrate, pen_baselines, scorer, writer_model
from inkshield.lab.train.cmae import CmaeRecipe, train_cmae
from inkshield.lab.train.fit import Schedule
from inkshield.writers.cmae import EMBEDDED, PAPER, Cmae, contrastive_loss, hide, pool
from inkshield.writers.described import Described, rows_of
from inkshield.writers.features import PADDING, PEN_DOWN, PEN_UP
from inkshield.writers.model import load_model

TASK = Task("word", 3, 10, questions=4)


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
    network.pretraining_loss(*config.pack(rows, 24), torch.tensor([0, 0, 1, 1]))[0].backward()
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
    patches, pieces = EMBEDDED.pack([[first, second]], 48)
    together = pool(network.encoder(patches, pieces, pieces > 0), pieces > 0)[0].detach().numpy()
    assert together == pytest.approx(np.concatenate(network.read([first, second])).mean(0), abs=1e-4)


def test_the_discriminator_attends_across_the_two_inks_and_not_to_padding():
    discriminator, seen = Cmae(EMBEDDED).discriminator, []
    discriminator.blocks[-1].register_forward_hook(lambda _, __, out: seen.append(out[:, :5]))
    first, second, other = discriminator.codes(torch.randn(3, 1, 5, EMBEDDED.width))
    present = torch.tensor([[True, True, True, False, False]])
    for known in (second, torch.where(present[..., None], second, other), other):
        discriminator(first, present.float(), known, present.float())
    assert torch.allclose(seen[0], seen[1]) and not torch.allclose(seen[0], seen[2], atol=1e-3)


def test_the_contrastive_loss_matches_a_worked_case():
    embeddings = torch.tensor([[1.0, 0], [2, 0], [0, 1], [0, 3]])
    assert contrastive_loss(embeddings, torch.tensor([0, 0, 1, 1])) == pytest.approx(
        np.log1p(2 / np.e**10), abs=1e-6
    )
    assert contrastive_loss(embeddings, torch.tensor([0, 1, 0, 1])) == pytest.approx(10, abs=1e-3)


def test_training_teaches_both_the_encoder_and_the_discriminator(group, tmp_path, monkeypatch):
    monkeypatch.setitem(pen_batches.ROW_PATCHES, "word", (48,))
    drawn = pen_batches.PenBatches([group], EMBEDDED)
    batches = [drawn.draw(np.random.default_rng(seed)) for seed in range(25)]  # drawing is the slow part
    monkeypatch.setattr(pen_batches.PenBatches, "draw", lambda _, rng: batches[rng.integers(len(batches))])
    config = replace(EMBEDDED, width=48, convolutions=2, discriminator_width=32)
    network, _ = train_cmae(
        CmaeRecipe(config, Schedule(120, rate=5e-3), matching=True),
        [group],
        tmp_path / "c",
        CPU,
        lambda _: None,
    )

    def describe(sets):
        features = ([config.features(ink.points, ink.lengths) for ink in inks] for inks in sets)
        return [
            [Described(own.mean(0), network.codes(own)) for own in network.read(inks)] for inks in features
        ]

    trials = Trials([group], Method(describe, lambda a, b: np.corrcoef(a, b)[: len(a), len(a) :]))
    assert rank_1(trials.scores(TASK, 20)) > 0.7  # chance is 0.2
    judged = [
        [
            network.judge(own.codes, np.ones(len(own.codes)), [k.codes for k in draw.known])
            for own in draw.questioned
        ]
        for draw in trials.draws(TASK, 8)
    ]
    assert rank_1(np.array(judged)) > 0.7


def test_a_batch_has_invented_writers_beside_the_real_ones(group):
    writers = pen_batches.PenBatches([group], EMBEDDED).draw(np.random.default_rng(0))[2]
    assert len(writers.unique()) == 7 > len(group.writers)


@given(st.integers(0, 10**6))
def test_faults_leave_a_whole_ink(group, seed):
    rng = np.random.default_rng(seed)
    before = group.writers["Alder"][seed % 28]
    ink = pen_batches.Hand.draw(rng, invented=True).write(before, rng)
    for fault in draw_faults(rng):
        ink = fault(ink, rng)
    assert len(ink.lengths) == len(before.lengths) and ink.lengths.sum() == len(ink.points)
    assert np.isfinite(ink.points).all()


def test_every_condition_but_clean_changes_the_ink(group):
    inks = group.writers["Alder"][:1]
    same = [name for name in CONDITIONS if np.array_equal(suffering(inks, name)[0].xy, inks[0].xy)]
    assert same == ["clean"]


def test_the_papers_configuration_trains_calibrates_and_loads(group, hands, tmp_path, monkeypatch):
    few = replace(group, writers={name: inks[:8] for name, inks in group.writers.items()})
    for module in (writer_model, writers_benchmark):
        monkeypatch.setattr(module, "read_groups", lambda *_: [few])
    task = Task("word", 2, 4, questions=1)
    for name, value in (("CLEAN_TASKS", [task]), ("FAULTY_TASKS", [])):
        monkeypatch.setattr(calibrate, name, value)
    for name, value in (("RANK_TASKS", {}), ("AMOUNT_TASKS", {"words": task}), ("CHECK_DRAWS", 1)):
        monkeypatch.setattr(writers_benchmark, name, value)
    monkeypatch.setattr(scorer, "SCRIBBLE_STEPS", 20)
    config = replace(
        PAPER, width=48, depth=1, decoder_width=16, decoder_depth=1, discriminator_width=16, heads=2
    )
    writer_model.train_writer_model(
        "paper", CmaeRecipe(config, Schedule(1)), tmp_path, tmp_path, CPU, lambda _: None
    )

    writers_benchmark.write_validation("paper", tmp_path, tmp_path, CPU)
    model = load_model(tmp_path, "paper")
    rows = rows_of(model.describe(hands["Alder"][:4]))
    assert model.network.config == config
    assert rows[:, -1] == pytest.approx(rows_of(load_model().describe(hands["Alder"][:4]))[:, -1], rel=0.2)
    assert np.isfinite(model.log10_lrs(model.scores(rows, rows), rows, rows)).all()
    assert model.sha256 in (tmp_path / "paper.validation.json").read_text()


@pytest.mark.parametrize(("baseline", "steps"), [(DeepRnn, 200), (DeepWriterId, 40)])
def test_the_papers_baselines_learn(group, tmp_path, monkeypatch, baseline, steps):
    monkeypatch.setattr(pen_baselines, "PIECES_A_BATCH", 16)
    torch.manual_seed(0)
    said = []
    method = pen_baselines.train_baseline(
        baseline(16), [group], Schedule(steps, rate=2e-2), tmp_path / "c", CPU, said.append
    )
    assert float(said[-1].split()[-1]) < np.log(5) - 0.1  # the loss of guessing
    assert rank_1(Trials([group], method).scores(TASK, 10)) > 0.4  # chance is 0.2


def test_draws_keep_the_sittings_apart(group):
    for draw in Trials([group], HISTOGRAMS).draws(TASK, 10):
        for questioned, known in zip(draw.questioned_inks, draw.known_inks, strict=True):
            assert {ink.session for ink in questioned}.isdisjoint(ink.session for ink in known)


def test_calibration_beats_saying_nothing_and_keeps_its_promises(group, monkeypatch):
    model = load_model()
    trials = Trials([group], cmae_method(model.network, model.scorer))
    monkeypatch.setattr(calibrate, "CLEAN_TASKS", [TASK])
    monkeypatch.setattr(calibrate, "FAULTY_TASKS", [])
    model = replace(model, calibration=calibrate.calibrate_cmae(trials, model.scorer))
    draws = list(trials.draws(TASK, calibrate.DRAWS))
    ratios = [
        model.log10_lrs(trials.method.compare(d), rows_of(d.questioned), rows_of(d.known)) for d in draws
    ]
    assert cllr(np.zeros(3), np.zeros(5)) == 1
    assert cllr(np.array([own.diagonal() for own in ratios]), np.array(list(map(impostors, ratios)))) < 0.9
    assert model.calibration.bound == pytest.approx(np.log10(5))
    found = check_draws(model, draws)
    assert found.named.mean() > 0.5 and not found.stranger_named.any() and not found.ruled_out.any()
