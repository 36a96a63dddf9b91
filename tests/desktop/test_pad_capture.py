"""The pad keeps every event as the device gave it."""

import ctypes
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from inkshield.ink.sample import PRESSURE, TIME
from inkshield_desktop.examine import wintab
from inkshield_desktop.examine.pad import Pad, keep_every_event

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PRESS, MOVE, RELEASE = QEvent.Type.TabletPress, QEvent.Type.TabletMove, QEvent.Type.TabletRelease
COMPRESS = Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents


@pytest.fixture
def pad(qtbot):
    QApplication.setAttribute(COMPRESS, True)  # as the platform plugins leave it
    qtbot.addWidget(pad := Pad())
    pad.resize(600, 300)
    with qtbot.waitActive(pad):
        pad.show()
    return pad


@pytest.fixture
def send(pad, stylus):
    def send(kind, x, stamp, buttons=NONE, pressure=0.0):
        place, button = QPointF(x, 100), NONE if kind == MOVE else LEFT
        event = QTabletEvent(
            kind,
            stylus,
            place,
            place,
            pressure,
            0,
            0,
            0,
            0,
            0,
            Qt.KeyboardModifier.NoModifier,
            button,
            buttons,
        )
        event.setTimestamp(stamp)
        QApplication.sendEvent(pad, event)

    return send


def draw(send, stamps, buttons=lambda index: LEFT):
    for index, stamp in enumerate(stamps):
        send(MOVE if index else PRESS, 10 + index, stamp, buttons(index), 0.3 + index / 1000)
    send(RELEASE, 10 + len(stamps), stamps[-1])


def test_neither_qt_nor_macos_merges_events(pad, monkeypatch):
    assert not QApplication.testAttribute(COMPRESS)
    monkeypatch.setitem(sys.modules, "AppKit", appkit := Mock())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        keep_every_event()
    appkit.NSEvent.setMouseCoalescingEnabled_.assert_called_once_with(False)


def test_raw_times_and_the_movement_in_the_air_are_kept(pad, send):
    send(MOVE, 5, 90)
    draw(send, [100, 105, 120, 120, 125])
    send(MOVE, 40, 200, RIGHT)  # the barrel button, while hovering
    draw(send, [300, 305])
    sample = pad.sample()
    assert sample.points[:, TIME].tolist() == [100, 105, 120, 120, 125, 300, 305]
    assert [move[:, TIME].tolist() for move in sample.air_moves] == [[90], [125, 200], []]


def test_arrival_times_stand_in_for_a_clock_that_stands_still(pad, send):
    draw(send, [7] * 50)
    assert pad.sample().has(TIME)


def test_the_barrel_button_does_not_end_a_stroke(pad, send):
    draw(send, range(0, 500, 5), lambda index: RIGHT if 30 < index < 60 else LEFT)
    assert pad.sample().lengths.tolist() == [100]
    assert pad.seen == "Stylus, 200 points a second, with pressure"


def test_a_lost_release_does_not_join_two_strokes(pad, send):
    send(PRESS, 1, 0, LEFT, 0.5)
    draw(send, [200, 205])
    assert pad.sample().lengths.tolist() == [1, 2]


@pytest.mark.parametrize("lifted", [False, True])
def test_a_resting_palm_is_left_out(pad, send, lifted):
    screen = QTest.createTouchDevice()
    for index, act in enumerate(["press", *["move"] * 60, *["release"] * lifted]):
        sequence = QTest.touchEvent(pad, screen, False)
        getattr(sequence, act)(0, QPoint(200 + index, 200), pad)
        sequence.commit()
    draw(send, [0, 5, 10])
    assert (pad.sample().tool, pad.sample().lengths.tolist()) == ("stylus", [3])
    if lifted:
        pad.undo()
        assert pad.sample().tool == "touch"


def test_mouse_ink_is_explained(qtbot, pad):
    qtbot.mouseClick(pad, LEFT, pos=QPoint(20, 90))
    assert pad.seen.startswith("Mouse. If this is a pen")


def test_wintab_packets_become_stylus_ink(pad, monkeypatch):
    # A press that starts off the pad and slides onto it, hovering, a stroke, and the lift.
    moves = [(900, 9), (50, 9), (50, 0), (60.5, 512), (70, 1024), (80, 0)]

    def info(category, index, answer):
        answer._obj.screen_width, answer._obj.screen_height, answer._obj.most = 1920, 1080, 1024

    def get(handle, most, packets):
        for index, (x, pressure) in enumerate(moves):
            packets[index] = wintab.Packet(0, 5 * index, int((x + 100) * 32), 350 * 32, pressure)
        return len(moves)

    def client_to_screen(window, corner):
        corner[:] = 100, 200

    driver = SimpleNamespace(
        WTInfoW=info,
        WTOpenW=Mock(return_value=1),
        WTQueueSizeSet=lambda handle, size: size <= 128,
        WTPacketsGet=get,
        WTClose=Mock(),
        ClientToScreen=client_to_screen,
    )
    monkeypatch.setattr(wintab, "load_library", lambda name: driver)
    pad.use_wintab.setChecked(True)
    pad._wintab.poll()
    assert ctypes.sizeof(wintab.Context) == 212  # as in wintab.h
    assert np.array_equal(pad.sample().points[:, : PRESSURE + 1], [[60.5, 150, 15, 0.5], [70, 150, 20, 1]])
    assert (pad.sample().tool, len(pad.sample().air)) == ("stylus", 1)
    assert "through WinTab" in pad.seen
    pad.use_wintab.setChecked(False)
    driver.WTClose.assert_called_once()


def test_a_missing_wintab_is_explained(pad, monkeypatch):
    monkeypatch.setattr(wintab, "load_library", Mock(side_effect=OSError))
    pad.use_wintab.setChecked(True)
    assert not pad.use_wintab.isChecked()
    assert "WinTab is not installed" in pad.seen
