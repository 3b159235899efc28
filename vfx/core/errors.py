"""Everything that vfx raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class VfxError(Exception):
    """The base of vfx's errors. Its text says where, what, and what to do."""

    status = 1


class UsageError(VfxError):
    """An option, a path or an argument is wrong."""

    status = 2


class TimelineError(UsageError):
    """An effect or one of its values is wrong."""


class MediaError(VfxError):
    """A file could not be read or written."""


class RenderError(VfxError):
    """OpenGL is missing, or could not draw the frame."""


class Cancelled(VfxError):
    """The caller stopped the job."""

    status = 130


class UnsafeSplice(Exception):
    """A splice would not be sound, so the job is rendered whole. Its text ends a sentence."""


@contextmanager
def located(where: str, kind: type[UsageError] = TimelineError) -> Iterator[None]:
    """Put `where` in front of any usage error raised inside."""
    try:
        yield
    except UsageError as error:
        raise kind(f"{where}: {error}" if where else str(error)) from error.__cause__


@contextmanager
def explaining_system_errors() -> Iterator[None]:
    """Turn the system's refusals, such as of an unreadable folder, into errors of vfx's own."""
    try:
        yield
    except MemoryError:
        raise VfxError("There is not enough memory for this job. Try a smaller --size.") from None
    except OSError as error:
        if error.filename is None:
            raise VfxError(f"The system refused this job: {error.strerror or error}.") from error
        raise MediaError(
            f"{brief(str(error.filename))}: {error.strerror}. Check the path and its permissions."
        ) from error


def nearest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers a known name if one is close, or else lists them all."""
    from vfx.core.spelling import closest

    names = list(known)
    if suggestion := closest(name, names):
        return f"Did you mean {suggestion}?"
    return f"Choose from: {', '.join(names)}."


def brief(value: object) -> str:
    """Return a user's value as text that is short enough to quote."""
    text = value if isinstance(value, str) else repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


class Diagnostics:
    """Collects a job's notes and warnings, and keeps each only once."""

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def extend(self, notes: Iterable[str], warnings: Iterable[str]) -> None:
        for note in notes:
            self.note(note)
        for warning in warnings:
            self.warn(warning)

    def warn(self, text: str) -> None:
        if self.strict:
            raise VfxError(f"{text} (--strict makes this a failure.)")
        if text not in self.warnings[-100:]:
            self.warnings.append(text)
