"""Pictures in which each pixel holds the number of the thing that it belongs to, or 0."""

from __future__ import annotations

import cv2
import numpy as np


def connected(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """The count of labels, with 0, and a label for each connected piece of an 8-bit or boolean mask."""
    return cv2.connectedComponents(mask.view(np.uint8))


def nearest(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance to a labelled one, and that one's label. All are 0 if there is none."""
    distances, numbers = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    # OpenCV numbers the labelled pixels in reading order.
    return distances, np.concatenate([[0], labels[labels > 0]])[np.asarray(numbers, int)]
