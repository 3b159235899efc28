"""Telling a picture's format from its first bytes, and listing its contents."""

import re
from importlib import import_module
from typing import BinaryIO

from vfx.media.image.contents import Contents, read_at

# Pillow knows more formats, but some of those run other programs.
_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF....WEBP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftyp(....){0,6}avi[fs]",
    "HEIF": rb"....ftyp(....){0,6}(hei.|mif1)",
    "EXR": rb"v/1\x01",
    "BMP": rb"BM",
    "QOI": rb"qoif",
    "PPM": rb"P[1-6f]\s",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _SIGNATURES.items()),
    re.DOTALL,
)


def identify(file: BinaryIO, suffix: str) -> str | None:
    """Return Pillow's name for a file's format. TGA has no signature, so it needs its suffix."""
    if found := _SIGNATURE.match(read_at(file, 0, 40)):
        return found.lastgroup
    return "TGA" if suffix.lower() == ".tga" else None


def scan(file: BinaryIO, format: str) -> Contents:
    """List a file's contents. Only the module for its format is imported."""
    if format in ("AVIF", "HEIF"):
        from vfx.media.image import heif

        return heif.scan(file, format)
    if format in ("BMP", "TGA", "QOI", "PPM"):
        from vfx.media.image import bitmaps

        return bitmaps.scan(file, format)
    contents: Contents = import_module(f"vfx.media.image.{format.lower()}").scan(file)
    return contents
