"""The filters that find or grow a coverage, in OpenCV: mattes, keys, edges and lines."""

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Pair
from vfx.effects import filters
from vfx.effects.imaging import contours, keying
from vfx.effects.imaging.canvas import FrameArrays, laid_over, levels_of, matte_of, to_bytes
from vfx.render.gl.coverages import Coverages
from vfx.render.images import Picture, Plane

_FULL = {"B": 255, "H": 65535, "f": 1}  # a whole coverage, by NumPy's character for its type


class SoftwareCoverages(Coverages):
    def shifted(self, plane: Plane, shift: Pair, closed: bool) -> Plane:
        array = as_words(self.backend.array_of(plane))
        if any(shift):
            border = cv2.BORDER_CONSTANT if closed else cv2.BORDER_REPLICATE
            array = cv2.warpAffine(array, np.c_[np.eye(2), shift], plane.size, borderMode=border)
        return Plane.of(array)

    def alpha(self, picture: Picture) -> Plane:
        return Plane.of(self._canvas(picture).alpha())

    def matte(self, matte: Frame, frame: Frame) -> Plane:
        def stretched() -> Plane:
            levels = matte_of(matte) if matte.color.depth > 8 else levels_of(matte)
            return Plane.of(laid_over(frame, levels))

        return self.backend.cached(("matte", matte, frame.grids[0]), stretched)

    def edges(self, picture: Picture, threshold: float) -> Plane:
        return Plane.of(contours.edges(self._canvas(picture), threshold))

    def chroma_key(self, picture: Picture, key: filters.ChromaKey) -> Plane:
        return Plane.of(keying.subject_of(self._canvas(picture), key))

    def color_fill(self, picture: Picture, fill: filters.ColorFill) -> Plane:
        return Plane.of(keying.fill_of(self.backend.frame_of(picture), *fill))

    def dilated(self, plane: Plane, how: filters.Dilate) -> Plane:
        return Plane.of(contours.dilated(as_bytes(self.backend.array_of(plane)), how))

    def _canvas(self, picture: Picture) -> FrameArrays:
        return FrameArrays(self.backend.frame_of(picture))


def as_bytes(coverage: Array) -> Array:
    """A coverage of any type in 8 bits."""
    return to_bytes(coverage, 255 / _FULL[coverage.dtype.char])


def as_words(coverage: Array) -> Array:
    """A coverage of any type in 16 bits."""
    scale = 65535 / _FULL[coverage.dtype.char]
    return cv2.addWeighted(coverage, scale, coverage, 0, 0, dtype=cv2.CV_16U)
