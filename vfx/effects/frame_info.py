"""What an effect knows of the frame being drawn, beside its own parameters."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vfx.values.curves import Curve, Span
from vfx.values.units import Stage

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.core.frame import Frame
    from vfx.effects.base import Effect

# Gives a few frames from across the source. The first is the source's first.
Samples = Callable[[], Sequence["Frame"]]
# What every shader may read as `e.NAME`, beside its parameters.
BUILTINS = ("t", "progress", "aspect")


class FrameInfo(NamedTuple):
    """The time and the canvas for one instance of an effect on one frame."""

    t: float  # seconds since the instance began
    time: float  # seconds since the source began, which is the time that clips take
    span: Span
    stage: Stage
    samples: Samples
    steady: bool  # whether every parameter has the same value on the next frame
    loop: float  # the seconds after which motion repeats, or 0
    seed: int  # differs for each `seed` parameter and for each instance
    curves: Mapping[str, Curve]
    transparent: bool  # whether the source, before any margin, has transparency
    params_at: Callable[[float], tuple["Effect", "FrameInfo"]]  # for a time on the source's clock
    # So many stereo samples at 44.1 kHz from a time on the source's clock. With no sound they are 0.
    waveform: Callable[[float, int], "Array"]

    def later(self, seconds: float) -> tuple["Effect", "FrameInfo"]:
        """The effect's parameters, and this, as they will be a little later."""
        return self.params_at(self.time + seconds)

    def builtin(self, name: str) -> float:
        """The value of one of `BUILTINS`."""
        if name == "progress":
            return self.span.progress(self.t)
        return self.t if name == "t" else self.stage.aspect

    def cycles(self, rate: str | tuple[float, ...], *weights: float) -> float:
        """How far round a repeating motion is, from 0 to 1.

        `rate` is a parameter's name or a constant vector. The motion makes `weights` cycles for
        each unit that the rate adds up to, on each of its axes. Under `loop` it is retimed to a
        whole number of cycles.
        """

        def travelled(t: float) -> float:
            if isinstance(rate, tuple):
                return t * sum(w * speed for w, speed in zip(weights, rate, strict=False))
            curve = self.curves[rate]
            return sum(w * curve.integral(t, axis) for axis, w in enumerate(weights) if w)

        if not self.loop:
            return travelled(self.t) % 1
        per_loop = travelled(self.loop)
        if not per_loop:
            return travelled(self.t % self.loop) % 1
        whole_cycles = math.copysign(max(round(abs(per_loop)), 1), per_loop)
        return travelled(self.t % self.loop) * (whole_cycles / per_loop) % 1

    def tick(self, rate: float) -> int:
        """The number of whole 1/`rate` seconds that have passed, which starts again with each loop."""
        t = self.t + 1e-6  # which was rounded to a float, and may lie just short of a tick
        return math.floor(rate * (t % self.loop if self.loop else t))

    def random(self) -> random.Random:
        """A generator that gives the same numbers on every frame of the instance."""
        return random.Random(self.seed)

    def scale_for(self, lines: int) -> float:
        """The smallest of the scales 1, 1/2, 1/3, 1/4, 1/6, 1/8... that leaves so many lines."""
        left, top, right, bottom = self.stage.box
        shorter_side = min(right - left, bottom - top) / self.stage.pixel
        most = max(shorter_side / lines, 1) + 1e-6
        power = 2.0 ** math.floor(math.log2(most))
        return 1 / (1.5 * power if 3 <= 1.5 * power <= most else power)
