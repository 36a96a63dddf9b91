"""Reads image files."""

from __future__ import annotations

import io
import struct
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, TiffImagePlugin

from inkshield.documents import profiles
from inkshield.documents.compression import jpeg_storage
from inkshield.documents.page import MAX_PAGES, Page, Storage, Unreadable, check_size

pillow_heif.register_heif_opener(thumbnails=False)
# `check_size` applies our limit before any decoding. Pillow's own guard would warn first, in its own words.
Image.MAX_IMAGE_PIXELS = None

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "AVIF", "HEIF", "GIF", "JPEG2000")
SOFTWARE_TAG = 305
SUBFILE_TAG = 254
ORIENTATION_TAG = 274
WHITE_IS_ZERO = 0
INCH, CENTIMETRE = 2, 3
FAINTEST_ALPHA = 24  # of 255; what is fainter shows nothing that could be found as writing
LOSSLESS_BITS = 1.5  # a sample; a JPEG 2000 file that spends fewer is taken to be lossy


class ImagePages:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        try:
            self._image = Image.open(self._file, formats=FORMATS)
            self.maker = str(self._image.info.get("Software") or self._software_tag())
            self._length = path.stat().st_size
            self._frames = self._find_pages()
        except BaseException:
            self._file.close()
            raise

    def _software_tag(self) -> str:
        # A PNG would be decoded whole in search of EXIF.
        return "" if self._image.format == "PNG" else self._image.getexif().get(SOFTWARE_TAG, "")

    def _find_pages(self) -> list[int]:
        image = self._image
        if not isinstance(image, TiffImagePlugin.TiffImageFile):
            check_size(*image.size)
            # A phone's JPEG holds previews and depth maps as further frames.
            return list(range(1 if image.format == "MPO" else getattr(image, "n_frames", 1)))
        frames: list[int] = []
        length = self._length
        for frame in range(2 * MAX_PAGES + 1):
            image.seek(frame)
            check_size(*image.size)
            tags = image.tag_v2
            if not tags.get(SUBFILE_TAG, 0) & 1:  # bit 0 marks a thumbnail
                frames.append(frame)
            following = tags.next or 0
            ends = map(sum, zip(tags.get(273, ()), tags.get(279, ()), strict=False))  # of the strips
            if max(ends, default=0) > length or following >= length:
                raise Unreadable("the file is truncated")
            if not following:
                break
        return frames or [0]

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def usual_suffix(self) -> str:
        """The ending of the kind of file that is most like this one."""
        if self._image.format == "TIFF" or len(self) > 1:
            return ".tif"
        return ".jpg" if self._storage().lossy and not self._image.has_transparency_data else ".png"

    def _storage(self) -> Storage:
        image, size = self._image, self._length // len(self)
        if image.format in ("JPEG", "MPO"):
            return jpeg_storage(image, size)
        lossy = image.format in ("HEIF", "AVIF") or "jpeg" in str(image.info.get("compression"))
        if image.format == "JPEG2000":
            lossy = 8 * size < LOSSLESS_BITS * image.width * image.height * len(image.getbands())
        elif image.format == "WEBP":
            self._file.seek(0)
            lossy = b"VP8L" not in self._file.read(65_536)
        return Storage(size, lossy, few_colours=image.mode in ("1", "P"))

    def page(self, index: int) -> Page:
        self._image.seek(self._frames[index])
        check_size(*self._image.size)
        storage = self._storage()
        return replace(self._decoded(), storage=storage)

    def glimpse(self, index: int, side: int) -> Page:
        self._image.draft(None, (side, side))  # a JPEG decodes faster when small
        return self.page(index)

    def _decoded(self) -> Page:
        dpi = _upright_dpi(self._image)
        image = ImageOps.exif_transpose(self._image)
        tags = getattr(self._image, "tag_v2", None)
        profile = image.info.get("icc_profile") if tags is None else tags.get(TiffImagePlugin.ICCPROFILE)
        profile = profiles.without_text(profile)
        if not profile and (primaries := image.info.get("nclx_profile")):
            profile = profiles.from_primaries(primaries)
        if image.mode.startswith(("I", "F")):
            pixels = _deep_grey(image)
            if tags and tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO:
                pixels = ~pixels  # Pillow undoes this only up to 8 bits
            return Page(pixels, None, dpi, profile, _colour_chunks(image))
        chunks = _colour_chunks(image)
        if image.mode in ("CMYK", "LAB"):
            image, profile = _to_srgb(image, profile), None
        grey = image.mode in ("1", "L", "LA")
        mode = "L" if grey else "RGB"
        if profile and profile[16:20] != (b"GRAY" if grey else b"RGB "):
            profile = None  # viewers ignore a profile of another colour space
        if not image.has_transparency_data:
            return Page(
                np.asarray(image if image.mode == mode else image.convert(mode)), None, dpi, profile, chunks
            )
        image = image.convert(mode + "A")
        pixels, alpha = np.array(image.convert(mode)), np.array(image.getchannel("A"))
        # Erased writing can survive in pixels that are all but transparent. Soft edges are kept.
        alpha[cv2.dilate(alpha, np.ones((3, 3), np.uint8)) < FAINTEST_ALPHA] = 0
        pixels[alpha == 0] = 0
        return Page(pixels, None if alpha.min() == 255 else alpha, dpi, profile, chunks)

    def close(self) -> None:
        self._image.close()
        self._file.close()


def _upright_dpi(image: Image.Image) -> tuple[float, float] | None:
    across, down = (float(value) for value in image.info.get("dpi") or _exif_dpi(image))
    if not (1 < across < 65536 and 1 < down < 65536):  # Pillow reports 1 for a TIFF with no resolution
        return None
    return (down, across) if image.getexif().get(ORIENTATION_TAG) in (5, 6, 7, 8) else (across, down)


def _exif_dpi(image: Image.Image) -> tuple[float, float]:
    exif = image.getexif()
    scale = {INCH: 1, CENTIMETRE: 2.54}.get(exif.get(TiffImagePlugin.RESOLUTION_UNIT, INCH), 0)
    across, down = (exif.get(tag, 0) for tag in (TiffImagePlugin.X_RESOLUTION, TiffImagePlugin.Y_RESOLUTION))
    return scale * float(across), scale * float(down)


def _deep_grey(image: Image.Image) -> np.ndarray:
    pixels = np.asarray(image)
    if image.mode.startswith("I;16"):
        deep = pixels.astype(np.uint16)
        if "transparency" in image.info:
            deep[deep == image.info["transparency"]] = 65535
        return deep
    # 32-bit files don't say which value is white: take the usual one that holds the brightest pixel.
    pixels = np.nan_to_num(pixels)
    white = next((top for top in (1, 255, 65535) if pixels.max() <= top), float(pixels.max()))
    return np.rint(pixels.clip(0) * (65535 / white)).astype(np.uint16)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if not profile or profile[16:20] != b"CMYK":
        return image.convert("RGB")
    converted = ImageCms.profileToProfile(
        image, ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    assert converted is not None
    return converted


def _colour_chunks(image: Image.Image) -> dict[bytes, bytes]:
    if "srgb" in image.info:
        return {}  # it overrides the other two, and is what viewers assume
    values = {b"gAMA": [image.info.get("gamma")], b"cHRM": image.info.get("chromaticity", [None])}
    return {
        name: struct.pack(f">{len(numbers)}I", *(round(n * 100_000) for n in numbers))
        for name, numbers in values.items()
        if None not in numbers
    }
