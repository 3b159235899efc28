"""Converting frames from one colour space and layout to another."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import HLG, Array, ColorSpace, gamut, to_linear, to_signal
from vfx.core.frame import Frame
from vfx.core.reshape import upright

if TYPE_CHECKING:
    from vfx.media.filters import Chain, Filter

_MATRIX_NAMES = {1: "bt709", 4: "fcc", 7: "smpte240m", 9: "bt2020", 10: "bt2020"}
_KNEE = 0.6  # light up to here passes a tone map unchanged
_PEAK = 1000 / 203  # and this, an HDR display's usual brightest, becomes white


def scaling(
    source: ColorSpace, target: ColorSpace, alpha: bool, interlaced: bool = False
) -> "Chain":
    """Return the filters between two layouts. Every setting is spelled out, so none is guessed."""
    from vfx.media.planes import pixel_format, site_name

    options = [
        "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp",
        f"interl={int(interlaced)}",
    ]
    for side, color in (("in", source), ("out", target)):
        if color.yuv:
            options += [
                f"{side}_color_matrix={_MATRIX_NAMES.get(color.matrix, 'bt601')}",
                f"{side}_range={'pc' if color.full_range else 'tv'}",
                f"{side}_chroma_loc={site_name(color)}",
            ]
    # Untagged, so that the scaler leaves the transfer and the primaries as they are.
    untag = ("setparams", "color_primaries=unknown:color_trc=unknown")
    return [untag, ("scale", ":".join(options)), ("format", pixel_format(target, alpha))]


class Converter:
    """Converts frames, and keeps its filters from one to the next. It serves one thread."""

    def __init__(self) -> None:
        self._filters: dict[tuple[object, ...], Filter] = {}

    def reformat(self, frame: Frame, target: ColorSpace) -> Frame:
        """Return the same signal in another matrix, range, depth or subsampling."""
        source = frame.color
        if source == target:
            return frame
        if not (source.yuv or target.yuv):
            return replace(frame, planes=(_at_depth(frame, target.depth),), color=target)
        from vfx.media.filters import Filter
        from vfx.media.planes import Packer, views

        if source.depth == 32 or target.depth == 32:
            return self.reformat(self.reformat(frame, _rgb(source, 16)), target)
        key = source, target, frame.alpha, frame.interlaced
        if key not in self._filters:
            self._filters[key] = Filter(scaling(*key))
        packed = Packer()(replace(frame, decoded=None))
        packed.colorspace = source.matrix
        result = self._filters[key](packed)
        return replace(frame, planes=views(result, target), color=target, decoded=None)

    def as_rgb(self, frame: Frame, depth: int) -> Frame:
        return self.reformat(frame, _rgb(frame.color, depth))

    def as_data(self, frame: Frame) -> Frame:
        """Return upright RGB with no colour management."""
        depth = frame.color.depth
        return upright(self.as_rgb(frame, depth if depth in (8, 32) else 16))

    def as_linear(self, frame: Frame) -> Array:
        """Return RGBA light in sRGB's primaries, with 1 at reference white."""
        if frame.color.from_srgb:
            frame = self.as_srgb(frame, 8)
        color = frame.color
        if color.depth == 32:
            light = to_linear(frame.planes[0])
            light[..., 3] = frame.planes[0][..., 3]
            return light
        import cv2

        pixels = self.as_rgb(frame, 16).planes[0]
        light = _light_table(color.transfer)[pixels]
        if color.transfer == HLG:  # a 1000-nit display raises the scene's brightness to 1.2
            brightness = cv2.transform(light, np.array([[0.2627, 0.678, 0.0593, 0]]))
            light *= cv2.pow(brightness, 0.2)[..., None]
        if color.wide:
            light = cv2.transform(light, np.pad(np.linalg.inv(gamut(color.primaries)), (0, 1)))
        light[..., 3] = pixels[..., 3] / np.float32(65535)
        return light

    def as_srgb(self, frame: Frame, depth: int) -> Frame:
        """Return RGB that looks right with no tags: HDR is tone-mapped, and wide colour clipped."""
        color = frame.color
        if color.from_srgb:
            from vfx.media.profiles import Profile

            assert isinstance(color.from_srgb, Profile)
            pixels = color.from_srgb.to_srgb(self.as_rgb(frame, 8).planes[0])
            frame = replace(frame, planes=(pixels,), color=ColorSpace())
        elif is_bright(frame) or color.wide:
            light = self.as_linear(frame)
            if is_bright(frame):
                _tone_map(light)
            codes = (light.clip(0, 1) * 65535 + 0.5).astype(np.uint16)
            pixels = _signal_table()[codes]
            pixels[..., 3] = codes[..., 3]
            frame = replace(frame, planes=(pixels,), color=ColorSpace(depth=16))
        return replace(self.as_rgb(frame, depth), color=ColorSpace(depth=depth))


def is_bright(frame: Frame) -> bool:
    """Return whether a frame can go above reference white."""
    if frame.color.hdr:
        return True
    return frame.color.depth == 32 and bool(frame.planes[0][..., :3].max() > 1.001)


def _rgb(color: ColorSpace, depth: int) -> ColorSpace:
    return ColorSpace(
        depth=depth, transfer=color.transfer, primaries=color.primaries, from_srgb=color.from_srgb
    )


def _at_depth(frame: Frame, depth: int) -> Array:
    if depth == frame.color.depth:
        return frame.planes[0]
    peak = ColorSpace(depth=depth).peak
    scaled: Array = frame.planes[0] * np.float32(peak / frame.color.peak)
    if depth == 32:
        return scaled
    return np.asarray(np.rint(scaled).clip(0, peak), np.uint8 if depth == 8 else np.uint16)


@lru_cache(maxsize=4)
def _light_table(transfer: int) -> Array:
    return to_linear(np.linspace(0, 1, 65536), transfer).astype(np.float32)


@lru_cache(maxsize=1)
def _signal_table() -> Array:
    return np.asarray(np.rint(to_signal(np.linspace(0, 1, 65536)) * 65535), np.uint16)


def _tone_map(light: Array) -> None:
    """Roll highlights off by each pixel's largest channel, which keeps its hue."""
    largest = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    headroom = 1 - _KNEE
    excess = (largest - _KNEE) / headroom
    peak_excess = (_PEAK - _KNEE) / headroom
    # This is Reinhard's extended curve, which reaches 1 at the peak.
    compressed = np.minimum(excess * (1 + excess / peak_excess**2) / (1 + excess), 1)
    mapped = _KNEE + headroom * compressed
    light[..., :3] *= (mapped / largest)[..., None]
