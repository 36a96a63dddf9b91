"""Which of a PDF's optional layers are switched off."""

from __future__ import annotations

from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name


class Layers:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        properties: Any = pdf.Root.get("/OCProperties") or {}
        view = properties.get("/D") or {}
        self._on, self._off = (
            {group.objgen for group in view.get(key, ()) if group} for key in ("/ON", "/OFF")
        )
        self._off_at_first = view.get("/BaseState") == Name.OFF

    def may_hide(self, group: Any) -> bool:
        """Takes a layer, or a condition on several. A condition that isn't plainly met counts as hiding."""
        if not isinstance(group, Dictionary):
            return False
        if group.get("/Type") == Name.OCMD:
            own: Any = group.get("/OCGs")
            members = [
                each for each in (own if isinstance(own, Array) else [own]) if isinstance(each, Dictionary)
            ]
            inverted = "/VE" in group or group.get("/P") in (Name.AnyOff, Name.AllOff)
            return inverted or any(map(self._is_off, members))
        return self._is_off(group)

    def _is_off(self, layer: Any) -> bool:
        unseen = layer.get("/Usage", {}).get("/View", {}).get("/ViewState") == Name.OFF
        return unseen or layer.objgen in self._off or (self._off_at_first and layer.objgen not in self._on)
