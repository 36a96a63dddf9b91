"""Copies get names without overwriting anything, and are known again without a mark."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, PngImagePlugin

from inkshield import DocumentError
from inkshield.documents import find_documents, ledger
from inkshield.documents.naming import Target, refuse_own_copy, save_copy_in


def made_copy(source, path, shade=0):
    Image.new("L", (9, 9), shade).save(path)
    ledger.record(path, ledger.Origin(ledger.digest_of(source)))
    return path


def test_a_name_is_reused_only_by_a_copy_of_the_same_file(note_file, tmp_path):
    copy, digest = made_copy(note_file, tmp_path / "made.png"), ledger.digest_of(note_file)
    names = [save_copy_in(tmp_path, note_file, own, copy).name for own in (digest, digest, "another")]
    assert names == ["note.protected.png", "note.protected.png", "note-2.protected.png"]


def test_a_copy_that_was_edited_since_is_never_replaced(note_file, tmp_path):
    copy, digest = made_copy(note_file, tmp_path / "made.png"), ledger.digest_of(note_file)
    Image.new("L", (9, 9), 77).save(save_copy_in(tmp_path, note_file, digest, copy))
    assert save_copy_in(tmp_path, note_file, digest, copy).name == "note-2.protected.png"


def test_runs_at_once_each_get_a_name(note_file, tmp_path):
    copies = [made_copy(note_file, tmp_path / f"{n}.png", n) for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        saved = list(
            pool.map(lambda copy: save_copy_in(tmp_path / "out", note_file, copy.stem + "x", copy), copies)
        )
    assert [path.read_bytes() for path in saved] == [path.read_bytes() for path in copies]


def test_a_file_made_at_the_chosen_name_meanwhile_is_kept(note_file, tmp_path):
    target = Target(tmp_path / "copy.png", [note_file])
    target.path.write_bytes(b"mine")
    with pytest.raises(DocumentError, match="took this name"):
        target.take(made_copy(note_file, tmp_path / "made.png"))
    assert target.path.read_bytes() == b"mine"


def test_folders_give_each_document_once_and_name_what_is_skipped(note_file, tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("inner/SCAN.HIF", "._note.png", "notes.txt", "x.protected 2.png"):
        (tmp_path / name).write_bytes(b"x")
    made_copy(note_file, tmp_path / "renamed.png")
    skipped = []
    found = find_documents([note_file, tmp_path], lambda path, _: skipped.append(path.name))
    assert found == [note_file, tmp_path / "inner/SCAN.HIF"]
    assert skipped == ["notes.txt", "renamed.png", "x.protected 2.png"]


def test_a_copy_from_the_last_release_is_known_by_its_mark(note_file, tmp_path):
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", f"InkShield {ledger.digest_of(note_file)[:8]} 0123abcd")
    Image.new("L", (9, 9)).save(old := tmp_path / "note.protected.png", pnginfo=mark)
    with pytest.raises(DocumentError, match="use the original"):
        refuse_own_copy(old)
    assert save_copy_in(tmp_path, note_file, ledger.digest_of(note_file), note_file) == old
