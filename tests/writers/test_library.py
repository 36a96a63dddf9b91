"""The library keeps ink safe, private and erasable."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from inkshield import DocumentError, InkShieldError, WriterLibrary, write_ink
from inkshield.cli import app


def counts(library):
    return {writer.name: writer.samples for writer in library.writers()}


def test_ink_comes_back_whole_and_only_once(library, hands, tmp_path):
    word = replace(hands["Stranger"][0], device="Pen 3", written="2027-01-02T10:00:00+00:00")
    name = "=Robert'); DROP TABLE writers;-- 🖋"
    assert library.enrol(name, [word, word]) == 1
    assert library.enrol(f"  {name.upper()} ", [word, hands["Stranger"][1]]) == 1
    with WriterLibrary(tmp_path / "writers.sqlite") as again:
        back = again.samples(name)[0]
        assert counts(again)[name] == 2
    assert np.array_equal(back.points, word.points, equal_nan=True)
    assert (back.device, back.written, back.text) == (word.device, word.written, word.text)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a profile's folders private by other means")
def test_only_the_user_can_read_it_or_its_export(library, tmp_path):
    library.export_to(tmp_path / "export.sqlite")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*.sqlite")} == {0o600}


def test_removing_erases_the_bytes(library, hands, tmp_path):
    def traces():
        data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        return b"Birch" in data, any(word.points[5:9].tobytes() in data for word in hands["Birch"][8:])

    assert traces() == (True, True)
    library.remove("birch")
    assert traces() == (False, False)
    assert list(counts(library)) == ["Alder", "Cedar", "Hazel"]


def test_names_are_checked(library):
    with pytest.raises(InkShieldError, match="already"):
        library.rename("Alder", "BIRCH")
    with pytest.raises(InkShieldError, match="printable"):
        library.rename("Alder", " ")
    with pytest.raises(InkShieldError, match="No writer is called"):
        library.remove("Oak")
    library.rename("Alder", "ALDER")
    assert "ALDER" in counts(library)


def test_a_new_model_embeds_the_stored_ink_again(library, hands, tmp_path):
    before = library.identify(hands["Alder"][:3])
    with closing(sqlite3.connect(tmp_path / "writers.sqlite")) as db, db:
        db.execute("UPDATE profiles SET model = 'older', description = x'00'")
    library.enrol("Birch", hands["Birch"][8])
    after = library.identify(hands["Alder"][:3])
    assert [c.score for c in after.candidates] == pytest.approx(
        [c.score for c in before.candidates], abs=1e-4
    )


def test_enrolling_bit_by_bit_equals_enrolling_at_once(library, hands):
    for word in hands["Alder"][8:]:
        library.enrol("Again", word)
    first, second, *_ = library.identify(hands["Alder"][:8]).candidates
    assert first.score == pytest.approx(second.score, abs=1e-4)


def test_import_merges_the_same_person_and_parts_namesakes(library, hands, tmp_path):
    library.export_to(tmp_path / "export.sqlite")
    with WriterLibrary(tmp_path / "other.sqlite") as other:
        other.enrol("Alder", hands["Alder"][:10])
        other.enrol("Birch", hands["Stranger"])
        assert other.import_from(tmp_path / "export.sqlite") == {
            "Alder": 18,
            "Birch (2)": 20,
            "Cedar": 20,
            "Hazel": 20,
        }
        assert not any(other.import_from(tmp_path / "export.sqlite").values())
        assert other.identify(hands["Cedar"][:8]).match == "Cedar"
    with pytest.raises(DocumentError, match="exists"):
        library.export_to(tmp_path / "other.sqlite")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "newer"),
        ("PRAGMA application_id = 1", "not an InkShield"),
        (None, "damaged"),
    ],
)
def test_a_foreign_file_is_refused_and_left_alone(library, tmp_path, statement, cause):
    path = tmp_path / "foreign.sqlite"
    if statement:
        library.export_to(path)
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
    else:
        path.write_bytes(b"not a database" * 99)
    before = path.read_bytes()
    for attempt in (WriterLibrary, library.import_from):
        with pytest.raises(DocumentError, match=cause):
            attempt(path)
    assert path.read_bytes() == before


def test_a_library_of_format_1_opens_whole(hands, tmp_path):
    path = tmp_path / "old.sqlite"
    path.write_bytes((Path(__file__).parent / "library-format-1.sqlite").read_bytes())
    with WriterLibrary(path) as library:
        assert counts(library) == {"Ådne": 2}
        assert [sample.sha256 for sample in library.samples("ådne")] == [
            word.sha256 for word in hands["Alder"][:2]
        ]


def test_a_library_of_format_2_opens_whole_and_checks_a_word(library, hands, tmp_path):
    before = library.identify(hands["Birch"][0])
    library.export_to(path := tmp_path / "old.sqlite")
    with closing(sqlite3.connect(path)) as db:
        db.executescript("ALTER TABLE profiles DROP COLUMN codes; PRAGMA user_version = 2")
    with WriterLibrary(tmp_path / "new.sqlite") as new:
        new.import_from(path)
        with WriterLibrary(path) as old:
            assert counts(old) == counts(new) == counts(library)
            assert old.identify(hands["Birch"][0]) == new.identify(hands["Birch"][0]) == before


def test_a_kill_in_mid_write_loses_nothing(library, tmp_path):
    code = """
import os, sys, pathlib
from inkshield.writers.store import Store
with Store(pathlib.Path(sys.argv[1])).writing() as db:
    db.execute("PRAGMA cache_size = 1")
    db.execute("DELETE FROM writers")
    os._exit(9)
"""
    path = tmp_path / "writers.sqlite"
    before, data = counts(library), path.read_bytes()
    assert subprocess.call([sys.executable, "-c", code, path]) == 9
    assert path.read_bytes() != data
    with WriterLibrary(path) as again:
        assert counts(again) == before
        assert len(again.samples("Hazel")) == 20


def test_several_connections_enrol_at_once(hands, tmp_path):
    def enrol(words):
        with WriterLibrary(tmp_path / "shared.sqlite") as library:
            for word in words:
                library.enrol("Alder", word)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enrol, [hands["Alder"][start::4] for start in range(4)]))
    with WriterLibrary(tmp_path / "shared.sqlite") as library:
        (writer,) = library.writers()
        assert writer.samples == 28
        assert writer.letters["stylus"] == pytest.approx(
            sum(own.letters for own in library.model.describe(hands["Alder"])), rel=1e-4
        )


def test_the_commands(hands, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["writers", *map(str, arguments)], catch_exceptions=False).stdout

    for name in ("Alder", "Birch"):
        write_ink(tmp_path / name, hands[name][8:])
        assert "20 of 20 samples were new" in run("enrol", f"[{name}]", tmp_path / name)
    write_ink(tmp_path / "unknown", hands["Birch"][:8])
    assert run("identify", tmp_path / "unknown").startswith("[Birch]\n")
    assert json.loads(run("identify", tmp_path / "unknown", "--json"))["candidates"][0]["log10_lr"] > 1
    run("export", tmp_path / "all.sqlite")
    run("remove", "[Birch]")
    run("rename", "[Alder]", "Ada")
    assert run("identify", tmp_path / "unknown").startswith("None of the enrolled")
    run("import", tmp_path / "all.sqlite")
    assert {writer["name"] for writer in json.loads(run("list", "--json"))} >= {"Ada", "[Birch]"}
