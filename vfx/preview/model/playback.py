"""Moving the playhead in real time: by the sound's clock if it can be heard, else the system's."""

import math
import time
from collections.abc import Callable
from fractions import Fraction

from vfx.preview.model.editor import Editor
from vfx.preview.model.speaker import Loop, Speaker

_PATIENCE = 1.0  # seconds for which the picture waits for a sound device to start


class Playback:
    """Follows an editor's `playing`. `warn` is told, once, if there can be no sound."""

    def __init__(self, editor: Editor, warn: Callable[[str], object]) -> None:
        self._editor = editor
        self._warn = warn
        self._sound = editor.sound
        self._frames = range(0)  # that are being played, if any are
        self._chosen_for: object = None  # the state of the editor for which they were chosen
        self._frame = 0  # where this left the playhead
        self._speaker: Speaker | None = None
        self._began = 0.0  # by the system's clock
        self._elapsed = 0.0
        self._lag = 0.0

    def tick(self) -> bool:
        """Move the playhead to where the clock says, skipping frames. Return whether it moved."""
        editor = self._editor
        frames = self._frames_to_play()
        if frames != self._frames or (frames and editor.frame != self._frame):
            self._restart(frames)
        if not frames:
            return False
        # The clocks are steadied, but could still put a frame's edge a hair later than before.
        self._elapsed = max(self._seconds_played(), self._elapsed)
        frame = math.floor(editor.clock.frame_at(self._loop.time_after(self._elapsed)))
        has_moved = frame != editor.frame
        editor.frame = self._frame = frame
        return has_moved

    def note_lag(self, seconds: float) -> None:
        """Take note of how long a frame took to reach the screen, to start the next that early."""
        self._lag += (min(seconds, 0.1) - self._lag) / 8

    def prepare(self) -> None:
        """Get a speaker ready, so that playing starts at once."""
        if self._sound and not self._speaker:
            self._speaker = Speaker()

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
            self._speaker = None

    def _frames_to_play(self) -> range:
        """A loop holds through a drag, and when the playhead reaches the effect's next instance."""
        editor = self._editor
        if not editor.playing:
            return range(0)
        state = editor.looping, editor.selected, editor.version
        if self._frames and (editor.dragging or state == self._chosen_for):
            return self._frames
        self._chosen_for = state
        return editor.play_range()

    def _restart(self, frames: range) -> None:
        if self._frames:
            self.close()
        self._frames = frames
        self.prepare()
        if not frames:
            return
        editor = self._editor
        start = editor.frame if editor.frame in frames[:-1] else frames.start
        ends = start, frames.start, frames.stop
        self._loop = Loop(*(editor.clock.frame_time(Fraction(frame)) for frame in ends))
        if self._sound and self._speaker:
            self._speaker.play(self._sound, self._loop)
        self._began = time.perf_counter()
        self._elapsed = 0.0

    def _seconds_played(self) -> float:
        now = time.perf_counter()
        speaker = self._speaker
        if speaker and speaker.failure:
            self._warn(speaker.failure)
            self.close()
            self._sound = None
            self._began = now - self._elapsed
        elif speaker:
            return now + self._lag - (speaker.began or self._began + _PATIENCE)
        return now - self._began
