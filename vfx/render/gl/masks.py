"""Masks as passes of OpenGL, and keeping protected pixels out of an effect."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vfx.core.frame import Frame
from vfx.core.reshape import Size
from vfx.render.gl.filters import in_pixels
from vfx.render.gl.textures import TextureFormat
from vfx.render.images import Buffer, Drawn, Mask, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

# A matte that is this near to black or white counts as that, since compression leaves such noise.
MATTE_NOISE = 0.04


class _Shield(NamedTuple):
    """What protects the planes of one grid."""

    protected: Plane
    donors: Plane  # for each sample, the place of an unprotected one that stands in for it


class Masks:
    def __init__(self, backend: "Backend") -> None:
        self.backend = backend

    def coverage(self, mask: Mask, frame: Frame, crisp: bool) -> Buffer:
        """How much of each of the frame's pixels is in a region. `crisp` smooths no shape's edge."""
        key = mask, frame.grids[0], crisp
        plane = self.backend.cached(key, partial(self._coverage, mask, frame, crisp))
        return Buffer(plane, frame.geometry)

    def _mattes(self, mask: Mask, frame: Frame) -> list[Plane]:
        """A mask's pictures and attached mattes, feathered, on the frame's own pixels."""
        filters, feather = self.backend.filters, mask.region.feather
        mattes = [filters.coverages.matte(each, frame) for each in mask.region.pictures]
        mattes += mask.attached
        if feather:
            sigma = in_pixels(feather / 4, frame.grids[0])
            mattes = [filters.resized(filters.blurred(m, sigma), frame.size) for m in mattes]
        return mattes

    def _coverage(self, mask: Mask, frame: Frame, crisp: bool) -> Plane:
        kernel, grid = self.backend.kernel, frame.grids[0]
        layout = TextureFormat(frame.size, 1, "H")
        region, mattes = mask.region, self._mattes(mask, frame)
        total = (
            mattes.pop() if mattes else kernel("masks.nothing", TextureFormat((1, 1), 1, "H"), {})
        )
        for matte in mattes:
            total = kernel("masks.united", layout, {"image": total, "other": matte})
        boxes = []
        for is_round, (left, top, width, height) in region.shapes:
            if min(width, height) > 0:
                half_width = -width / 2 if is_round else width / 2
                boxes += [left + width / 2, top + height / 2, half_width, height / 2]
        return kernel(
            "masks.with_shapes",
            layout,
            {"image": total},
            shapes=boxes,
            count=len(boxes) // 4,
            grid=(*grid.step, *grid.origin),
            swap=grid.swap,
            feather=region.feather,
            crisp=crisp and not region.feather,
            invert=region.invert,
        )

    def protecting(self, mask: Mask, picture: Picture, draw: Callable[[Picture], Drawn]) -> Drawn:
        """Draw with a region's pixels hidden behind their surroundings, so that none can ghost."""
        frame, kernel = picture.layout, self.backend.kernel
        shields = [
            self.backend.cached(
                ("shield", mask, grid), partial(self._shield, mask, frame, plane.size, shrink)
            )
            for plane, grid, shrink in zip(picture.planes, frame.grids, frame.shrinks, strict=True)
        ]
        layouts = [
            TextureFormat(plane.size, plane.channels, plane.dtype) for plane in picture.planes
        ]
        hidden = [
            kernel("masks.hidden", layout, {"image": plane, "donors": shield.donors})
            for plane, layout, shield in zip(picture.planes, layouts, shields, strict=True)
        ]
        covered = Picture(frame, hidden)
        drawn = draw(covered)
        if drawn.picture is covered:
            return Drawn(picture)
        restored = []
        for index, (layout, shield) in enumerate(zip(layouts, shields, strict=True)):
            inputs = {
                "image": picture.planes[index],
                "before": hidden[index],
                "after": drawn.picture.planes[index],
                "protection": shield.protected,
            }
            restored.append(kernel("masks.restored", layout, inputs))
        return Drawn(Picture(frame, restored), drawn.shown)

    def _shield(self, mask: Mask, frame: Frame, size: Size, shrink: Size) -> _Shield:
        kernel = self.backend.kernel
        coverage = self.coverage(mask, frame, crisp=True).plane
        protected = kernel(
            "masks.protected_blocks",
            TextureFormat(size, 1, "H"),
            {"image": coverage},
            block=shrink,
            noise=MATTE_NOISE,
        )
        nearest = self.backend.filters.coverages.nearest(protected, 0, sum(size), below=True)
        inputs = {"image": nearest, "protection": protected}
        return _Shield(protected, kernel("masks.donor", TextureFormat(size, 2, "f"), inputs))
