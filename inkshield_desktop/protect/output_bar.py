"""The choice of a copy's format and size."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QSpinBox, QWidget

from inkshield.documents.encoding import Output
from inkshield_desktop.preferences import Preferences
from inkshield_desktop.widgets.basics import column, ignore_wheel, label, row

FORMATS = {"same": "Same kind of file", "png": "PNG, lossless", "jpeg": "JPEG"}


class OutputBar(QWidget):
    changed = Signal(object)  # an Output

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences, get = preferences, preferences.get
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        self.format.setToolTip(
            "A PDF always stays a PDF: this then sets how its new pictures are compressed."
        )
        for name, text in FORMATS.items():
            self.format.addItem(text, name)
        self.quality = QSpinBox(minimum=0, maximum=100, singleStep=5, prefix="Quality ")
        self.quality.setSpecialValueText("Own quality")
        self.quality.setAccessibleName("JPEG quality")
        self.fit = QCheckBox("Fit each in")
        self.megabytes = QDoubleSpinBox(minimum=0.01, maximum=2000, decimals=2, suffix=" MB")
        self.megabytes.setAccessibleName("Size to fit in")
        self.format.setCurrentIndex(max(0, self.format.findData(get("protect/format", "same"))))
        self.quality.setValue(get("protect/jpeg_quality", 0))
        self.megabytes.setValue(get("protect/megabytes", 5.0))
        ignore_wheel(self.format, self.quality, self.megabytes)
        rows = row(label("Save as", wrap=False), self.format, self.quality), row(self.fit, self.megabytes)
        for each in rows:
            each.setStretch(1, 1)
        self.setLayout(column(*rows, spacing=6))
        for box in (self.quality, self.megabytes):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._changed)
        self.format.currentIndexChanged.connect(self._changed)
        self.fit.toggled.connect(self._changed)
        self._changed()

    def output(self) -> Output:
        kind = self.format.currentData()
        quality = self.quality.value() * (kind == "jpeg") or None
        return Output(kind, quality, round(self.megabytes.value() * 1e6) if self.fit.isChecked() else None)

    def _changed(self, *_: object) -> None:
        self.quality.setVisible(self.format.currentData() == "jpeg")
        self.megabytes.setEnabled(self.fit.isChecked())
        self.changed.emit(self.output())

    def store(self) -> None:
        """Fitting is for one errand, so it starts switched off."""
        values = {
            "format": self.format.currentData(),
            "jpeg_quality": self.quality.value(),
            "megabytes": self.megabytes.value(),
        }
        for key, value in values.items():
            self._preferences.set(f"protect/{key}", value)
