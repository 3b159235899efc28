"""Effects on arrays, for callers who bring their own frames."""

import math
from fractions import Fraction
from threading import Lock
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from vfx.core import limits
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.files import PathLike
from vfx.core.frame import Frame
from vfx.job.options import Settings, read_rate
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs
from vfx.job.plan.instance import SourceInfo
from vfx.job.plan.plan import Plan
from vfx.job.plan.schedule import positive
from vfx.job.run.precompile import precompile
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Effects, Timeline
from vfx.values.times import Clock, read_time
from vfx.values.units import Stage

_Sample = TypeVar("_Sample", np.uint8, np.uint16, np.float32)
_Time = float | Fraction | str


class Renderer:
    """Draws effects on arrays. Frames may come in any order, and from any thread.

    `fps` and `duration` are needed only by values that depend on them, such as `45f` and `50%`.
    `audio` is a file for those that follow the sound, and gives the default duration.
    """

    def __init__(
        self,
        effects: Effects,
        *,
        fps: _Time | None = None,
        duration: _Time | None = None,
        audio: PathLike | None = None,
        device: int | None = None,
        require_gpu: bool = False,
    ) -> None:
        self._effects = Timeline(effects)
        with located("fps", UsageError):
            rate = None if fps is None else read_rate(fps)
        ask = "Give the Renderer duration=."
        self._heard = AudioInputs.of(None, Settings.read({"audio": audio}), Diagnostics())
        length = self._heard.soundtrack.length if self._heard.soundtrack else None
        if duration is not None:
            length = positive(
                "duration", read_time(duration), Clock(rate, ask_for_duration=ask), Fraction(0)
            )
        self._clock = Clock(rate, length, ask_for_duration=ask)
        # An effect that makes choices from the picture has no file to make them once for.
        self._studies = any(effect.studies for effect in self._effects)
        self._plan: Plan | None = None
        self._last = Fraction(-1)  # the time of the last frame drawn
        self._lock = Lock()
        self._assets = Assets()
        self._painter = FrameRenderer(device, require_gpu)

    @property
    def name(self) -> str:
        """The GPU, or the software that stands in for one."""
        return self._painter.name

    def render(self, frame: NDArray[_Sample], time: _Time = 0) -> NDArray[_Sample]:
        """A new array: `frame`, H×W×3 or H×W×4, as it looks `time` seconds in."""
        _check(frame)
        with located("time", UsageError):
            moment = self._clock.at(read_time(time))
        source = Frame.of(np.ascontiguousarray(frame))
        drawn = self._drawn(source, moment)
        return frame.copy() if drawn is source else drawn.pixels()

    def _drawn(self, source: Frame, time: Fraction) -> Frame:
        with self._lock:
            plan = self._plan_for(source, time)
            for each in (*self._skipped(plan, time), time):
                [drawn] = self._painter.draw([source], plan.live(each, self._assets))
            self._last = time
        return drawn

    def _skipped(self, plan: Plan, time: Fraction) -> list[Fraction]:
        """The frames that a shader which keeps state has not seen. This one stands in for them."""
        since, rate = plan.replay_from(time), self._clock.rate
        if time < self._last:
            self._painter.forget()
        if not rate or since == time:
            return []
        seen = round(self._last * rate) + 1 if 0 <= self._last <= time else 0
        return [n / rate for n in range(max(math.ceil(since * rate), seen), round(time * rate))]

    def _plan_for(self, frame: Frame, time: Fraction) -> Plan:
        stage, plan = Stage.of(*frame.size), self._plan
        if not plan or self._studies or plan.facts.stage != stage or time > plan.facts.horizon:
            facts = SourceInfo(
                self._clock,
                stage,
                lambda: [frame],
                self._heard.signals,
                horizon=max(time * 5 / 4, Fraction(10)),
            )
            plan = Plan(self._effects, facts, Diagnostics())
            if not self._plan:
                precompile(plan, frame, self._painter, self._assets, Diagnostics())
            self._plan = plan
        return plan

    def close(self) -> None:
        with self._lock:
            self._painter.close()
            self._assets.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise UsageError(f"The frame is a {type(frame).__name__}. Pass a NumPy array.")
    if frame.ndim != 3 or frame.shape[2] not in (3, 4) or not frame.size:
        raise UsageError(f"The frame's shape is {frame.shape}. It must be (H, W, 3) or (H, W, 4).")
    if frame.dtype not in (np.uint8, np.uint16, np.float32):
        raise UsageError(f"The frame holds {frame.dtype}. Convert it to uint8, uint16 or float32.")
    limits.check_size(frame.shape[1], frame.shape[0], "The frame")
