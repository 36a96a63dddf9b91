"""A signed PDF form with real pen strokes in it, through the real finder and the real disguise."""

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from pikepdf import Dictionary, Name
from typer.testing import CliRunner

import inkshield
from inkshield.cli import app
from inkshield.documents import open_document


def strokes(word, left, bottom):
    points = word.points[:, :2]
    scale = 20 / np.ptp(points[:, 1])
    lines = [
        (stroke[:, :2] - (points[:, 0].min(), points[:, 1].max())) * (scale, -scale)
        for stroke in word.strokes
    ]
    return "".join(
        "".join(f"{x + left:.2f} {y + bottom:.2f} {'l' if n else 'm'} " for n, (x, y) in enumerate(line))
        + "S "
        for line in lines
    )


@pytest.fixture
def form(hands, tmp_path):
    pdf, words = pikepdf.new(), hands["Alder"]
    page = pdf.add_blank_page(page_size=(200, 110))
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    page.Resources = Dictionary(Font=Dictionary(F=font))
    typed = "BT /F 9 Tf 8 75 Td (Name) Tj 0 -50 Td (Signed) Tj ET 0 54 200 0.5 re f 1 J 1 j 0.9 w "
    page.Contents = pdf.make_stream((typed + strokes(words[0], 60, 68) + strokes(words[1], 60, 18)).encode())
    signature = pdf.make_indirect(Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"signed"))
    pdf.Root.AcroForm = Dictionary(Fields=[pdf.make_indirect(Dictionary(FT=Name.Sig, T="s", V=signature))])
    pdf.save(tmp_path / "form.pdf")
    return tmp_path / "form.pdf"


def drawn(path):
    with open_document(path) as document:
        return document.page(0).pixels


def test_the_print_stays_the_writing_changes_and_the_signature_goes(form, tmp_path):
    cover = inkshield.Edit(inkshield.Box(220, 250, 610, 205), include=True, cover=True)
    report = inkshield.protect_file(form, tmp_path / "copy.pdf", edits={0: [cover]})
    before, after = drawn(form), drawn(report.target)
    assert report.pages[0].covered and report.words and "digitally signed" in report.notes()[0]
    assert np.array_equal(after[:, :200], before[:, :200]) and np.array_equal(after[225:240], before[225:240])
    assert before[cover.box.window].min() == 0 and after[cover.box.window].min() == 255
    assert after[:220, 220:].min() < 128 and not np.array_equal(after[:220], before[:220])
    assert pdfium.PdfDocument(report.target)[0].get_textpage().get_text_range().split() == ["Name", "Signed"]
    with pikepdf.open(report.target) as copy:
        assert not pikepdf.parse_content_stream(copy.pages[0], "m l S")


def test_the_command_warns_of_the_digital_signature_before_it_starts(form, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("inkshield.protection.pipeline.make_draft", stop)
    assert "digitally signed" in CliRunner().invoke(app, ["protect", str(form), "-o", str(tmp_path)]).stderr
