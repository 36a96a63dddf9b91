import os
import socket

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image
from PySide6.QtCore import QThreadPool
from PySide6.QtGui import QInputDevice, QPointingDevice
from PySide6.QtWidgets import QMessageBox

from inkshield.files import resource

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_and_offline(tmp_path_factory, monkeypatch):
    """Every test gets a home of its own, and may not use the network."""

    def refuse(*_):
        pytest.fail("the network was used")

    monkeypatch.setenv("INKSHIELD_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.fixture(scope="session")
def letter():
    """Real handwriting on cream paper, in RGB."""
    with Image.open(resource("samples/letter-1921.jpg")) as image:
        return np.asarray(image)


@pytest.fixture(scope="session")
def ballpoint():
    """Five lines of a real 300 dpi scan, in grey."""
    with Image.open(resource("samples/ballpoint.webp")) as image:
        return np.asarray(image.convert("L"))


@pytest.fixture(scope="session")
def note(letter):
    """A few lines of the letter."""
    return letter[330:640, :640].copy()


@pytest.fixture
def note_file(note, tmp_path):
    path = tmp_path / "note.png"
    Image.fromarray(note).save(path, dpi=(150, 150))
    return path


@pytest.fixture(scope="session")
def stylus(qapp):
    abilities = QInputDevice.Capability.Position | QInputDevice.Capability.Pressure
    return QPointingDevice(
        "Test pen", 7, QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Pen, abilities, 1, 1
    )


@pytest.fixture
def answer(monkeypatch):
    """Answers the next questions, and returns the list of those asked."""

    def answer_with(name):
        asked = []
        monkeypatch.setattr(
            QMessageBox, "exec", lambda box: asked.append(box.text()) or getattr(QMessageBox, name)
        )
        return asked

    return answer_with


@pytest.fixture
def window(qtbot, answer):
    from inkshield_desktop.window import MainWindow

    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    qtbot.waitExposed(window)
    yield window
    answer("Discard")
    window.close()
    assert not any(pool.activeThreadCount() for pool in window.findChildren(QThreadPool))
    window.deleteLater()


@pytest.fixture(scope="session")
def hands():
    """28 real words from each of five writers whom the model never saw."""
    from inkshield import read_ink
    from inkshield.writers.demo import LABELS

    return {label: read_ink(resource(f"samples/demo-{label.lower()}.inkml")) for label in LABELS}


@pytest.fixture
def library(hands, tmp_path):
    """Four of them are enrolled, without their first eight words."""
    from inkshield import WriterLibrary

    with WriterLibrary(tmp_path / "writers.sqlite") as library:
        for name, words in list(hands.items())[:4]:
            library.enrol(name, words[8:])
        yield library


@pytest.fixture(scope="session")
def sign():
    """Makes up a signature: `sign(signer, attempt)`, or with `forged=True` a slower, looser imitation."""
    from inkshield import Sample

    def sign(signer, attempt, forged=False):
        hand, day = np.random.default_rng(signer), np.random.default_rng([signer, attempt, forged])
        looseness = 3 if forged else 1
        seconds = 2.4 * (1.7 if forged else 1) * day.normal(1, 0.03)
        clock = np.linspace(0, 1, round(100 * seconds))
        along = (
            clock + looseness * 0.006 * np.sin(np.outer(clock, [7, 13, 23]) + day.uniform(0, 7, 3)).sum(1) / 2
        )
        sizes = hand.uniform(15, 45, (5, 2)) * day.normal(1, 0.07 * looseness, (5, 2))
        phases = hand.uniform(0, 7, (5, 2)) + day.normal(0, 0.1 * looseness**0.5, (5, 2))
        turns = hand.uniform([2, 4, 6, 8, 10], [4, 6, 8, 10, 12])[:, None]
        xy = (sizes * np.sin(2 * np.pi * turns * along[:, None, None] + phases)).sum(1)
        xy[:, 0] += 600 * along
        pressure = 0.5 + 0.3 * np.sin(17 * along + phases[0, 0])
        points = np.column_stack([xy, 1000 * seconds * clock, pressure])
        return Sample.of([points[along < 0.45], points[along > 0.5]])

    return sign
