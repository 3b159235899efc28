"""Effects on arrays, for callers who bring their own frames."""

from fractions import Fraction
from threading import Lock
from typing import TYPE_CHECKING, Any, Self, SupportsFloat, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from vfx.core import limits
from vfx.core.clip import Still
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.files import PathLike
from vfx.core.frame import Frame
from vfx.core.reshape import transparent
from vfx.effects.base import Effect
from vfx.effects.footage import refuse_footage_effects
from vfx.job.options import Settings, read_rate
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs
from vfx.job.plan.bound import SourceInfo
from vfx.job.plan.plan import Plan
from vfx.job.plan.schedule import positive
from vfx.job.run.trial import try_users_code
from vfx.render.renderer import FrameRenderer, Scene
from vfx.timeline import Effects, Timeline
from vfx.values.bitmaps import is_image
from vfx.values.times import Clock, read_time
from vfx.values.units import Stage

if TYPE_CHECKING:
    from PIL.Image import Image

_Sample = TypeVar("_Sample", np.uint8, np.uint16, np.float32)
_Time = SupportsFloat | str
_ASK_FOR_DURATION = "Give the Renderer duration=."


class Renderer:
    """Draws effects on arrays. Frames may come in any order, and from any thread.

    `fps` and `duration` are needed only by values that depend on them, such as `45f` and `50%`.
    `audio` is a file for those that follow the sound, from `audio_from` on, and gives the default
    duration.
    """

    def __init__(
        self,
        effects: Effects,
        *,
        fps: _Time | None = None,
        duration: _Time | None = None,
        audio: PathLike | None = None,
        audio_from: _Time | None = None,
        device: SupportsIndex | None = None,
        require_gpu: bool = False,
    ) -> None:
        self._effects = Timeline(effects).resolved()
        refuse_footage_effects(self._effects)
        with located("fps", UsageError):
            rate = None if fps is None else read_rate(fps)
        settings = Settings.read(
            {"audio": audio, "audio_from": audio_from, "fps": rate, "device": device}
        )
        self._audio = AudioInputs.of(None, settings, Diagnostics())
        length = self._audio.soundtrack.length if self._audio.soundtrack else None
        if duration is not None:
            endless = Clock(rate, ask_for_duration=_ASK_FOR_DURATION)
            length = positive("duration", read_time(duration), endless, Fraction(0))
        self._clock = Clock(rate, length, ask_for_duration=_ASK_FOR_DURATION)
        # An effect that chooses by looking at the source has no file to choose from once.
        self._analyzes = any(type(each).analyze is not Effect.analyze for each in self._effects)
        self._plan: Plan | None = None
        self._lock = Lock()
        self._assets = Assets()
        self._renderer = FrameRenderer(settings.device, require_gpu)

    @property
    def name(self) -> str:
        """The GPU, or the software that stands in for one."""
        return self._renderer.name

    @overload
    def render(self, frame: NDArray[_Sample], time: _Time = 0) -> NDArray[_Sample]: ...
    @overload
    def render(self, frame: "Image", time: _Time = 0) -> "Image": ...

    def render(self, frame: Any, time: _Time = 0) -> Any:
        """A new array: `frame`, H×W×3 or H×W×4, as it looks `time` seconds in.

        A Pillow image gives an RGB or an RGBA image.
        """
        if is_image(frame):
            from vfx.media.arrays import array_of, image_of

            return image_of(self.render(array_of(frame), time))
        _check(frame)
        with located("time", UsageError):
            seconds = self._clock.at(read_time(time))
        source = Frame.of(np.ascontiguousarray(frame))
        with self._lock:
            # There are no other frames, so this one stands in for them.
            plan = self._plan_for(source, seconds)
            scene = Scene(plan, self._clock, lambda _: Still(source), lambda each: [each])
            [drawn] = self._renderer.draw(scene, seconds, [source]).cells
        return frame.copy() if drawn is source else drawn.pixels()

    def _plan_for(self, frame: Frame, time: Fraction) -> Plan:
        stage, is_transparent, plan = Stage.of(*frame.size), transparent(frame), self._plan
        is_alike = plan and (plan.source.stage, plan.source.transparent) == (stage, is_transparent)
        if plan and is_alike and not self._analyzes and time <= plan.source.horizon:
            return plan
        source = SourceInfo(
            self._clock,
            stage,
            lambda: [frame],
            self._audio.signals,
            self._assets,
            is_transparent=lambda: is_transparent,
            horizon=max(time * 5 / 4, Fraction(10)),
        )
        plan = Plan(self._effects, source, Diagnostics())
        if self._plan is None:
            try_users_code(plan, frame, self._renderer, Diagnostics())
        self._plan = plan
        return plan

    def close(self) -> None:
        with self._lock:
            self._renderer.close()
            self._assets.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _check(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise UsageError(
            f"The frame is a {type(frame).__name__}. Pass a NumPy array or a Pillow image."
        )
    if frame.ndim != 3 or frame.shape[2] not in (3, 4) or not frame.size:
        raise UsageError(f"The frame's shape is {frame.shape}. It must be (H, W, 3) or (H, W, 4).")
    if frame.dtype not in (np.uint8, np.uint16, np.float32):
        raise UsageError(f"The frame holds {frame.dtype}. Convert it to uint8, uint16 or float32.")
    limits.check_size(frame.shape[1], frame.shape[0], "The frame")
