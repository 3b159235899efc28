"""Overlapping reading, drawing and writing, with only a few frames between them."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from vfx.core.process import cores

_T = TypeVar("_T")
_BYTES_A_CORE = 12_000_000


def queue_depth(frame_bytes: int, count: int) -> int:
    """How many frames may wait between two threads: enough to feed this machine's codecs.

    A job of one frame needs no threads, and gets 0.
    """
    if count <= 1:
        return 0
    affordable = max(_BYTES_A_CORE * cores() // frame_bytes, 1)
    return min(affordable, max(cores(), 4))


@contextmanager
def _worker(name: str, interrupt: Callable[[], object]) -> Iterator[ThreadPoolExecutor]:
    """One thread. If the block is left early, `interrupt` ends its wait for a stalled pipe."""
    executor = ThreadPoolExecutor(1, name)
    try:
        yield executor
    except BaseException:
        interrupt()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def read_ahead(
    items: Generator[_T, None, None], depth: int, interrupt: Callable[[], object] = lambda: None
) -> Generator[_T, None, None]:
    """The items, made on another thread. None of them may be None."""
    try:
        if not depth:
            yield from items
            return
        with _worker("vfx-read", interrupt) as reader:
            coming = deque(reader.submit(next, items, None) for _ in range(depth))
            while (item := coming.popleft().result()) is not None:
                coming.append(reader.submit(next, items, None))
                yield item
    finally:
        items.close()


def write_behind(
    items: Iterable[_T],
    write: Callable[[_T], None],
    depth: int,
    done: Callable[[], None],
    interrupt: Callable[[], object] = lambda: None,
) -> None:
    """Write the items on another thread, and call `done` on this one as each is finished."""
    if not depth:
        for item in items:
            write(item)
            done()
        return
    with _worker("vfx-write", interrupt) as writer:
        pending: deque[Future[Any]] = deque()
        failed = False

        def guarded(item: _T) -> None:
            nonlocal failed
            if failed:  # the items that were queued behind it must not reach a broken file
                return
            try:
                write(item)
            except BaseException:
                failed = True
                raise

        def drain(keep: int) -> None:
            while len(pending) > keep:
                pending.popleft().result()
                done()

        for item in items:
            pending.append(writer.submit(guarded, item))
            drain(depth)
        drain(0)
