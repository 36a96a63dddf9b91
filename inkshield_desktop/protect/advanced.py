"""The dialog for the published method and its parameters."""

from __future__ import annotations

from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from inkshield.protection.settings import RANGES, STRENGTHS
from inkshield_desktop.widgets.basics import STRETCH, button, column, ignore_wheel, label, row
from inkshield_desktop.widgets.dialogs import FileDialogs
from inkshield_desktop.widgets.path_choice import PathChoice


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
ABOUT_PAPER = "It is invisible, and takes minutes a page on a CPU, after a 59 MB download."
ABOUT_NUMBERS = "Most of these set the invisible change of shade, which also follows a disguise."


class AdvancedDialog(QDialog):
    changed = Signal()

    def __init__(self, parent: QWidget, files: FileDialogs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Advanced")
        self._strength = ""
        self.paper = QCheckBox("Use the published method (paper)")
        self._heading = label(role="heading")
        self.numbers: dict[str, QDoubleSpinBox] = {}
        left, right = QFormLayout(), QFormLayout()
        for form in (left, right):
            form.setSpacing(8)
        for name, parameter in PARAMETERS.items():
            box = self.numbers[name] = QDoubleSpinBox(decimals=parameter.decimals, suffix=parameter.suffix)
            low, high = RANGES.get(name, (0, 1))
            box.setRange(low * parameter.scale, high * parameter.scale)
            box.setSingleStep(10 ** -max(0, parameter.decimals - 1) if parameter.decimals < 3 else 0.001)
            (left if left.rowCount() < 7 else right).addRow(parameter.text, box)
        self.seed, self.device = QSpinBox(maximum=2**31 - 1), QComboBox()
        for name, text in DEVICES.items():
            self.device.addItem(text, name)
        self.one_dm = PathChoice(
            "One-DM checkpoint",
            "Not used",
            lambda: files.open_file("One-DM checkpoint", "Checkpoints", [".pt"]),
        )
        self.vae = PathChoice(
            "One-DM's autoencoder", "Download", lambda: files.folder("One-DM's autoencoder", "open")
        )
        others = {
            "Seed": self.seed,
            "Device": self.device,
            "One-DM": self.one_dm,
            "Its autoencoder": self.vae,
        }
        for text, widget in others.items():
            right.addRow(text, widget)
        self.reset_button, close = button("Reset", self.reset), button("Close", self.accept, "primary")
        parts = (
            self.paper,
            label(ABOUT_PAPER, "muted"),
            self._heading,
            label(ABOUT_NUMBERS, "muted"),
            row(left, right, spacing=24),
        )
        self.setLayout(column(*parts, row(self.reset_button, STRETCH, close), margin=16))
        close.setDefault(True)
        self.seed.valueChanged.connect(self._changed)
        for box in self.numbers.values():
            box.valueChanged.connect(self._changed)
        ignore_wheel(*self.numbers.values(), self.seed, self.device)
        self.one_dm.changed.connect(self._changed)
        self.vae.changed.connect(self._changed)

    def show_strength(self, strength: str) -> None:
        """Sets every number to that strength's own."""
        self._strength = strength
        self.paper.setChecked(strength == "paper")
        for name, box in self.numbers.items():
            box.setValue(getattr(STRENGTHS[strength].shield, name) * PARAMETERS[name].scale)
        self._changed()

    def reset(self) -> None:
        self.seed.setValue(0)
        self.one_dm.set_path(None)
        self.vae.set_path(None)
        self.show_strength(self._strength)

    def altered(self) -> dict[str, Any]:
        """The settings whose numbers differ from the strength's own."""
        altered: dict[str, Any] = {}
        for name, box in self.numbers.items():
            usual, (_, scale, decimals, _) = getattr(STRENGTHS[self._strength].shield, name), PARAMETERS[name]
            if abs(box.value() - max(usual * scale, box.minimum())) > 0.51 * 10**-decimals:
                altered[name] = round(box.value()) if name in ("steps", "texts") else box.value() / scale
        return altered

    @property
    def modified(self) -> bool:
        return bool(self.altered() or self.one_dm.path or self.seed.value())

    def _changed(self, *_: object) -> None:
        self._heading.setText(f"Parameters of {self._strength}" + " (modified)" * self.modified)
        self.reset_button.setEnabled(self.modified)
        self.vae.setEnabled(bool(self.one_dm.path))
        self.changed.emit()
