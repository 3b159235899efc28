"""Turns a batch's files into tasks, and keeps a pool of workers busy with them."""

import math
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

from vfx.core.files import stamp_of
from vfx.job.batch import tasks
from vfx.job.batch.opening import Failure, FileJob
from vfx.job.batch.pools import Pool
from vfx.job.batch.tasks import PieceResult
from vfx.job.report import Report
from vfx.media.formats import FORMATS

# Small pictures go to a worker in bundles, in which those that are alike are drawn together.
_SMALL_BYTES = 100_000
_BUNDLE_BYTES = 500_000  # so that progress shows, and little is lost to Ctrl-C
_FEWEST_IN_A_BUNDLE, _MOST_IN_A_BUNDLE = 16, 128
_POLL_SECONDS = 0.1


@dataclass
class _Task:
    call: partial[Any]
    timeout: float | None
    on_result: Callable[[Any], None]  # given what `call` returns, or a Failure
    on_worker_lost: Callable[[], None] | None = None  # replaces the usual second try
    deadline: float = math.inf
    retried: bool = False


def is_video(job: FileJob) -> bool:
    format = FORMATS.get(job.output.suffix.lower())
    return bool(format and format.muxer)


def _input_size(job: FileJob) -> int:
    _, size = stamp_of(job.input) or (0, 0)
    return size


def _bundles(sizes: Sequence[int], workers: int) -> Iterator[slice]:
    """Divide files of these sizes. Bundles shrink toward the end, so that workers finish together."""
    fewest = min(_FEWEST_IN_A_BUNDLE, math.ceil(len(sizes) / (4 * workers)))
    start = 0
    while start < len(sizes):
        count = min(max((len(sizes) - start) // (2 * workers), fewest), _MOST_IN_A_BUNDLE)
        totals = list(accumulate(sizes[start : start + count]))
        stop = start + bisect_right(totals, _BUNDLE_BYTES)
        yield slice(start, stop)
        start = stop


class Dispatcher:
    """Runs files' jobs on a pool, and calls `on_finished` once for each."""

    def __init__(
        self, pool: Pool, on_finished: Callable[[FileJob, Report | Failure], None]
    ) -> None:
        self._pool = pool
        self._on_finished = on_finished
        self._waiting: deque[_Task] = deque()
        self._running: dict[Future[Any], _Task] = {}

    def run(self, jobs: Sequence[FileJob], check_cancelled: Callable[[], None]) -> None:
        self._queue_all(jobs)
        done: set[Future[Any]] = set()
        while self._waiting or self._running:
            finished = [(self._running.pop(future), future) for future in done]
            # Workers get their next tasks first, so that they are not idle while results are saved.
            self._submit_waiting()
            for task, future in finished:
                self._handle_finished(task, future)
            self._abandon_overdue()
            check_cancelled()
            if self._waiting or self._running:
                self._pool.check_alive()
            timeout = 0 if self._can_submit() else _POLL_SECONDS
            done = wait(self._running, timeout, FIRST_COMPLETED).done

    def _can_submit(self) -> bool:
        return bool(self._waiting) and len(self._running) < self._pool.size

    def _submit_waiting(self) -> None:
        while self._can_submit():
            task = self._waiting.popleft()
            if task.timeout:
                task.deadline = time.monotonic() + task.timeout + self._pool.grace_seconds
            self._running[self._pool.submit(task.call)] = task

    def _handle_finished(self, task: _Task, future: Future[Any]) -> None:
        if future.cancelled():
            self._handle_lost_worker(task, "cancelled")
        elif error := future.exception():
            self._handle_lost_worker(task, type(error).__name__)
        else:
            task.on_result(future.result())

    def _handle_lost_worker(self, task: _Task, reason: str) -> None:
        if task.on_worker_lost:
            task.on_worker_lost()
        elif not task.retried:  # the worker may have been killed for no fault of this file's
            task.retried = True
            self._waiting.append(task)
        else:
            message = f"Its worker died twice ({reason}). Try it alone with vfx apply."
            task.on_result(Failure(message))

    def _abandon_overdue(self) -> None:
        for future, task in list(self._running.items()):
            if time.monotonic() > task.deadline and not future.done():
                self._pool.abandon(future)
                del self._running[future]
                task.on_result(tasks.timed_out(task.timeout))

    def _queue_all(self, jobs: Sequence[FileJob]) -> None:
        """Queue the largest inputs first, so that no long job is left running alone at the end."""
        video_count = sum(map(is_video, jobs))
        sizes = {job.staged: _input_size(job) for job in jobs}
        small = []
        for job in sorted(jobs, key=lambda job: -sizes[job.staged]):
            if self._pool.splits_videos and is_video(job):
                piece_count = math.ceil(2 * self._pool.size / video_count)
                call = partial(tasks.split, job, piece_count)
                self._waiting.append(_Task(call, job.timeout, partial(self._queue_pieces, job)))
            elif sizes[job.staged] < _SMALL_BYTES and not (is_video(job) or job.timeout):
                small.append(job)
            else:
                self._queue_whole([job])
        small.sort(key=lambda job: str(job.input))  # since neighbours tend to be alike
        for bundle in _bundles([sizes[job.staged] for job in small], self._pool.size):
            self._queue_whole(small[bundle])

    def _queue_whole(self, jobs: Sequence[FileJob]) -> None:
        def on_result(results: list[Report | Failure] | Failure) -> None:
            if isinstance(results, Failure):
                results = [results]
            for job, result in zip(jobs, results, strict=True):
                self._on_finished(job, result)

        def queue_one_by_one() -> None:
            for job in jobs:
                self._queue_whole([job])

        task = _Task(partial(tasks.render, jobs), jobs[0].timeout, on_result)
        if len(jobs) > 1:
            task.on_worker_lost = queue_one_by_one
        self._waiting.append(task)

    def _queue_pieces(self, job: FileJob, pieces: list[range] | Failure) -> None:
        if isinstance(pieces, Failure):
            self._finish_split_video(job, pieces)
            return
        if len(pieces) < 2:
            self._queue_whole([job])
            return
        results: dict[range, PieceResult | Failure] = {}

        def on_piece(frames: range, result: PieceResult | Failure) -> None:
            results[frames] = result
            if len(results) == len(pieces):
                self._queue_join(job, pieces, list(results.values()))

        for frames in reversed(pieces):
            call = partial(tasks.render_piece, job, frames)
            self._waiting.appendleft(_Task(call, job.timeout, partial(on_piece, frames)))

    def _queue_join(
        self, job: FileJob, pieces: list[range], results: list[PieceResult | Failure]
    ) -> None:
        rendered = []
        for result in results:
            if isinstance(result, Failure):
                self._finish_split_video(job, result)
                return
            rendered.append(result)
        call = partial(tasks.join, job, pieces, rendered)
        self._waiting.appendleft(_Task(call, job.timeout, partial(self._finish_split_video, job)))

    def _finish_split_video(self, job: FileJob, result: Report | Failure) -> None:
        if isinstance(result, Failure) and result.retry_whole:
            self._queue_whole([job])
        else:
            self._on_finished(job, result)
