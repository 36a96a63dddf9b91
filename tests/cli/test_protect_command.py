import json
import os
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
    Image.fromarray(note).save(tmp_path / "note.webp", lossless=True)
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
        assert "saw your hand in" in result.stdout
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


def test_a_photo_gives_a_photo_with_no_mark_unless_png_is_asked_for(note, tmp_path):
    Image.fromarray(note[:130]).save(photo := tmp_path / "photo.jpg", quality=80)
    (same,) = json.loads(protect(photo, "-o", tmp_path, "--json").stdout)["files"]
    copy = tmp_path / "photo.protected.jpg"
    assert (same["target"], same["size"]) == (str(copy), copy.stat().st_size)
    assert same["size"] < 1.5 * photo.stat().st_size
    assert not Image.open(copy).getexif() and b"InkShield" not in copy.read_bytes()
    result = protect(tmp_path, "-o", tmp_path, "--format", "png")
    assert Image.open(tmp_path / "photo.protected.png").format == "PNG"
    assert result.exit_code == 0 and "photo.protected.jpg: a protected copy" in result.stderr


def test_photos_become_one_pdf_that_fits(note, tmp_path):
    for n in range(2):
        Image.fromarray(note[130 * n :][:130]).save(tmp_path / f"{n}.png")
    result = protect(tmp_path, "-o", tmp_path / "out", "--one-pdf", "notes", "--fit", 0.02, "--json")
    (entry,) = json.loads(result.stdout)["files"]
    assert (tmp_path / "out/notes.pdf").stat().st_size == entry["size"] <= 20_000
    assert [page["words"] > 0 for page in entry["pages"]] == [True, True]
    refused = protect(tmp_path / "0.png", "-o", tmp_path / "small", "--fit", 0.001)
    assert refused.exit_code == 1 and "can't fit in 1 kB" in refused.stderr
    assert not list((tmp_path / "small").iterdir())


def test_a_name_that_the_terminal_cannot_spell_does_not_stop_the_batch():
    code = (
        "from inkshield.cli.console import results; results.print('\\u0141\\xf3d\\u017a.png'); print('next')"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert printed.split() == [b"\\u0141\xf3d\\u017a.png", b"next"]
