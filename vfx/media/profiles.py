"""ICC profiles."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from vfx.core.color import Array, Triple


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

    @cached_property
    def _to_srgb(self) -> ImageCms.ImageCmsTransform | None:
        return transform(self.icc, "RGBA", to_srgb=True)

    @cached_property
    def _from_srgb(self) -> ImageCms.ImageCmsTransform | None:
        return transform(self.icc, "RGBA", to_srgb=False)

    def to_srgb(self, pixels: Array) -> Array:
        """Convert 8-bit RGBA pixels from this profile to sRGB."""
        return _apply(self._to_srgb, pixels)

    def __call__(self, srgb: Triple) -> Triple:
        pixel = np.rint(np.array([[(*srgb, 1)]]) * 255).astype(np.uint8)
        red, green, blue, _ = _apply(self._from_srgb, pixel)[0, 0] / 255
        return red, green, blue


def _apply(conversion: ImageCms.ImageCmsTransform | None, pixels: Array) -> Array:
    if conversion is None:
        return pixels
    return np.asarray(conversion.apply(Image.fromarray(pixels)))
