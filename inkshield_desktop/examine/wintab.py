"""Pen input through WinTab, for tablets on Windows whose driver has Windows Ink turned off.

Qt has WinTab only behind a private interface that Python can't reach, so this asks the driver directly.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_int32, c_uint16, c_uint32, c_void_p

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QWidget

from inkshield.errors import InkShieldError

# Wintab's own names.
WTI_DEFSYSCTX, WTI_DEVICES, DVC_NPRESSURE = 4, 100, 15
PK_STATUS, PK_TIME, PK_X, PK_Y, PK_NORMAL_PRESSURE = 0x2, 0x4, 0x80, 0x100, 0x400
TPS_INVERT = 0x10  # the eraser's end

STEPS_A_PIXEL = 32  # the tablet is far finer than the screen
QUEUE_SIZES = (1024, 512, 128, 32)  # in packets; a driver may refuse the larger
POLL_MS = 8


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Context(ctypes.Structure):
    """LOGCONTEXTW."""

    _fields_ = [
        ("name", c_uint16 * 40),
        *_fields(c_uint32, "options status locks message_base device rate packet_data packet_mode"),
        *_fields(c_uint32, "move_mask button_down_mask button_up_mask"),
        *_fields(c_int32, "in_x in_y in_z in_width in_height in_depth"),
        *_fields(c_int32, "out_x out_y out_z out_width out_height out_depth"),
        *_fields(c_uint32, "sensitivity_x sensitivity_y sensitivity_z"),
        *_fields(c_int32, "screen_mode screen_x screen_y screen_width screen_height"),
        *_fields(c_uint32, "screen_sensitivity_x screen_sensitivity_y"),
    ]


class Axis(ctypes.Structure):
    _fields_ = _fields(c_int32, "least most units resolution")


class Packet(ctypes.Structure):
    _fields_ = [*_fields(c_uint32, "status time"), *_fields(c_int32, "x y pressure")]


def load_library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(name)


class WinTab:
    """Calls `moved((x, y, ms, pressure), touching, device)` for each packet, in `widget`'s coordinates."""

    def __init__(self, widget: QWidget, moved: Callable[[tuple[float, ...], bool, str], None]) -> None:
        self._widget, self._moved = widget, moved
        try:
            self._driver, self._user32 = load_library("Wintab32"), load_library("user32")
        except OSError as error:
            raise InkShieldError("WinTab is not installed. It comes with the tablet's driver.") from error
        self._context, self._pressure = Context(), Axis()
        context = self._context
        self._driver.WTInfoW(WTI_DEFSYSCTX, 0, byref(context))
        self._driver.WTInfoW(WTI_DEVICES, DVC_NPRESSURE, byref(self._pressure))
        context.packet_data = context.move_mask = PK_STATUS | PK_TIME | PK_X | PK_Y | PK_NORMAL_PRESSURE
        context.packet_mode = context.out_x = context.out_y = 0
        context.out_width = context.screen_width * STEPS_A_PIXEL
        context.out_height = -context.screen_height * STEPS_A_PIXEL  # negative, so that y points down
        self._window = c_void_p(widget.window().winId())
        self._driver.WTOpenW.restype = c_void_p
        self._handle = c_void_p(self._driver.WTOpenW(self._window, byref(context), True))
        if not self._handle:
            raise InkShieldError("WinTab finds no tablet. Plug it in, and tick the box again.")
        queue = next((size for size in QUEUE_SIZES if self._driver.WTQueueSizeSet(self._handle, size)), 1)
        self._packets = (Packet * queue)()
        self._pressed = self._writing = False
        self._timer = QTimer(widget, interval=POLL_MS)
        self._timer.timeout.connect(self.poll)
        self._timer.start()
        widget.destroyed.connect(lambda: self._release())  # a driver has few contexts to give out

    def poll(self) -> None:
        widget, window, context = self._widget, self._widget.window(), self._context
        count = self._driver.WTPacketsGet(self._handle, len(self._packets), self._packets)
        corner = (c_int32 * 2)()
        self._user32.ClientToScreen(self._window, corner)
        origin = QPointF(context.screen_x - corner[0], context.screen_y - corner[1])
        usable = widget.isVisible() and widget.isEnabled() and widget.isActiveWindow()
        for packet in self._packets[:count]:
            pixels = origin + QPointF(packet.x, packet.y) / STEPS_A_PIXEL
            place = widget.mapFrom(window, pixels / window.devicePixelRatioF())
            # Packets come from all over the screen: only a press that starts on the pad is writing.
            point = place.toPoint()
            over = usable and widget.rect().contains(point) and not widget.childAt(point)
            pressed = packet.pressure > 0 and not packet.status & TPS_INVERT
            was_writing = self._writing
            self._writing = pressed and (was_writing or (over and not self._pressed))
            self._pressed = pressed
            if self._writing or was_writing or (over and not pressed):
                pressure = packet.pressure / max(1, self._pressure.most)
                self._moved((place.x(), place.y(), packet.time, pressure), self._writing, "WinTab")

    def _release(self) -> None:
        if self._handle:
            self._driver.WTClose(self._handle)
            self._handle = c_void_p()

    def close(self) -> None:
        self._timer.stop()
        self._release()
