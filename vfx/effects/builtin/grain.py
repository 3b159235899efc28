from random import Random

from vfx.effects.base import Blending, Moving
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass, Rolled
from vfx.values.kinds import Length, Number

_TICKS = 240  # in a second; each has its own pattern, so no usual frame rate repeats one


class Grain(Blending, Moving):
    """Film grain, which is new on each frame."""

    channelwise = keeps_opaque = True

    amount: Number = param(0.4, "How strong it is.", low=0, high=1)
    size: Length = param(0.0016, "The size of one grain.", low=0, high=1)

    def passes(self, info: FrameInfo) -> list[Pass]:
        if not self.amount:
            return []
        random, pixel = Random(f"{info.seed} {info.tick(_TICKS)}"), info.stage.pixel
        values = {
            "per_grain": 1 / max(self.size, pixel),
            "offset": float(info.random().randrange(4096)),
            # A pixel that holds several grains shows their mean, which is fainter.
            "amount": self.amount * min(max(self.size / pixel, 0.5), 1),
        }
        # One sheet of grains serves every frame, laid at another place.
        grains = Rolled("grains", (random.random(), random.random()))
        return [
            Pass("grains_at", target="grains", values=values, on_canvas=True),
            Pass("paint", {"grains": grains}, values=values, hints=Hints(by_sample="own")),
        ]
