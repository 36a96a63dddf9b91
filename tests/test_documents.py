"""Files come out looking as they went in, and nothing else comes with them."""

import io
import struct
import zlib

import numpy as np
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from inkshield import DocumentError
from inkshield.documents import Page, find_documents, open_document, pick_target
from inkshield.documents.naming import stamp
from inkshield.documents.writing import Encoding, write_pages
from inkshield.files import atomic_write


def read(path):
    with open_document(path) as document:
        return [document.page(index) for index in range(len(document))]


def write(path, pages, quality=None, maker="InkShield test"):
    with atomic_write(path) as file:
        write_pages(file, pages, Encoding.of(path, len(pages), quality), maker)
    return path


def as_rgb(pixels):
    return (pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)).astype(float)


def encoded(pixels, kind, **options):
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, kind, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("PNG", mode) for mode in ("RGB", "L", "P", "1", "RGBA", "LA")),
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("TIFF", mode) for mode in ("RGB", "CMYK", "1", "P")),
        ("BMP", "RGB"),
        ("WEBP", "RGB"),
        ("HEIF", "RGB"),
    ],
)
def test_every_format_reads_by_content_under_any_name(note, tmp_path, kind, mode):
    image = Image.fromarray(note).convert(mode)
    path = tmp_path / "zápis 笔记.PDF"
    image.save(path, kind, **({"quality": 95} if kind in ("JPEG", "WEBP", "HEIF") else {}))
    (page,) = read(path)
    assert abs(as_rgb(page.look) - np.asarray(image.convert("RGB"))).mean() < 2.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied_once(note, tmp_path, kind, orientation, turns):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(np.rot90(note, turns)).save(tmp_path / "photo", kind, exif=exif)
    (page,) = read(tmp_path / "photo")
    assert abs(as_rgb(page.look) - note).mean() < 4


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
def test_sixteen_bit_grey_keeps_its_depth(note, tmp_path, name):
    deep = note[..., 1].astype(np.uint16) * 256 + 77
    Image.fromarray(deep).save(tmp_path / name)
    (page,) = read(tmp_path / name)
    assert abs(page.look.astype(int) - note[..., 1]).max() <= 1
    assert np.array_equal(read(write(tmp_path / f"copy-{name}", [page]))[0].pixels, deep)


def test_writing_hidden_under_transparency_is_dropped(note, tmp_path):
    alpha = np.full(note.shape[:2], 255, np.uint8)
    alpha[:, :300] = 0
    Image.fromarray(np.dstack([note, alpha])).save(tmp_path / "erased.png")
    (page,) = read(tmp_path / "erased.png")
    assert (page.look[:, :300] == 255).all()
    copy = np.asarray(Image.open(write(tmp_path / "copy.png", [page])))
    assert np.ptp(copy[:, :300]) == 0
    assert np.array_equal(copy[:, 300:, :3], note[:, 300:])


@pytest.mark.parametrize("name", ["copy.png", "copy.jpg", "copy.tif"])
def test_a_copy_keeps_dpi_and_profile_but_no_other_metadata(note, tmp_path, name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[271], exif[282], exif[283], exif[296] = "SECRET maker", 200, 200, 2
    exif.get_ifd(0x8825)[18] = "SECRET place"
    options = {"exif": exif, "icc_profile": profile, "dpi": (200, 200), "comment": "SECRET", "xmp": b"SECRET"}
    Image.fromarray(note).save(tmp_path / "photo.jpg", **options)
    copy = write(tmp_path / name, read(tmp_path / "photo.jpg"))
    assert b"SECRET" not in copy.read_bytes()
    (page,) = read(copy)
    assert page.profile == profile
    assert page.dpi == pytest.approx((200, 200), abs=0.01)


@pytest.mark.parametrize("name", ["pages.pdf", "pages.tif"])
def test_pages_round_trip_exactly(note, tmp_path, name):
    pages = [Page(note, dpi=(150, 150)), Page(note[:201, :333, 0].copy(), dpi=(299.72, 299.72))]
    for page, back in zip(pages, read(write(tmp_path / name, pages)), strict=True):
        assert np.array_equal(page.pixels, back.pixels)
        assert back.dpi == pytest.approx(page.dpi, abs=0.01)


@pytest.mark.parametrize("name", ["pages.pdf", "pages.tif"])
def test_jpeg_pages_are_smaller_and_look_the_same(note, tmp_path, name):
    pages = [Page(note, dpi=(150, 150))] * 2
    lossy = write(tmp_path / name, pages, quality=85)
    assert lossy.stat().st_size < write(tmp_path / f"lossless-{name}", pages).stat().st_size
    assert all(abs(as_rgb(page.look) - note).mean() < 3 for page in read(lossy))


def test_vector_ink_becomes_one_picture_of_the_same_size(tmp_path):
    source = pdfium.PdfDocument.new()
    page = source.new_page(200, 100)
    stroke = pdfium.raw.FPDFPageObj_CreateNewPath(20, 20)
    pdfium.raw.FPDFPath_BezierTo(stroke, 60, 120, 90, -20, 150, 70)
    pdfium.raw.FPDFPath_SetDrawMode(stroke, 0, True)
    pdfium.raw.FPDFPage_InsertObject(page, stroke)
    page.gen_content()
    page.set_rotation(90)
    source.save(tmp_path / "vector.pdf")
    pages = read(tmp_path / "vector.pdf")
    assert pages[0].size == (417, 833)
    assert pages[0].look.min() < 50
    copy = pdfium.PdfDocument(write(tmp_path / "copy.pdf", pages))
    assert [part.type for part in copy[0].get_objects()] == [pdfium.raw.FPDF_PAGEOBJ_IMAGE]
    assert copy[0].get_size() == pytest.approx((100, 200), abs=0.01)


def huge_png(side):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")


def locked_pdf(note):
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/ID[(a)(a)]/Root" % (b"o" * 32, b"u" * 32)
    return encoded(note, "PDF").replace(b"/Root", lock)


def two_page_tiff(note):
    return encoded(note, "TIFF", save_all=True, append_images=[Image.fromarray(note)])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda note: b"", "empty"),
        (lambda note: b"Dear diary", "not a PNG"),
        (lambda note: encoded(note, "PNG")[:9000], "truncated"),
        (lambda note: encoded(note, "JPEG")[:9000], "truncated"),
        (lambda note: encoded(note, "PDF")[:9000], "truncated"),
        (lambda note: two_page_tiff(note)[: note.size + 150], "truncated"),
        (lambda note: two_page_tiff(note)[:-9000], "truncated"),
        (locked_pdf, "encrypted"),
        (lambda note: huge_png(15_000), "200 megapixels"),
        (lambda note: huge_png(900_000), "200 megapixels"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(note, tmp_path, make, cause):
    (tmp_path / "bad.png").write_bytes(make(note))
    with pytest.raises(DocumentError, match=f"^bad.png: .*{cause}"):
        read(tmp_path / "bad.png")


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["PNG", "JPEG", "WEBP", "PDF"]), st.integers(0, 700), st.binary(min_size=1, max_size=4)
)
def test_damage_gives_a_page_or_our_own_error(note, tmp_path, kind, place, junk):
    data = bytearray(encoded(note[:40, :60], kind))
    data[place : place + len(junk)] = junk
    (tmp_path / "damaged").write_bytes(data)
    try:
        assert all(page.look.size for page in read(tmp_path / "damaged"))
    except DocumentError as error:
        assert str(error).startswith("damaged: ")


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = tmp_path / "kept.png"
    target.write_bytes(b"old")
    with pytest.raises(OSError, match="full"), atomic_write(target) as file:
        file.write(b"new")
        raise OSError("full")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("kept.png", b"old")]


def test_a_name_is_reused_only_by_a_copy_of_the_same_file(note, note_file, tmp_path):
    other = tmp_path / "note.jpg"
    Image.fromarray(note).save(other)
    first = write(pick_target(note_file, tmp_path, ".png"), [Page(note)], maker=stamp(note_file))
    assert first.name == "note.protected.png"
    assert pick_target(note_file, tmp_path, ".png") == first
    assert pick_target(other, tmp_path, ".png").name == "note-2.protected.png"


def test_folders_give_each_document_once_and_no_copies(note, note_file, tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("inner/SCAN.JPG", "._note.png", "notes.txt"):
        (tmp_path / name).write_bytes(b"x")
    write(tmp_path / "note.protected.png", [Page(note)])
    assert find_documents([note_file, tmp_path]) == [note_file, tmp_path / "inner/SCAN.JPG"]
