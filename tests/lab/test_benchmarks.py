"""Every benchmark runs through its command, at toy size."""

import re

import cv2
import numpy as np
import pytest
import torch
import torchvision

from inkshield.devices import CPU
from inkshield.files import user_folder
from inkshield.lab.bench import (
    ablations,
    amounts,
    disguise,
    finding,
    generators,
    mimicry,
    numbers,
    odd_samples,
    paper_protocol,
    samples,
    signatures,
    sweeps,
    writers,
)
from inkshield.lab.bench.registry import BENCHMARKS
from inkshield.lab.data import protocol
from inkshield.lab.data.pens import Group, Ink
from inkshield.lab.data.signatures import Signer
from inkshield.lab.data.words import read_words
from inkshield.lab.metrics import yardstick
from inkshield.lab.metrics.pen_trials import Task
from inkshield.lab.train import scorer
from inkshield.protection.shield.lpips_vgg import Lpips

WORDS = Task("word", 2, 5, "unipen", questions=1)


def rows(result):
    """Each table row's other cells, by its first."""
    lines = [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if line.startswith("|")]
    return {first: rest for first, *rest in lines}


@pytest.fixture
def few_test_words(data, monkeypatch):
    """They stand in for every split. The LPIPS trunk is a small random one, since tests download nothing."""
    words = read_words(data, "iam-test")
    for module, name in ((samples, "read_words"), (protocol, "read_split")):
        monkeypatch.setattr(module, name, lambda *_: words)
    torch.manual_seed(0)
    trunk = Lpips("alex", torchvision.models.alexnet().features.state_dict(), CPU)
    for module in (mimicry, sweeps):
        monkeypatch.setattr(module, "load_trunks", lambda _: {"VGG": trunk})
    monkeypatch.setattr(paper_protocol, "TREATMENTS", dict(list(paper_protocol.TREATMENTS.items())[:2]))
    monkeypatch.setattr(mimicry, "TREATMENTS", paper_protocol.TREATMENTS)
    monkeypatch.setattr(generators, "can_read", lambda: False)
    return data


@pytest.fixture
def pens(hands, monkeypatch):
    inks = {
        name: [
            Ink(str(n % 2), word.text, word.points[:, :2], word.lengths) for n, word in enumerate(own[:12])
        ]
        for name, own in hands.items()
    }
    for module in (ablations, odd_samples, writers):
        monkeypatch.setattr(module, "read_groups", lambda *_: [Group("unipen", "pad", "word", inks)])
    for module in (ablations, amounts, writers):
        monkeypatch.setattr(module, "RANK_DRAWS", 2)


def test_no_benchmark_lacks_a_test():
    tested = " ".join(name for name in globals() if name.startswith("test_"))
    assert [name for name in BENCHMARKS if name.replace("-", "_").removesuffix("s") not in tested] == []


def test_the_finding_benchmark_counts_the_marked_words(lab, pages, monkeypatch):
    monkeypatch.setattr(finding, "COMPOSED", 3)
    monkeypatch.setattr(finding, "COMPOSED_SIDE", 192)
    monkeypatch.setattr(finding, "LARGE_PHOTO", (400, 300))
    assert re.search(r"\| photos \| \d+ \| 100.0 \|", lab("bench", "finding", "--data", pages).stdout)


def test_the_disguise_benchmark_has_a_row_for_each_method(lab, pages, monkeypatch):
    monkeypatch.setattr(disguise, "can_read", lambda: False)
    monkeypatch.setattr(yardstick, "GENERATED", 1)
    table = lab("bench", "disguise", "--data", pages, "--strength", "paler ink").stdout
    assert len(re.findall(r"\| paler ink \|.* 0 of 1 \|", table)) == 2


def test_the_encoder_benchmark_counts_its_queries(lab, data):
    result = lab("bench", "encoders", "--data", data)
    assert "48 words of 3 IAM writers" in result.stdout


def test_the_numbers_benchmark_hands_the_reader_originals_and_copies(lab, data, monkeypatch):
    seen = []

    class Reader:
        def __init__(self, _device):
            pass

        def errors(self, lines, texts):
            seen.append(lines[0][0])
            return np.array([(len(seen), len("".join(own))) for own in texts])

    monkeypatch.setattr(numbers, "can_read", lambda: True)
    monkeypatch.setattr(numbers, "Transcriber", Reader)
    monkeypatch.setattr(numbers, "NUMBERS", 1)
    found = rows(lab("bench", "numbers", "--data", data, "--strength", "balanced"))
    assert found["balanced"][0].startswith("+25.0") and cv2.absdiff(*seen).max() > 100


def test_the_generators_benchmark_has_real_words_and_both_generators(lab, few_test_words):
    found = rows(lab("bench", "generators", "--data", few_test_words, "--texts", 1))
    assert [found[name][0] for name in ("real", "embedded", "held-out")] == ["3", "3", "3"]


def test_the_mimicry_benchmark_measures_how_much_a_method_shows(lab, few_test_words):
    options = "--val", "--texts", 1, "--strength", "paler edges"
    found = rows(lab("bench", "mimicry", "--data", few_test_words, *options))
    assert 25 < float(found["paler edges"][found["method"].index("PSNR")]) < 45


def test_the_sweeps_show_that_no_mask_shows_more(lab, few_test_words, monkeypatch):
    brief = sweeps.SHORT_PAPER.with_shield(steps=1, lpips=False, generation_weight=0)
    for name, value in (("SHORT_PAPER", brief), ("WITHOUT", {}), ("SWEEPS", {})):
        monkeypatch.setattr(sweeps, name, value)
    found = rows(lab("bench", "sweeps", "--data", few_test_words, "--texts", 1))
    assert float(found["no mask"][-1]) > float(found["as it is"][-1])


def test_the_samples_are_drawn(lab, few_test_words, monkeypatch):
    monkeypatch.setattr(samples, "WRITERS", 1)
    lab("bench", "samples", "--data", few_test_words)
    picture = cv2.imread(str(user_folder("cache") / "mimicry.png"), cv2.IMREAD_GRAYSCALE)
    assert len(picture) == 3 * 72 and picture[72:, -100:].min() < 200


def test_the_writers_benchmark_ranks_and_checks(lab, pens, monkeypatch):
    for name in ("RANK_TASKS", "PAIR_TASKS", "CONDITION_TASKS"):
        monkeypatch.setattr(writers, name, {"words": WORDS})
    toys = {"LINE": WORDS, "LETTER": WORDS, "AMOUNT_TASKS": {"a word against 20": WORDS}, "CHECK_DRAWS": 1}
    for name, value in (toys | {"SCRIBBLES": 1}).items():
        monkeypatch.setattr(writers, name, value)
    found = rows(lab("bench", "writers", "--val"))
    assert float(found["words: rank-1 %"][1]) > 60 and found["a word against 20"][:2] == ["5", "5"]
    assert found["turned 0.1°"][0].startswith("100.0 /")


def test_the_amounts_are_plotted(lab, pens, monkeypatch):
    monkeypatch.setattr(amounts, "CURVES", {"some words": ("unipen", "word", 5, (3, 6))})
    assert len(rows(lab("bench", "amounts"))["some words"][0].split(";")) == 2
    assert "some words" in (user_folder("cache") / "accuracy-by-ink.svg").read_text()


def test_odd_samples_are_counted(lab, pens, monkeypatch):
    monkeypatch.setitem(odd_samples.SAMPLES_A_FILE, "word", 3)
    assert rows(lab("bench", "odd-samples"))["words"][0] == "5"


def test_ablations_and_pen_baselines_train_and_rank(lab, pens, monkeypatch):
    monkeypatch.setattr(ablations, "TASKS", {"words": WORDS})
    monkeypatch.setattr(scorer, "SCRIBBLE_STEPS", 2)
    found = rows(lab("bench", "ablations", "--minutes", 0.001, "--strength", "no transformer"))
    assert float(found["no transformer"][0]) > 20  # chance
    found = rows(lab("bench", "pen-baselines", "--minutes", 0.001, "--strength", "DeepRNN"))
    assert "DeepRNN, our own implementation" in found


def test_the_signatures_benchmark_tells_forgeries(lab, sign, monkeypatch):
    def signer(n):
        sittings = tuple([sign(n, 10 * sitting + attempt) for attempt in range(6)] for sitting in range(2))
        return Signer("test" if n else "train", sittings, [sign(n, each, forged=True) for each in range(2)])

    monkeypatch.setattr(signatures, "read_signers", lambda _: [signer(n) for n in range(3)])
    monkeypatch.setattr(signatures, "TABLETS", dict(list(signatures.TABLETS.items())[:1]))
    assert float(rows(lab("bench", "signatures"))["all 3 signers"][1]) < 20
