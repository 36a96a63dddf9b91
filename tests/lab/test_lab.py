"""Training, and the measures."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from inkshield.analysis.network import InkFinder
from inkshield.cli import app
from inkshield.devices import CPU
from inkshield.lab.bench.baselines import ADAPTATIONS, BASELINE, CONTROLS, Adapted
from inkshield.lab.data.augment import Hands
from inkshield.lab.data.composed import INK, MARKS, Composer
from inkshield.lab.data.inking import inked_words
from inkshield.lab.data.protocol import read_writers
from inkshield.lab.data.sheets import Sheet
from inkshield.lab.data.word_store import WordStore
from inkshield.lab.data.words import read_split
from inkshield.lab.metrics.retrieval import draw_galleries, ranks, suppression
from inkshield.lab.metrics.visibility import pixel_measures
from inkshield.lab.models.evaluators import features, load_evaluator
from inkshield.lab.train import evaluators as train_evaluators
from inkshield.lab.train import fit
from inkshield.lab.train import generators as train_generators
from inkshield.mimicry.crops import embed
from inkshield.mimicry.denoiser import Denoiser
from inkshield.mimicry.embedded import load_reader, load_recogniser


def test_the_finder_and_the_recogniser_train_and_load(lab, pages, tmp_path):
    assert (
        lab("train", "finder", "recogniser", "--data", pages, "-o", tmp_path / "run", "--steps", 2).exit_code
        == 0
    )
    assert InkFinder.load(tmp_path / "run" / "finder.safetensors")(torch.rand(1, 3, 64, 96)).ink.shape == (
        1,
        64,
        96,
    )
    assert (
        load_recogniser(CPU, tmp_path / "run")(torch.rand(2, 1, 48, 64))
        .exp()
        .sum(2)
        .allclose(torch.ones(16, 2))
    )


def test_a_composed_pages_truth_lies_on_its_writing(pages):
    composer, seen = Composer(pages, "train"), []
    for seed in range(25):
        example = composer.composed(np.random.default_rng(seed), 192)
        ink, edges = example.truth[..., INK], abs(cv2.Laplacian(example.picture, cv2.CV_32F, ksize=5)).sum(2)
        if (ink > 200).sum() > 200:
            bare = (ink == 0) & (cv2.dilate(example.truth[..., MARKS], np.ones((5, 5))) == 0)
            seen.append(edges[ink > 200].mean() > edges[bare].mean())
    assert len(seen) > 10 and np.mean(seen) > 0.9


def test_the_command_trains_an_encoder_and_its_pool_then_resumes(data, tmp_path, monkeypatch):
    command = ["lab", "train", "checker", "--data", str(data), "-o", str(tmp_path / "run"), "--steps"]
    assert CliRunner().invoke(app, [*command, "2"]).exit_code == 0
    assert "resuming at step 2" in CliRunner().invoke(app, [*command, "3"]).stderr
    reader = load_reader("checker", CPU, tmp_path / "run")
    assert reader.pool.shape == (3, 128)
    styles = embed(reader.encoder, [word.image for word in read_split(data, "train")])
    assert np.linalg.norm(styles, axis=2) == pytest.approx(1, abs=1e-3)


def test_an_interrupted_run_learns_exactly_what_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "SAVE_EVERY_SECONDS", 0)

    def train(name, stop_at=None):
        torch.manual_seed(0)
        model, losses = torch.nn.Conv2d(16, 16, 3, padding=1), []

        def loss(rng):
            if len(losses) == stop_at:
                raise KeyboardInterrupt
            x = torch.from_numpy(rng.standard_normal((8, 16, 4, 4), np.float32))
            losses.append((model(x) - x).square().mean())
            return losses[-1]

        fit.fit(model, loss, fit.Schedule(40, rate=0.05), tmp_path / name, lambda _: None)
        return model.weight, losses

    unbroken, losses = train("unbroken")
    with pytest.raises(KeyboardInterrupt):
        train("broken", stop_at=15)
    assert torch.equal(train("broken")[0], unbroken)
    assert losses[-1] < 0.5 * losses[0]


def test_a_time_limit_ends_a_run_before_its_steps_do(tmp_path):
    model, lines = torch.nn.Linear(16, 16), []
    schedule = fit.Schedule(10**9, minutes=0.002)
    fit.fit(model, lambda _: model(torch.ones(16)).square().sum(), schedule, tmp_path / "run", lines.append)
    assert len(lines) == 1 and schedule.rate_at(100, 0.12) == 0 < schedule.rate_at(100, 0.06) < schedule.rate


def test_pen_words_become_scans_but_lines_do_not(data):
    words = inked_words(data)
    assert [word.text for word in words] == ["lll", "eee"] * 2
    assert all(len(word.image) == 64 and word.image.min() < 160 < np.median(word.image) for word in words)


def test_an_invented_hand_changes_only_what_it_names(data):
    store, plain = WordStore(read_split(data, "train"), CPU), Hands(*torch.zeros(7, 1, 1, 1, 1))

    def written(**changes):
        hand = plain._replace(**{name: torch.full((1, 1, 1, 1), value) for name, value in changes.items()})
        word, stretch = store.canvases(np.array([19]), hand, 128)
        return 1 - word.mean().item(), stretch.item()

    ink, width = written()
    assert written(weight=0.5)[0] > 1.1 * ink > 1.2 * written(weight=-0.5)[0]
    assert written(weight=0.5)[1] == width
    assert written(stretch=0.2) == pytest.approx((ink, width + 0.2), abs=0.02)


def test_galleries_hold_twelve_words_or_half():
    words = np.array(list("a" * 40 + "b" * 15))
    assert [len(own) for own in draw_galleries(words, np.random.default_rng(0))] == [12, 7]


def test_ranks_and_suppression_match_worked_cases():
    assert ranks(np.array([[3.0, 2, 1]] * 3), np.eye(3), np.arange(3)).tolist() == [1, 2, 3]
    assert suppression(0.3873, 0.0921, 5 / 161) == pytest.approx(0.8286, abs=1e-4)  # the paper's Table 4


def test_a_generator_and_an_evaluator_train_and_load(data, tmp_path, monkeypatch):
    monkeypatch.setattr(train_generators, "WRITERS_A_BATCH", 16)
    monkeypatch.setattr(train_evaluators, "BATCH", 4)
    command = ["lab", "train", "generator", "autoencoder", "deepwriter", "--data", str(data), "--steps", "2"]
    assert CliRunner().invoke(app, [*command, "-o", str(tmp_path)], catch_exceptions=False).exit_code == 0
    assert Denoiser.load(tmp_path / "generator.safetensors").leave.weight.any()  # it starts at zero
    word = read_split(data, "train")[0].image
    assert features(load_evaluator(tmp_path / "deepwriter.safetensors"), [word]).shape == (1, 384)


def test_references_galleries_and_the_evaluators_words_are_apart(data):
    for writer in read_writers(data, val=False):
        words = [id(word) for part in vars(writer).values() for word in part]
        assert len(words) == len(set(words)) == 16
        assert len(writer.gallery) == len(writer.references) == 5


def test_every_baseline_changes_the_words_within_its_budget(data):
    sheet = Sheet.of(read_writers(data, val=False)[0].references[:2])
    for objective in ADAPTATIONS.values():
        optimiser = Adapted(replace(BASELINE, steps=2), CPU, objective=objective, texts=tuple(sheet.texts))
        assert (
            0
            < cv2.absdiff(optimiser.protect(sheet.page, sheet.analysis.words).look, sheet.page.look).max()
            <= 16
        )
    for control in CONTROLS.values():
        assert cv2.absdiff(control(sheet), sheet.page.look).max() == 16


def test_the_measures_of_stealth_match_a_worked_case():
    clean = np.full((40, 50), 255, np.uint8)
    clean[:, :10] = 0
    changed = clean.copy()
    changed[:, 9:11] = (51, 204)  # as much on the ink as on the paper beside it
    measures = pixel_measures([clean], [changed])
    assert [measures[name] for name in ("PSNR", "BgAbs", "BgE %", "far paper changed %")] == [
        "28.0",
        "0.0050",
        "50.0",
        "0.0",
    ]
    assert pixel_measures([clean], [clean])["SSIM"] == "1.000"
