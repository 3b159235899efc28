"""What a picture's numbers mean, from its profile, its colour chunks or its code points."""

import struct
from collections.abc import Sequence
from dataclasses import replace

from vfx.core.color import CHROMATICITIES, DCI_P3, SRGB_CHROMATICITIES, UNTAGGED, ColorSpace
from vfx.media.image.contents import ICC, Block, find

# The blocks that describe colour. They are kept or converted, and so never lost.
COLOR_BLOCKS = (ICC, "cICP", "sRGB", "gAMA", "cHRM", "mDCV", "cLLI", "nclx")

# The exponents of curves, by H.273's code points.
_EXPONENTS = {5: 2.8, 8: 1.0, 17: 2.6}
_PNG_SCALE = 100_000


def space_of(icc: bytes) -> bytes:
    """Return a profile's colour model: RGB, GRAY or CMYK."""
    return icc[16:20].strip()


def describe(blocks: Sequence[Block], depth: int) -> tuple[ColorSpace, bytes | None]:
    """Return a picture's colour space, and an RGB or CMYK profile for it if it has or needs one.

    The blocks count in the order that the PNG standard gives.
    """
    color = ColorSpace(depth=depth)
    icc = find(blocks, ICC)
    code_points = find(blocks, "cICP") or (b"" if icc else find(blocks, "nclx"))
    if code_points:
        primaries, transfer = code_points[:2]
        color = replace(color, primaries=primaries, transfer=transfer)
        if color.hdr or (transfer not in _EXPONENTS and primaries != DCI_P3):
            return color, None
        return _with_curve(
            color, _EXPONENTS.get(transfer), CHROMATICITIES.get(primaries, SRGB_CHROMATICITIES)
        )
    if icc:
        from vfx.media import profiles

        if space_of(icc) == b"GRAY":
            icc = profiles.rgb_from_grey(icc)
        return replace(color, from_srgb=profiles.Profile.of(icc)), icc or None
    if find(blocks, "sRGB"):
        return color, None
    return _from_gamma_chunks(color, find(blocks, "gAMA"), find(blocks, "cHRM"))


def _from_gamma_chunks(
    color: ColorSpace, gamma_chunk: bytes, chromaticity_chunk: bytes
) -> tuple[ColorSpace, bytes | None]:
    gamma = int.from_bytes(gamma_chunk) / _PNG_SCALE
    # Programs write a gamma of 1/2.2 for sRGB, and viewers take it so.
    is_srgb_curve = abs(gamma - 1 / 2.2) < 0.01 or not 0.05 < gamma < 20
    chromaticities: tuple[float, ...] = SRGB_CHROMATICITIES
    if chromaticity_chunk:
        stated = tuple(value / _PNG_SCALE for value in struct.unpack(">8I", chromaticity_chunk))
        if any(abs(a - b) > 0.002 for a, b in zip(stated, SRGB_CHROMATICITIES, strict=True)):
            chromaticities = stated
    if is_srgb_curve and chromaticities == SRGB_CHROMATICITIES:
        return color, None
    return _with_curve(color, None if is_srgb_curve else 1 / gamma, chromaticities)


def _with_curve(
    color: ColorSpace, exponent: float | None, chromaticities: tuple[float, ...]
) -> tuple[ColorSpace, bytes | None]:
    from vfx.media.profiles import CurveProfile

    try:
        profile = CurveProfile.build(exponent, chromaticities)
    except ValueError:  # the chromaticities span no colours, and viewers ignore them
        profile = CurveProfile.build(exponent, SRGB_CHROMATICITIES)
    return replace(color, transfer=UNTAGGED, primaries=UNTAGGED, from_srgb=profile), profile.icc
