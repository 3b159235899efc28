"""What zoom and shake share: the whole picture moves as one, and is blurred by its own speed."""

import math
from typing import ClassVar

from vfx.effects.base import Warp
from vfx.effects.filters import SHORTEST_PATH, MotionBlur
from vfx.effects.frame_info import FrameInfo
from vfx.effects.glsl import shader_text
from vfx.effects.params import param
from vfx.effects.passes import Affine, Hints, Pass
from vfx.values.kinds import Number

_FAST = 0.2  # picture heights a second
_USUAL_RATE = 30  # frames a second, where the rate is not known


class CameraMove(Warp):
    """A warp that a subclass defines by `affine`."""

    opens_with_jump: ClassVar[bool] = False

    blur: Number = param(
        0.5, "Motion blur: the part of a frame for which the shutter is open.", low=0, high=4
    )

    @property
    def glsl(self) -> str:
        return shader_text("camera_move")

    def affine(self, info: FrameInfo) -> Affine:
        raise NotImplementedError

    def passes(self, info: FrameInfo) -> list[Pass]:
        now, passes = self.affine(info), []
        if any(now):
            values = {"linear": now[:4], "shift": now[4:]}
            passes.append(Pass("warp", values=values, hints=Hints((math.inf, math.inf))))
        if self.blur and self.filter != "nearest" and (blur := self._motion_blur(now, info)):
            passes.append(Pass(blur))
        return passes

    def _motion_blur(self, now: Affine, info: FrameInfo) -> MotionBlur | None:
        """The blur of this frame, unless it is too short to see."""
        interval, box = 1 / float(info.span.clock.rate or _USUAL_RATE), info.stage.box
        later, later_info = info.later(self.blur * interval)
        assert isinstance(later, CameraMove)
        blur = MotionBlur(now.toward(later.affine(later_info)))
        # A move that opens with a jump has come from rest within one frame. A slow one is a cut.
        is_fast = blur.length(box) >= _FAST * self.blur * interval
        if self.opens_with_jump and is_fast and info.t < 0.999 * interval:
            jump = MotionBlur(Affine(*(self.blur * part for part in now.toward(Affine()))))
            blur = max(blur, jump, key=lambda each: each.length(box))
        return blur if blur.length(box) >= SHORTEST_PATH * info.stage.pixel else None
