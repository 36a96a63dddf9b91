import json
import subprocess
import sys

from PIL import Image
from typer.testing import CliRunner

from inkshield import STRENGTHS
from inkshield.cli import app
from inkshield.cli.protect import Strength


def protect(*arguments):
    return CliRunner().invoke(app, ["protect", *map(str, arguments), "--strength", "light"])


def test_a_batch_carries_on_past_a_bad_file(note, note_file, tmp_path):
    Image.fromarray(note).save(tmp_path / "note.webp")
    (tmp_path / "[red]bad.png").write_bytes(b"")
    result = protect(tmp_path, "-o", tmp_path / "out", "--json")
    files = json.loads(result.stdout)["files"]
    assert result.exit_code == 1
    assert "[red]bad.png: the file is empty" in result.stderr
    assert [entry["status"] == "error" for entry in files] == [True, False, False]
    assert files[1]["found"]["before"] > 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "note.protected.png",
        "note-2.protected.png",
    }


def test_the_same_command_again_replaces_its_own_copy(note_file, tmp_path):
    for _ in range(2):
        result = protect(tmp_path, "-o", tmp_path, "--jpeg", 90)
        assert result.exit_code == 0
        assert "found the writer in" in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"note.png", "note.protected.jpg"}


def test_no_ink_is_not_success(tmp_path):
    Image.new("L", (300, 300), 255).save(tmp_path / "blank.png")
    result = protect(tmp_path / "blank.png", "-o", tmp_path / "out", "--json")
    assert (result.exit_code, json.loads(result.stdout)["files"][0]["status"]) == (3, "no_ink")


def test_missing_files_and_empty_folders_are_named(tmp_path):
    result = protect(tmp_path, tmp_path / "gone.png", "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "holds no images" in result.stderr
    assert "gone.png: can't be read" in result.stderr


def test_the_command_offers_every_strength():
    assert list(Strength) == list(STRENGTHS)


def test_starting_the_command_or_the_window_loads_no_torch():
    code = "import sys, inkshield.cli, inkshield_desktop.app; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
