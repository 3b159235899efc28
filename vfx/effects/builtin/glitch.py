import math
from dataclasses import dataclass
from random import Random

from vfx.effects.base import Moving
from vfx.effects.filters import SplitColors
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine, Area, Pass
from vfx.values.kinds import Number
from vfx.values.units import Stage

_CHANGES = 20  # of the pattern in a second, within a burst
_WIDE = 1.75  # picture heights
_LONGEST = 0.3  # seconds of a burst


class Glitch(Moving):
    """A failing signal: torn bands, shifted blocks and split colour, in bursts."""

    keeps_opaque = stays_in_area = True

    amount: Number = param(0.5, "How badly it tears.", low=0, high=1)
    rate: Number = param(1.5, "Bursts in a second. At 0 it never stops.", low=0, high=100)

    def passes(self, info: FrameInfo) -> list[Pass]:
        strength = self.amount * self._burst(info)
        if not strength:
            return []
        pattern = _Pattern(Random(f"{info.seed} {info.tick(_CHANGES)}"), info.stage, strength)
        return [
            *(pattern.band() for _ in range(5)),
            *(pattern.blocks() for _ in range(3)),
            *(pattern.wrong_colors() for _ in range(2)),
            pattern.split(),
        ]

    def _burst(self, info: FrameInfo) -> float:
        """How strong the burst is on this frame. The first begins with the effect."""
        if not self.rate:
            return 1.0
        t = info.tick(_CHANGES) / _CHANGES if info.loop else info.t
        number, phase = divmod(info.curves["rate"].integral(t) + 1e-6, 1)
        random = Random(f"{info.seed} burst {number}")
        length = min(_LONGEST * self.rate * random.uniform(0.6, 1), 0.9)
        begins = random.uniform(0, 1 - length) if number else 0
        age = (phase - begins) / length
        return random.uniform(0.75, 1.0) * (1.2 - 0.7 * age**2) if 0 <= age < 1 else 0.0


@dataclass
class _Pattern:
    """Makes the passes of one moment of a burst."""

    random: Random
    stage: Stage
    strength: float

    def band(self) -> Pass:
        height = 0.02 + 0.2 * self.random.random() ** 2
        shift = self._either_way(0.06, 0.32), 0.0
        return self._patch("torn", 1, height, shift, (1e3, self.random.uniform(0.003, 0.012)), 1)

    def blocks(self) -> Pass:
        size = self.random.uniform(0.3, 0.7), self.random.uniform(0.1, 0.25)
        shift = self._either_way(0.05, 0.3), self._either_way(0, 0.12)
        block = self.random.uniform(0.06, 0.25), self.random.uniform(0.015, 0.05)
        return self._patch("torn", *size, shift, block, 0.4)

    def wrong_colors(self) -> Pass:
        size = self.random.uniform(0.3, 0.8), self.random.uniform(0.03, 0.1)
        row = self.random.uniform(0.006, 0.024)
        return self._patch("miscolored", *size, (0.0, 0.0), (row, row), 0.45)

    def split(self) -> Pass:
        # An even count of pixels moves video's colour samples whole too.
        times = 2 if self.stage.pixel < 1 / 200 else 1
        return Pass(SplitColors(Affine(x0=times * self._either_way(0.005, 0.016))))

    def _patch(
        self,
        function: str,
        across: float,
        down: float,
        shift: tuple[float, float],
        block: tuple[float, float],
        share: float,
    ) -> Pass:
        """A box at a random place, whose size is in fractions of the canvas. `share` of its blocks change."""
        left, top, right, bottom = self.stage.box
        down *= math.sqrt(self.strength)
        width, height = self._whole(across * (right - left)), self._whole(down * (bottom - top))
        x, y = (
            start + round(self.random.uniform(0, room) / self.stage.pixel) * self.stage.pixel
            for start, room in ((left, right - left - width), (top, bottom - top - height))
        )
        values = {
            "box": (x, y, width, height),
            "shift": shift,
            "block": tuple(map(self._whole, block)),
            "share": float(share),
            "jitter": self.random.random() ** 2,
            "offset": float(self.random.randrange(4096)),
        }
        area = Area(x + width / 2, y + height / 2, width / 2, height / 2)
        return Pass(function, area=area, values=values)

    def _either_way(self, least: float, most: float) -> float:
        """A random shift. It is less on a narrow canvas, whose subject would else be torn apart."""
        left, _, right, _ = self.stage.box
        length = self.random.uniform(least, most) * self.strength * min((right - left) / _WIDE, 1)
        return self.random.choice((-1, 1)) * self._whole(length)

    def _whole(self, length: float) -> float:
        """A length in whole pixels, and at least one, which keeps what is moved sharp."""
        return max(round(length / self.stage.pixel), 1) * self.stage.pixel
