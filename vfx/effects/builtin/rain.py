import math
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from vfx.effects.base import Moving
from vfx.effects.filters import Gaussian, Mix
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import BEFORE, Hints, Pass
from vfx.values.kinds import Length, Number
from vfx.values.units import Rgba

_LIFE = 6.0  # the seconds from a drop's gathering until its trail has misted over, at speed 1
_RESTING_LIFE = 18.0  # from a resting drop's landing until it has dried
_RATE = 2.75  # the drops that begin each second in a square of the picture's height, at amount 1
_LINES = 130  # of the picture that the mist and the drops show
_MOST = 96  # at one time, which is what a shader's uniforms are sure to hold
_PIXEL_ART_WIDTH = 8  # the fewest pixels across a sliding drop, under `filter=nearest`
_BATCH = 8  # their number is rounded up to this, since each number takes its own program


class Runner(NamedTuple):
    """A drop that slides."""

    head: tuple[float, float, float, float]  # its lane, its height, its radius, and its stretch
    trail: tuple[float, float, float, float]  # where it began, its lean, its seed, its width


_NO_RUNNER = Runner((-1e3, 0.0, 1e-6, 1.0), (0.0, 0.0, 0.0, 0.0))


class Rain(Moving):
    """Rain on a window: drops that gather, slide and clear trails in the mist."""

    channelwise = keeps_opaque = dithers = True

    amount: Number = param(0.5, "How many drops there are.", low=0, high=1)
    speed: Number = param(1, "How fast they land and slide.", low=0, high=100)
    size: Length = param(0.045, "The width of a sliding drop. The rest are smaller.", low=0)
    fog: Number = param(0.35, "How misted the glass is.", low=0, high=1)
    shine: Number = param(0.6, "How much the drops glint.", low=0, high=1)

    def passes(self, info: FrameInfo) -> list[Pass]:
        amount = self.amount if self.size else 0.0
        pixel_art = self.filter == "nearest" and self.size < 2 * _PIXEL_ART_WIDTH * info.stage.pixel
        fog = 0.0 if pixel_art and "fog" not in self.given else self.fog
        if not (amount or fog):
            return []
        # The water's buffers need about six pixels across a sliding drop.
        lines = min(max(round(5.8 / self._width(info)), _LINES), 8 * _LINES) if amount else _LINES
        scale = 1.0 if pixel_art else info.scale_for(lines)
        period = info.curves["speed"].integral(info.loop, 0) if info.loop else 0.0
        runners = list(islice(self._runners(info, amount, period), _MOST))
        batches = max(math.ceil(len(runners) / _BATCH), 1)
        runners += [_NO_RUNNER] * (batches * _BATCH - len(runners))
        values = {
            "amount": amount,
            # In steps, so that the specks are not drawn anew on each frame when it has keys.
            "density": math.ceil(24 * amount**0.7) / 24,
            "size": self._width(info),
            "heads": [runner.head for runner in runners],
            "trails": [runner.trail for runner in runners],
            "landing": info.cycles("speed", 1 / _RESTING_LIFE),
            # A short loop would hurry them all, so then only some of them land and dry.
            "turnover": min(period / _RESTING_LIFE, 1) if period else 1.0,
            "offset": float(info.random().randrange(4096)),
            "texel": info.stage.pixel / scale,
            "fog": fog,
            "pixel_art": pixel_art,
            "rim": Rgba(0.16, 0.3, 0.52, 1),
            "white": Rgba(1, 1, 1, 1),
        }
        smooth = Hints() if pixel_art else Hints(sample_spacing=(1 / lines, 1 / lines))
        water = {"water": "water", "scene": "softened", "wet": "wet"}
        passes = [
            Pass("visible", target="scene", scale=info.scale_for(_LINES)),
            Pass(Gaussian(0.003 + 0.014 * fog**2), {"image": "scene"}, "blurred"),
            Pass(Gaussian(0.01), {"image": "scene"}, "softened"),
            Pass("surface", target="water", scale=scale),
            Pass("misted", {"blurred": "blurred", "water": "water"}, "mist", scale),
            Pass(Mix(1 - max(1 - 1.6 * fog, 0) ** 2), {"image": "mist"}),
            Pass("spray", target="specks", on_canvas=True),
            Pass("specked", {"specks": "specks"}, hints=Hints(by_sample="own")),
            Pass("trails", {"water": "water"}, "wiped", scale),
            Pass(Mix(), {"image": BEFORE, "weight": "wiped"}),
            Pass("wetness", {"water": "water"}, "wet", scale),
            Pass("drops", water, hints=smooth._replace(only_where=("wet",), only_above=0.5)),
        ]
        return [each._replace(values=values) for each in passes]

    def _width(self, info: FrameInfo) -> float:
        """`size`, but in pixel art no fewer pixels than a drop can be drawn with."""
        least = _PIXEL_ART_WIDTH * info.stage.pixel if self.filter == "nearest" else 1e-4
        return max(self.size, least)

    def _runners(self, info: FrameInfo, amount: float, period: float) -> Iterator[Runner]:
        """Drops begin at a steady rate. Under `loop`, the same ones begin again each `period`."""
        left, _, right, _ = info.stage.box
        now = info.curves["speed"].integral(info.t % info.loop if info.loop else info.t, 0)
        gap = 1 / (_RATE * (right - left))
        in_loop = max(round(period / gap), 1)
        if period:
            gap = period / in_loop
        newest = math.floor(now / gap)
        for number in range(newest, newest - min(math.ceil(_LIFE / gap), 4 * _MOST), -1):
            name = number % in_loop if period else number
            # Steps of an irrational size spread any run of drops evenly.
            presence = min((amount - name * 0.414214 % 1) * 20, 1)
            age = now - number * gap
            if presence > 0 and age < _LIFE:
                random = Random(f"{info.seed} {name}")
                lane = (name * 0.618034 + info.random().random() + 0.08 * random.random()) % 1
                yield self._runner(info, random, left + (right - left) * lane, age, presence)

    def _runner(
        self, info: FrameInfo, random: Random, lane: float, age: float, presence: float
    ) -> Runner:
        _, top, _, bottom = info.stage.box
        start = top + (bottom - top) * (0.75 * random.random() ** 1.5 - 0.08)
        gathering = random.uniform(0.7, 1.5)
        sliding = max(age - gathering, 0)

        # It sticks and slips, and runs faster as it takes up other drops.
        rate, phase = random.uniform(4, 8), random.uniform(0, math.tau)
        stickiness = random.uniform(0.7, 1)
        slipped = sliding + stickiness * (math.sin(rate * sliding + phase) - math.sin(phase)) / rate
        progress = max(slipped, 0) / random.uniform(1.8, 3.6)
        height = start + (bottom + 3 * self._width(info) - start) * progress**1.6
        pace = min(2 * progress, 1) * (1 + stickiness * math.cos(rate * sliding + phase))

        grown = min(age / 0.08, 0.4 + 0.6 * age / gathering, 1)
        radius = 0.5 * self._width(info) * random.uniform(0.7, 1.15) * grown * presence
        stretch = 1.0 + 0.2 * grown + 0.4 * min(sliding, 1) + 0.5 * pace
        freshness = min((_LIFE - age) / 2, 1)
        return Runner(
            (lane, height, max(radius, 1e-6), stretch),
            (start, random.uniform(-0.05, 0.05), random.uniform(0, 50), radius * freshness),
        )
