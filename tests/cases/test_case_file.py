"""A case keeps everything, and its report says what it should."""

import hashlib
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkshield import DocumentError, InkShieldError, WriterLibrary, write_ink
from inkshield.cases.case import SHOWN_WRITER, Case
from inkshield.cases.exhibits import Details, Original
from inkshield.cases.report.building import build_report
from inkshield.cases.report.markup import facts

FORMAT_1 = Path(__file__).parent / "format-1.inkcase"


def ink(samples, name="ink.inkml"):
    return [Original.of([replace(sample, source=name) for sample in samples], name, from_pad=False)]


def plain(html):
    return unescape(re.sub("<[^>]*>", "", html))


def said(report):
    return [plain(section.html) for section in report.sections]


@pytest.fixture
def case(hands, tmp_path):
    with Case.create(tmp_path / "a.inkcase") as case:
        for name in ("Alder", "Birch"):
            case.enrol(name, ink(hands[name][8:], f"{name}.inkml"))
        case.add_exhibit(ink(hands["Alder"][:8], "note.inkml"))
        yield case


def test_an_exhibit_keeps_its_original_bytes(case, hands, tmp_path):
    write_ink(path := tmp_path / "letter.inkml", hands["Birch"][:2])
    path.write_bytes(data := path.read_bytes() + b"\r\n<!-- as it came -->")
    assert case.add_exhibit([Original.read(path)]) == case.add_exhibit([Original.read(path)]) == 2
    assert case.exhibit(2).files[0].sha256 == hashlib.sha256(data).hexdigest()
    assert case.save_originals(2, tmp_path)[0].read_bytes() == data
    with pytest.raises(DocumentError, match="exists"):
        case.save_originals(2, tmp_path)
    with pytest.raises(InkShieldError, match="can't be changed"):
        case.rewrite_exhibit(2, ink(hands["Birch"][:1])[0])


def test_altered_bytes_stop_a_report(case):
    with closing(sqlite3.connect(case.path)) as db, db:
        db.execute("UPDATE files SET data = x'00' WHERE exhibit = 1")
    with pytest.raises(DocumentError, match="altered"):
        build_report(case)


def test_a_finding_stands_until_the_known_ink_changes(case, hands):
    first = case.check(1).finding
    assert first.result.match == "Alder"
    assert case.library.model.sha256[:12] in first.method
    with Case(case.path) as again:
        assert again.exhibit(1).finding == again.check(1).finding == first
    case.remove_samples("Alder", [word.sha256 for word in hands["Alder"][8:]], "not hers")
    assert case.check(1).finding.result.match is None
    assert "not hers" in next(entry.text for entry in case.log() if entry.correction)
    assert hands["Alder"][9].points[5:9].tobytes() not in case.path.read_bytes()
    assert {file.name for file in case.known_files().values()} == {"Birch.inkml"}


def test_a_failed_change_leaves_no_trace(case, hands):
    before = case.log(), case.basis()
    with pytest.raises(InkShieldError):
        case.remove_samples("Alder", [hands["Alder"][8].sha256, "0" * 64])
    assert (case.log(), case.basis()) == before


def test_a_kill_keeps_what_was_done_and_nothing_half_done(case):
    code = """
import os, sys
from inkshield.cases.case import SHOWN_WRITER, Case
case = Case(sys.argv[1])
case.note("before the kill")
case.note = lambda *_: os._exit(9)
case._store._db.execute("PRAGMA cache_size = 1")
case.remove_exhibit(1)
"""
    assert subprocess.call([sys.executable, "-c", code, case.path]) == 9
    with Case(case.path) as again:
        assert (again.log()[-1].text, len(again.samples(1))) == ("before the kill", 8)


def test_a_case_of_format_1_opens_whole_and_keeps_its_old_finding(hands, tmp_path):
    with Case(shutil.copy(FORMAT_1, tmp_path)) as case:
        assert case.details() == Details(
            "27/114", "Kim Ø", "Northgate police", "2027-01-03", "Who wrote it", "A\nB"
        )
        assert [each.sha256 for each in case.library.samples("ådne")] == [
            each.sha256 for each in hands["Alder"][:2]
        ]
        assert [each.sha256 for each in case.samples(1)] == [hands["Alder"][2].sha256]
        assert case.original(case.exhibit(1).files[0].sha256).startswith(b"<?xml")
        old = case.exhibit(1).finding
        assert (old.method, old.result.candidates[0].name) == ("an earlier method", "Ådne")
        assert "an earlier method gave LR" in said(build_report(case))[1]
        assert case.findings(1)[0] == old != case.findings(1)[1]


def test_only_a_case_opens_as_one_and_none_is_replaced(case, library, tmp_path):
    (tmp_path / "empty").touch()
    for name, cause in (("writers.sqlite", "not an InkShield case"), ("gone", "no such"), ("empty", "empty")):
        with pytest.raises(DocumentError, match=cause):
            Case(tmp_path / name)
    with pytest.raises(DocumentError, match="exists"):
        Case.create(case.path)
    with pytest.raises(DocumentError, match="not an InkShield library"):
        WriterLibrary(case.path)
    case.library.export_to(tmp_path / "export.sqlite")
    assert b"note.inkml" not in (tmp_path / "export.sqlite").read_bytes()


def test_a_check_that_becomes_a_case_brings_no_one_unasked(library, hands, tmp_path):
    check = Case(borrowed=library)
    assert check.check(check.add_exhibit(ink(hands["Alder"][:8]))).finding.result.match == "Alder"
    check.remember(**{SHOWN_WRITER: "Alder"})
    check.save_copy(tmp_path / "without.inkcase")
    check.save_copy(tmp_path / "with.inkcase", borrowed_writers=True)
    assert b"Alder" not in (tmp_path / "without.inkcase").read_bytes()
    with Case(tmp_path / "with.inkcase") as case:
        assert case.check(1).finding.result.match == "Alder"


def test_a_report_gives_no_ratio_without_a_comparison_and_drops_no_sample(case, hands):
    case.enrol("Finger", ink([replace(word, tool="touch") for word in hands["Cedar"]], "finger.inkml"))
    case.enrol("Alder", ink([replace(word, tool="touch") for word in hands["Hazel"][:3]], "thumb.inkml"))
    case.add_exhibit(ink(hands["Birch"][8:], "copy.inkml"))
    first, note, copy, known, *_ = said(build_report(case))
    assert "were not compared, and are not ruled out. (Q1)" in first
    assert "or a copy of it, was left out. (Q2)" in first
    assert re.search(r"questioned letters against \d+ known ones, by stylus.*\(false exclusion\)", note)
    assert "Fingernot compared" in note and "Verdict" not in first + note
    assert "No ratio is given. This is the enrolled sample" in copy and "LR" not in copy
    assert "3 text samples by touch" in known and "not used in a reported ratio" in known
    assert (
        "No ratio is given. Finger has enrolled no ink of this kind"
        in said(build_report(case, [1], "Finger"))[0]
    )
    against = said(build_report(case, [1], "Birch"))[0]
    assert "as probable if someone other than Birch wrote it as if Birch wrote it" in against
    assert "Another writer has as much support" in against and "1 other exhibit" in against


def test_a_signature_is_reported_against_imitation(sign):
    with Case() as case:
        case.enrol("Ada", ink([sign(0, attempt) for attempt in range(3)]))
        for forged in (False, True):
            case.add_exhibit(ink([sign(0, 9, forged)]))
        first, genuine, forged, *_ = said(build_report(case))
    assert "fewer known signatures than the advised 5. (Q1, Q2)" in first
    assert "as probable if Ada signed it as if someone else imitated Ada's signature" in genuine
    assert "as probable if someone else imitated Ada's signature as if Ada signed it" in forged
    assert re.search(r"had 3 known signatures.*\(false exclusion\) about \d+ times? in 100", genuine)


@settings(max_examples=30)
@given(st.text(st.sampled_from("<>&\"'b/;= {}%é"), min_size=1))
def test_any_text_stays_text(text):
    assert plain(facts({text: text})) == 2 * text
