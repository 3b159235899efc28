"""The standard input and output, and FIFOs, as files that FFmpeg can read or write in order."""

import errno
import os
import select
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from vfx.core import files
from vfx.core.errors import Cancelled, UsageError

STANDARD = "-"
CHUNK_BYTES = 1 << 20  # the most that Linux lets any user make a pipe hold
_HEAD_BYTES = 4_000_000
_POLL_SECONDS = 0.1
_STDIN, _STDOUT, _STDERR = 0, 1, 2


class PipeClosed(Exception):
    """Whatever was reading the output has stopped."""


def is_pipe(name: files.PathLike) -> bool:
    """Return whether a name is "-" or a FIFO's. "./-" is a file, so ask before making a Path."""
    if os.fspath(name) == STANDARD:
        return True
    status = files.status_of(Path(name))
    return bool(status and stat.S_ISFIFO(status.st_mode))


class Pipe:
    """One end of a pipe, whose waits can be interrupted from another thread.

    PyAV prints or drops what is raised in a file's methods. So they keep a failure for `check` to
    raise, and meanwhile behave as at the end of a file.
    """

    _standard: int  # the descriptor that "-" stands for

    def __init__(self, name: files.PathLike, check_cancelled: Callable[[], object]) -> None:
        self.is_standard = os.fspath(name) == STANDARD
        self.path = Path(name)
        self._check_cancelled = check_cancelled
        self._descriptor = -1
        self._failure: BaseException | None = None

    def interrupt(self) -> None:
        """Make any read or write, now or later, give up."""
        self._failure = self._failure or Cancelled("The job was stopped.")

    def check(self) -> None:
        """Raise what made a read or a write fail, if anything has."""
        if self._failure:
            raise self._failure

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Raise the pipe's failure after the block, in place of any error that it led to."""
        try:
            yield
        finally:
            self.check()

    def is_among(self, paths: Iterable[Path]) -> bool:
        """Return whether it is one of these files, as a shell's redirection can make it."""
        with suppress(OSError):
            own = os.stat(self._standard if self.is_standard else self.path)
            others = filter(None, map(files.status_of, paths))
            return any(os.path.samestat(own, other) for other in others)
        return False

    @contextmanager
    def _opened(self, flags: int) -> Iterator[None]:
        if self.is_standard:
            self._descriptor = os.dup(self._standard)
        else:
            self._descriptor = os.open(self.path, flags | getattr(os, "O_BINARY", 0))
        try:
            _enlarge(self._descriptor)
            yield
        finally:
            self.interrupt()
            os.close(self._descriptor)

    def _wait(self, to_write: bool) -> None:
        ends = ([], [self._descriptor]) if to_write else ([self._descriptor], [])
        # Windows can wait only for sockets, so there the read or write itself waits.
        while os.name == "posix" and not any(select.select(*ends, [], _POLL_SECONDS)):
            self.check()
            self._check_cancelled()


def _enlarge(descriptor: int) -> None:
    """Let a pipe hold more than its usual 64 kB, so that a frame takes a few calls and not fifty."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is a file, or the user's pipes have used their share
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)


class InputPipe(Pipe):
    """A pipe that is read."""

    _standard = _STDIN

    def __init__(self, name: files.PathLike, check_cancelled: Callable[[], object]) -> None:
        super().__init__(name, check_cancelled)
        self.label = Path("standard input") if self.is_standard else self.path
        self.size = 0  # of all that has come so far
        self._unread: deque[bytes] = deque()
        self._peeked: list[bytes] | None = None

    @contextmanager
    def opened(self) -> Iterator[None]:
        if self.is_standard and os.isatty(_STDIN):
            raise UsageError("The standard input is a terminal. Pipe a video in, or name a file.")
        with ExitStack() as stack:
            with files.reading(self.label):
                stack.enter_context(self._opened(os.O_RDONLY))
            yield

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """Return up to `size` bytes as soon as there are any, or none at the end."""
        data = self._unread.popleft() if self._unread else self._receive(size)
        if len(data) > size:
            self._unread.appendleft(data[size:])
            data = data[:size]
        if self._peeked is not None:
            self._peeked.append(data)
        return data

    def _receive(self, size: int) -> bytes:
        try:
            self.check()
            with files.reading(self.label):
                self._wait(to_write=False)
                data = os.read(self._descriptor, min(size, CHUNK_BYTES))
        except BaseException as error:  # even Ctrl-C, which `check` raises again
            self._failure = error
            return b""
        self.size += len(data)
        return data

    @contextmanager
    def peeking(self) -> Iterator[None]:
        """Whatever is read inside the block will be read again."""
        self._peeked = []
        try:
            with self.checked():
                yield
        finally:
            self._unread.extendleft(filter(None, reversed(self._peeked)))
            self._peeked = None

    def peek(self, size: int) -> bytes:
        """Return the next `size` bytes, or all that are left, without using them up."""
        head = bytearray()
        with self.peeking():
            while len(head) < size and (data := self.read(size - len(head))):
                head += data
        return bytes(head)


class OutputPipe(Pipe):
    """A pipe that is written."""

    _standard = _STDOUT

    def __init__(self, name: files.PathLike, check_cancelled: Callable[[], object]) -> None:
        super().__init__(name, check_cancelled)
        if self.is_standard and os.isatty(_STDOUT):
            raise UsageError(
                "The standard output is a terminal. Pipe it into a program, or name a file."
            )
        self.head = bytearray()  # the start of what was written, to see what it holds

    @contextmanager
    def opened(self) -> Iterator[None]:
        with ExitStack() as stack:
            with files.writing(self.path):
                stack.enter_context(self._opened(os.O_WRONLY))
            if os.name == "posix":  # so that a write to a full pipe waits only in `_wait`
                stack.callback(os.set_blocking, self._descriptor, os.get_blocking(self._descriptor))
                os.set_blocking(self._descriptor, False)
            if self.is_standard:
                stack.enter_context(self._printing_to_stderr())
            yield

    @contextmanager
    def _printing_to_stderr(self) -> Iterator[None]:
        """Keep what a plug-in, a callback or a driver prints out of the stream."""
        os.dup2(_STDERR, _STDOUT)
        try:
            yield
        finally:
            sys.stdout.flush()
            os.dup2(self._descriptor, _STDOUT)

    def write(self, data: bytes | memoryview) -> int:
        self.head += data[: _HEAD_BYTES - len(self.head)]
        try:
            self.check()
            with files.writing(self.path):
                self._send(memoryview(data))
        except BaseException as error:  # even Ctrl-C, which `check` raises again
            self._failure = error
        return len(data)

    def _send(self, data: memoryview) -> None:
        while data:
            self._wait(to_write=True)
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                continue
            except OSError as error:
                if isinstance(error, ConnectionError) or error.errno == errno.EINVAL:  # on Windows
                    raise PipeClosed from None
                raise
