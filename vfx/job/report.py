"""What a job tells its caller, while it runs and when it ends."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vfx.core.errors import Cancelled

# For each stage before the job's own work, its label and what it counts.
STAGES = {"download": ("Fetching the models", "kB"), "people": ("Finding people", "frames")}


@dataclass(frozen=True)
class Progress:
    """How many of its frames a job has done in one stage, and in how long.

    A job that names `person` may have two stages before "render": "download", which counts
    kilobytes of the models, and "people", which counts the frames that are analysed.
    """

    frames: int
    total: int  # 0 for a pipe, whose length is not known
    seconds: float
    stage: str = "render"

    @property
    def fps(self) -> float:
        return self.frames / max(self.seconds, 1e-9)


OnProgress = Callable[[Progress], object]
Cancel = Event | Callable[[], bool]


class Meter:
    """Counts a job's frames for its caller, and stops the job when asked."""

    def __init__(self, on_progress: OnProgress | None, cancel: Cancel | None) -> None:
        self.frames = self.total = 0
        self._began = time.perf_counter()
        self._stage, self._stage_began = "render", self._began
        self._on_progress = on_progress
        self._is_cancelled = cancel.is_set if isinstance(cancel, Event) else cancel

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def advance(self, frames: int = 1) -> None:
        self.frames += frames
        self.report("render", self.frames, self.total and max(self.total, self.frames))

    def report(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self._stage, self._stage_began = stage, time.perf_counter()
        if self._on_progress:
            self._on_progress(Progress(done, total, time.perf_counter() - self._stage_began, stage))
        self.check_cancelled()

    def check_cancelled(self) -> None:
        """Raise `Cancelled` if the caller asked. Long work with no frames to count calls this."""
        if self._is_cancelled and self._is_cancelled():
            raise Cancelled("The job was cancelled.")


@dataclass(frozen=True)
class Report:
    """What a finished job did."""

    output: Path
    frames_read: int
    frames_changed: int
    seconds: float
    renderer: str
    notes: tuple[str, ...] = ()  # choices that vfx made
    warnings: tuple[str, ...] = ()  # what was lost or reduced, or did nothing
    frames_copied: int = 0  # by `smart`, without being encoded again
    pipe_closed: bool = False  # the reader of the output stopped before the end, and so did the job

    @property
    def fps(self) -> float:
        return self.frames_read / max(self.seconds, 1e-9)

    def summary(self, changed: str = "changed") -> str:
        """Return the line that the command line ends with. `changed` says what frames count."""
        frames, speed = "frames", f" ({self.fps:.0f} a second)"
        if self.frames_read == 1:
            frames, speed = "frame", ""
        copied = f" and {self.frames_copied} copied untouched" if self.frames_copied else ""
        renderer = f", on {self.renderer}" if self.renderer else ""
        return (
            f"{self.output}: {self.frames_changed} of {self.frames_read} {frames} {changed}{copied}, "
            f"in {self.seconds:.1f} s{speed}{renderer}"
        )

    def _repr_html_(self) -> str:
        """Notebooks call this, and show the result."""
        from vfx.job.notebook import as_html

        return as_html(self)
