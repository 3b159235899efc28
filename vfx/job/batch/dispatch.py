"""Keeping a pool busy with orders, whatever becomes of any one of them."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

from vfx.core.files import stamp_of
from vfx.job.batch import tasks
from vfx.job.batch.pools import Pool
from vfx.job.batch.tasks import Failure, Order, Tally
from vfx.job.report import Report
from vfx.media.formats import FORMATS

_SMALL, _BUNDLE = 100_000, 32  # files of so few bytes go to a worker so many at a time


@dataclass
class _Task:
    call: partial[Any]
    timeout: float | None
    then: Callable[[Any], None]  # given its result, or a Failure
    instead: Callable[[], None] | None = None  # if its worker is lost
    deadline: float = math.inf
    died: bool = False


def is_video(order: Order) -> bool:
    format = FORMATS.get(order.output.suffix.lower())
    return bool(format and format.muxer)


class Dispatcher:
    def __init__(self, pool: Pool, finish: Callable[[Order, Report | Failure], None]) -> None:
        self._pool, self._finish = pool, finish
        self._waiting: deque[_Task] = deque()

    def run(self, orders: Sequence[Order], beat: Callable[[], None]) -> None:
        self._queue(orders)
        running: dict[Future[Any], _Task] = {}
        done: set[Future[Any]] = set()
        while self._waiting or running:
            finished = [(running.pop(future), future) for future in done]
            while self._waiting and len(running) < self._pool.size:  # before the paperwork
                task = self._waiting.popleft()
                task.deadline = time.monotonic() + (task.timeout or math.inf) + self._pool.grace
                running[self._pool.submit(task.call)] = task
            for task, future in finished:
                if future.cancelled() or future.exception():
                    self._lost(task, None if future.cancelled() else future.exception())
                else:
                    task.then(future.result())
            for future, task in list(running.items()):
                if time.monotonic() > task.deadline and not future.done():
                    self._pool.abandon(future)
                    del running[future]
                    task.then(Failure(tasks.late(task.timeout)))
            beat()
            idle = self._waiting and len(running) < self._pool.size
            done = wait(running, 0 if idle else 0.1, FIRST_COMPLETED).done

    def _lost(self, task: _Task, error: BaseException | None) -> None:
        if task.instead:
            task.instead()
        elif not task.died:  # the worker may have been killed for no fault of this file's
            task.died = True
            self._waiting.append(task)
        else:
            reason = type(error).__name__ if error else "cancelled"
            task.then(Failure(f"Its worker died twice ({reason}). Try it alone with vfx apply."))

    def _queue(self, orders: Sequence[Order]) -> None:
        sizes = {order.staged: (stamp_of(order.input) or (0, 0))[1] for order in orders}
        videos, small = sum(map(is_video, orders)), []
        for order in sorted(orders, key=lambda order: -sizes[order.staged]):  # the longest first
            if self._pool.splits and is_video(order):
                call = partial(tasks.divide, order, math.ceil(2 * self._pool.size / videos))
                self._waiting.append(_Task(call, order.timeout, partial(self._divided, order)))
            elif sizes[order.staged] < _SMALL and not (is_video(order) or order.timeout):
                small.append(order)
            else:
                self._whole([order])
        while small:  # smaller bundles toward the end, so that the workers finish together
            count = min(max(len(small) // (2 * self._pool.size), 1), _BUNDLE)
            self._whole(small[:count])
            del small[:count]

    def _whole(self, orders: Sequence[Order]) -> None:
        def then(results: list[Report | Failure] | Failure) -> None:
            found = [results] if isinstance(results, Failure) else results
            for order, result in zip(orders, found, strict=True):
                self._finish(order, result)

        def singly() -> None:
            for order in orders:
                self._whole([order])

        call, many = partial(tasks.render, orders), len(orders) > 1
        self._waiting.append(_Task(call, orders[0].timeout, then, singly if many else None))

    def _settled(self, order: Order, result: Report | Failure) -> None:
        if isinstance(result, Failure) and result.unsafe:
            self._whole([order])
        else:
            self._finish(order, result)

    def _divided(self, order: Order, pieces: list[range] | Failure) -> None:
        if isinstance(pieces, Failure):
            self._settled(order, pieces)
            return
        if len(pieces) < 2:
            self._whole([order])
            return
        results: dict[range, Tally | Failure] = {}

        def drawn(frames: range, result: Tally | Failure) -> None:
            results[frames] = result
            if len(results) < len(pieces):
                return
            if failures := [each for each in results.values() if isinstance(each, Failure)]:
                self._settled(order, failures[0])
            else:
                tallies = [each for each in results.values() if isinstance(each, Tally)]
                call = partial(tasks.join, order, pieces, tallies)
                self._waiting.appendleft(_Task(call, order.timeout, partial(self._settled, order)))

        self._waiting.extendleft(
            _Task(partial(tasks.render_piece, order, frames), order.timeout, partial(drawn, frames))
            for frames in reversed(pieces)
        )
