"""The two kinds of workers, behind one `concurrent.futures` interface."""

import os
import signal
import threading
import time
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from vfx.core.errors import UsageError, VfxError, brief
from vfx.core.process import cores, tune


class Pool(Executor):
    size = 1  # how many tasks it takes at a time
    splits = False  # whether one video is worth sharing out
    grace = 0.0  # seconds past a task's own timeout after which it is abandoned

    def abandon(self, future: Future[Any]) -> None:
        """Stop waiting for a task, and end it if that can be done."""
        future.cancel()


def _start(parent: int) -> None:
    tune()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch ends its workers itself

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


class LocalPool(Pool):
    """One loky executor for each worker, since the death of any breaks its whole executor."""

    grace = 3.0

    def __init__(self, size: int) -> None:
        self.size = size
        self._lanes: list[Any] = [None] * size
        self._running: list[Future[Any] | None] = [None] * size

    def _lane(self, slot: int) -> Any:
        from loky import ProcessPoolExecutor

        threads = cores() // self.size
        env = {"VFX_WORKER": str(slot), "LP_NUM_THREADS": str(threads if threads > 1 else 0)}
        return ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),), env=env)

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        """At most `size` may be unfinished."""
        slot = next(n for n, future in enumerate(self._running) if not future or future.done())
        try:
            self._lanes[slot] = self._lanes[slot] or self._lane(slot)
            future: Future[Any] = self._lanes[slot].submit(fn, *args, **kwargs)
        except RuntimeError:  # its worker has died
            self._end(slot)
            self._lanes[slot] = self._lane(slot)
            future = self._lanes[slot].submit(fn, *args, **kwargs)
        self._running[slot] = future
        return future

    def abandon(self, future: Future[Any]) -> None:
        self._end(self._running.index(future))

    def _end(self, slot: int) -> None:
        if lane := self._lanes[slot]:
            lane.shutdown(kill_workers=True)
        self._lanes[slot] = self._running[slot] = None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for slot in range(self.size):
            self._end(slot)


class Cluster(Pool):
    """A Dask cluster that is already running. Dask itself moves a dead worker's task to another."""

    splits, grace = True, 300.0

    def __init__(self, address: str, size: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask. Run: pip install '.[cluster]'") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VfxError(f"No Dask scheduler answers at {brief(address)}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        try:
            self._client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            self._client.close()
            raise VfxError(f"The cluster at {address} has no workers. Start some.") from None
        self.size = size or sum(self._client.nthreads().values())

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        # In one callable, or Dask would look through the arguments for tasks of its own.
        future: Future[Any] = self._executor.submit(partial(fn, *args, **kwargs))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
