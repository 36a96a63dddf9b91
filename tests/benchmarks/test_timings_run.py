"""The timings run at toy size. No test judges a time."""

import re

from PIL import Image
from typer.testing import CliRunner

from inkshield.cli import app
from tests.benchmarks import clocks, inputs, pages, writers


def command_in_this_process(_module, *arguments):
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code in (0, 3)
    return "run"


def test_a_page_is_timed_three_ways(window, note, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pages, "in_process", command_in_this_process)
    Image.fromarray(note[:130]).save(path := tmp_path / "line.png")
    pages.time_pages(window.protect, "a line", [path], tmp_path)
    assert re.search(r"\| protect \| a line \| [\d.]+ \(\d+\) \| run \| [\d.]+ \|", capsys.readouterr().out)
    assert [own.name for own in (tmp_path / "window").iterdir()] == ["line.protected.png"]


def test_a_check_and_a_case_are_timed(window, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(writers, "in_process", command_in_this_process)
    clocks.in_window(window.workspaces[1].trigger, lambda: window.examine.session.idle)
    writers.time_writers(window.examine, 2, {"a line": inputs.ink(tmp_path / "line.inkml")}, tmp_path)
    writers.time_case(window.examine, 2, tmp_path)
    features = re.findall(r"^\| ([^|]+) \|", capsys.readouterr().out, re.MULTILINE)
    assert {"import, list", "check", "enrol", "add and check", "report"} <= set(features)
    assert (tmp_path / "case.pdf").read_bytes().startswith(b"%PDF")


def test_a_fresh_process_is_timed_and_weighed():
    assert re.fullmatch(r"[\d.]+ \(0\.\d\)", clocks.in_process("inkshield", "--help"))
