"""Pen file formats, a file a format. `inkshield.ink.files` picks among them."""
