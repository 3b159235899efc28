from vfx.effects.footage import Retime
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.values.kinds import Time


class Freeze(Retime):
    """Hit-stop: holds the frame at its start, and then cuts back to real time."""

    duration: Time = param(0.2, "How long the frame is held.")

    def lag(self, info: FrameInfo) -> float:
        return info.t
