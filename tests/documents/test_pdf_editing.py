"""A PDF stays a PDF, and no original stroke stays in it. The handwriting here is moved, not disguised."""

import io
import math
import zlib
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pikepdf import Array, Dictionary, Name
from PIL import Image

from inkshield.documents import open_document
from inkshield.documents.encoding import Encoding
from inkshield.documents.framing import Framing
from inkshield.documents.page import to_grey
from inkshield.documents.pdf import pictures
from inkshield.documents.pdf.editing import edited_pdf
from inkshield.documents.pdf.page_editor import Revision

POINTS = [(20.7771 + 3 * n, round(40 + 12 * math.sin(n), 2)) for n in range(30)]
TELLTALE = b".7771"  # in every point of the stroke
OUTLINE = "{:.4f} {} m ".format(*POINTS[0]) + "".join(f"{x:.4f} {y} l " for x, y in POINTS[1:])
STROKE = f"q 1 J 1.5 w {OUTLINE} S Q "
PRINT = "/P <</MCID 0>> BDC BT /F 9 Tf 10 86 Td (Printed name) Tj ET EMC 0 78 144 0.5 re f "
WHOLE_PAGE = "q 144 0 0 100 0 0 cm /Scan Do Q "


def written(size=(300, 208), seed=0):
    """A grey scan of the stroke, on grainy paper."""
    pixels = np.random.default_rng(seed).integers(236, 244, size[::-1], np.uint8)
    points = np.array([(x / 144 * size[0], (1 - y / 100) * size[1]) for x, y in POINTS], np.int32)
    return cv2.polylines(pixels, [points], False, 20, 3, cv2.LINE_AA)


def picture(pdf, pixels, **entries):
    height, width = pixels.shape
    own = {"Width": width, "Height": height, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray} | entries
    return pdf.make_stream(
        zlib.compress(pixels.tobytes()), Subtype=Name.Image, Filter=Name.FlateDecode, **own
    )


def form(pdf, content, **entries):
    return pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=[0, 0, 144, 100], **entries)


def add_page(pdf, content, **resources):
    page = pdf.add_blank_page(page_size=(144, 100))
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    page.Resources = Dictionary(Font=Dictionary(F=font))
    for kind, own in resources.items():
        page.Resources[f"/{kind}"] = Dictionary(**own)
    page.Contents = pdf.make_stream(content.encode())
    return page


def annotate(pdf, page, kind, **entries):
    note = pdf.make_indirect(
        Dictionary(Type=Name.Annot, Subtype=Name(kind), **{"Rect": [0, 0, 144, 100]} | entries)
    )
    page.Annots = Array([*page.get("/Annots", ()), note])
    return note


def revised(page, cover=False, framing=None):
    """The dark pixels below the printed rule are the writing. They move right, or go."""
    ink = to_grey(page.pixels) < 230
    ink[: round(0.25 * page.size[1])] = False
    pixels = page.pixels.copy()
    pixels[cv2.dilate(ink.view(np.uint8), np.ones((5, 5), np.uint8)) > 0] = np.median(pixels)
    if not cover:
        pixels[np.roll(ink, 12, 1)] = np.roll(page.pixels, 12, 1)[np.roll(ink, 12, 1)]
    covered = [cv2.boundingRect(ink.view(np.uint8))] * cover
    share = (ink & (to_grey(page.pixels) < 128)) * np.uint8(255)
    revision = Revision(page, replace(page, pixels=pixels), share, covered)
    if framing:
        before, after, share = (
            framing.applied(own) for own in (page, revision.after, replace(page, pixels=share))
        )
        return Revision(before, after, share.pixels, covered, framing)
    return revision


class Copy:
    def __init__(self, source, **how):
        self.source, self.path = source, source.with_name("copy.pdf")
        with open_document(source) as document:
            self.revisions = [revised(document.page_without_text(n), **how) for n in range(len(document))]
            data, notes = edited_pdf(
                document, self.revisions, Encoding("PDF"), lambda p: np.ptp(p.pixels) > 150
            )
        self.path.write_bytes(data)
        self.notes, self.pdf = " ".join(notes), pikepdf.open(io.BytesIO(data))

    def text(self):
        return "".join(
            page.get_textpage().get_text_range() for page in pdfium.PdfDocument(self.path.read_bytes())
        )

    def shows_the_revision(self):
        with open_document(self.path) as saved:
            for index, revision in enumerate(self.revisions):
                drawn = saved.page_without_text(index, revision.after.size).pixels
                below = np.s_[0 if "became a picture" not in self.notes else len(drawn) // 4 :]
                if (cv2.absdiff(to_grey(drawn), to_grey(revision.after.pixels))[below] > 60).mean() > 0.002:
                    return False
        return True


def holds_the_stroke(path):
    """Searches the bytes, every object, every stream and every picture."""
    found = TELLTALE in path.read_bytes() or written().tobytes() in path.read_bytes()
    with pikepdf.open(path) as pdf:
        for each in pdf.objects:
            if isinstance(each, pikepdf.Stream) and "/Width" in each:
                for plane in pictures.unmasked(each):
                    small = cv2.resize(to_grey(plane.pixels), (300, 208), interpolation=cv2.INTER_AREA)
                    found |= bool(
                        small.std() and abs(np.corrcoef(small.ravel(), written().ravel())[0, 1]) > 0.7
                    )
            elif isinstance(each, pikepdf.Stream):
                found |= TELLTALE in each.read_bytes() or written().tobytes() in each.read_bytes()
            if isinstance(each, pikepdf.Object):
                found |= TELLTALE in (each.stream_dict if isinstance(each, pikepdf.Stream) else each).unparse(
                    True
                )
    return found


@pytest.fixture
def pdf():
    return pikepdf.new()


@pytest.fixture
def copied(pdf, tmp_path):
    def copy(**how):
        pdf.save(tmp_path / "source.pdf")
        assert holds_the_stroke(tmp_path / "source.pdf")
        return Copy(tmp_path / "source.pdf", **how)

    return copy


def as_vector_ink(pdf):
    add_page(pdf, PRINT + STROKE)


def as_short_segments(pdf):
    pairs = pairwise(POINTS)
    add_page(
        pdf, PRINT + "1 J 1.5 w " + "".join(f"{a:.4f} {b} m {c:.4f} {d} l S " for (a, b), (c, d) in pairs)
    )


def in_a_form_on_two_pages(pdf):
    inner = form(pdf, STROKE)
    outer = form(pdf, "/Inner Do", Resources=Dictionary(XObject=Dictionary(Inner=inner)))
    for _ in range(2):
        add_page(pdf, PRINT + "/Outer Do", XObject={"Outer": outer})


def as_an_ink_annotation(pdf):
    page = add_page(pdf, PRINT)
    points = [round(n, 4) for point in POINTS for n in point]
    note = annotate(pdf, page, "/Ink", InkList=[points], AP=Dictionary(N=form(pdf, STROKE)))
    annotate(pdf, page, "/Text", IRT=note, Rect=[130, 90, 140, 99])


def in_a_signature_field(pdf):
    signed = Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"signed", Prop_Build=STROKE)
    look = Dictionary(N=form(pdf, STROKE))
    field = annotate(pdf, add_page(pdf, PRINT), "/Widget", FT=Name.Sig, T="sign", V=signed, AP=look, F=4)
    pdf.Root.AcroForm = Dictionary(Fields=[field], SigFlags=3)


def as_a_scan(pdf):
    add_page(pdf, WHOLE_PAGE + PRINT, XObject={"Scan": picture(pdf, written())})


def as_an_inline_scan(pdf):
    page = add_page(pdf, "")
    start = b"q 144 0 0 100 0 0 cm BI /W 300 /H 208 /BPC 8 /CS /G ID "
    page.Contents.write(start + written().tobytes() + b" EI Q " + PRINT.encode())


def in_a_pictures_soft_mask(pdf):
    black = picture(pdf, np.zeros((2, 2), np.uint8), SMask=picture(pdf, (written() < 128) * np.uint8(255)))
    add_page(pdf, PRINT + WHOLE_PAGE, XObject={"Scan": black})


def as_vector_ink_over_a_scan_of_it(pdf):
    add_page(pdf, WHOLE_PAGE + PRINT + STROKE, XObject={"Scan": picture(pdf, written())})


@pytest.mark.parametrize(
    "make",
    [
        as_vector_ink,
        as_short_segments,
        in_a_form_on_two_pages,
        as_an_ink_annotation,
        in_a_signature_field,
        as_a_scan,
        as_an_inline_scan,
        in_a_pictures_soft_mask,
        as_vector_ink_over_a_scan_of_it,
    ],
)
def test_writing_is_replaced_and_print_stays_text(pdf, copied, make):
    make(pdf)
    copy = copied()
    assert not holds_the_stroke(copy.path)
    assert copy.shows_the_revision()
    assert "Printed name" in copy.text() and not copy.notes
    with open_document(copy.source) as source, open_document(copy.path) as saved:
        before, after = (own.page(0, (600, 417)).pixels[:100].astype(int) for own in (source, saved))
        assert source.is_signed == (make is in_a_signature_field) and not saved.is_signed
    assert abs(before - after).max() <= (12 if "scan" in make.__name__ else 0)


def unused_object(pdf, page):
    page.Resources.XObject = Dictionary(Old=picture(pdf, written()), Older=form(pdf, STROKE))


def hidden_layer(pdf, page):
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="notes"))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    own = {"XObject": {"Scan": picture(pdf, written(), OC=layer)}, "Properties": {"L": layer}}
    add_page(pdf, f"/OC /L BDC {STROKE} EMC {WHOLE_PAGE}", **own)


def white_box(pdf, page):
    add_page(pdf, WHOLE_PAGE + STROKE + "1 g 0 0 144 100 re f", XObject={"Scan": picture(pdf, written())})


def blank_picture(pdf, page):
    add_page(pdf, STROKE + WHOLE_PAGE, XObject={"Scan": picture(pdf, written().clip(236))})


def off_the_page(pdf, page):
    add_page(pdf, f"1 0 0 1 500 0 cm {WHOLE_PAGE} {STROKE}", XObject={"Scan": picture(pdf, written())})


def clear_soft_mask(pdf, page):
    add_page(
        pdf,
        WHOLE_PAGE,
        XObject={"Scan": picture(pdf, written(), SMask=picture(pdf, np.zeros((2, 2), np.uint8)))},
    )


def soft_mask_of_white(pdf, page):
    white = picture(pdf, np.full((2, 2), 255, np.uint8), SMask=picture(pdf, written()))
    add_page(pdf, WHOLE_PAGE, XObject={"Scan": white})


def thumbnail(pdf, page):
    page.Thumb = picture(pdf, written())


def attachment(pdf, page):
    pdf.attachments["ink.txt"] = pikepdf.AttachedFileSpec(pdf, STROKE.encode())
    annotate(pdf, page, "/FileAttachment", FS=pikepdf.AttachedFileSpec(pdf, STROKE.encode()).obj)


def private_data(pdf, page):
    note = annotate(pdf, page, "/Link")
    note["/AAPL:AKExtras"] = Dictionary(PPK=STROKE)
    page.PieceInfo = pdf.Root.Editor = Dictionary(Private=pdf.make_stream(STROKE.encode()))
    pdf.Root.Metadata = pdf.make_stream(b"<x>" + TELLTALE + b"</x>")
    pdf.docinfo["/Author"] = STROKE


def hidden_annotation(pdf, page):
    annotate(pdf, add_page(pdf, ""), "/Stamp", F=2, AP=Dictionary(N=form(pdf, STROKE)))


def pressed_look(pdf, page):
    annotate(pdf, page, "/Stamp", AP=Dictionary(N=form(pdf, ""), D=form(pdf, STROKE)))


def deleted_page(pdf, page):
    gone = pdf.make_indirect(Dictionary(Type=Name.Page, Contents=pdf.make_stream(STROKE.encode())))
    pdf.Root.Dests = Dictionary(gone=[gone, Name.Fit])


def tag(pdf, page):
    pdf.Root.StructTreeRoot = Dictionary(K=Dictionary(Type=Name.OBJR, Obj=form(pdf, STROKE)))


@pytest.mark.parametrize(
    "hide",
    [
        *(unused_object, hidden_layer, white_box, blank_picture, off_the_page, clear_soft_mask),
        *(soft_mask_of_white, thumbnail, attachment, private_data, hidden_annotation, pressed_look),
        *(deleted_page, tag),
    ],
)
def test_no_stroke_survives_out_of_sight(pdf, copied, hide):
    hide(pdf, add_page(pdf, PRINT))
    copy = copied()
    assert not holds_the_stroke(copy.path)
    assert copy.shows_the_revision()
    assert "became a picture" not in copy.notes
    assert ("Attached files" in copy.notes) == (hide is attachment)


def test_no_stroke_survives_in_an_earlier_revision(pdf, tmp_path):
    add_page(pdf, PRINT + STROKE)
    pdf.save(path := tmp_path / "source.pdf", compress_streams=False)
    first = path.read_bytes()
    with pikepdf.open(path) as saved:
        number, root, size = saved.pages[0].Contents.objgen[0], saved.Root.objgen[0], saved.trailer.Size
    update = f"{number} 0 obj <</Length {len(PRINT)}>> stream\n{PRINT}\nendstream endobj\n"
    trailer = f"<</Size {size} /Root {root} 0 R /Prev {int(first.split()[-2])}>>"
    table = f"xref\n{number} 1\n{len(first):010} 00000 n \ntrailer {trailer}\n"
    path.write_bytes(first + f"{update}{table}startxref\n{len(first) + len(update)}\n%%EOF\n".encode())
    assert holds_the_stroke(path)
    assert not holds_the_stroke(Copy(path).path)


def through_a_clip(pdf):
    back = "".join(f"{x:.4f} {y + 4} l " for x, y in reversed(POINTS))
    add_page(pdf, f"{PRINT} q {OUTLINE} {back} W n 0 0 144 70 re f Q")


def in_a_pattern(pdf):
    tiling = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "XStep": 144, "YStep": 100}
    pattern = pdf.make_stream(STROKE.encode(), BBox=[0, 0, 144, 100], Resources=Dictionary(), **tiling)
    add_page(pdf, PRINT + "/Pattern cs /P scn 0 0 144 70 re f", Pattern={"P": pattern})


def in_a_soft_mask(pdf):
    group = form(pdf, STROKE, Group=Dictionary(S=Name.Transparency))
    add_page(
        pdf,
        PRINT + "/G gs 0 0 144 70 re f",
        ExtGState={"G": Dictionary(SMask=Dictionary(S=Name.Alpha, G=group))},
    )


def as_a_drawn_font(pdf):
    add_page(pdf, PRINT + "BT /Ink 1 Tf (a) Tj ET").Resources.Font.Ink = drawn_font(pdf, STROKE)


def drawn_font(pdf, glyph, **entries):
    return Dictionary(
        Type=Name.Font,
        Subtype=Name.Type3,
        FontBBox=[0, 0, 144, 100],
        FontMatrix=[1, 0, 0, 1, 0, 0],
        CharProcs=Dictionary(a=pdf.make_stream(f"144 0 d0 {glyph}".encode())),
        Encoding=Dictionary(Differences=[97, Name.a]),
        **{"FirstChar": 97, "LastChar": 97, "Widths": [144]} | entries,
    )


@pytest.mark.parametrize("make", [through_a_clip, in_a_pattern, in_a_soft_mask, as_a_drawn_font])
def test_a_page_that_cannot_be_edited_is_flattened_and_that_is_said(pdf, copied, make):
    add_page(pdf, PRINT)
    make(pdf)
    copy = copied()
    assert not holds_the_stroke(copy.path)
    assert copy.shows_the_revision()
    assert "became a picture on page 2" in copy.notes
    assert copy.text().count("Printed name") == 2


def test_links_bookmarks_tags_fields_and_other_pages_stay(pdf, copied):
    page, plain = add_page(pdf, PRINT + STROKE), add_page(pdf, PRINT)
    annotate(pdf, page, "/Link", A=Dictionary(S=Name.URI, URI="https://example.org"))
    field = annotate(
        pdf, page, "/Widget", FT=Name.Tx, T="age", V="23", DA="/Helv 9 Tf", Rect=[110, 5, 140, 20]
    )
    pdf.Root.AcroForm = Dictionary(Fields=[field], NeedAppearances=True)
    pdf.Root.StructTreeRoot = Dictionary(K=Dictionary(S=Name.P, Pg=page.obj, K=0))
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Second", 1))
    copy = copied()
    first, second = copy.pdf.pages
    assert copy.revisions[0].before.pixels[330:, 470:].min() == 255  # a typed value is not searched for ink
    assert first.Annots[0].A.URI == "https://example.org"
    assert copy.pdf.Root.AcroForm.Fields[0] == first.Annots[1] and first.Annots[1].V == "23"
    assert (
        copy.pdf.Root.StructTreeRoot.K.Pg.objgen == first.objgen and b"/MCID 0" in first.Contents.read_bytes()
    )
    assert copy.pdf.Root.Outlines.First.Dest[0].objgen == second.objgen
    assert second.Contents.read_bytes() == plain.Contents.read_bytes()
    assert copy.pdf.trailer.ID[0] != pikepdf.open(copy.source).trailer.ID[0]
    assert not copy.pdf.check_pdf_syntax()


def test_patterns_and_drawn_fonts_stay_but_carry_no_original_along(pdf, copied):
    as_a_scan(pdf)
    page = pdf.pages[0]
    tiling = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "XStep": 4, "YStep": 4, "BBox": [0, 0, 4, 4]}
    page.Resources = shared = pdf.make_indirect(page.Resources)
    shared.Pattern = Dictionary(P=pdf.make_stream(b"0 0 2 2 re f", Resources=shared, **tiling))
    shared.Font.Box = drawn_font(pdf, "100 90 5 5 re f", Resources=shared)
    add_page(pdf, "BT /Box 1 Tf (a) Tj ET /Pattern cs /P scn 0 80 50 20 re f").Resources = shared
    copy = copied()
    assert not holds_the_stroke(copy.path) and not copy.notes
    with open_document(copy.source) as source, open_document(copy.path) as saved:
        assert source.page(1).pixels.min() == 0
        assert np.array_equal(source.page(1).pixels, saved.page(1).pixels)


def test_a_pdf_that_opens_without_its_owners_password_is_edited(pdf, tmp_path):
    as_vector_ink(pdf)
    pdf.save(tmp_path / "source.pdf", encryption=pikepdf.Encryption(owner="owner", user=""))
    copy = Copy(tmp_path / "source.pdf")
    assert not holds_the_stroke(copy.path) and copy.shows_the_revision() and not copy.notes


def test_a_scan_whose_writing_is_all_kept_is_not_touched(pdf, tmp_path):
    add_page(pdf, WHOLE_PAGE, XObject={"Scan": picture(pdf, written())})
    pdf.save(tmp_path / "source.pdf")
    with open_document(tmp_path / "source.pdf") as document:
        page = document.page(0)
        data, _ = edited_pdf(document, [Revision(page, page)], Encoding("PDF"), lambda _: True)
    with pikepdf.open(io.BytesIO(data)) as saved:
        assert saved.pages[0].Resources.XObject.Scan.read_bytes() == written().tobytes()


def test_a_picture_without_writing_is_not_touched(pdf, copied):
    paper = written(seed=1).clip(236)
    add_page(pdf, WHOLE_PAGE + STROKE, XObject={"Scan": picture(pdf, paper)})
    copy = copied()
    assert copy.pdf.pages[0].Resources.XObject.Scan.read_bytes() == paper.tobytes()
    assert copy.shows_the_revision()


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("make", [as_vector_ink, as_a_scan])
def test_a_rotated_page_with_a_crop_box_can_be_turned_further(pdf, copied, make, rotation):
    make(pdf)
    page = pdf.pages[0]
    sizes = {90: "0 1 -1 0 100 0", 180: "-1 0 0 -1 144 100", 270: "0 -1 1 0 0 144"}
    page.Contents.write(f"1 0 0 1 30 50 cm {sizes[rotation]} cm ".encode() + page.Contents.read_bytes())
    page.MediaBox, page.Rotate = [0, 0, 300, 300], rotation
    page.CropBox = [30, 50, *((174, 150) if rotation == 180 else (130, 194))]
    copy = copied(framing=Framing(1))
    assert not holds_the_stroke(copy.path) and not copy.notes
    assert copy.shows_the_revision()


def test_a_cropped_page_keeps_nothing_from_outside(pdf, copied):
    as_a_scan(pdf)
    copy = copied(framing=Framing(corners=((0, 70), (300, 70), (300, 208), (0, 208))))
    assert copy.shows_the_revision() and not copy.text()
    assert [float(side) for side in copy.pdf.pages[0].MediaBox] == pytest.approx([0, 0, 144, 66.3], abs=0.1)


def test_a_covered_word_leaves_the_scans_text_layer(pdf, copied):
    unseen = "BT 3 Tr /F 9 Tf 10 86 Td (Heading) Tj 10 -52 Td (Jane Doe) Tj ET"
    add_page(pdf, WHOLE_PAGE + unseen, XObject={"Scan": picture(pdf, written())})
    assert copied(cover=True).text() == "Heading"


def scanned(pdf, kind):
    """Returns the scan's size in pixels."""
    grey = np.tile(written((600, 417))[104:], (4, 2))
    if kind == "layered":
        mask = pictures.lossless_picture(pdf, (grey > 128) * np.uint8(255))
        mask.ImageMask = True
        del mask.ColorSpace
        ink, paper = (
            picture(pdf, np.full((9, 9), 20, np.uint8), Mask=mask),
            picture(pdf, np.full((99, 99), 240, np.uint8)),
        )
        add_page(pdf, WHOLE_PAGE + WHOLE_PAGE.replace("Scan", "Ink"), XObject={"Scan": paper, "Ink": ink})
    elif kind == "fax":
        add_page(pdf, WHOLE_PAGE, XObject={"Scan": picture(pdf, grey := grey[::2])})
    else:
        image = Image.fromarray(grey > 128 if kind == "ccitt" else grey)
        image.save(data := io.BytesIO(), "PDF", resolution=300)
        pdf.pages.extend(pikepdf.open(data).pages)
    return grey.shape[::-1]


@pytest.mark.parametrize("kind", ["jpeg", "ccitt", "layered", "fax"])
def test_a_scan_keeps_its_own_pixels_and_about_its_size(pdf, tmp_path, kind):
    size = scanned(pdf, kind)
    pdf.save(tmp_path / "source.pdf")
    copy = Copy(tmp_path / "source.pdf")
    with open_document(copy.path) as saved:
        assert saved.page(0).size == copy.revisions[0].before.size == size
    assert copy.shows_the_revision() and not copy.notes
    assert copy.path.stat().st_size < 2 * copy.source.stat().st_size + 9000 * (kind == "layered")


@settings(max_examples=40)
@given(
    st.integers(100, 130),
    st.sampled_from([150, 200, 299.72, 300]),
    st.sampled_from([0, 0.36, 1.7, 2]),
    st.sampled_from([0, 90, 180, 270]),
    st.booleans(),
)
def test_a_scan_is_never_resampled_wherever_it_lies(tmp_path, side, dpi, margin, rotation, in_a_form):
    pixels = np.random.default_rng(side).integers(0, 256, (side - 7, side), np.uint8)
    pdf, (height, width) = pikepdf.new(), np.round(np.divide(pixels.shape, dpi) * 72, 3).tolist()
    paint, objects = f"{width} 0 0 {height} {margin} {margin} cm /Scan Do", {"Scan": picture(pdf, pixels)}
    if in_a_form:
        paint, objects = "/F Do", {"F": form(pdf, paint, Resources=Dictionary(XObject=Dictionary(**objects)))}
    page = add_page(pdf, paint, XObject=objects)
    page.MediaBox, page.Rotate = [0, 0, width + 2 * margin, height + 2 * margin], rotation
    pdf.save(tmp_path / "source.pdf")
    with open_document(tmp_path / "source.pdf") as document:
        drawn = document.page(0)
        ink = (drawn.pixels < 99) * np.uint8(255)
        data, _ = edited_pdf(document, [Revision(drawn, drawn, ink)], Encoding("PDF", lossless=True), bool)
    with pikepdf.open(io.BytesIO(data)) as saved:
        (scan,) = saved.pages[0].get_images().values()
        assert np.array_equal(pikepdf.PdfImage(scan).as_pil_image(), pixels)


def test_a_page_in_large_units_is_drawn_at_its_true_size(pdf, copied):
    page = add_page(pdf, "0.1 0 0 0.1 0 0 cm " + STROKE)
    page.MediaBox, page.UserUnit = [0, 0, 14.4, 10], 10
    copy = copied()
    assert copy.revisions[0].before.size == (600, 417)
    assert copy.shows_the_revision() and copy.pdf.pages[0].UserUnit == 10
