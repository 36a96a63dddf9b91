"""The Writer check in the real window, on tablet events."""

import numpy as np
import pypdfium2 as pdfium
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog
from typer.testing import CliRunner

from inkshield import WriterLibrary, read_ink, write_ink
from inkshield.cli import app
from inkshield.ink.sample import PRESSURE, TILT_X, TIME
from inkshield_desktop.examine.report import CaseDialog

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


@pytest.fixture(scope="session")
def stylus(qapp):
    abilities = QInputDevice.Capability.Position | QInputDevice.Capability.Pressure
    return QPointingDevice(
        "Test pen", 7, QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Pen, abilities, 1, 1
    )


@pytest.fixture
def settle(qtbot, window):
    return lambda: qtbot.waitUntil(lambda: window.examine.desk.idle, timeout=60_000)


@pytest.fixture
def examine(window, settle):
    window.workspaces[1].trigger()
    settle()
    return window.examine


@pytest.fixture
def write(examine, stylus):
    """Sends strokes at 200 events a second, stamped in 15 ms steps as on Windows."""

    def send(kind, point, buttons, clock):
        place, button = QPointF(*point), NONE if kind == QEvent.Type.TabletMove else LEFT
        event = QTabletEvent(
            kind, stylus, place, place, 0.6, 20, -5, 0, 0, 0, Qt.KeyboardModifier.NoModifier, button, buttons
        )
        event.setTimestamp(clock // 15 * 15)
        QApplication.sendEvent(examine.pad, event)
        assert event.isAccepted()

    def write(strokes):
        clock = 0
        for stroke in strokes:
            send(QEvent.Type.TabletMove, (1, 1), NONE, clock)  # hovering
            for index, point in enumerate(stroke):
                clock += 5
                send(QEvent.Type.TabletMove if index else QEvent.Type.TabletPress, point, LEFT, clock)
            send(QEvent.Type.TabletRelease, stroke[-1], NONE, clock)

    return write


def on_pad(words):
    return [
        s[:, :2] / 30 + (10 + 160 * (n % 4), 10 + 70 * (n // 4))
        for n, w in enumerate(words)
        for s in w.strokes
    ]


def test_the_pad_keeps_every_point_and_ignores_mouse_twins(qtbot, examine, write, hands):
    strokes = on_pad(hands["Alder"][:2])
    write(strokes)
    qtbot.mouseClick(examine.pad, LEFT, pos=QPoint(9, 9))
    sample = examine.pad.sample()
    assert np.array_equal(sample.points[:, :2], np.concatenate(strokes))
    assert (sample.tool, sample.device) == ("stylus", "Test pen")
    assert sample.points[0, [PRESSURE, TILT_X]] == pytest.approx([0.6, 20])
    assert set(np.diff(sample.points[:, TIME])) == {0, 15}  # as stamped
    examine.commands["undo"].trigger()
    examine.commands["clear"].trigger()
    assert examine.pad.sample() is None
    examine.commands["undo"].trigger()
    assert len(examine.pad.sample().lengths) == len(strokes) - 1


def test_mouse_ink_is_marked(qtbot, examine, settle):
    qtbot.mousePress(examine.pad, LEFT, pos=QPoint(20, 20))
    qtbot.mouseMove(examine.pad, QPoint(90, 40))
    qtbot.mouseRelease(examine.pad, LEFT, pos=QPoint(90, 40))
    settle()
    assert examine.panel.verdict.text() == "Too little ink"
    assert "mouse ink" in examine.panel.cautions.text()


def test_touch_writes_but_a_palm_does_not_spoil_pen_ink(examine, write, hands):
    screen = QTest.createTouchDevice()

    def touch():
        for act, x in (("press", 20), ("move", 60), ("release", 60)):
            sequence = QTest.touchEvent(examine.pad, screen, False)
            getattr(sequence, act)(0, QPoint(x, 30), examine.pad)
            sequence.commit()

    touch()
    assert examine.pad.sample().tool == "touch"
    strokes = on_pad(hands["Alder"][:1])
    write(strokes)
    touch()
    assert (examine.pad.sample().tool, len(examine.pad.sample().lengths)) == ("stylus", len(strokes))


def test_enrol_by_pen_then_check_rename_and_remove(examine, write, hands, settle, answer, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Ada", True))
    examine.commands["enrol"].trigger()
    seen = []
    for start in (8, 14, 20):
        write(on_pad(hands["Alder"][start : start + 6]))
        examine.enrolment.add.click()
        settle()
        seen.append((examine.enrolment.meter.value(), examine.enrolment.prompt.text()))
    assert 0 < seen[0][0] < seen[2][0]
    assert len({prompt for _, prompt in seen}) == 3
    examine.enrolment.done.click()

    write(on_pad(hands["Alder"][:8]))
    settle()
    assert examine.panel.verdict.text() == "Ada"
    assert [len(view.samples) for view in examine.comparison.views] == [1, 3]
    assert np.nanmax(examine.comparison.curves[0][0].getData()[1]) > 1
    assert examine.panel.marker.getData()[0][0] == examine.desk.candidate.score

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Ada L.", True))
    examine.commands["rename"].trigger()
    settle()
    assert examine.panel.verdict.text() == "Ada L."
    answer("Yes")
    examine.commands["remove"].trigger()
    settle()
    assert (examine.desk.writers, examine.desk.known) == ([], ())


def test_a_line_that_is_being_stored_survives_closing(window, examine, write, hands, answer):
    examine.enrolment.begin("Ada")
    write(on_pad(hands["Alder"][:4]))
    answer("Cancel")
    assert not window.close()
    examine.enrolment.add.click()
    assert window.close()
    with WriterLibrary() as library:
        assert len(library.samples("Ada")) == 1


def test_the_demo_works_at_once_and_stays_out_of_the_library(examine, settle):
    for command, verdict in ((examine.demos[1], "Birch"), (examine.demos[-1], "None of the enrolled")):
        command.trigger()
        settle()
        assert examine.panel.verdict.text() == verdict
    assert not examine.commands["enrol"].isEnabled()
    view = examine.comparison.views[0]
    still = view.grab().toImage()
    examine.comparison.replay.trigger()
    assert view.grab().toImage() != still
    with WriterLibrary() as library:
        assert library.writers() == []


def test_a_case_report_and_the_ink_are_saved(examine, settle, tmp_path, monkeypatch):
    examine.demos[0].trigger()
    settle()

    def fill_in(dialog):
        dialog.reference.setText("<i>27/114</i>")
        dialog.examiner.setText("Kim Ø")
        return True

    monkeypatch.setattr(CaseDialog, "exec", fill_in)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "case"), ""))
    examine.panel.report.click()
    examine.commands["save_ink"].trigger()
    settle()
    text = " ".join(
        " ".join(page.get_textpage().get_text_range().split())
        for page in pdfium.PdfDocument(tmp_path / "case.pdf")
    )
    first = read_ink(tmp_path / "case.inkml")[0]
    for expected in (
        "<i>27/114</i>",
        "Kim Ø",
        "Alder wrote the questioned ink",
        "skilled forgery",
        first.sha256[:32],
    ):
        assert expected in text


def test_files_are_enrolled_and_checked_and_a_bad_one_is_named(window, examine, hands, settle, tmp_path):
    write_ink(tmp_path / "known.inkml", hands["Cedar"][8:])
    write_ink(tmp_path / "unknown.inkml", hands["Cedar"][:8])
    (tmp_path / "bad.svc").write_text("junk")
    examine.desk.enrol_files("Cy", [tmp_path / "known.inkml"])
    examine.desk.ask_files([tmp_path / "unknown.inkml"])
    settle()
    assert examine.panel.verdict.text() == "Cy"
    examine.desk.ask_files([tmp_path / "bad.svc"])
    settle()
    assert window.banner.message.text().startswith("bad.svc: ")


@pytest.mark.parametrize(
    "name", ["""O'Neil"; DROP TABLE writers; --""", "<b>&amp; {0} %s [red]", "=1+2 Zoë 🖋"]
)
def test_names_and_notes_stay_text(window, examine, hands, settle, tmp_path, monkeypatch, name):
    write_ink(tmp_path / "known.inkml", hands["Cedar"][8:])
    examine.desk.enrol_files(name, [tmp_path / "known.inkml"])
    examine.desk.ask(hands["Cedar"][:8])
    settle()
    assert name in examine.panel.verdict.text()
    assert examine.panel.verdict.textFormat() == Qt.TextFormat.PlainText
    assert name in CliRunner().invoke(app, ["writers", "list"]).stdout

    monkeypatch.setattr(CaseDialog, "exec", lambda dialog: dialog.notes.setPlainText(f"Seen {name}") or True)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "case.pdf"), ""))
    examine.panel.report.click()
    settle()
    text = " ".join(pdfium.PdfDocument(tmp_path / "case.pdf")[0].get_textpage().get_text_range().split())
    printed = name.removesuffix(" 🖋")  # an emoji needs a font that not every system has
    assert f"H1: {printed}" in text and f"Seen {printed}" in text
