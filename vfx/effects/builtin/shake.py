import math

from vfx.effects.base import Moving
from vfx.effects.builtin.camera_move import CameraMove
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine
from vfx.values.kinds import Lengths, Number, OptionalAngle, Switch, Time

_STRENGTH = 0.025
_DEGREES_PER_HEIGHT = 20  # of rotation, for a strength of one picture height
# For x, y and the angle, two unrelated ratios each, so that the path makes no visible figure.
_RATIOS = ((1.0, 0.57), (0.83, 1.31), (0.71, 1.13))


class Shake(CameraMove, Moving):
    """A jolt of the camera that dies away."""

    strength: Lengths = param(f"{_STRENGTH}..0@out-quad", "The farthest that the picture moves.")
    frequency: Number = param(9, "Swings a second.", low=0, high=1000)
    rotation: OptionalAngle = param(
        None, "The farthest that it turns. By default a little, as suits strength.", low=0, high=45
    )
    overscan: Switch | None = param(
        None,
        "Zoom in to hide the border. On by default, except with transparency or filter=nearest.",
    )
    duration: Time = param(0.45, "How long the shake lasts.")

    def affine(self, info: FrameInfo) -> Affine:
        random = info.random()
        across, down, turn = (
            0.7 * math.sin(math.tau * (info.cycles("frequency", slow) + random.random()))
            + 0.3 * math.sin(math.tau * (info.cycles("frequency", fast) + random.random()))
            for slow, fast in _RATIOS
        )
        left, top, right, bottom = info.stage.box
        largest_angle = math.radians(self._rotation)
        scale = 1.0
        # A zoom would double some of pixel art's rows and not others.
        suits_overscan = not info.transparent and self.filter != "nearest"
        if suits_overscan if self.overscan is None else self.overscan:
            scale = self._overscan_scale((right - left) / 2, (bottom - top) / 2, largest_angle)
        return Affine.around(
            ((left + right) / 2, (top + bottom) / 2),
            scale=scale,
            angle=turn * largest_angle,
            shift=(across * self.strength[0], down * self.strength[1]),
        )

    @property
    def _rotation(self) -> float:
        farthest = max(map(abs, self.strength))
        if self.rotation is None:
            # A turned sprite's pixels are ragged, and a shake along one axis should keep to it.
            is_plain = self.filter == "nearest" or not all(self.strength)
            return 0 if is_plain else min(farthest * _DEGREES_PER_HEIGHT, 2)
        # The default strength dies away, and the rotation must die with it.
        return self.rotation if "strength" in self.given else self.rotation * farthest / _STRENGTH

    def _overscan_scale(self, half_width: float, half_height: float, angle: float) -> float:
        """How much of the picture can be shown so that no swing reaches its border.

        It goes by the largest swing and not by this frame's, or the picture would pump.
        """
        sin = math.sin(min(angle, math.pi / 2))
        across = (half_width - abs(self.strength[0])) / (half_width + half_height * sin)
        down = (half_height - abs(self.strength[1])) / (half_height + half_width * sin)
        return max(min(across, down), 0.25)
