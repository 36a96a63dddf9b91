"""Groups the finder's ink into words."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from inkshield.analysis.box import Box
from inkshield.analysis.finding import InkMaps
from inkshield.analysis.labels import connected, nearest

# Probabilities, of 255.
STROKE = 70
CORE = 115
ANY_MARK = 100
HINT = 20  # what a small mark beside a word must reach on average
FIRM = 140  # what a stroke outside every core must reach on average

# A word's confidence is the mean of two probabilities: that it is handwriting, and that it has a word's core.
CERTAIN = 0.75
SURE = 0.6
POSSIBLE = 0.5
LETTER = 0.3  # this is enough right beside a word
LETTER_GAP = 0.5  # word heights
ROW = 4  # usual word heights: so long a row of likely letters is possible writing too
PIECE_GAP, LONGEST = 0.16, 8  # usual word heights: between two pieces of one word, and along it
WORDLIKE = 1.5  # usual word heights: a doubtful mark shorter than this is a dash or an arrow's head
LONE_WORD = 2.0  # likewise, in its own heights, on a page with no other writing

SMALLEST_CORE = 5  # pixels at half the working size
FEWEST_PIXELS = 25  # of ink, at the working size
REACH = 1.6  # core thicknesses: how far from its core a word's dots and commas lie
BESIDE = 0.7  # word heights: how far from its strokes those may reach
SHARED = 0.2  # a stroke is cut between words if this much of it is nearer to another
OWN_DIRECTION = 2.0  # the log odds by which a word must differ from its page's direction


@dataclass(frozen=True)
class Group:
    label: int
    box: Box  # in working pixels
    turns: int  # 0 if it is level, and 1 if it is sideways
    confidence: float


def group_words(maps: InkMaps) -> tuple[np.ndarray, list[Group]]:
    """Each working pixel's word (0 for none), and the words from the top of the page down."""
    labels = _label_ink(maps)
    groups = _candidates(maps, labels)
    if all(group.confidence < CERTAIN for group in groups):
        groups = [group for group in groups if not _is_in_printed_word(maps, group)]
    sure = [group for group in groups if group.confidence >= SURE]
    height = float(np.median([min(group.box[2:]) for group in sure] or [0]))
    owners = np.zeros(labels.max() + 1, np.int32)
    owners[[group.label for group in sure]] = [group.label for group in sure]
    doubtful = [group for group in groups if group.confidence < SURE]
    # A letter that stands a little apart has no core of its own. Twice, since such letters come in rows.
    for _ in range(2):
        settled = [group for group in groups if owners[group.label]]
        for group in (group for group in doubtful if not owners[group.label]):
            if neighbour := _next_on_its_line(group, settled, height):
                owners[group.label] = owners[neighbour.label]
    for group in (group for group in doubtful if not owners[group.label]):
        length, tall = np.array(sorted(group.box[2:], reverse=True)) / (height or min(group.box[2:]))
        is_row = group.confidence >= LETTER and length >= ROW and 0.6 < tall < 1.5 and height > 0
        is_word = group.confidence >= POSSIBLE and length >= (WORDLIKE if sure else LONE_WORD)
        owners[group.label] = group.label * (is_row or is_word)
    owners = _joined_pieces(sure, height, len(owners))[owners]
    labels, groups = owners[labels], [group for group in groups if owners[group.label] == group.label]
    _add_small_marks(maps, labels, groups)
    windows = ndimage.find_objects(labels)
    groups = [replace(group, box=_box_of(windows[group.label - 1])) for group in groups]
    return labels, sorted(groups, key=lambda group: (group.box.y, group.box.x))


def _candidates(maps: InkMaps, labels: np.ndarray) -> list[Group]:
    found = []
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        if window is None:
            continue
        box = _box_of(window)
        rows, columns = np.add(np.nonzero(labels[window] == label), [[box.y], [box.x]])
        ink, core = maps.ink[rows, columns], maps.cores[rows // 2, columns // 2]
        # A stroke's soft edges lower every word's mean, so only its stronger half counts.
        confidence = float(np.mean(ink[ink >= np.median(ink)]) + np.percentile(core, 85)) / 510
        if len(ink) >= FEWEST_PIXELS:
            scores = maps.turns[rows // 8, columns // 8].mean(0).reshape(2, 2).max(0)
            found.append((label, box, scores * min(1, max(box[2:]) / min(box[2:]) / 2.5), confidence))
    usual = np.argmax(sum(np.exp(scores) for _, _, scores, sure in found if sure >= SURE))
    prior = OWN_DIRECTION * np.roll([1, 0], usual)
    return [Group(label, box, int(np.argmax(scores + prior)), sure) for label, box, scores, sure in found]


def _joined_pieces(words: list[Group], usual_height: float, count: int) -> np.ndarray:
    """The label that each label becomes. Pieces of one word must move as one, or a gap would open in it."""
    becomes = np.arange(count, dtype=np.int32)
    level = sorted((word for word in words if not word.turns), key=lambda word: word.box.x)
    boxes = np.array([word.box for word in level]).reshape(-1, 4)
    starts = boxes[:, 0].copy()  # of the whole word that each is a piece of
    for index, (x, y, width, height) in enumerate(boxes):
        left, top, wide, tall = boxes[:index].T
        beside = np.minimum(top + tall, y + height) - np.maximum(top, y) > 0.6 * np.minimum(tall, height)
        fits = beside & (abs(x - left - wide) < PIECE_GAP * usual_height)
        for before in np.flatnonzero(fits & (x + width - starts[:index] < LONGEST * usual_height))[:1]:
            becomes[level[index].label], starts[index] = becomes[level[before].label], starts[before]
    return becomes


def _is_in_printed_word(maps: InkMaps, group: Group) -> bool:
    """Whether it is a single sign, no taller than the print beside it. A tick overshoots its box."""
    box = group.box
    beside = box.grown(3 * box.height // 2, 0).window
    printed = (maps.marks[beside] > 200) & (maps.ink[beside] < STROKE)
    is_beside = printed.sum() > 0.4 * np.count_nonzero(maps.ink[box.window] > STROKE)
    return bool(box.width < box.height and is_beside and printed.any(1).mean() > 0.8)


def _next_on_its_line(group: Group, words: list[Group], usual_height: float) -> Group | None:
    """The nearest word that the group could be a letter of."""
    if not words or group.confidence < LETTER:
        return None
    boxes, along = np.array([word.box for word in words]), np.array([word.turns for word in words])
    low, size = np.array(group.box[:2]), np.array(group.box[2:])
    gaps = np.maximum(boxes[:, :2] - low - size, low - boxes[:, :2] - boxes[:, 2:])
    index = np.arange(len(words))
    gap, level, tall = gaps[index, along], -gaps[index, 1 - along], size[1 - along]
    height = np.maximum(boxes[index, 3 - along], usual_height)
    widest = LETTER_GAP * height * (2 if group.confidence >= 0.9 * POSSIBLE else 1)
    fits = (gap < widest) & (level > 0.45 * tall) & (tall < 1.6 * height)
    return words[int(np.where(fits, gap, np.inf).argmin())] if fits.any() else None


def _box_of(window: tuple[slice, slice]) -> Box:
    rows, columns = window
    return Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


def _add_small_marks(maps: InkMaps, labels: np.ndarray, groups: list[Group]) -> None:
    """Gives each word, in place, the dots, accents, bars and tails beside it that the finder half doubted.

    A mark counts only if all of it is near words, so a rule or a drawn line, which runs on, never does.
    """
    if not groups:
        return
    left = (cv2.add(maps.ink, maps.marks) > ANY_MARK) & (maps.ink > HINT / 3) & (labels == 0)
    drawn = (maps.marks > 200) & (cv2.dilate((labels > 0).view(np.uint8), np.ones((5, 5))) == 0)
    count, pieces = connected(left | drawn)
    heights = np.zeros(labels.max() + 1)
    heights[[group.label for group in groups]] = [min(group.box[2:]) for group in groups]
    distances, words = nearest(cv2.dilate(labels.astype(np.float32), np.ones((2, 2)))[1::2, 1::2].astype(int))
    rows, columns = np.nonzero(pieces)
    piece, half = pieces[rows, columns], (rows // 2, columns // 2)
    word = words[half]
    far = np.bincount(piece, 2 * distances[half] > BESIDE * heights[word], count)
    hinted = np.bincount(piece, maps.ink[rows, columns] - np.float32(HINT), count) > 0
    owner, order = np.zeros(count, int), np.argsort(-distances[half])
    owner[piece[order]] = word[order]
    labels[rows, columns] = (owner * (hinted & (far == 0)))[piece]


def _label_ink(maps: InkMaps) -> np.ndarray:
    """A stroke goes to the nearest core. Strokes with no core near them form words of their own."""
    count, cores, stats, _ = cv2.connectedComponentsWithStats(
        (maps.cores > CORE).view(np.uint8), connectivity=4
    )
    areas = stats[:, cv2.CC_STAT_AREA]
    thickness = areas / stats[:, 2:4].max(1).clip(1)
    distances, words = nearest(cores * (areas >= SMALLEST_CORE).take(cores.astype(int)))

    pieces, strokes = connected(maps.ink > STROKE)
    rows, columns = np.nonzero(strokes)
    stroke, half = strokes[rows, columns], (rows // 2, columns // 2)
    word = words[half]
    is_near = (word > 0) & (distances[half] < REACH * thickness[word] + 2)
    attached = np.bincount(stroke, is_near, pieces) > 0

    # Votes for each pair of a stroke and a word. A stroke is shared only between cores that it enters.
    pairs, pair_of, votes = np.unique(
        stroke * np.int64(count) + word, return_inverse=True, return_counts=True
    )
    winner, order = np.zeros(pieces, int), np.argsort(votes)
    winner[pairs[order] // count] = pairs[order] % count
    enters = np.bincount(pair_of, distances[half] == 0, len(pairs)) > SHARED * votes
    word = np.where(enters[pair_of], word, winner[stroke])

    is_firm = np.bincount(stroke, maps.ink[rows, columns] - np.float32(FIRM), pieces) > 0
    in_word = np.bincount(stroke, distances[half] < 0.4 * thickness[word], pieces) > 0
    loose = ~attached[stroke]
    stray = np.zeros((len(strokes) // 8 + 1, strokes.shape[1] // 8 + 1), np.uint8)
    stray[rows[loose] // 8, columns[loose] // 8] = 1
    clusters = connected(cv2.dilate(stray, np.ones((1, 3), np.uint8)))[1]
    labels = np.zeros(strokes.shape, np.int32)
    word = np.where(loose, count + clusters[rows // 8, columns // 8], word)
    labels[rows, columns] = word * (is_firm | in_word | ~attached)[stroke]
    return labels
