"""The writer check: CMAE, its calibration, and the library of enrolled writers."""
