"""Timings of each feature through the window, the command and the API."""
