"""Toy data sets, with writers made up from OpenCV's fonts."""

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from matplotlib import get_data_path
from typer.testing import CliRunner

from inkshield.analysis import analyse
from inkshield.cli import app
from inkshield.documents import Page
from inkshield.lab.data import lettering
from inkshield.lab.data.inking import WORD_SETS

TEXTS = ("ink", "pen", "quill", "paper")


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path)


def written(text, writer):
    image = np.full((48, 120), 255, np.uint8)
    return cv2.putText(image, text, (2, 34), cv2.FONT_HERSHEY_SIMPLEX, 1, 60 * writer, 1 + writer)


def write_data(folder):
    """Three writers in each set of words, and one looping pen in each set of trajectories."""
    (folder / "words").mkdir()
    sets = {
        "iam-train": "train",
        "iam-test": "test",
        "csafe": "train",
        "hdbpmn": "test",
        "copiste-lines": "test",
    }
    for name, split in sets.items():
        rows = [
            {
                "writer": f"{name}-{writer}",
                "split": split,
                "page": f"ex{page % 2}",
                "text": text,
                "scan_height": 48,
            }
            | {"image": cv2.imencode(".png", written(text, writer))[1].tobytes()}
            for writer in range(3)
            for page in range(4)
            for text in TEXTS
        ]
        pq.write_table(pa.Table.from_pylist(rows), folder / "words" / f"{name}.parquet")
    (folder / "pen").mkdir()
    turns = np.linspace(0, 20, 90)
    loops = {
        "x": list(8 * turns + 20 * np.cos(turns)),
        "y": list(30 * np.sin(turns)),
        "stroke_lengths": [89, 1],
    }
    loops |= {
        "t_ms": list(range(0, 900, 10)),
        "rate_hz": 100.0,
        "pressure": [500] * 90,
        "session": "",
        "device": "pad",
    }
    for name in (*WORD_SETS, "iam-ondb", "digilets", "chinese-107"):
        kind = "word" if name in WORD_SETS else "character"
        rows = [
            loops | {"writer": name, "split": split, "kind": kind, "text": text}
            for split in ("train", "test")
            for text in ("lll", "eee", "a whole line", *("0123456789" if kind == "character" else ()))
        ]
        pq.write_table(pa.Table.from_pylist(rows), folder / "pen" / f"{name}.parquet")
    (folder / "words" / "oov-words.txt").write_text("lips\nmaple\nstick\n")
    return folder


@pytest.fixture
def pages(data, ballpoint, monkeypatch):
    """A real line of writing, marked as a photo and as a scan of the made-up writers."""
    line = ballpoint[:130, :900]
    boxes = [word.box for word in analyse(Page(line)).words]
    names = {
        "photos": ["hdbpmn-0_test_ex0.png", "hdbpmn-1_train_ex0.png"],
        "pages": ["negative_printed_receipt.png"],
    }
    for folder, own in names.items():
        (data / folder).mkdir()
        rows = ["\t".join(map(str, (name, "iam-test-0", *box, "word"))) for name in own for box in boxes]
        (data / folder / "word-boxes.tsv").write_text(
            "\n".join(["file\twriter\tx\ty\twidth\theight\ttext", *rows])
        )
        for name in own:
            cv2.imwrite(str(data / folder / name), line)
    monkeypatch.setattr(lettering, "findSystemFonts", lambda: [f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf"])
    return data


@pytest.fixture
def lab():
    return lambda *arguments: CliRunner().invoke(app, ["lab", *map(str, arguments)], catch_exceptions=False)
