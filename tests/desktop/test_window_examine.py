"""The Writer check in the real window, on tablet events."""

import hashlib
from functools import partial

import numpy as np
import pypdfium2 as pdfium
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QTabletEvent, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLabel
from typer.testing import CliRunner

from inkshield import WriterLibrary, read_ink, write_ink
from inkshield.cases.case import Case
from inkshield.cli import app
from inkshield.ink.sample import PRESSURE, TILT_X, TIME
from inkshield_desktop.examine.forms import Form
from inkshield_desktop.window import MainWindow

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


@pytest.fixture
def settle(qtbot, window):
    return lambda: qtbot.waitUntil(lambda: window.examine.session.idle, timeout=60_000)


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
    examine.commands["keep"].trigger()
    settle()
    assert examine.comparison.isVisible() and not examine.pad.isVisible()
    assert [len(samples) for samples in examine.session.state.view.samples] == [1, 3]
    assert np.nanmax(examine.comparison.curves[0][0].getData()[1]) > 1
    assert examine.panel.marker.getData()[0][0] == examine.session.state.candidate.score

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Ada L.", True))
    examine.commands["rename"].trigger()
    settle()
    assert examine.panel.verdict.text() == "Ada L."
    answer("Yes")
    examine.commands["remove"].trigger()
    settle()
    assert (examine.session.state.writers, examine.session.state.view.inks[1]) == ([], None)


@pytest.fixture
def files(tmp_path):
    """Writes each ink to a file of that name, and returns the paths."""

    def files(**inks):
        for name, samples in inks.items():
            write_ink(tmp_path / f"{name}.inkml", samples)
        return [tmp_path / f"{name}.inkml" for name in inks]

    return files


@pytest.fixture
def run(examine, settle, tmp_path, monkeypatch):
    """Triggers a command, fills these fields of its form, and saves as `tmp_path/saved`, with any ending."""

    def run(command, workspace=examine, **typed):
        def fill_in(form):
            for key, text in typed.items():
                field = form.fields[key]
                field.setPlainText(text) if key == "notes" else field.setText(text)
            return True

        monkeypatch.setattr(Form, "exec", fill_in)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "saved"), ""))
        assert workspace.commands[command].isEnabled()
        workspace.commands[command].trigger()
        settle()

    return run


def pages(path):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pdfium.PdfDocument(path)]


def results(examine):
    return [row[3] for row in examine.exhibits.rows]


def test_a_line_that_is_being_stored_survives_closing(window, examine, write, hands, answer):
    examine.enrolment.begin("Ada")
    write(on_pad(hands["Alder"][:4]))
    answer("Cancel")
    assert not window.close()
    examine.enrolment.add.click()
    assert window.close()
    with WriterLibrary() as library:
        assert len(library.samples("Ada")) == 1


def test_specimens_on_the_full_screen_pad_show_no_name(examine, write, sign, hands, settle):
    enrolment, screen = examine.enrolment, examine.enrolment.screen_pad
    enrolment.begin("Ada")
    enrolment.specimen.setCurrentText("Signatures")
    enrolment.full_screen.click()
    assert screen.isFullScreen() and examine.pad.window() is screen
    write([stroke[:, :2] + 150 for stroke in sign(0, 0).strokes])
    screen.next.click()
    settle()
    assert screen.prompt.text() == "Sign here"
    assert not any("Ada" in each.text() for each in screen.findChildren(QLabel))
    enrolment.own_text.setPlainText("Pay <b>me</b>\nsoon")
    enrolment.specimen.setCurrentText("My own text")
    write(on_pad(hands["Alder"][:4]))
    screen.reject()
    assert examine.pad.window() is examine.window() and examine.pad.has_ink
    enrolment.done.click()
    settle()
    with WriterLibrary() as library:
        taken = [(each.kind, each.sample.text) for each in library.specimens("Ada")]
    assert taken == [("signature", ""), ("text", "Pay <b>me</b>")]


def test_the_demo_works_at_once_and_its_report_names_one_writer(examine, settle, run, tmp_path):
    for command in (examine.demos[-1], examine.demos[1]):
        command.trigger()
        settle()
    assert results(examine) == ["None of the enrolled", "Birch"]
    assert not examine.commands["enrol"].isEnabled()
    with WriterLibrary() as library:
        assert library.writers() == []
    run("report")
    text = " ".join(pages(tmp_path / "saved.pdf"))
    assert "H1: Birch wrote it" in text and "search among 4 people" in text
    assert not any(name in text for name in ("Alder", "Cedar", "Hazel"))


def test_a_case_is_corrected_closed_reopened_and_reported(
    qtbot, window, examine, hands, files, run, settle, tmp_path
):
    run("new_case", reference="27/114", examiner="Kim Ø", submitted_by="Northgate police")
    for name in ("Alder", "Birch", "Cedar"):
        examine.session.enrol_files(name, files(**{name: hands[name][8:]}))
    examine.session.enrol_files("Birch", files(wrong=hands["Hazel"][:4]))
    exhibits = files(note=hands["Birch"][:8], letter=hands["Stranger"][:8])
    (tmp_path / "bad.svc").write_text("junk")
    examine.open_paths([exhibits[0], tmp_path / "bad.svc", exhibits[1]])
    settle()
    assert "wrong.inkml" in window.banner.message.text() and "bad.svc: " in window.banner.message.text()
    assert results(examine) == ["Birch", "None of the enrolled"]

    run("samples")
    dialog = examine.people.samples
    assert [row[1] for row in dialog.table.rows].count("text, unlike the rest") == 4
    for _ in range(4):
        dialog.table.selectRow(20)
        dialog.commands["remove"].click()
        settle()
    assert len(dialog.table.rows) == 20
    dialog.close()
    examine.exhibits.selectRow(1)
    examine.writers.setCurrentRow(2)
    assert window.close()

    qtbot.addWidget(again := MainWindow())
    again.show()
    again.open_paths([tmp_path / "saved.inkcase"])
    qtbot.waitUntil(lambda: again.examine.session.idle, timeout=60_000)
    state = again.examine.session.state
    assert (state.title, state.exhibit.label, state.shown) == ("27/114", "letter.inkml", "Cedar")
    assert results(again.examine) == ["Birch", "None of the enrolled"]
    again.examine.cases.recent.aboutToShow.emit()
    assert again.examine.cases.recent.actions()[0].text() == "saved.inkcase"
    run("report", again.examine)
    qtbot.waitUntil(lambda: again.examine.session.idle, timeout=60_000)
    printed = pages(tmp_path / "saved.pdf")
    for number, page in enumerate(printed, 1):
        assert "Case 27/114" in page and f"page {number} of {len(printed)}" in page
    for expected in (
        "Kim Ø",
        "Northgate police",
        "4 corrections",
        "weakens the findings",
        "times as probable if Birch wrote it",
    ):
        assert expected in printed[0]
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() in " ".join(printed) for path in exhibits)
    assert "Signature: ___" in printed[-1]


def test_no_exhibit_is_lost_to_a_click_or_a_failed_open(
    window, examine, write, hands, run, settle, answer, tmp_path
):
    place = examine.pad.mapTo(window, QPoint())
    write(strokes := on_pad(hands["Alder"][:2]))
    settle()
    assert examine.pad.mapTo(window, QPoint()) == place
    (tmp_path / "bad.inkcase").write_text("junk" * 99)
    examine.open_paths([tmp_path / "bad.inkcase"])
    settle()
    assert examine.pad.has_ink and "bad.inkcase: " in window.banner.message.text()
    examine.demos[0].trigger()
    settle()
    asked = answer("Cancel")
    assert not window.close() and "1 exhibit from the pad" in asked[0]
    examine.modes["own"].trigger()
    settle()
    run("remove_exhibit")
    run("save_ink")
    assert len(read_ink(tmp_path / "saved.inkml")[0].lengths) == len(strokes)
    run("save_case")
    run("write")
    write(strokes[:2])
    settle()
    with Case(tmp_path / "saved.inkcase") as case:  # as a kill would leave it
        assert [len(case.samples(each.number)[0].lengths) for each in case.exhibits()] == [len(strokes), 2]


def test_two_sets_of_signatures_are_compared_and_looked_at(
    qtbot, examine, sign, files, run, settle, monkeypatch
):
    picked = [files(**{f"known{n}": [sign(0, n)] for n in range(5)}), files(genuine=[sign(0, 9)])]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, picked.pop(0))), ""))
    run("compare")
    examine.open_paths(files(forged=[sign(0, 9, forged=True)]))
    settle()
    assert results(examine) == ["Known writer", "Points to an imitation"]
    with WriterLibrary() as library:
        assert library.writers() == []
    here, known = (cell.text() for cell in examine.panel.measures[0][1:])
    assert float(here) > 1.5 * float(known.split(" to ")[1])

    comparison = examine.comparison

    def changes(act):
        before = [view.grab().toImage() for view in comparison.views]
        act()
        return [view.grab().toImage() != image for view, image in zip(comparison.views, before, strict=True)]

    assert changes(lambda: comparison.views[1].zoom(2)) == [True, True]
    assert changes(lambda: qtbot.keyClick(comparison.views[0], Qt.Key.Key_Left)) == [True, True]
    assert changes(comparison.zooms[-1].trigger) == [True, True]
    for colouring in ("By speed", "By pressure", "By difference"):
        assert changes(partial(comparison.colouring.setCurrentText, colouring)) == [True, True]
    assert changes(comparison.order.trigger) == [True, True]
    assert changes(lambda: comparison.scrubber.setValue(900)) == [True, True]
    assert [cursor.value() for cursor in comparison.cursors] == [0.9, 0.9]
    assert comparison.scrubber.maximum() / 1000 == pytest.approx(float(here), abs=0.02)
    comparison.replay.trigger()
    qtbot.waitUntil(lambda: comparison.cursors[0].value() > 0.9)
    comparison.overlay.trigger()
    first, second = (ink.xy.mean(0) for ink in comparison.views[0].inks)
    assert np.hypot(*(first - second)) < 30

    examine.panel.kind.activated.emit(1)
    settle()
    assert examine.session.state.result.kind == "text"


@pytest.mark.parametrize("name", ["""O'Neil"; DROP TABLE writers; --""", "=1+2 <b>&amp; {0} %s [red] Zoë"])
def test_names_and_notes_stay_text(examine, hands, files, run, settle, tmp_path, name):
    examine.session.enrol_files(name, files(known=hands["Cedar"][8:]))
    examine.open_paths(files(unknown=hands["Cedar"][:8]))
    settle()
    assert examine.panel.verdict.text() == name
    assert examine.panel.verdict.textFormat() == Qt.TextFormat.PlainText
    assert name in CliRunner().invoke(app, ["writers", "list"]).stdout
    run("edit_exhibit", label=f"Label {name}")
    model = examine.exhibits.model()
    tip = model.index(0, 1).data(Qt.ItemDataRole.ToolTipRole)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText() == f"Label {name}"
    run("report", reference=name, notes=f"Seen {name}")
    text = " ".join(pages(tmp_path / "saved.pdf"))
    assert all(f"{before} {name}" in text for before in ("H1:", "Seen", "Label", "Case"))
