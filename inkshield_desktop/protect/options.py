"""The choices for a run: strength, format and, under Advanced, the paper's parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from inkshield.documents.compression import DEFAULT_JPEG_QUALITY
from inkshield.protection.settings import DEFAULT_STRENGTH, RANGES, STRENGTHS
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.protect.items import Choices
from inkshield_desktop.widgets.basics import STRETCH, action, button, column, frame, label, row, tool, track
from inkshield_desktop.widgets.dialogs import FileDialogs
from inkshield_desktop.widgets.path_choice import PathChoice

_EVIDENCE = "An examiner would misjudge the pen and line quality from the copy, so keep the original."
ABOUT = {
    "light": "Shades stroke edges and moves nothing. It hardly stops a generator.",
    "balanced": f"Looks as if written with another pen, held less evenly. {_EVIDENCE}",
    "strong": f"Changes the pen further and bends strokes, which shows. {_EVIDENCE}",
    "paper": "The published method, for comparison. Takes minutes a page, after a 59 MB download.",
}


class Parameter(NamedTuple):
    text: str
    scale: float  # from the setting to the number shown
    decimals: int
    suffix: str = ""


PARAMETERS = {
    "budget": Parameter("Budget \N{GREEK SMALL LETTER EPSILON}", 255, 0, " / 255"),
    "step_size": Parameter("Step \N{GREEK SMALL LETTER ALPHA}", 255, 1, " / 255"),
    "steps": Parameter("Steps T", 1, 0),
    "decoy_percentile": Parameter("Decoy percentile \N{GREEK SMALL LETTER RHO}", 100, 0),
    "attraction": Parameter("Decoy attraction", 1, 2),
    "repulsion": Parameter("Writer repulsion", 1, 2),
    "generation_weight": Parameter("Generation weight", 1, 2),
    "texts": Parameter("Texts K", 1, 0),
    "perceptual_threshold": Parameter("Visibility limit \N{GREEK SMALL LETTER TAU}", 1, 3),
    "perceptual_weight": Parameter("Visibility weight", 1, 2),
}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}


class Options(QWidget):
    device_changed = Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        group = QActionGroup(self)
        self.strengths = {
            name: group.addAction(action(self, name.title(), partial(self.choose, name), checkable=True))
            for name in STRENGTHS
        }
        self._about = label(role="muted")
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        self.format.addItems(["Lossless", "JPEG"])
        self.quality = QSpinBox(minimum=1, maximum=100, suffix=" quality")
        self.quality.setAccessibleName("JPEG quality")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.device = QComboBox()
        for name, text in DEVICES.items():
            self.device.addItem(text, name)

        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        self.numbers: dict[str, QDoubleSpinBox] = {}
        for name, parameter in PARAMETERS.items():
            box = self.numbers[name] = QDoubleSpinBox(decimals=parameter.decimals, suffix=parameter.suffix)
            low, high = RANGES.get(name, (0, 1))
            box.setRange(low * parameter.scale, high * parameter.scale)
            box.setSingleStep(10 ** -max(0, parameter.decimals - 1) if parameter.decimals < 3 else 0.001)
            form.addRow(parameter.text, box)
        form.addRow("Seed", self.seed)
        form.addRow("Device", self.device)
        files = FileDialogs(self, preferences)
        self.one_dm = PathChoice(
            "One-DM checkpoint",
            "Not used",
            lambda: files.open_file("One-DM checkpoint", "Checkpoints", [".pt"]),
        )
        self.vae = PathChoice(
            "One-DM's autoencoder", "Download", lambda: files.folder("One-DM's autoencoder", "open")
        )
        form.addRow("One-DM", self.one_dm)
        form.addRow("Its autoencoder", self.vae)
        self.one_dm.changed.connect(lambda: form.setRowVisible(self.vae, bool(self.one_dm.path)))
        form.addRow(button("Reset to this strength", lambda: self.choose(self._strength)))
        advanced = frame(form)
        advanced.hide()
        self.advanced = action(
            self, "Advanced", lambda: advanced.setVisible(self.advanced.isChecked()), checkable=True
        )

        saving = row(label("Save as", wrap=False), self.format, self.quality)
        saving.setStretch(1, 1)
        self.setLayout(
            column(
                row(label("Strength", "heading"), STRETCH, tool(self.advanced)),
                track(*self.strengths.values()),
                self._about,
                saving,
                advanced,
            )
        )
        self._restore()
        self.format.currentIndexChanged.connect(self.quality.setVisible)
        self.device.currentIndexChanged.connect(lambda: self.device_changed.emit())

    def choose(self, strength: str) -> None:
        self._strength = strength
        self.strengths[strength].setChecked(True)
        self._about.setText(ABOUT[strength])
        for name, box in self.numbers.items():
            box.setValue(getattr(STRENGTHS[strength], name) * PARAMETERS[name].scale)

    def _altered(self) -> dict[str, Any]:
        """The settings whose numbers differ from the strength's own."""
        altered: dict[str, Any] = {}
        for name, box in self.numbers.items():
            usual, (_, scale, decimals, _) = getattr(STRENGTHS[self._strength], name), PARAMETERS[name]
            if abs(box.value() - usual * scale) > 0.5 * 10**-decimals:
                altered[name] = round(box.value()) if name in ("steps", "texts") else box.value() / scale
        return altered

    def choices(self) -> Choices:
        altered = self._altered()
        return Choices(
            self._strength.title()
            + ", adjusted" * bool(altered)
            + ", against One-DM" * bool(self.one_dm.path),
            replace(
                STRENGTHS[self._strength],
                **altered,
                one_dm=self.one_dm.path,
                vae=self.one_dm.path and self.vae.path,
            ),
            self.seed.value(),
            self.device.currentData(),
            self.quality.value() if self.format.currentIndex() else None,
        )

    def _restore(self) -> None:
        get = self._preferences.get
        strength = get("protect/strength", DEFAULT_STRENGTH)
        self.choose(strength if strength in STRENGTHS else DEFAULT_STRENGTH)
        for name, box in self.numbers.items():
            if (value := get(f"protect/{name}", -1.0)) >= 0:
                box.setValue(value * PARAMETERS[name].scale)
        self.format.setCurrentIndex(get("protect/jpeg", False))
        self.quality.setValue(get("protect/quality", DEFAULT_JPEG_QUALITY))
        self.quality.setVisible(bool(self.format.currentIndex()))
        self.seed.setValue(get("protect/seed", 0))
        self.device.setCurrentIndex(max(0, self.device.findData(get("protect/device", "auto"))))
        self.one_dm.set_path(get("protect/one_dm", ""))
        self.vae.set_path(get("protect/vae", ""))
        if (
            self._altered() or self.one_dm.path
        ):  # numbers that differ from the strength's name must not be hidden
            self.advanced.trigger()

    def store(self) -> None:
        # Only altered numbers are kept, so that a new release's better defaults reach everyone else.
        values = dict.fromkeys(PARAMETERS, -1.0) | self._altered()
        values |= {
            "strength": self._strength,
            "jpeg": bool(self.format.currentIndex()),
            "quality": self.quality.value(),
            "seed": self.seed.value(),
            "device": self.device.currentData(),
            "one_dm": str(self.one_dm.path or ""),
            "vae": str(self.vae.path or ""),
        }
        for key, value in values.items():
            self._preferences.set(f"protect/{key}", value)
