"""What a job tells its caller, while it runs and when it ends."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Progress:
    frames: int
    total: int
    seconds: float

    @property
    def fps(self) -> float:
        return self.frames / max(self.seconds, 1e-9)


@dataclass(frozen=True)
class Report:
    output: Path
    frames_read: int
    frames_changed: int
    seconds: float
    renderer: str
    notes: tuple[str, ...] = ()  # choices that vfx made
    warnings: tuple[str, ...] = ()  # what was lost or reduced, or did nothing

    @property
    def fps(self) -> float:
        return self.frames_read / max(self.seconds, 1e-9)
