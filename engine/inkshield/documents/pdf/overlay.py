"""New ink as a transparent picture, to lay over a page whose vector ink was removed."""

from __future__ import annotations

import cv2
import numpy as np
import pikepdf
from pikepdf import Stream

from inkshield.documents.encoding import Encoding
from inkshield.documents.page import Page
from inkshield.documents.pdf import pictures
from inkshield.documents.pdf.carriers import SAME_SHADE, grown


def new_overlay(
    pdf: pikepdf.Pdf, after: Page, base: np.ndarray, region: np.ndarray, encoding: Encoding
) -> tuple[Stream, np.ndarray] | None:
    """A transparent picture that makes `base` look like `after` within the region, and its corners."""
    wanted, ground = np.broadcast_arrays(np.atleast_3d(after.look), np.atleast_3d(base))
    # Faint differences count only beside new strokes. Elsewhere they could be a ghost of the old ones.
    strong = (np.maximum(wanted, ground) - np.minimum(wanted, ground)).max(2) >= SAME_SHADE
    shown = grown(strong & region, 1)
    x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
    if not width:
        return None
    window = np.s_[y : y + height, x : x + width]
    under = ground[shown].astype(np.float32)
    change = wanted[shown] - under
    cover = np.ceil(255 * (abs(change) / np.maximum(np.where(change < 0, under, 255 - under), 1)).max(1))
    alpha, colours = np.zeros((height, width), np.uint8), np.zeros((height, width, under.shape[1]), np.uint8)
    alpha[shown[window]] = cover
    seen = under + change * 255 / np.maximum(cover, 1)[:, None]
    colours[shown[window]] = (seen * (cover > 0)[:, None]).round().clip(0, 255)
    layer = Page(colours if colours.shape[2] == 3 else colours[..., 0], alpha).shrunk(encoding.shrink)
    assert layer.alpha is not None
    picture = pictures.lossless_picture(pdf, layer.pixels)
    picture.SMask = pictures.lossless_picture(pdf, layer.alpha)
    return picture, np.array([(x, y), (x + width, y + height)], float)
