"""Appendix A: classify the IAM training writers, then the test writers, on their share of the words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.lab.data.protocol import like_the_test_words, read_writers
from inkshield.lab.data.words import Word, by_writer, read_words
from inkshield.lab.models.evaluators import (
    DeepWriterConfig,
    Evaluator,
    ResNet,
    ResNetConfig,
    build_evaluator,
    features,
)
from inkshield.lab.train.fit import Schedule, fit
from inkshield.mimicry.crops import to_height
from inkshield.weights import save_weights

BATCH = 64


@dataclass(frozen=True)
class EvaluatorRecipe:
    config: ResNetConfig | DeepWriterConfig
    schedule: Schedule  # of each of the two stages


EVALUATOR_RECIPES = {
    "resnet": EvaluatorRecipe(ResNetConfig(18, 3, 112), Schedule(800, 4e-3, seed=8)),
    "deepwriter": EvaluatorRecipe(DeepWriterConfig((32, 64, 96, 96, 64), 384), Schedule(1200, 5e-3, seed=9)),
    "resnet-50": EvaluatorRecipe(ResNetConfig(50, 4, 224), Schedule(4000, 1e-3, seed=8)),
}


def _start_from_imagenet(model: ResNet) -> None:
    source = load_file(hf_hub_download(f"timm/resnet{model.config.depth}.a1_in1k", "model.safetensors"))
    source["conv1.weight"] = source["conv1.weight"].sum(1, keepdim=True)
    for key, value in model.trunk.state_dict().items():
        # A batch norm follows every convolution, so its scale is free: take the one that Muon suits.
        value.copy_(
            source[key] * ((3 * value[0].numel()) ** -0.5 / source[key].std() if value.ndim == 4 else 1)
        )


def _varied(word: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A part of the word, a little askew, so that its spelling and its outline don't name the writer."""
    word = to_height(word)
    width = max(min(word.shape[1], 64), round(word.shape[1] * rng.uniform(0.6, 1)))
    matrix = np.array([[1, 0, -rng.integers(word.shape[1] - width + 1)], [0, 1, 0]], float)
    matrix += rng.normal(0, ((0.04, 0.03, 1), (0.01, 0.03, 1.5)))
    return cv2.warpAffine(word, matrix, (width, len(word)), flags=cv2.INTER_CUBIC, borderValue=(255,))


class Classifier(nn.Module):
    def __init__(self, evaluator: Evaluator, writers: list[list[Word]]) -> None:
        super().__init__()
        self.evaluator, self.writers = evaluator, writers
        self.head = nn.Linear(evaluator.size, len(writers), bias=False)

    def batch_loss(self, rng: np.random.Generator) -> Tensor:
        chances = np.sqrt([len(own) for own in self.writers])
        labels = rng.choice(len(chances), BATCH, p=chances / chances.sum())
        words = [self.writers[label][rng.integers(len(self.writers[label]))] for label in labels]
        views = np.stack([self.evaluator.view(_varied(word.image, rng), rng) for word in words])
        device = self.head.weight.device
        scores = self.head(self.evaluator(torch.from_numpy(views).to(device) / 255)).float()
        return F.cross_entropy(scores, torch.from_numpy(labels).to(device), label_smoothing=0.1)

    def accuracy(self, writers: list[list[Word]]) -> float:
        labels = [label for label, own in enumerate(writers) for _ in own]
        read = features(self.evaluator.eval(), [word.image for own in writers for word in own])
        self.train()
        return float(np.mean((read @ self.head.weight.detach().cpu().numpy().T).argmax(1) == labels))


def train_evaluator(
    recipe: EvaluatorRecipe, data: Path, target: Path, device: torch.device, log: Callable[[str], None]
) -> None:
    """Writes the weights with the best development accuracy to `target`."""
    torch.manual_seed(recipe.schedule.seed)
    evaluator = build_evaluator(recipe.config)
    if isinstance(evaluator, ResNet):
        _start_from_imagenet(evaluator)
    words = [like_the_test_words(word) for word in read_words(data, "iam-train") if word.split == "train"]
    first = Classifier(evaluator, [[words[i] for i in own] for own in by_writer(words).values()]).to(device)
    fit(first, first.batch_loss, recipe.schedule, target.with_suffix(".first.checkpoint"), log)

    writers = read_writers(data, val=False)
    second = Classifier(evaluator, [writer.train for writer in writers]).to(device)
    record = target.with_suffix(".best")  # so that a resumed run knows what to beat
    resumed = record.exists() and target.with_suffix(".checkpoint").exists()
    best = float(record.read_text()) if resumed else -1.0

    def keep_if_best(line: str) -> None:
        nonlocal best
        accuracy = second.accuracy([writer.development for writer in writers])
        log(f"{line}  development Top-1 {100 * accuracy:.1f}%")
        if accuracy >= best:
            best = accuracy
            save_weights(target, evaluator, recipe.config)
            record.write_text(str(best))

    schedule = replace(recipe.schedule, rate=0.6 * recipe.schedule.rate)
    fit(second, second.batch_loss, schedule, target.with_suffix(".checkpoint"), keep_if_best)
