"""The real window, with the real weights."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog

import inkshield
from inkshield_desktop.protect.items import State
from inkshield_desktop.window import MainWindow

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def settle(qtbot, window):
    return lambda: qtbot.waitUntil(lambda: window.protect.session.idle, timeout=120_000)


@pytest.fixture
def opened(window, note_file, settle):
    """The workspace, after the note is dropped on it."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(note_file))])
    window.protect.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    settle()
    return window.protect


@pytest.fixture
def protected(opened, settle):
    opened.options.strengths["light"].trigger()
    opened.panel.buttons["protect"].click()
    settle()
    return opened


def drag(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT, pos=start)
    qtbot.mouseMove(widget, end)
    qtbot.mouseRelease(widget, LEFT, pos=end)


def captions(workspace):
    return [layer.caption for layer in workspace.viewer.canvas.layers]


def test_drop_see_the_mask_protect_compare_and_save(
    qtbot, window, opened, settle, note, tmp_path, monkeypatch
):
    item, canvas = opened.session.current, opened.viewer.canvas
    assert captions(opened) == ["Stroke edges"]
    assert len(canvas.layers[0].marks) > 8
    assert not opened.panel.buttons["save"].isEnabled()

    qtbot.mouseClick(opened.panel.buttons["protect"], LEFT)
    qtbot.waitUntil(lambda: "left" in opened.panel.run_card.detail.text(), timeout=60_000)
    assert len(opened.panel.run_card.curve.getData()[0]) >= 1
    settle()
    found = item.result.report.found
    assert found.after < found.before
    assert opened.panel.result_card.counts[""].text() == f"{found.before} → {found.after}"
    assert captions(opened)[0] == "Original"
    assert len(canvas.layers[1].marks) == found.after

    seen = []
    for command in opened.viewer.views.values():
        command.trigger()
        seen.append(canvas.grab().toImage())
    assert all(seen.count(picture) == 1 for picture in seen)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "shared"), ""))
    qtbot.mouseClick(opened.panel.buttons["save"], LEFT)
    settle()
    assert (tmp_path / "shared.png").read_bytes() == item.result.report.target.read_bytes()
    assert not np.array_equal(np.asarray(Image.open(tmp_path / "shared.png")), note)
    assert not item.unsaved
    assert window.close()


def test_both_panes_zoom_and_pan_together(qtbot, protected):
    canvas = protected.viewer.canvas
    protected.viewer.zooms[1].trigger()
    left, right = canvas.panes()
    before = canvas.camera.to_picture(left, left.center())
    drag(qtbot, canvas, right.center().toPoint(), right.center().toPoint() + QPoint(40, 0))
    assert canvas.camera.to_picture(left, left.center()) == before - QPointF(40, 0) / canvas.camera.zoom(left)


def test_excluding_a_region_makes_the_copy_stale_until_undone(qtbot, protected, settle):
    session, viewer = protected.session, protected.viewer
    words = len(session.pictures.words)
    viewer.tools[False].trigger()
    drag(qtbot, viewer.canvas, QPoint(2, 2), QPoint(viewer.canvas.width() // 2, viewer.canvas.height() - 2))
    settle()
    assert 0 < len(session.pictures.words) < words
    assert session.current.state is State.STALE
    assert not protected.commands["save"].isEnabled()
    viewer.undo.trigger()
    assert protected.commands["save"].isEnabled()


def start_a_long_run(qtbot, workspace):
    workspace.options.numbers["steps"].setValue(1000)
    workspace.commands["protect"].trigger()
    qtbot.waitUntil(lambda: workspace.panel.run_card.stage.text().startswith("Protecting"), timeout=60_000)


def test_cancel_stops_the_worker_and_keeps_nothing(qtbot, opened, settle):
    start_a_long_run(qtbot, opened)
    opened.panel.buttons["cancel"].click()
    assert opened.session.current.state is State.READY
    settle()
    assert opened.session.current.result is None
    assert not list(opened.session.scratch.glob("*/*"))


def test_closing_asks_about_an_unsaved_copy_and_can_save_it(
    window, protected, answer, settle, tmp_path, monkeypatch
):
    asked = answer("Cancel")
    assert not window.close()
    assert asked == ["The copy of note.png is not saved."]
    answer("Save")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    window.close()
    settle()
    assert (tmp_path / "out/note.protected.png").exists()
    assert not window.isVisible()


def test_saving_over_the_original_is_refused(window, protected, note_file, settle, monkeypatch):
    original = note_file.read_bytes()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(note_file), ""))
    protected.commands["save"].trigger()
    settle()
    assert "never overwritten" in window.banner.message.text()
    assert note_file.read_bytes() == original
    assert protected.session.current.unsaved


def test_a_queue_shows_each_files_fate(window, note, tmp_path, settle):
    (tmp_path / "a <b>.png").write_bytes(b"junk")
    Image.new("L", (200, 200), 255).save(tmp_path / "blank.png")
    Image.fromarray(note).save(
        tmp_path / "two.tif", save_all=True, append_images=[Image.fromarray(note[:150])]
    )
    workspace, session = window.protect, window.protect.session
    session.add([tmp_path])
    settle()
    assert "a <b>.png: the file is damaged" in window.banner.message.text()
    workspace.options.choose("light")
    workspace.commands["protect_all"].trigger()
    settle()
    assert [item.state for item in session.items[:2]] == [State.FAILED, State.NO_INK]
    workspace.queue.setCurrentRow(2)
    workspace.viewer.turns[1].trigger()
    settle()
    assert session.pictures.protected[0].height() == 150
    assert not workspace.viewer.turns[1].isEnabled()


def test_a_file_that_changed_loses_its_old_result(protected, note, note_file, settle):
    session = protected.session
    session.add([note_file])
    settle()
    assert session.current.result
    Image.fromarray(note[:150]).save(note_file)
    session.add([note_file])
    settle()
    assert (session.current.result, session.pictures.clean[0].height()) == (None, 150)


def test_an_error_from_torch_shows_in_the_window(window, opened, settle, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("CUDA error")

    monkeypatch.setattr(inkshield, "protect_file", broken)
    opened.commands["protect"].trigger()
    settle()
    assert "CUDA error" in window.banner.message.text()
    assert opened.commands["protect"].isEnabled()


def test_the_sample_and_a_pasted_image_open(window, note_file, settle):
    window.protect.try_sample.click()
    QApplication.clipboard().setImage(QImage(str(note_file)))
    window.protect.commands["paste"].trigger()
    settle()
    assert [item.state for item in window.protect.session.items] == [State.READY] * 2
    assert window.protect.session.pictures.words


def test_choices_theme_and_recent_files_are_remembered(window, opened, note_file):
    opened.options.choose("strong")
    opened.options.numbers["steps"].setValue(7)
    window.themes["dark"].trigger()
    chosen = opened.options.choices()
    window.close()
    again = MainWindow()
    assert again.protect.options.choices() == chosen
    assert (chosen.name, chosen.settings.steps) == ("Strong, adjusted", 7)
    assert again.palette().window().color().lightness() < 60
    assert again.preferences.recent() == [note_file]
    again.close()


def test_the_forgers_view_shows_watermarked_words_for_the_chosen_word(qtbot, protected, settle):
    viewer, canvas = protected.viewer, protected.viewer.canvas
    viewer.views["forger"].trigger()
    settle()
    before, after = (strip.pixmap().toImage() for strip in viewer.forger.written)
    assert before.width() > 100 and before != after
    assert not before.allGray() and not after.allGray()
    assert "fooled less" in viewer.forger.status.text()

    other = next(
        box for box in protected.session.pictures.words if box != viewer.forger.box and box.width > 60
    )
    place = canvas.camera.transform(canvas.panes()[0]).map(QRectF(*other).center())
    qtbot.mouseClick(canvas, LEFT, pos=place.toPoint())
    settle()
    assert viewer.forger.box == other
    assert viewer.forger.written[0].pixmap().toImage() != before
    viewer.views["side"].trigger()
    assert not viewer.forger.isVisible()


def test_a_wrong_one_dm_checkpoint_is_named_and_can_be_cleared(
    window, opened, note_file, settle, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(note_file)], ""))
    opened.options.one_dm.button.click()
    opened.commands["protect"].trigger()
    settle()
    assert "not a checkpoint" in window.banner.message.text()
    opened.options.one_dm.clear.trigger()
    assert opened.options.choices().settings.one_dm is None


def test_a_file_that_vanishes_fails_alone_and_its_copy_can_still_be_saved(
    window, protected, note_file, tmp_path, settle
):
    session = protected.session
    (other := tmp_path / "other.png").write_bytes(note_file.read_bytes())
    session.add([other])
    settle()
    other.unlink()
    note_file.unlink()
    protected.commands["protect_all"].trigger()
    settle()
    assert session.items[1].state is State.FAILED
    assert "other.png: can't be read" in window.banner.message.text()
    session.save(session.items, tmp_path, is_folder=True)
    settle()
    assert (tmp_path / "note.protected.png").exists()


def test_a_protected_copy_is_turned_away_on_opening(window, protected, tmp_path, settle):
    protected.session.save(protected.session.items, tmp_path / "copy.png", is_folder=False)
    protected.session.add([tmp_path / "copy.png"])
    settle()
    assert "use the original" in window.banner.message.text()
    assert not protected.commands["protect"].isEnabled()


@pytest.mark.parametrize("stage", ["opening", "Finding", "Protecting", "Checking", "demonstrating", "saving"])
def test_closing_at_any_stage_leaves_no_work_and_no_files(
    qtbot, window, note_file, tmp_path, settle, answer, stage
):
    workspace, session = window.protect, window.protect.session
    session.add([note_file])
    if stage != "opening":
        settle()
        stages = []
        session.progressed.connect(lambda progress: stages.append(progress.stage))
        workspace.options.strengths["light"].trigger()
        workspace.commands["protect"].trigger()
        qtbot.waitUntil(lambda: session.idle or any(s.startswith(stage) for s in stages), timeout=120_000)
    if stage == "demonstrating":
        workspace.viewer.views["forger"].trigger()
    if stage == "saving":
        session.save(session.items, tmp_path, is_folder=True)
    answer("Discard")
    assert window.close()
    assert not session.scratch.exists()
    assert len(list(tmp_path.iterdir())) == 1 + (stage == "saving")


def test_the_about_box_has_the_doctors_facts(qtbot, window):
    window.about.look_and_open()
    qtbot.waitUntil(lambda: window.about.worker.idle, timeout=60_000)
    assert all(fact in window.about.facts.toPlainText() for fact in ("Device", "checker.safetensors", "Pens"))


def test_a_region_can_be_excluded_by_keyboard(qtbot, opened, settle):
    canvas, words = opened.viewer.canvas, len(opened.session.pictures.words)
    canvas.zoom_to(3)
    opened.viewer.tools[False].trigger()
    qtbot.keyClick(canvas, Qt.Key.Key_Return)
    settle()
    (edit,) = opened.session.current.page_edits
    assert not edit.include and edit.box.width == pytest.approx(canvas.width() / 3, abs=2)
    assert 0 < len(opened.session.pictures.words) < words


def test_protect_all_retries_a_doubtful_copy_once_the_strength_changes(protected):
    assert protected.session.current.state is State.WEAK
    assert not protected.commands["protect_all"].isEnabled()
    protected.options.strengths["strong"].trigger()
    assert protected.commands["protect_all"].isEnabled()


def test_notices_never_push_an_unread_error_out(window):
    window.banner.show_error("It failed")
    for number in range(9):
        window.banner.show_notice(f"Saved {number}")
    assert window.banner.message.text() == "It failed\nSaved 8"
