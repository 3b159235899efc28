from vfx.effects.builtin.camera_move import CameraMove
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine
from vfx.values.kinds import Number, Point, Time


class Zoom(CameraMove):
    """A punch in toward a point that dies away."""

    opens_with_jump = True

    amount: Number = param(
        "0.08..0@out-cubic", "0.1 is a tenth larger. Negative zooms out.", low=-0.95, high=100
    )
    center: Point = param("0.5,0.5", "The point that stays still.")
    duration: Time = param(0.4, "How long the punch lasts.")

    def affine(self, info: FrameInfo) -> Affine:
        return Affine.around(self.center, scale=1 / (1 + self.amount))
