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
    """Workers that run a batch's tasks."""

    size = 1  # how many tasks it takes at a time
    splits_videos = False  # whether one video is worth dividing among the workers
    grace_seconds = 0.0  # the time past a task's own timeout after which it is abandoned

    def abandon(self, future: Future[Any]) -> None:
        """Stop waiting for a task, and end it if that can be done."""
        future.cancel()


def _initialize_worker(parent_pid: int) -> None:
    tune()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch ends its workers itself

    def exit_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()


class LocalPool(Pool):
    """Worker processes on this machine.

    Each has a loky executor of its own, since a worker's death breaks its whole executor.
    """

    grace_seconds = 3.0

    def __init__(self, size: int) -> None:
        self.size = size
        self._executors: list[Any] = [None] * size
        self._running: list[Future[Any] | None] = [None] * size

    def _new_executor(self, slot: int) -> Any:
        from loky import ProcessPoolExecutor

        threads = cores() // self.size
        if threads <= 1:
            threads = 0  # llvmpipe then draws on the calling thread
        env = {"VFX_WORKER": str(slot), "LP_NUM_THREADS": str(threads)}
        return ProcessPoolExecutor(
            1, initializer=_initialize_worker, initargs=(os.getpid(),), env=env
        )

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Give a task to a free worker. At most `size` tasks may be unfinished."""
        slot = next(n for n, future in enumerate(self._running) if not future or future.done())
        try:
            self._executors[slot] = self._executors[slot] or self._new_executor(slot)
            future: Future[Any] = self._executors[slot].submit(fn, *args, **kwargs)
        except RuntimeError:  # its worker has died
            self._kill_worker(slot)
            self._executors[slot] = self._new_executor(slot)
            future = self._executors[slot].submit(fn, *args, **kwargs)
        self._running[slot] = future
        return future

    def abandon(self, future: Future[Any]) -> None:
        self._kill_worker(self._running.index(future))

    def _kill_worker(self, slot: int) -> None:
        if executor := self._executors[slot]:
            executor.shutdown(kill_workers=True)
        self._executors[slot] = self._running[slot] = None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for slot in range(self.size):
            self._kill_worker(slot)


class Cluster(Pool):
    """A Dask cluster that is already running. Dask itself moves a dead worker's task to another."""

    splits_videos = True
    grace_seconds = 300.0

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
