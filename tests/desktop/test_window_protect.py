"""The real window, with the real weights, on very small pages."""

from dataclasses import replace

import numpy as np
import pikepdf
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDrag, QDropEvent, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from inkshield.documents.encoding import file_size
from inkshield.protection import pipeline, source
from inkshield_desktop.protect.items import State
from inkshield_desktop.protect.sample_lines import SampleLines
from inkshield_desktop.window import MainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def line(note):
    return note[90:230, 120:560]


@pytest.fixture
def line_file(line, tmp_path):
    Image.fromarray(line).save(path := tmp_path / "note.png")
    return path


@pytest.fixture
def settle(qtbot, window):
    window.protect.sample_lines.setInterval(10**8)
    return lambda: qtbot.waitUntil(lambda: window.protect.session.idle, timeout=120_000)


def drop(workspace, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    workspace.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, PLAIN))


@pytest.fixture
def opened(window, line_file, settle):
    """The workspace, after the note is dropped on it. Its runs are as short as can be."""
    drop(window.protect, line_file)
    settle()
    window.protect.options.advanced.numbers["steps"].setValue(1)
    return window.protect


@pytest.fixture
def protected(opened, settle):
    opened.panel.buttons["protect"].click()
    settle()
    return opened


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a module's function."""

    def count(module, name):
        made, own = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *arguments: made.append(1) or own(*arguments))
        return made

    return count


def save_as(monkeypatch, path):
    """Answers the next dialog, and returns the list of the names that it offered."""
    offered = []
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *own: offered.append(own[2]) or (str(path), "")
    )
    return offered


def drag(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT, pos=start)
    qtbot.mouseMove(widget, end)
    qtbot.mouseRelease(widget, LEFT, pos=end)


def on_canvas(workspace, box):
    canvas = workspace.viewer.canvas
    return canvas.camera.transform(canvas.panes()[0]).mapRect(QRectF(*box)).toRect()


def widest(workspace):
    return max(workspace.shown.words, key=lambda word: word.box.width).box


def states(workspace):
    return {word.box: word.state for word in workspace.shown.words}


def test_drop_see_the_words_protect_compare_and_save(
    qtbot, window, opened, settle, line, tmp_path, monkeypatch
):
    item, canvas, card = opened.session.state.current, opened.viewer.canvas, opened.panel.result_card
    assert canvas.layers[0].levels is opened.shown.picture.levels
    assert len(canvas.layers[0].marks) == len(opened.shown.words) > 2
    assert not opened.commands["save"].isEnabled()

    opened.options.reset.trigger()
    qtbot.mouseClick(opened.panel.buttons["protect"], LEFT)
    settle()
    report = item.copy.report
    assert card.verdict.text() == report.verdict and report.verdict.startswith(item.state.value[0])
    assert file_size(report.target.stat().st_size) in card.chip.text()
    assert not card.counts[""].isVisible()
    card.details.trigger()
    assert (
        card.counts[""].isVisible()
        and card.counts[""].text() == f"{report.found.before} → {report.found.after}"
    )
    assert [layer.caption for layer in canvas.layers] == ["Original", "Copy"]

    seen = []
    for name in ("page", "mask", "side", "wipe", "change"):
        opened.viewer.views[name].trigger()
        settle()
        seen.append(canvas.grab().toImage())
    assert all(seen.count(picture) == 1 for picture in seen)

    offered = save_as(monkeypatch, tmp_path / "shared")
    qtbot.mouseClick(opened.panel.buttons["save"], LEFT)
    settle()
    assert offered == [str(tmp_path / "note.protected.png")]
    assert (tmp_path / "shared.png").read_bytes() == report.target.read_bytes()
    assert not np.array_equal(np.asarray(Image.open(tmp_path / "shared.png")), line)
    assert str(tmp_path / "shared.png") in card.saved_path.text().replace("\N{ZERO WIDTH SPACE}", "")
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: shown.append(url.toLocalFile()))
    monkeypatch.setattr("sys.platform", "linux")
    opened.commands["show_in_folder"].trigger()
    assert shown == [str(tmp_path)]
    assert window.close()


def test_each_purpose_is_shown_on_a_line_of_the_page(qtbot, opened, settle):
    SampleLines.start(opened.sample_lines, 0)
    strips = [purpose.line for purpose in opened.options.purposes.values()]
    qtbot.waitUntil(lambda: all(strip.pixmap().width() > 60 for strip in strips), timeout=120_000)
    lines = [strip.pixmap().toImage() for strip in strips]
    assert all(lines.count(line) == 1 for line in lines)
    qtbot.mouseClick(opened.options.purposes["light"], LEFT)
    assert (
        opened.options.choices().strength == "light" and "traces the letters" in opened.options.about.text()
    )


def test_a_wide_page_is_compared_above_and_below_in_linked_panes(qtbot, protected):
    canvas = protected.viewer.canvas
    protected.viewer.zooms[1].trigger()
    above, below = canvas.panes()
    assert above.width() == canvas.width() and above.bottom() < below.top()
    before = canvas.camera.to_picture(above, above.center())
    drag(qtbot, canvas, below.center().toPoint(), below.center().toPoint() + QPoint(40, 0))
    assert canvas.camera.to_picture(above, above.center()) == before - QPointF(40, 0) / canvas.camera.zoom(
        above
    )


def test_clicks_and_drags_apply_at_once_with_no_new_analysis(qtbot, opened, settle, calls):
    analysed, box, canvas = calls(source, "analyse"), widest(opened), opened.viewer.canvas
    for state in ("keep", "protect"):
        qtbot.mouseClick(canvas, LEFT, pos=on_canvas(opened, box).center())
        assert states(opened)[box] == state
    drag(qtbot, canvas, on_canvas(opened, box).topLeft(), on_canvas(opened, box).bottomRight())
    assert [own for own, state in states(opened).items() if state == "protect"] == [box]
    opened.commands["protect"].trigger()
    settle()
    assert opened.session.state.current.copy.report.words == 1 and not analysed
    assert "kept is unprotected" in opened.panel.result_card.notes.text()


def test_a_covered_word_is_gone_from_the_copy(qtbot, opened, settle, line):
    box = widest(opened)
    opened.viewer.tools.tools["cover"].trigger()
    qtbot.mouseClick(opened.viewer.canvas, LEFT, pos=on_canvas(opened, box).center())
    opened.commands["protect"].trigger()
    settle()
    middle = np.s_[box.y + box.height // 4 : box.y + box.height * 3 // 4, box.x + 9 : box.x + box.width - 9]
    copy = np.asarray(Image.open(opened.session.state.current.copy.report.target))
    assert (copy[middle][..., 1] < 180).sum() < 0.03 * (line[middle][..., 1] < 180).sum()


def test_an_unsure_area_is_shown_and_settled_by_a_click(qtbot, opened):
    box, tools = widest(opened), opened.viewer.tools
    for decide, state in (
        (
            lambda: qtbot.mouseClick(opened.viewer.canvas, LEFT, pos=on_canvas(opened, box).center()),
            "protect",
        ),
        (tools.decide["keep"].click, "keep"),
    ):
        opened.shown.words = [replace(w, state="unsure") if w.box == box else w for w in opened.shown.words]
        opened.shown.changed.emit()
        assert tools.unsure_bar.isVisible()
        decide()
        assert states(opened)[box] == state and not tools.unsure_bar.isVisible()


def test_an_edit_makes_the_copy_stale_until_undone(qtbot, protected):
    viewer, words = protected.viewer, len(protected.shown.words)
    viewer.tools.tools["keep"].trigger()
    drag(qtbot, viewer.canvas, QPoint(2, 2), QPoint(viewer.canvas.width() // 2, viewer.canvas.height() - 2))
    assert 0 < list(states(protected).values()).count("protect") < words
    assert protected.session.state.current.state is State.STALE
    assert not protected.commands["save"].isEnabled()
    viewer.tools.undo.trigger()
    assert protected.commands["save"].isEnabled()


def test_a_region_can_be_kept_by_keyboard(qtbot, opened):
    canvas = opened.viewer.canvas
    canvas.zoom_to(4)
    opened.viewer.tools.tools["keep"].trigger()
    qtbot.keyClick(canvas, Qt.Key.Key_Return)
    (edit,) = opened.session.state.current.markup.edits
    assert not edit.include and edit.box.width == pytest.approx(canvas.width() / 4, abs=2)
    assert {"keep", "protect"} <= set(states(opened).values())


def test_a_turned_and_cropped_page_is_saved_so(qtbot, opened, settle):
    tools = opened.viewer.tools
    tools.framers["crop"].trigger()
    settle()
    editor = tools.crop_dialog.editor
    for index, corner in ((1, (300, 0)), (2, (300, 140))):
        drag(
            qtbot,
            editor,
            editor.handles()[index].toPoint(),
            editor.transform().map(QPointF(*corner)).toPoint(),
        )
    tools.crop_dialog.accept()
    settle()
    tools.framers["left"].trigger()
    opened.commands["protect"].trigger()
    settle()
    assert Image.open(opened.session.state.current.copy.report.target).size == pytest.approx(
        (140, 300), abs=1
    )


def test_another_format_is_checked_again_but_not_protected_again(
    protected, settle, tmp_path, monkeypatch, calls
):
    drafts, checks, item = (
        calls(pipeline, "make_draft"),
        calls(pipeline, "check_copy"),
        protected.session.state.current,
    )
    protected.output.format.setCurrentIndex(protected.output.format.findData("jpeg"))
    assert not protected.commands["save"].isEnabled()
    settle()
    for name, kind in (("a.jpg", "JPEG"), ("a.tif", "TIFF")):
        save_as(monkeypatch, tmp_path / name)
        protected.commands["save"].trigger()
        settle()
        assert Image.open(tmp_path / name).format == kind
        assert (tmp_path / name).read_bytes() == item.copy.report.target.read_bytes()
    protected.output.megabytes.setValue(0.01)
    protected.output.fit.setChecked(True)
    settle()
    assert item.copy.report.target.stat().st_size <= 10_000
    assert (len(drafts), len(checks)) == (0, 3)


def test_photos_need_one_drop_and_two_clicks_and_can_become_one_pdf(
    qtbot, window, line, tmp_path, settle, monkeypatch
):
    workspace = window.protect
    for n in range(2):
        Image.fromarray(line[:, 30 * n :]).save(tmp_path / f"{n}.jpg")
    workspace.options.advanced.numbers["steps"].setValue(1)
    drop(workspace, *sorted(tmp_path.iterdir()))
    for name in ("protect_all", "save_all"):
        settle()
        assert workspace.panel.buttons[name].property("role") == "primary"
        qtbot.mouseClick(workspace.panel.buttons[name], LEFT)
    settle()
    assert sorted(path.name for path in tmp_path.glob("*.protected.*")) == [
        "0.protected.jpg",
        "1.protected.jpg",
    ]
    assert len({item.run.batch for item in workspace.session.state.items}) == 1

    workspace.commands["copy_all"].trigger()
    assert len(QApplication.clipboard().mimeData().urls()) == 2
    QApplication.clipboard().clear()
    save_as(monkeypatch, tmp_path / "both.pdf")
    qtbot.mouseClick(workspace.panel.buttons["save_pdf"], LEFT)
    settle()
    assert len(pikepdf.open(tmp_path / "both.pdf").pages) == 2


def test_the_checked_file_is_what_is_copied_or_dragged_out(qtbot, protected, monkeypatch):
    target, dragged = protected.session.state.current.copy.report.target, []
    protected.commands["copy"].trigger()
    data = QApplication.clipboard().mimeData()
    assert data.urls() == [QUrl.fromLocalFile(target)] and target.name == "note.protected.png"
    assert data.imageData().convertToFormat(QImage.Format.Format_RGB32) == QImage(str(target))
    QApplication.clipboard().clear()
    monkeypatch.setattr(QDrag, "exec", lambda own, *_: dragged.extend(own.mimeData().urls()))
    drag(qtbot, protected.panel.result_card.chip, QPoint(5, 5), QPoint(40, 9))
    assert dragged == [QUrl.fromLocalFile(target)]


def test_cancel_stops_the_worker_and_keeps_nothing(qtbot, opened, settle):
    opened.options.advanced.numbers["steps"].setValue(1000)
    opened.commands["protect"].trigger()
    qtbot.waitUntil(lambda: "left" in opened.panel.run_card.detail.text(), timeout=60_000)
    assert len(opened.panel.run_card.curve.getData()[0]) >= 1
    opened.panel.buttons["cancel"].click()
    assert opened.session.state.current.state is State.READY
    settle()
    assert opened.session.state.current.copy is None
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


def test_saving_over_the_original_is_refused(window, protected, line_file, settle, monkeypatch):
    original = line_file.read_bytes()
    save_as(monkeypatch, line_file)
    protected.commands["save"].trigger()
    settle()
    assert "never overwritten" in window.banner.message.text()
    assert line_file.read_bytes() == original
    assert protected.session.state.current.unsaved


def test_the_lists_show_each_files_and_each_pages_fate(window, line, tmp_path, settle):
    (tmp_path / "a <b>.png").write_bytes(b"junk")
    (tmp_path / "list.docx").write_bytes(b"junk")
    blank = Image.new("L", (200, 150), 255)
    blank.copy().save(tmp_path / "blank.png")
    Image.fromarray(line).save(tmp_path / "two.tif", save_all=True, append_images=[blank])
    workspace, session = window.protect, window.protect.session
    session.add([tmp_path])
    settle()
    assert "a <b>.png: the file is damaged" in window.banner.message.text()
    assert "Skipped: list.docx" in window.banner.message.text()
    workspace.options.advanced.numbers["steps"].setValue(1)
    workspace.commands["protect_all"].trigger()
    settle()
    assert [item.state for item in session.state.items[:2]] == [State.FAILED, State.NO_INK]
    workspace.queue.setCurrentRow(2)
    workspace.pages.setCurrentRow(1)
    settle()
    assert [row.detail for row in workspace.pages.rows] == [session.state.current.state.value[0], "No ink"]
    assert all(row.thumbnail for row in workspace.pages.rows)
    assert workspace.shown.picture.levels[0].height() == 150
    assert not workspace.viewer.turns[1].isEnabled()


def test_a_file_that_changed_loses_its_old_result(protected, line, line_file, settle):
    session = protected.session
    session.add([line_file])
    settle()
    assert session.state.current.copy
    Image.fromarray(line[:100]).save(line_file)
    protected.commands["protect"].trigger()
    settle()
    assert "has changed since" in protected.panel.warning.text()
    session.add([line_file])
    settle()
    assert (session.state.current.copy, protected.shown.picture.levels[0].height()) == (None, 100)


def test_an_error_from_torch_shows_in_the_window(window, opened, settle, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("CUDA error")

    monkeypatch.setattr(pipeline, "make_draft", broken)
    opened.commands["protect"].trigger()
    settle()
    assert "CUDA error" in window.banner.message.text()
    assert opened.commands["protect"].isEnabled()


def test_the_sample_and_a_pasted_image_open(window, line_file, settle):
    QApplication.clipboard().setImage(QImage(str(line_file)))
    window.protect.try_sample.click()
    window.protect.commands["paste"].trigger()
    settle()
    assert [(item.state, item.has_folder) for item in window.protect.session.state.items] == [
        (State.READY, False)
    ] * 2
    assert window.protect.shown.words


def test_choices_theme_and_recent_files_are_remembered(window, opened, line_file):
    opened.options.choose("strong")
    opened.options.advanced.numbers["steps"].setValue(7)
    window.themes["dark"].trigger()
    chosen = opened.options.choices()
    window.close()
    again = MainWindow()
    assert again.protect.options.choices() == chosen
    assert (chosen.name, chosen.settings.shield.steps) == ("Disguise it more, modified", 7)
    assert not again.protect.options.modified.isHidden()
    assert again.palette().window().color().lightness() < 60
    assert again.preferences.recent() == [line_file]
    again.close()


def test_the_wheel_changes_no_parameter_and_reset_undoes_what_did(window):
    options = window.protect.options
    usual, steps = options.choices(), options.advanced.numbers["steps"]
    options.open_advanced.trigger()
    steps.setFocus()
    turn = QWheelEvent(
        QPointF(5, 5),
        QPointF(),
        QPoint(),
        QPoint(0, 120),
        Qt.MouseButton.NoButton,
        PLAIN,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    for widget in (steps, options.advanced.device):
        QApplication.sendEvent(widget, turn)
    assert options.choices() == usual and options.modified.isHidden()
    options.advanced.paper.click()
    steps.stepUp()
    assert options.choices().name == "The published method, modified" and not options.modified.isHidden()
    options.advanced.accept()
    options.reset.trigger()
    assert options.choices() == usual and options.modified.isHidden()


def test_the_forgers_view_shows_watermarked_words_for_the_chosen_word(qtbot, protected, settle):
    viewer = protected.viewer
    viewer.views["forger"].trigger()
    settle()
    before, after = (strip.pixmap().toImage() for strip in viewer.forger.written)
    assert before.width() > 100 and before != after
    assert not before.allGray() and not after.allGray()
    assert "fooled less" in viewer.forger.status.text()

    other = next(box for box in states(protected) if box != viewer.forger.box and box.width > 60)
    qtbot.mouseClick(viewer.canvas, LEFT, pos=on_canvas(protected, other).center())
    settle()
    assert viewer.forger.box == other
    assert viewer.forger.written[0].pixmap().toImage() != before
    viewer.views["side"].trigger()
    assert not viewer.forger.isVisible()


def test_a_wrong_one_dm_checkpoint_is_named_and_can_be_cleared(
    window, opened, line_file, settle, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(line_file)], ""))
    opened.options.advanced.one_dm.button.click()
    opened.commands["protect"].trigger()
    settle()
    assert "not a checkpoint" in window.banner.message.text()
    opened.options.advanced.one_dm.clear.trigger()
    assert opened.options.choices().settings.one_dm is None


def test_a_file_that_vanishes_fails_alone_and_its_copy_can_still_be_saved(
    window, protected, line_file, tmp_path, settle
):
    session = protected.session
    (other := tmp_path / "other.png").write_bytes(line_file.read_bytes())
    session.add([other])
    settle()
    other.unlink()
    line_file.unlink()
    protected.commands["protect_all"].trigger()
    settle()
    assert session.state.items[1].state is State.FAILED
    assert "other.png: can't be read" in window.banner.message.text()
    protected.commands["save_all"].trigger()
    settle()
    assert (tmp_path / "note.protected.png").exists()


def test_a_protected_copy_is_turned_away_on_opening(window, protected, tmp_path, settle):
    protected.outbox.save_to(protected.session.state.current, tmp_path / "copy.png")
    protected.session.add([tmp_path / "copy.png"])
    settle()
    assert "use the original" in window.banner.message.text()
    assert not protected.commands["protect"].isEnabled()


@pytest.mark.parametrize("stage", ["opening", "Finding", "Protecting", "Checking", "demonstrating", "saving"])
def test_closing_at_any_stage_leaves_no_work_and_no_files(
    qtbot, window, line_file, tmp_path, settle, answer, stage
):
    workspace, session = window.protect, window.protect.session
    session.add([line_file])
    if stage != "opening":
        settle()
        stages = []
        session.progressed.connect(lambda progress: stages.append(progress.stage))
        workspace.options.advanced.numbers["steps"].setValue(1)
        workspace.commands["protect"].trigger()
        qtbot.waitUntil(lambda: session.idle or any(s.startswith(stage) for s in stages), timeout=120_000)
    if stage == "demonstrating":
        workspace.viewer.views["forger"].trigger()
    if stage == "saving":
        workspace.commands["save_all"].trigger()
    answer("Discard")
    assert window.close()
    assert not session.scratch.exists()
    assert len(list(tmp_path.iterdir())) == 1 + (stage == "saving")


def test_the_about_box_has_the_doctors_facts(qtbot, window):
    window.about.look_and_open()
    qtbot.waitUntil(lambda: window.about.worker.idle, timeout=60_000)
    assert all(fact in window.about.facts.toPlainText() for fact in ("Device", ".safetensors", "Pens"))


def test_help_opens_the_guide(window):
    window.menuBar().actions()[-1].menu().actions()[-2].trigger()
    assert window.guide.isVisible() and window.guide.text.toPlainText().startswith("Protecting pages")
    window.guide.text.setSource(QUrl("#can-i-send-it"))
    assert window.guide.text.cursorForPosition(QPoint(25, 5)).block().text() == "Can I send it?"


def test_the_window_fits_a_small_laptop(window, protected):
    assert window.minimumSizeHint().width() <= 1340 and window.minimumSizeHint().height() <= 670


def test_a_weak_copy_says_what_to_do_and_is_retried_once_the_choice_changes(opened, settle):
    opened.options.choose("light")
    opened.options.advanced.numbers["steps"].setValue(1)
    opened.commands["protect"].trigger()
    settle()
    assert opened.session.state.current.state in (State.WEAK, State.UNCLEAR)
    assert "Disguise my hand" in opened.panel.result_card.advice.text()
    assert not opened.commands["protect_all"].isEnabled()
    opened.options.strengths["strong"].trigger()
    assert opened.commands["protect_all"].isEnabled()


def test_notices_never_push_an_unread_error_out(window):
    window.banner.show_error("It failed")
    for number in range(9):
        window.banner.show_notice(f"Saved {number}")
    assert window.banner.message.text() == "It failed\nSaved 8"
