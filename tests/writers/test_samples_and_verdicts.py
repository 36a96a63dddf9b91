"""Single samples can be corrected, and each verdict means what it says."""

import json
import sqlite3
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from inkshield import InkShieldError, Sample, WriterLibrary, write_ink
from inkshield.cli import app
from inkshield.writers.model import WriterModel


def from_file(words, name):
    return [replace(word, source=name) for word in words]


def test_two_writers_files_together_get_no_name(library, hands):
    odd = from_file(hands["Birch"][:4], "b.inkml")
    result = library.identify(from_file(hands["Alder"][:8], "a.inkml") + odd)
    assert (result.verdict, result.odd) == ("inconclusive", [word.sha256 for word in odd])
    assert "b.inkml" in result.reason
    alike = from_file(hands["Alder"][:4], "a.inkml") + from_file(hands["Alder"][4:8], "b.inkml")
    assert library.identify(alike).match == "Alder"


def test_a_wrong_file_under_a_name_is_pointed_out_and_can_be_removed(library, hands):
    before = library.identify(hands["Alder"][:8])
    assert library.odd_warning("Alder") is None
    library.enrol("Alder", wrong := hands["Stranger"][:4])
    assert "demo-stranger.inkml" in library.odd_warning("Alder")
    assert [each.odd for each in library.specimens("Alder")] == [False] * 20 + [True] * 4
    assert "two people" in library.identify(hands["Alder"][:8]).cautions[0]
    for word in wrong:
        library.remove_sample("alder", word.sha256[:12].upper())
    assert library.identify(hands["Alder"][:8]) == before


def test_a_removed_sample_leaves_no_bytes(library, hands, tmp_path):
    word = hands["Alder"][8]
    assert word.points[5:9].tobytes() in (tmp_path / "writers.sqlite").read_bytes()
    library.remove_sample("Alder", word.sha256)
    assert word.points[5:9].tobytes() not in (tmp_path / "writers.sqlite").read_bytes()
    for sha256, message in ((word.sha256, "has no sample"), ("", "more of"), ("%", "more of")):
        with pytest.raises(InkShieldError, match=message):
            library.remove_sample("Alder", sha256)
    assert len(library.samples("Alder")) == 19


def test_a_moved_sample_keeps_all_it_had(library, hands):
    strokes = hands["Stranger"][0].strokes
    air = [np.array([[1.0, 2, 3]])] * (len(strokes) + 1)
    word = Sample.of(strokes, air=air, device="Pen 3", written="2020-02-03T10:00:00")
    library.enrol("Wrong", word)
    library.move_sample("Wrong", word.sha256, "Right")
    (moved,) = library.samples("Right")
    assert (moved.sha256, moved.device, moved.written) == (word.sha256, "Pen 3", word.written)
    assert np.array_equal(moved.air, word.air, equal_nan=True)
    assert "Wrong" not in [writer.name for writer in library.writers()]


def test_touch_ink_does_not_rule_out_those_who_enrolled_by_stylus(library, hands):
    library.enrol("Finger", [replace(word, tool="touch") for word in hands["Stranger"]])
    result = library.identify([replace(word, tool="touch") for word in hands["Alder"][:8]])
    assert result.verdict == "not_comparable"
    assert [each.ratio != "" for each in result.candidates] == [True] + [False] * 4


def test_enrolled_ink_gets_no_ratio_even_when_saved_again(library, hands):
    result = library.identify(hands["Alder"][8:])
    assert (result.verdict, result.best) == ("not_comparable", None)
    assert result.reason.startswith("This is the enrolled sample, under Alder")
    again = [replace(word, points=word.points * 0.37 + 5) for word in hands["Alder"][8:14]]
    assert library.identify(again).copied_from == "Alder"


def test_enrolled_samples_among_others_are_left_out_openly(library, hands):
    result = library.identify([*hands["Stranger"][:8], *hands["Alder"][8:]])
    assert result.candidates == library.identify(hands["Stranger"][:8]).candidates
    assert len(result.left_out) == 20
    assert "Left out" in result.cautions[0]


def test_an_import_does_not_read_the_ink_again(library, hands, tmp_path, monkeypatch):
    library.export_to(tmp_path / "export.sqlite")
    with WriterLibrary(":memory:") as other:
        with monkeypatch.context() as patch:
            patch.delattr(WriterModel, "describe")
            other.import_from(tmp_path / "export.sqlite")
            assert other.writers() == library.writers()
        assert other.identify(hands["Cedar"][:8]) == library.identify(hands["Cedar"][:8])


def test_a_path_reaches_sqlite_as_it_is(hands, tmp_path, monkeypatch):
    """As a URI, a UNC path's server would be an authority, which SQLite refuses."""
    path, connect, seen = tmp_path / "a #1 %20.sqlite", sqlite3.connect, []
    monkeypatch.setattr(
        sqlite3, "connect", lambda *given, **more: seen.append(given[0]) or connect(*given, **more)
    )
    with WriterLibrary(path) as library:
        library.enrol("Ada", hands["Alder"][:4])
        assert library.import_from(path) == {"Ada": 0}
    assert seen == [path, path]


def test_names_that_differ_in_case_or_unicode_form_are_one_writer(library, hands):
    for name, word in zip(("Zoë", "ZOE\u0308", "zoe\u0308"), hands["Stranger"], strict=False):
        library.enrol(name, word)
    assert len(library.samples("ZOË")) == 3


def test_the_commands_for_samples_and_direct_comparison(hands, sign, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["writers", *map(str, arguments)], catch_exceptions=False).stdout

    inks = {"known": hands["Alder"][8:], "same": hands["Alder"][:8], "other": hands["Birch"][:8]}
    for name, ink in (inks | {f"s{n}": [sign(0, n)] for n in range(4)}).items():
        write_ink(tmp_path / name, ink)
    assert run("compare", "--known", tmp_path / "known", tmp_path / "same").startswith("Known writer\n")
    assert (
        json.loads(run("compare", "--known", tmp_path / "known", tmp_path / "other", "--json"))["verdict"]
        == "none"
    )
    known = [part for n in range(3) for part in ("--known", tmp_path / f"s{n}")]
    assert "genuine signature" in run("compare", *known, tmp_path / "s3")
    assert run("list", "--json") == "[]\n"

    assert "two people" in run("enrol", "Ada", tmp_path / "known", tmp_path / "other")
    odd = [line.split()[0] for line in run("samples", "Ada").splitlines() if "unlike the rest" in line]
    assert odd == [word.sha256 for word in inks["other"]]
    run("remove-sample", "Ada", odd[0])
    run("move-sample", "Ada", odd[1], "Bo")
    assert [len(json.loads(run("samples", name, "--json"))) for name in ("Ada", "Bo")] == [26, 1]
