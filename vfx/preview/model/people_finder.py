"""Analysing people beside the window, so that it never waits for that."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from threading import Event

from vfx.analysis.people.people import thread_count
from vfx.job.plan.people_counts import stretches
from vfx.job.report import Meter, OnProgress
from vfx.preview.model.editor import Editor
from vfx.preview.model.tasks import Task


class PeopleFinder:
    """Analyses first what the picture lacks, and then the rest that the timeline needs.

    Until a frame is analysed, effects find nobody on it.
    """

    def __init__(self, editor: Editor) -> None:
        self.task: Task | None = None
        self._editor = editor
        self._people = editor.source_people.people
        self._lacking: set[int] = set()  # the chunks that were asked for too early
        self._people.postponed = self._lacking
        self._needed: tuple[int, list[int]] = (-1, [])  # the editor's version, and its chunks
        self._failed_version = -1

    def tick(self) -> bool:
        """Start or finish work. Return whether the window must be drawn again."""
        if self.task is None:
            if self._editor.version != self._failed_version and (numbers := self._next_chunks()):
                self.task = Task("Finding people", partial(self._analyze, numbers))
        elif not self.task.running:
            self._finish(self.task.finish())
            return True
        return False

    def close(self) -> None:
        if self.task:
            self.task.cancel()

    def _next_chunks(self) -> list[int]:
        editor = self._editor
        if self._needed[0] != editor.version:
            duration = editor.clock.duration or Fraction(0)
            needed = stretches(editor.plan, Fraction(0), duration)
            self._needed = editor.version, self._people.missing(needed)
        playhead = self._people.chunk_of(self._people.frame_at(editor.time))
        onward = sorted(self._needed[1], key=lambda number: number < playhead)
        return sorted({*self._lacking, *onward[: 2 * thread_count()]})

    def _analyze(
        self, numbers: list[int], on_progress: OnProgress, cancel: Event
    ) -> Callable[[], str]:
        self._people.analyze(numbers, Meter(on_progress, cancel).report)
        return lambda: ""

    def _finish(self, error: str) -> None:
        editor = self._editor
        self.task = None
        self._needed = -1, []
        if self._lacking:
            self._lacking.clear()
            editor.people_changed()
        if error:  # it is tried again after the next edit
            editor.message = error
            self._failed_version = editor.version
