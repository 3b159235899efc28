"""When each frame begins, for turning many times into frames at once."""

import numpy as np
from numpy.typing import ArrayLike

from vfx.core.color import Array
from vfx.values.times import Clock


class FrameTimes:
    """`seconds` has the start of each frame, and then the end of the last."""

    def __init__(self, clock: Clock, count: int) -> None:
        if clock.ticks:
            starts = np.array(clock.ticks, float) * float(clock.tick)
        else:
            starts = np.arange(count) / float(clock.need_rate())
        self.seconds = np.append(starts[:count], float(clock.need_duration("The preview")))

    def first_from(self, times: ArrayLike) -> Array:
        """Return the first frame at or after each time, though that was rounded to a float."""
        return np.searchsorted(self.seconds[:-1], np.subtract(times, 1e-6))

    def nearest(self, times: Array) -> Array:
        """Return the frames that begin nearest to some times, once each and in order."""
        middles = (self.seconds[:-1] + self.seconds[1:]) / 2
        frames = np.searchsorted(middles, times)
        return np.unique(frames[frames < len(middles)])

    def at(self, frames: ArrayLike) -> Array:
        """Return the times of frames, which may be fractions."""
        return np.asarray(np.interp(frames, np.arange(len(self.seconds)), self.seconds))  # type: ignore[arg-type]
