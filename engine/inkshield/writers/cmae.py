"""Contrastive masked autoencoders (CMAE): one model, in the paper's configuration and the embedded one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inkshield.writers.curve import fit_curve
from inkshield.writers.features import PADDING, SHAPE_CHANNELS, paper_features, reading_step, shape_features
from inkshield.writers.path import even_path

TEMPERATURE = 0.1
WINDOWS_A_BATCH = 32
UNSEEN = -1e4  # an attention logit


@dataclass(frozen=True)
class CmaeConfig:
    """The defaults are the paper's."""

    raw_points: bool = True  # the paper's input, or `shape_features`
    points: int = 800  # the most that the encoder reads at once
    patch: int = 5
    convolutions: int = 0  # between neighbouring patches; without them, positions are added
    width: int = 512
    depth: int = 8
    heads: int = 8
    expansion: int = 4
    decoder_width: int = 256
    decoder_depth: int = 8
    embedding: int = 128
    discriminator_width: int = 512
    discriminator_depth: int = 2  # 0 for none
    mask: float = 0.15
    reconstruction: float = 0.5  # Eq. 5's lambda

    @property
    def channels(self) -> int:
        return 2 if self.raw_points else SHAPE_CHANNELS

    def features(self, points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Of ink that is known to be upright, as in training."""
        if self.raw_points:
            return paper_features(points[:, :2], lengths)
        curve = fit_curve(points, lengths)
        return shape_features(even_path(curve, reading_step(curve)))

    def pack(self, rows: Sequence[Sequence[np.ndarray]], patches: int) -> tuple[Tensor, Tensor]:
        """Lays pieces of ink along rows, a blank patch apart, and cuts off what doesn't fit.

        Gives the patches (rows, patches, values) and each one's piece, from 1; padding is piece 0.
        """
        points = np.zeros((len(rows), patches * self.patch, self.channels), np.float32)
        if self.raw_points:
            points[:] = PADDING
        pieces = np.zeros((len(rows), patches), np.int64)
        for index, row in enumerate(rows):
            start = 0
            for number, piece in enumerate(row, 1):
                piece = piece[: max(0, patches - start) * self.patch]
                points[index, start * self.patch :][: len(piece)] = piece
                end = start - (-len(piece) // self.patch)
                pieces[index, start:end] = number
                start = end + 1
        return torch.from_numpy(points).view(len(rows), patches, -1), torch.from_numpy(pieces)


PAPER = CmaeConfig()
EMBEDDED = CmaeConfig(
    raw_points=False,
    points=192,
    patch=4,
    convolutions=5,
    width=160,
    depth=1,
    heads=4,
    expansion=2,
    decoder_width=48,
    decoder_depth=1,
    embedding=192,
    discriminator_width=128,
    discriminator_depth=1,
    mask=0.05,
    reconstruction=0.1,
)


def positions(count: int, width: int, device: torch.device) -> Tensor:
    angles = torch.arange(count, device=device)[:, None] / 1e4 ** torch.linspace(
        0, 1, width // 2, device=device
    )
    return torch.cat([angles.sin(), angles.cos()], 1)


class Block(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, width: int, heads: int, expansion: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), mlp(width, expansion * width, width))

    def forward(self, x: Tensor, bias: Tensor, wanted: int | None = None) -> Tensor:
        """`bias` is added to the attention's logits. Only the first `wanted` places are worked out."""
        query, key, value = self.qkv(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # Spelt out, since the fused kernel's backward pass is slow on short sequences on a CPU.
        scores = query[:, :, :wanted] @ key.mT * query.shape[-1] ** -0.5
        weights = (scores + bias.to(scores.dtype)).softmax(-1)
        x = x[:, :wanted] + self.out((weights @ value).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


def _with_neighbours(x: Tensor) -> Tensor:
    """Each patch beside the one before and the one after, which makes a linear layer a convolution."""
    padded = F.pad(x, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], x, padded[:, 2:]], 2)


def _attention(pieces: Tensor, present: Tensor) -> Tensor:
    """A patch attends to those of its own piece that are present."""
    return torch.where((pieces[:, :, None] == pieces[:, None]) & present[:, None], 0, UNSEEN)[:, None]


class Encoder(nn.Module):
    """Eq. 1. Hidden patches are blanked and never attended to, which leaves them out but keeps a tensor."""

    def __init__(self, config: CmaeConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(config.patch * config.channels * (3 if config.convolutions else 1), width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(config.convolutions))
        self.blocks = nn.ModuleList(Block(width, config.heads, config.expansion) for _ in range(config.depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, patches: Tensor, pieces: Tensor, visible: Tensor) -> Tensor:
        x = patches * visible[..., None]
        if self.convolutions:
            x = self.embed(_with_neighbours(x)).relu()
            real = (pieces > 0)[..., None].to(x.dtype)
            for convolution in self.convolutions:
                x = x + convolution(_with_neighbours(F.layer_norm(x, x.shape[2:]) * real)).relu()
        else:
            x = self.embed(x) + positions(x.shape[1], self.embed.out_features, x.device)
        bias = _attention(pieces, visible)
        for block in self.blocks:
            x = block(x, bias)
        return self.norm(x)


class Decoder(nn.Module):
    """Eq. 2: rebuilds patches from the visible ones' features and a learned token for each hidden one."""

    def __init__(self, config: CmaeConfig) -> None:
        super().__init__()
        width = config.decoder_width
        self.embed = nn.Linear(config.width, width)
        self.hidden = nn.Parameter(torch.zeros(width))
        self.blocks = nn.ModuleList(
            Block(width, config.heads, config.expansion) for _ in range(config.decoder_depth)
        )
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, config.patch * config.channels))

    def forward(self, features: Tensor, pieces: Tensor, visible: Tensor) -> Tensor:
        x = torch.where(visible[..., None], self.embed(features), self.hidden)
        x = x + positions(x.shape[1], x.shape[2], x.device)
        bias = _attention(pieces, pieces > 0)
        for block in self.blocks:
            x = block(x, bias)
        return self.out(x)


class Discriminator(nn.Module):
    """Eq. 4: transformer blocks over two inks' patches end to end, so that each attends to the other.

    Beyond the paper, it is also told how like each questioned patch its nearest known one is.
    """

    def __init__(self, config: CmaeConfig) -> None:
        super().__init__()
        width = config.discriminator_width
        self.to_codes = nn.Linear(config.width, width)
        self.sides = nn.Parameter(0.1 * torch.randn(2, width))  # tells a patch which ink it is in
        self.blocks = nn.ModuleList(Block(width, config.heads, 2) for _ in range(config.discriminator_depth))
        self.out = nn.Sequential(nn.LayerNorm(width), mlp(width, width, 1))
        # Weights: the nearest cosine, the log of the known amount (more finds nearer by chance), and 1.
        self.matching = nn.Parameter(torch.tensor([1.5, -0.05, -0.35]))

    def codes(self, features: Tensor) -> Tensor:
        """Unit vectors (..., size) for the encoder's features."""
        return F.normalize(self.to_codes(features).float(), dim=-1)

    def forward(self, questioned: Tensor, shares: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """The log odds (pairs,) of one writer, from codes (pairs, patches, size) and each patch's weight."""
        cosines = (questioned @ known.mT).float() + UNSEEN * (1 - present[:, None])
        gain, chance, offset = 10 * self.matching
        matched = gain * cosines.amax(2) + chance * present.sum(1, keepdim=True).log() + offset
        size = questioned.shape[2] ** 0.5
        x = torch.cat([size * questioned + self.sides[0], size * known + self.sides[1]], 1)
        bias = torch.cat([shares, present], 1).log().clamp(min=UNSEEN)[:, None, None]
        for block in self.blocks:
            x = block(x, bias, questioned.shape[1] if block is self.blocks[-1] else None)
        return pool(self.out(x) + matched[..., None], shares)[:, 0]


def hide(pieces: Tensor, share: float) -> Tensor:
    """Picks that share of each row's unpadded patches, and always leaves one visible."""
    real = pieces > 0
    order = torch.rand(pieces.shape, device=pieces.device).masked_fill(~real, 2).argsort(1).argsort(1)
    count = real.sum(1, keepdim=True)
    return order < (count * share).round().minimum(count - 1)


def pool(features: Tensor, visible: Tensor) -> Tensor:
    return (features.float() * visible[..., None]).sum(1) / visible.sum(1, keepdim=True)


def contrastive_loss(embeddings: Tensor, writers: Tensor) -> Tensor:
    """The supervised contrastive loss over Eq. 3's cosines."""
    with torch.autocast(embeddings.device.type, enabled=False):
        unit = F.normalize(embeddings.float(), dim=1)
        itself = torch.eye(len(unit), dtype=torch.bool, device=unit.device)
        chances = (unit @ unit.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
        same = (writers[:, None] == writers) & ~itself
        return -((chances * same).sum(1) / same.sum(1).clamp(min=1)).mean()


class Cmae(nn.Module):
    def __init__(self, config: CmaeConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder, self.decoder = Encoder(config), Decoder(config)
        self.projector = mlp(config.width, 2 * config.width, config.embedding)
        self.discriminator = Discriminator(config) if config.discriminator_depth else None

    def pretraining_loss(self, patches: Tensor, pieces: Tensor, writers: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 5, and the features (rows, patches, width) that it came from, with 0 for hidden patches."""
        weight = self.config.reconstruction
        hidden = hide(pieces, self.config.mask)
        visible = (pieces > 0) & ~hidden
        features = self.encoder(patches, pieces, visible)
        loss = (1 - weight) * contrastive_loss(self.projector(pool(features, visible)), writers)
        if weight and hidden.any():
            rebuilt = self.decoder(features, pieces, visible)
            loss = loss + weight * F.mse_loss(rebuilt[hidden].float(), patches[hidden])
        return loss, features * visible[..., None]

    @torch.no_grad()
    def read(self, inks: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The encoder's features (patches, width) of each ink. Long ink is read in windows."""
        config, device = self.config, self.encoder.norm.weight.device
        parted = [np.array_split(ink, -(-len(ink) // config.points)) for ink in inks]
        windows = [window for own in parted for window in own]
        sizes = [-(-len(window) // config.patch) for window in windows]
        order, read = np.argsort(sizes, kind="stable"), dict[int, np.ndarray]()
        for start in range(0, len(order), WINDOWS_A_BATCH):
            batch = order[start : start + WINDOWS_A_BATCH]
            patches, pieces = (
                t.to(device) for t in config.pack([[windows[i]] for i in batch], sizes[batch[-1]])
            )
            features = self.encoder(patches, pieces, pieces > 0).float().cpu().numpy()
            read |= {index: own[: sizes[index]] for index, own in zip(batch, features, strict=True)}
        ends = np.cumsum([len(own) for own in parted])
        return [
            np.concatenate([read[index] for index in range(end - len(own), end)])
            for own, end in zip(parted, ends, strict=True)
        ]

    @torch.no_grad()
    def codes(self, features: np.ndarray) -> np.ndarray:
        """What `judge` takes, for a result of `read`: (patches, size) in half precision."""
        if not self.discriminator:
            return np.zeros((len(features), 0), np.float16)
        codes = self.discriminator.codes(torch.from_numpy(features).to(self.encoder.norm.weight))
        return codes.half().cpu().numpy()

    @torch.no_grad()
    def judge(self, questioned: np.ndarray, shares: np.ndarray, known: Sequence[np.ndarray]) -> np.ndarray:
        """The log odds (known,) that each known ink's writer wrote the questioned one, from their codes."""
        assert self.discriminator

        def batched(values: np.ndarray) -> Tensor:
            return torch.tensor(values).to(self.encoder.norm.weight)[None]

        asked = batched(questioned), batched(shares)
        odds = [self.discriminator(*asked, batched(own), batched(np.ones(len(own)))) for own in known]
        return torch.cat(odds).cpu().numpy()
