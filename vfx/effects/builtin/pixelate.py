from vfx.effects.base import Effect
from vfx.effects.filters import Mosaic
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Pass
from vfx.values.kinds import OptionalLength

_ROWS = 60  # of blocks, which divides the height of every usual video


class Pixelate(Effect):
    """Square blocks, each of its own average colour."""

    keeps_opaque = True

    size: OptionalLength = param(
        None,
        "A block's side. By default a sixtieth of the height, and at least 2 pixels.",
        low=0,
        high=1,
    )

    def passes(self, info: FrameInfo) -> list[Pass]:
        pixel = info.stage.pixel
        size = max(1 / _ROWS, 2 * pixel) if self.size is None else self.size
        side = round(size / pixel)
        return [Pass(Mosaic(side * pixel, self.filter == "nearest"))] if side > 1 else []
