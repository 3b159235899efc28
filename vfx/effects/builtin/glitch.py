import math
from random import Random

from vfx.effects.base import Moving
from vfx.effects.filters import SplitColors
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine, Area, Pass
from vfx.values.kinds import Number

_CHANGES = 20  # of the pattern in a second, within a burst
_LONGEST = 0.3  # seconds of a burst
_BANDS, _BLOCKS = 5, 9  # in each pattern


class Glitch(Moving):
    """A failing signal: torn bands, shifted blocks and split colour, in bursts."""

    keeps_opaque = stays_in_area = True

    amount: Number = param(0.5, "How badly it tears.", low=0, high=1)
    rate: Number = param(1.5, "Bursts in a second. At 0 it never stops.", low=0, high=100)

    def passes(self, info: FrameInfo) -> list[Pass]:
        strength = self.amount * self._burst(info)
        if not strength:
            return []
        random = Random(f"{info.seed} {info.tick(_CHANGES)}")
        left, top, right, bottom = info.stage.box
        width, height, pixel = right - left, bottom - top, info.stage.pixel

        def whole(length: float) -> float:
            """A length in whole pixels, and at least one, which keeps what is moved sharp."""
            return math.copysign(max(round(abs(length) / pixel), 1) * pixel, length)

        def patch(function: str, across: float, down: float, shift: tuple[float, float]) -> Pass:
            x = left + whole(random.uniform(-0.2, 1) * width) if across < width else left
            y = top + whole(random.uniform(0, height - down))
            area = Area(
                x + whole(across) / 2, y + whole(down) / 2, whole(across) / 2, whole(down) / 2
            )
            values = {
                "box": tuple(area[:4]),
                "shift": shift,
                "row": whole(random.uniform(0.003, 0.012)),
                "jitter": random.random() ** 2,
                "offset": float(random.randrange(4096)),
            }
            return Pass(function, area=area, values=values)

        def either_way(least: float, most: float) -> float:
            return whole(random.choice((-1, 1)) * random.uniform(least, most) * strength)

        reach = math.sqrt(strength) * height
        passes = [
            patch(
                "torn",
                width,
                reach * (0.02 + 0.2 * random.random() ** 2),
                (either_way(0.06, 0.32), 0.0),
            )
            for _ in range(_BANDS)
        ]
        for _ in range(_BLOCKS):
            size = width * random.uniform(0.05, 0.25), reach * random.uniform(0.02, 0.1)
            passes.append(patch("torn", *size, (either_way(0.05, 0.3), either_way(0, 0.12))))
        for _ in range(2):
            size = width * random.uniform(0.3, 0.8), reach * random.uniform(0.03, 0.1)
            passes.append(patch("miscolored", *size, (0.0, 0.0)))
        # An even count of pixels moves video's colour samples whole too.
        split = Affine(x0=either_way(0.005, 0.016) * (2 if height > 200 * pixel else 1))
        return [*passes, Pass(SplitColors(split))]

    def _burst(self, info: FrameInfo) -> float:
        """How strong the burst is on this frame. The first begins with the effect."""
        if not self.rate:
            return 1.0
        curve, t = info.curves["rate"], info.t % info.loop if info.loop else info.t
        number, phase = divmod(curve.integral(t) + 1e-6, 1)
        random = Random(f"{info.seed} burst {number}")
        length = min(_LONGEST * self.rate * random.uniform(0.6, 1), 0.9)
        begins = random.uniform(0, 1 - length) if number else 0
        age = (phase - begins) / length
        return random.uniform(0.75, 1.0) * (1.2 - 0.7 * age**2) if 0 <= age < 1 else 0.0
