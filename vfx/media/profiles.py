"""ICC profiles: converting through them, and making one for a curve and primaries."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from vfx.core.color import SRGB_CHROMATICITIES, Array, Triple, rgb_to_xyz, to_linear, to_signal

_D50 = np.array([0.9642, 1.0, 0.8249])  # the white of every profile's XYZ
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
_MODES = {b"RGB ": "RGBA", b"CMYK": "CMYK", b"GRAY": "L"}


@lru_cache(maxsize=8)  # the pictures of a batch or a sequence mostly share one profile
def transform(icc: bytes, mode: str, to_srgb: bool) -> ImageCms.ImageCmsTransform | None:
    """Return a transform between a profile's `mode` and sRGB, or None if it is unusable."""
    srgb_mode = "RGBA" if mode == "RGBA" else "RGB"
    try:
        profile = ImageCms.ImageCmsProfile(BytesIO(icc))
        srgb = ImageCms.createProfile("sRGB")
        if to_srgb:
            return ImageCms.buildTransform(profile, srgb, mode, srgb_mode)
        return ImageCms.buildTransform(srgb, profile, srgb_mode, mode)
    except (OSError, ImageCms.PyCMSError):
        return None


def is_usable(icc: bytes) -> bool:
    mode = _MODES.get(icc[16:20])
    return mode is not None and transform(icc, mode, to_srgb=True) is not None


@dataclass(frozen=True)
class Profile:
    """An RGB profile that is not sRGB. Calling it converts an sRGB colour to its numbers."""

    icc: bytes

    @classmethod
    def of(cls, icc: bytes | None) -> "Profile | None":
        if not icc or icc[16:20] != b"RGB ":
            return None
        profile = cls(icc)
        probe = np.array([[[200, 40, 40, 255], [40, 200, 40, 255], [64, 64, 200, 255]]], np.uint8)
        differs = np.abs(profile.to_srgb(probe).astype(int) - probe).max() > 2
        return profile if differs else None

    def to_srgb(self, pixels: Array) -> Array:
        """Convert 8-bit RGBA pixels from this profile to sRGB."""
        return _apply(transform(self.icc, "RGBA", to_srgb=True), pixels)

    def from_srgb(self, pixels: Array) -> Array:
        """Convert 8-bit RGBA pixels from sRGB to this profile."""
        return _apply(transform(self.icc, "RGBA", to_srgb=False), pixels)

    def __call__(self, srgb: Triple) -> Triple:
        pixel = np.rint(np.array([[(*srgb, 1)]]) * 255).astype(np.uint8)
        red, green, blue, _ = self.from_srgb(pixel)[0, 0] / 255
        return red, green, blue


def _apply(conversion: ImageCms.ImageCmsTransform | None, pixels: Array) -> Array:
    if conversion is None:
        return pixels
    return np.asarray(conversion.apply(Image.fromarray(pixels)))


@dataclass(frozen=True)
class CurveProfile(Profile):
    """A profile of one curve and three primaries, which converts at any depth."""

    exponent: float | None  # None is sRGB's curve
    chromaticities: tuple[float, ...]  # the x and y of white, red, green and blue

    @classmethod
    def build(cls, exponent: float | None, chromaticities: tuple[float, ...]) -> "CurveProfile":
        """Make the profile. Raises ValueError if the chromaticities span no colours."""
        if exponent is None:
            curve = b"para" + struct.pack(">4xH2x", 3) + _fixed(*_SRGB_CURVE)
        else:
            curve = b"para" + bytes(8) + _fixed(exponent)
        return cls(_matrix_profile(curve, chromaticities), exponent, chromaticities)

    def _to_linear_srgb(self) -> Array:
        return np.linalg.solve(_to_xyz(SRGB_CHROMATICITIES), _to_xyz(self.chromaticities))

    def to_srgb(self, pixels: Array) -> Array:
        """Convert RGBA pixels of 8 or 16 bits from this profile to sRGB."""
        peak = np.iinfo(pixels.dtype).max
        signals = np.linspace(0, 1, peak + 1, dtype=np.float32)
        table = to_linear(signals) if self.exponent is None else signals**self.exponent
        light = table[pixels[..., :3]] @ self._to_linear_srgb().T.astype(np.float32)
        colors = np.rint(to_signal(light.clip(0, 1)) * peak).astype(pixels.dtype)
        return np.dstack([colors, pixels[..., 3]])

    def __call__(self, srgb: Triple) -> Triple:
        light = np.linalg.solve(self._to_linear_srgb(), to_linear(np.array(srgb)))
        light = light.round(9).clip(0, 1)  # so that a grey has three equal channels
        signal = to_signal(light) if self.exponent is None else light ** (1 / self.exponent)
        red, green, blue = signal
        return red, green, blue


def rgb_from_grey(icc: bytes) -> bytes:
    """Return an RGB profile with a grey one's curve, or no bytes if it has none."""
    count = int.from_bytes(icc[128:132])
    for name, start, length in struct.iter_unpack(">4s2I", icc[132 : 132 + 12 * count]):
        if name == b"kTRC":
            return _matrix_profile(icc[start : start + length], SRGB_CHROMATICITIES)
    return b""


def _adaptation(chromaticities: tuple[float, ...]) -> Array:
    """Return the matrix that takes XYZ from the chromaticities' white to D50."""
    white = rgb_to_xyz(chromaticities).sum(axis=1)
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)


def _to_xyz(chromaticities: tuple[float, ...]) -> Array:
    """Return the matrix from linear RGB to a profile's XYZ."""
    white_x, white_y = chromaticities[:2]
    if min(white_x, white_y, 1 - white_x - white_y) < 0.05 or max(chromaticities) > 1:
        raise ValueError("not chromaticities")
    matrix = rgb_to_xyz(chromaticities)
    amounts = matrix.sum(axis=0)  # of each primary in white, since its x, y and z add up to 1
    if amounts.min() < 0.01 or amounts.max() > 10:
        raise ValueError("white is not a mix of the primaries")
    return np.asarray(_adaptation(chromaticities) @ matrix)


def _fixed(*numbers: float) -> bytes:
    return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))


def _text(text: str) -> bytes:
    data = text.encode("utf-16-be")
    return b"mluc" + struct.pack(">4x2I4s2I", 1, 12, b"enUS", len(data), 28) + data


def _matrix_profile(curve: bytes, chromaticities: tuple[float, ...]) -> bytes:
    """Return a version 4 display profile, given the stored form of its curve."""
    red, green, blue = _to_xyz(chromaticities).T
    tags = {
        b"desc": _text("RGB as in the source"),
        b"cprt": _text("No copyright"),
        b"chad": b"sf32" + bytes(4) + _fixed(*_adaptation(chromaticities).flat),
    }
    for name, xyz in ((b"wtpt", _D50), (b"rXYZ", red), (b"gXYZ", green), (b"bXYZ", blue)):
        tags[name] = b"XYZ " + bytes(4) + _fixed(*xyz)
    tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)
    table = struct.pack(">I", len(tags))
    start = 128 + 4 + 12 * len(tags)
    body = b""
    for name, data in tags.items():
        table += struct.pack(">4s2I", name, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kind = b"\4\x30\0\0mntrRGB XYZ "  # the version, the class and the two colour models
    date = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # fixed, so that outputs are reproducible
    header = struct.pack(">I4x", start + len(body)) + kind + date + b"acsp"
    return (header.ljust(68, b"\0") + _fixed(*_D50)).ljust(128, b"\0") + table + body
