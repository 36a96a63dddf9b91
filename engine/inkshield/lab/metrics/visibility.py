"""How far protected words are from clean ones: the paper's measures of stealth."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from skimage.metrics import structural_similarity

from inkshield.lab.options import BenchOptions
from inkshield.protection.shield.lpips_vgg import TRUNK, Lpips, load_lpips

FOREGROUND = 0.92  # the paper's test for ink
NEAR = 4  # pixels from ink


def load_trunks(setup: BenchOptions) -> dict[str, Lpips]:
    trunks = {"VGG": load_lpips(TRUNK.fetch(lambda _: None), setup.device)}
    if setup.alexnet:
        weights = torch.load(setup.alexnet, weights_only=True)
        trunks["Alex"] = Lpips(
            "alex", {k.removeprefix("features."): t for k, t in weights.items()}, setup.device
        )
    return trunks


@torch.no_grad()
def mean_lpips(
    measure: Lpips, clean: Sequence[np.ndarray], protected: Sequence[np.ndarray], device: torch.device
) -> float:
    def tensor(word: np.ndarray) -> torch.Tensor:
        wide = np.pad(word, ((0, 0), (0, max(0, 32 - word.shape[1]))), constant_values=255)
        return torch.from_numpy(wide)[None, None].to(device) / 255

    return float(
        np.mean([measure(tensor(a))(tensor(b)).item() for a, b in zip(clean, protected, strict=True)])
    )


def pixel_measures(clean: Sequence[np.ndarray], protected: Sequence[np.ndarray]) -> dict[str, str]:
    rows = []
    for before, after in zip(clean, protected, strict=True):
        a, b = before / 255, after / 255
        change, paper = abs(a - b), a >= FOREGROUND
        far = (
            cv2.dilate(
                (~paper).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * NEAR + 1,) * 2)
            )
            == 0
        )
        energy = max(np.square(change).sum(), 1e-9)
        background = change[paper].sum() / max(1, paper.sum()), 100 * np.square(change[paper]).sum() / energy
        ssim = structural_similarity(a, b, data_range=1, gaussian_weights=True, use_sample_covariance=False)
        rows.append([10 * np.log10(a.size / energy), ssim, *background, (change[far] > 0).sum(), far.sum()])
    psnr, similarity, absolute, share, changed, far_pixels = np.mean(rows, 0)
    return {
        "PSNR": f"{psnr:.1f}",
        "SSIM": f"{similarity:.3f}",
        "BgAbs": f"{absolute:.4f}",
        "BgE %": f"{share:.1f}",
        "far paper changed %": f"{100 * changed / far_pixels:.1f}",
    }
