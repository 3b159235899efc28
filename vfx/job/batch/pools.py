"""The two kinds of workers, behind one `concurrent.futures` interface."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from vfx.core.errors import UsageError, VfxError, brief
from vfx.core.process import cores, tune
from vfx.job.batch import fork_server

# How long a cluster may have no workers at the start, and later no workers or no answer.
_STARTUP_SECONDS = 60.0
_OUTAGE_SECONDS = 30.0
_CHECK_SECONDS = 1.0
_FEEDER_SECONDS = 1.0  # to wait for the thread that sent a local worker its tasks


class Pool(Executor):
    """Workers that run a batch's tasks."""

    size = 1  # how many tasks it takes at a time
    splits_videos = False  # whether one video is worth dividing among the workers
    grace_seconds = 0.0  # the time past a task's own timeout after which it is abandoned

    def abandon(self, future: Future[Any]) -> None:
        """Stop waiting for a task, and end it if that can be done."""
        future.cancel()

    def check_alive(self) -> None:
        """Raise if no more tasks can finish."""


def _initialize_worker(parent_pid: int, env: dict[str, str]) -> None:
    os.environ.update(env)
    tune()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for Windows, which cannot block it

    def exit_with_parent() -> None:
        if (
            os.getppid() != parent_pid
            and (batch := multiprocessing.parent_process())
            and batch.sentinel
        ):
            batch.join()  # this is a child of the fork server, which outlives the batch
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
        # Workers start on another thread, where no signal's exception can leave one half started.
        self._starter = ThreadPoolExecutor(1)
        self._older_threads = set(threading.enumerate())

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Give a task to a free worker. At most `size` tasks may be unfinished."""
        slot = next(n for n, future in enumerate(self._running) if not future or future.done())
        call = partial(fn, *args, **kwargs)
        future: Future[Any] | None = None
        if self._executors[slot]:
            try:
                future = self._executors[slot].submit(call)
            except RuntimeError:  # its worker has died
                self._kill_worker(slot)
        if future is None:
            self._starter.submit(fork_server.block_terminal_signals).result()
            future = self._starter.submit(self._start_worker, slot, call).result()
        self._running[slot] = future
        return future

    def _start_worker(self, slot: int, first_task: partial[Any]) -> Future[Any]:
        from loky import ProcessPoolExecutor

        threads = cores() // self.size
        if threads <= 1:
            threads = 0  # llvmpipe then draws on the calling thread
        env = {"VFX_WORKER": str(slot), "LP_NUM_THREADS": str(threads)}
        self._executors[slot] = ProcessPoolExecutor(
            1,
            initializer=_initialize_worker,
            initargs=(os.getpid(), env),
            context=fork_server.context,
        )
        future: Future[Any] = self._executors[slot].submit(first_task)
        return future

    def abandon(self, future: Future[Any]) -> None:
        self._kill_worker(self._running.index(future))

    def _kill_worker(self, slot: int) -> None:
        if executor := self._executors[slot]:
            executor.shutdown(kill_workers=True)
        self._executors[slot] = self._running[slot] = None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._starter.shutdown()
        for slot in range(self.size):
            self._kill_worker(slot)
        # loky does not wait for these threads, which free its semaphores as they end. If Python
        # exits in the middle of that, it warns of a leak.
        for thread in set(threading.enumerate()) - self._older_threads:
            if thread.name == "QueueFeederThread":
                thread.join(_FEEDER_SECONDS)


class Cluster(Pool):
    """A Dask cluster that is already running. Dask itself moves a dead worker's task to another."""

    splits_videos = True
    grace_seconds = 300.0

    def __init__(self, address: str, size: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask. Run: pip install '.[cluster]'") from None
        # It logs a traceback, as mere information, for a message to a scheduler that has just died.
        logging.getLogger("distributed.batched").setLevel(logging.WARNING)
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VfxError(f"No Dask scheduler answers at {brief(address)}: {error}") from error
        self._address = address
        self._executor = self._client.get_executor(pure=False)
        try:
            threads = self._wait_for_workers()
        except BaseException:
            self.shutdown()
            raise
        self.size = size or threads
        self._checked_at = self._had_workers_at = time.monotonic()

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            # In one callable, or Dask would look through the arguments for tasks of its own.
            future: Future[Any] = self._executor.submit(partial(fn, *args, **kwargs))
        except Exception:
            self._check_connected()
            raise
        return future

    def check_alive(self) -> None:
        self._check_connected()
        if time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return
        has_workers = self._count_threads() > 0
        self._checked_at = time.monotonic()
        if has_workers:
            self._had_workers_at = self._checked_at
        elif self._checked_at > self._had_workers_at + _OUTAGE_SECONDS:
            raise self._outage(f"has had no workers for {_OUTAGE_SECONDS:g} s")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        # A client that has lost its scheduler logs a traceback as it closes.
        logger = logging.getLogger("distributed.client")
        was_disabled = logger.disabled
        logger.disabled = True
        try:
            with suppress(OSError):
                self._client.close(timeout=5)  # the scheduler then drops its tasks
        finally:
            logger.disabled = was_disabled

    def _wait_for_workers(self) -> int:
        """Return how many tasks the cluster runs at a time, once it has a worker."""
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not (threads := self._count_threads()):
            if time.monotonic() > deadline:
                raise VfxError(f"The cluster at {self._address} has no workers. Start some.")
            time.sleep(0.1)
        return threads

    def _count_threads(self) -> int:
        self._check_connected()
        try:
            return sum(self._client.nthreads(callback_timeout=_OUTAGE_SECONDS).values())
        except OSError as error:  # among them TimeoutError
            raise self._outage("has lost its scheduler") from error

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._outage("has lost its scheduler")

    def _outage(self, problem: str) -> VfxError:
        return VfxError(
            f"The cluster at {self._address} {problem}. Finished files were kept: "
            "start it again, and run the same batch to do the rest."
        )
