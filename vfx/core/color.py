"""What a frame's numbers mean, and how an sRGB colour is converted to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Triple = tuple[float, float, float]

# Code points of ITU-T H.273, which FFmpeg shares.
RGB, BT709, UNTAGGED, BT601, BT2020 = 0, 1, 2, 6, 9
PQ, HLG = 16, 18
REFERENCE_WHITE_NITS = 203.0

# The weights of red and blue in luma, for each matrix.
_LUMA_WEIGHTS = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}
MATRICES = frozenset(_LUMA_WEIGHTS)
DCI_P3, _DISPLAY_P3 = 11, 12
# These are the x and y of white, red, green and blue, by the code point of the primaries.
SRGB_CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
CHROMATICITIES = {
    BT2020: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    DCI_P3: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    _DISPLAY_P3: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_WIDE_PRIMARIES = (BT2020, _DISPLAY_P3)  # which have sRGB's white

# The constants of ITU-R BT.2100.
_PQ_M1, _PQ_M2 = 2610 / 16384, 2523 / 32
_PQ_C1, _PQ_C2, _PQ_C3 = 107 / 128, 2413 / 128, 2392 / 128
_PQ_PEAK_NITS = 10_000
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073
_HLG_WHITE = 0.26496256  # the scene light whose signal is 75%


def to_linear(signal: Array, transfer: int = UNTAGGED) -> Array:
    """Decode a signal to light, with 1 at reference white.

    Every standard-range curve counts as sRGB's.
    """
    magnitude = np.abs(signal)
    if transfer == PQ:
        root = magnitude ** (1 / _PQ_M2)
        ratio = np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root)
        light = ratio ** (1 / _PQ_M1) * (_PQ_PEAK_NITS / REFERENCE_WHITE_NITS)
    elif transfer == HLG:
        upper = (np.exp((magnitude - _HLG_C) / _HLG_A) + _HLG_B) / 12
        light = np.where(magnitude <= 0.5, magnitude**2 / 3, upper) / _HLG_WHITE
    else:
        upper = ((magnitude + 0.055) / 1.055) ** 2.4
        light = np.where(magnitude <= 0.04045, magnitude / 12.92, upper)
    return np.asarray(np.copysign(light, signal))


def to_signal(light: Array, transfer: int = UNTAGGED) -> Array:
    """Encode light as a signal. This is the inverse of `to_linear`."""
    magnitude = np.abs(light)
    if transfer == PQ:
        power = (magnitude * (REFERENCE_WHITE_NITS / _PQ_PEAK_NITS)) ** _PQ_M1
        signal = ((_PQ_C1 + _PQ_C2 * power) / (1 + _PQ_C3 * power)) ** _PQ_M2
    elif transfer == HLG:
        scene = magnitude * _HLG_WHITE
        upper = _HLG_A * np.log(np.maximum(12 * scene - _HLG_B, 1e-9)) + _HLG_C
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    else:
        upper = 1.055 * magnitude ** (1 / 2.4) - 0.055
        signal = np.where(magnitude <= 0.0031308, magnitude * 12.92, upper)
    return np.asarray(np.copysign(signal, light))


def rgb_to_xyz(chromaticities: tuple[float, ...]) -> Array:
    """Return the matrix from linear RGB to CIE XYZ, in which white has a Y of 1."""
    x, y = np.reshape(chromaticities, (-1, 2)).T
    columns = np.array([x, y, 1 - x - y])
    white, primaries = columns[:, 0] / y[0], columns[:, 1:]
    return np.asarray(primaries * np.linalg.solve(primaries, white))


@lru_cache
def gamut(primaries: int) -> Array:
    """Return the matrix from linear sRGB to linear light in these primaries."""
    target = CHROMATICITIES[primaries] if primaries in _WIDE_PRIMARIES else SRGB_CHROMATICITIES
    return np.linalg.solve(rgb_to_xyz(target), rgb_to_xyz(SRGB_CHROMATICITIES))


@dataclass(frozen=True)
class ColorSpace:
    """How samples encode colour.

    "Native" values are the samples rescaled so that black is 0 in every channel and reference
    white has a first channel of 1: R, G, B, or Y, Cb, Cr. They are a linear map of
    gamma-encoded RGB, so mixing them gives the same colour as mixing RGB.
    """

    matrix: int = RGB
    full_range: bool = True
    depth: int = 8  # 32 means floating point
    transfer: int = UNTAGGED
    primaries: int = UNTAGGED
    subsampling: tuple[int, int] = (1, 1)
    chroma_site: tuple[float, float] = (0.5, 0.5)  # of the first sample, in luma pixels
    from_srgb: Callable[[Triple], Triple] | None = None  # an ICC profile's own conversion

    def with_full_chroma(self) -> "ColorSpace":
        """The same colours, with a chroma sample on every pixel."""
        return replace(self, subsampling=(1, 1), chroma_site=(0.5, 0.5))

    @property
    def yuv(self) -> bool:
        return self.matrix != RGB

    @property
    def hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def wide(self) -> bool:
        return self.primaries in _WIDE_PRIMARIES

    @property
    def peak(self) -> float:
        """The largest sample, which is also opaque alpha."""
        return 1.0 if self.depth == 32 else float((1 << self.depth) - 1)

    @cached_property
    def white(self) -> float:
        """The signal of reference white."""
        return float(to_signal(np.ones(1), self.transfer)[0]) if self.hdr else 1.0

    @cached_property
    def zeros(self) -> Triple:
        """The sample that stands for native 0, for each channel."""
        step = 2.0 ** (self.depth - 8)
        black = 0.0 if self.full_range else 16 * step
        if self.yuv:
            return black, 128 * step, 128 * step
        return black, black, black

    @cached_property
    def spans(self) -> Triple:
        """The distance in samples from native 0 to native 1, for each channel."""
        step = 2.0 ** (self.depth - 8)
        luma = self.peak if self.full_range else 219 * step
        chroma = self.peak if self.full_range else 224 * step
        return luma * self.white, chroma * self.white, chroma * self.white

    @cached_property
    def from_rgb(self) -> Array:
        """The matrix from gamma-encoded RGB to native values."""
        if not self.yuv:
            return np.eye(3)
        red, blue = _LUMA_WEIGHTS[self.matrix]
        luma = np.array([red, 1 - red - blue, blue])
        blue_difference = ((0, 0, 1) - luma) / (2 - 2 * blue)
        red_difference = ((1, 0, 0) - luma) / (2 - 2 * red)
        return np.array([luma, blue_difference, red_difference])

    @cached_property
    def to_rgb(self) -> Array:
        """The matrix from native values to gamma-encoded RGB."""
        # Rounded so that its zeros are exact, and the shader compiler drops their terms.
        return np.linalg.inv(self.from_rgb).round(12)

    def samples_to_rgb(self, white: float = 1) -> Array:
        """Return the 3×4 matrix from three samples and a 1 to RGB, in which `white` is white."""
        gains = self.to_rgb * white / self.spans
        return np.column_stack([gains, -gains @ self.zeros])

    def rgb_to_samples(self, white: float = 1) -> Array:
        """Return the 3×4 matrix from RGB, in which `white` is white, and a 1 to three samples."""
        gains = self.from_rgb * np.array(self.spans)[:, None] / white
        return np.column_stack([gains, self.zeros])

    def rgb(self, srgb: Triple) -> Array:
        """Convert an sRGB colour to this space's gamma-encoded RGB, with reference white at 1."""
        if self.from_srgb:
            return np.array(self.from_srgb(srgb))
        if not (self.hdr or self.wide):
            return np.array(srgb)
        light = gamut(self.primaries) @ to_linear(np.array(srgb))
        return to_signal(light, self.transfer) / self.white

    def native(self, srgb: Triple) -> Array:
        """Convert an sRGB colour to native values."""
        return np.asarray(self.from_rgb @ self.rgb(srgb))

    def samples(self, srgb: Triple) -> Array:
        """Convert an sRGB colour to unrounded samples."""
        return np.asarray(self.native(srgb) * self.spans + self.zeros)
