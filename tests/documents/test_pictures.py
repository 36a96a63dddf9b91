"""Files come out looking as they went in, and nothing else comes with them."""

import io
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, TiffImagePlugin

from inkshield import DocumentError
from inkshield.documents import Page, open_document
from inkshield.documents.compression import in_own_colours
from inkshield.documents.encoding import Output
from inkshield.documents.profiles import without_text
from inkshield.documents.writing import write_pages
from inkshield.files import atomic_write


def read(path):
    with open_document(path) as document:
        return [document.page(index) for index in range(len(document))]


def write(path, pages, quality=None):
    write_pages(path, pages, Output(jpeg_quality=quality).encoding(path, len(pages)))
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
        ("AVIF", "RGB"),
        ("GIF", "P"),
        ("JPEG2000", "RGB"),
    ],
)
def test_every_format_reads_by_content_under_any_name(note, tmp_path, kind, mode):
    image = Image.fromarray(note).convert(mode)
    path = tmp_path / "zápis 笔记.PDF"
    image.save(path, kind, **({"quality": 95} if kind in ("JPEG", "WEBP", "HEIF", "AVIF") else {}))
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
    assert page.profile == without_text(profile)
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
        (lambda note: huge_png(40_000), "200 megapixels"),
        (lambda note: huge_png(900_000), "200 megapixels"),
    ],
)
@pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning")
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


def test_writing_that_is_all_but_transparent_is_dropped(note, tmp_path):
    alpha = np.full(note.shape[:2], 255, np.uint8)
    alpha[:, :300] = np.arange(300) % 20 + 1
    Image.fromarray(np.dstack([note, alpha])).save(tmp_path / "erased.png")
    copy = np.asarray(Image.open(write(tmp_path / "copy.png", read(tmp_path / "erased.png"))))
    assert not copy[:, :299].any()
    assert np.array_equal(copy[:, 300:, :3], note[:, 300:])


def in_srgb(pixels, profile):
    own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), own, ImageCms.createProfile("sRGB")))


def test_a_profile_keeps_its_colours_and_loses_its_text(note, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    secret = "SERIAL 4".encode("utf-16-be")
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    profile = swapped.replace("built-in".encode("utf-16-be"), secret)
    assert secret in profile
    Image.fromarray(note).save(tmp_path / "scan.png", icc_profile=profile)
    kept = Image.open(write(tmp_path / "copy.jpg", read(tmp_path / "scan.png"))).info["icc_profile"]
    assert secret not in kept and b"lcms" not in kept
    assert np.array_equal(in_srgb(note, kept), in_srgb(note, profile))
    assert not np.array_equal(in_srgb(note, kept), note)


def test_a_heic_keeps_its_display_p3_colours_and_its_dpi(tmp_path):
    exif = Image.Exif()
    exif[282], exif[283], exif[296] = 300, 300, 2
    colours = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    red = np.full((64, 64, 3), (234, 51, 35), np.uint8)  # sRGB's pure red, in Display P3
    Image.fromarray(red).save(
        tmp_path / "photo.heic", exif=exif, save_nclx_profile=True, quality=95, **colours
    )
    (page,) = read(write(tmp_path / "copy.jpg", read(tmp_path / "photo.heic"), 98))
    assert page.dpi == (300, 300)
    assert abs(in_srgb(page.pixels, page.profile)[9, 9].astype(int) - (255, 0, 0)).max() < 14


def test_a_tiffs_thumbnail_is_no_page_even_when_it_comes_first(note, tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "scan.tif", new=True) as tiff:
        for pixels, kind in ((note[::8, ::8], 1), (note, 0)):
            Image.fromarray(pixels).save(tiff, "TIFF", tiffinfo={254: kind})
            tiff.newFrame()
    assert [page.size for page in read(tmp_path / "scan.tif")] == [(640, 310)]


def test_a_name_may_start_with_a_tilde(note, tmp_path, monkeypatch):
    (tmp_path / "~scan.pdf").write_bytes(encoded(note, "PDF"))
    monkeypatch.chdir(tmp_path)
    assert read(Path("~scan.pdf"))[0].size == (640, 310)


@pytest.mark.parametrize(
    ("kind", "options", "suffix"),
    [
        ("JPEG", {"quality": 55}, ".jpg"),
        ("JPEG", {"quality": 96, "subsampling": 0}, ".jpg"),
        ("HEIF", {"quality": 50}, ".jpg"),
        ("AVIF", {"quality": 75}, ".jpg"),
        ("WEBP", {"quality": 85}, ".jpg"),
        ("WEBP", {"lossless": True}, ".png"),
        ("PNG", {}, ".png"),
        ("TIFF", {"compression": "tiff_lzw"}, ".tif"),
        ("TIFF", {"compression": "jpeg"}, ".tif"),
    ],
)
def test_a_copy_is_the_same_kind_of_file_at_about_the_same_size(note, tmp_path, kind, options, suffix):
    (source := tmp_path / "source").write_bytes(encoded(note, kind, **options))
    with open_document(source) as document:
        assert Output().suffix(document) == suffix
        page = document.page(0)
    copy = write(tmp_path / f"copy{suffix}", [replace(page, pixels=np.roll(page.pixels, 3, 1))])
    assert copy.stat().st_size < (2 if "lossless" in options else 1.5) * source.stat().st_size
    assert abs(as_rgb(read(copy)[0].look) - np.roll(page.pixels, 3, 1)).mean() < 4
    if kind == "JPEG":
        assert Image.open(copy).quantization == Image.open(source).quantization


def test_a_black_and_white_scan_stays_so_unless_that_would_undo_the_change(note, tmp_path):
    Image.fromarray(note[..., 1] > 170).save(tmp_path / "fax.tif", compression="group4")
    (page,) = read(tmp_path / "fax.tif")
    moved = replace(page, pixels=cv2.blur(np.roll(page.pixels, 2, 1), (2, 2)))
    copy = write(tmp_path / "copy.tif", [in_own_colours(moved, page)])
    assert Image.open(copy).mode == "1"
    assert copy.stat().st_size < 1.5 * (tmp_path / "fax.tif").stat().st_size
    shaded = replace(page, pixels=np.maximum(page.pixels, 16))
    assert in_own_colours(shaded, page) is shaded
