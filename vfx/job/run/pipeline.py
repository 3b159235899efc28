"""Overlapping reading, drawing and writing, with only a few frames between them."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue
from typing import Any, TypeVar

from vfx.core.process import cores

_T = TypeVar("_T")
_R = TypeVar("_R")
_Tool = TypeVar("_Tool")
_BYTES_A_CORE = 12_000_000


def queue_depth(frame_bytes: int, count: int) -> int:
    """Deep enough to feed the threads of this machine's codecs. One frame needs no threads: 0."""
    return min(max(_BYTES_A_CORE * cores() // frame_bytes, 1), max(cores(), 4)) if count > 1 else 0


@contextmanager
def _worker(name: str, count: int = 1) -> Iterator[ThreadPoolExecutor]:
    executor = ThreadPoolExecutor(count, name)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def painters_for(count: int) -> int:
    """While one waits for OpenGL, another runs Python or OpenCV. Each has its own context."""
    return min(max(cores() // 3, 2), 6) if count >= 30 else 1


def read_ahead(items: Generator[_T, None, None], depth: int) -> Generator[_T, None, None]:
    """The items, made on another thread. None of them may be None."""
    try:
        if not depth:
            yield from items
            return
        with _worker("vfx-read") as reader:
            coming = deque(reader.submit(next, items, None) for _ in range(depth))
            while (item := coming.popleft().result()) is not None:
                coming.append(reader.submit(next, items, None))
                yield item
    finally:
        items.close()


def side_by_side(
    items: Iterable[_T], work: Callable[[_Tool, _T], _R], tools: Sequence[_Tool]
) -> Generator[_R, None, None]:
    """The results in order. Each item is worked on with a tool that no other has at the time."""
    if len(tools) == 1:
        yield from (work(tools[0], item) for item in items)
        return
    free: LifoQueue[_Tool] = LifoQueue()  # so that light work keeps to one, whose caches are warm
    for tool in reversed(tools):
        free.put(tool)

    def with_tool(item: _T) -> _R:
        tool = free.get()
        try:
            return work(tool, item)
        finally:
            free.put(tool)

    with _worker("vfx-draw", len(tools)) as workers:
        pending: deque[Future[_R]] = deque()
        for item in items:
            pending.append(workers.submit(with_tool, item))
            if len(pending) > len(tools):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def write_behind(
    items: Iterable[_T], write: Callable[[_T], None], depth: int, done: Callable[[], None]
) -> None:
    """Write the items on another thread, and call `done` on this one as each is finished."""
    if not depth:
        for item in items:
            write(item)
            done()
        return
    with _worker("vfx-write") as writer:
        pending: deque[Future[Any]] = deque()
        failed = False

        def guarded(item: _T) -> None:
            nonlocal failed
            if not failed:
                failed = True
                write(item)
                failed = False

        def drain(keep: int) -> None:
            while len(pending) > keep:
                pending.popleft().result()
                done()

        for item in items:
            pending.append(writer.submit(guarded, item))
            drain(depth)
        drain(0)
