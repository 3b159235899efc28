"""ICC profiles."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from vfx.core.color import Array, Triple


def transform(icc: bytes, mode: str, to_srgb: bool) -> ImageCms.ImageCmsTransform | None:
    """Between a profile's `mode` and sRGB; None if the profile is unusable."""
    try:
        own, srgb = ImageCms.ImageCmsProfile(BytesIO(icc)), ImageCms.createProfile("sRGB")
        plain = "RGBA" if mode == "RGBA" else "RGB"
        ends = (own, srgb, mode, plain) if to_srgb else (srgb, own, plain, mode)
        return ImageCms.buildTransform(*ends)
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
    def _transforms(self) -> list[ImageCms.ImageCmsTransform | None]:
        return [transform(self.icc, "RGBA", to_srgb) for to_srgb in (False, True)]

    def _through(self, pixels: Array, to_srgb: bool) -> Array:
        convert = self._transforms[to_srgb]
        return np.asarray(convert.apply(Image.fromarray(pixels))) if convert else pixels

    def to_srgb(self, pixels: Array) -> Array:
        return self._through(pixels, True)

    def __call__(self, srgb: Triple) -> Triple:
        pixel = np.rint(np.array([[(*srgb, 1)]]) * 255).astype(np.uint8)
        red, green, blue, _ = self._through(pixel, False)[0, 0] / 255
        return red, green, blue
