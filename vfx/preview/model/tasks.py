"""What goes on beside the window: watching files, rendering and tracking."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from vfx.core.errors import VfxError
from vfx.job.report import STAGES, OnProgress, Progress

Job = Callable[[OnProgress, Event], Callable[[], str]]


class Watcher:
    """Reports changed files. It watches their folders, since editors save by replacing a file."""

    def __init__(self, since: float) -> None:
        """`since` is when the files were read, by `time.time`."""
        self._since = since
        self._changes: SimpleQueue[Path] = SimpleQueue()
        self._folders: set[Path] = set()
        self._stop = Event()
        self._thread: Thread | None = None

    def changed(self, paths: frozenset[Path]) -> set[Path]:
        """Return those of `paths` that have changed since the last call."""
        folders = {path.parent for path in paths if os.path.isdir(path.parent)}
        if not folders <= self._folders:
            self.close()
            self._folders = folders
            self._stop = Event()
            self._thread = Thread(
                target=self._watch, args=(folders, paths, self._stop), name="vfx-watch"
            )
            self._thread.start()
        return {self._changes.get() for _ in range(self._changes.qsize())} & paths

    def _watch(self, folders: set[Path], paths: frozenset[Path], stop: Event) -> None:
        from watchfiles import watch

        batches = watch(
            *folders,
            watch_filter=None,
            recursive=False,
            stop_event=stop,
            debounce=150,
            step=30,
            rust_timeout=500,
            yield_on_timeout=True,
        )
        for number, changes in enumerate(batches):
            if number == 0:  # Only now is it certain that the folders are being watched.
                self._catch_up(paths)
            for _, name in changes:
                self._changes.put(Path(name))

    def _catch_up(self, paths: frozenset[Path]) -> None:
        since, self._since = self._since, time.time()
        for path in paths:
            with suppress(OSError):
                if path.stat().st_mtime > since:
                    self._changes.put(path)

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()


class Task:
    """One job on a thread of its own.

    The job returns a function, `finish`, which the main thread calls for a message to show.
    """

    def __init__(self, label: str, job: Job) -> None:
        self.label = label
        self.progress = Progress(0, 1, 0)
        self.finish: Callable[[], str] = lambda: ""
        self._cancel = Event()
        self._thread = Thread(target=self._run, args=(job,), name="vfx-task")
        self._thread.start()

    def _run(self, job: Job) -> None:
        try:
            self.finish = job(self._on_progress, self._cancel)
        except VfxError as error:
            message = str(error)
            self.finish = lambda: message

    def _on_progress(self, progress: Progress) -> None:
        self.progress = progress

    @property
    def status(self) -> str:
        done, total = self.progress.frames, self.progress.total
        if self.progress.stage in STAGES:
            label, unit = STAGES[self.progress.stage]
            return f"{label}: {done} of {total} {unit}."
        return f"{self.label} frame {done} of {total}."

    @property
    def share_done(self) -> float:
        return self.progress.frames / self.progress.total

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._cancel.set()
        self._thread.join()
