"""Reading text, and writing files so that a failure never costs the user one."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import chain, count
from pathlib import Path

from vfx.core import limits
from vfx.core.errors import MediaError, TimelineError, UsageError

PathLike = str | os.PathLike[str]


@cache
def shipped(folder: str, name: str) -> Path:
    """Return the path of a file of shaders/ or normalmaps/, installed or in a checkout."""
    return Path(*import_module(f"vfx.{folder}").__path__, name)


def require_file(path: Path) -> None:
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. Name a file, or pictures such as {path}/%04d.png.")
    if not os.path.isfile(path):
        raise UsageError(f"{path} does not exist, or is not a plain file. Check the path.")


def read_text(path: Path, limit: int = limits.TIMELINE_BYTES, errors: str = "strict") -> str:
    require_file(path)
    try:
        if path.stat().st_size > limit:
            raise TimelineError(f"{path} is larger than the limit of {limit // 10**6} MB.")
        data = path.read_bytes()
        encoding = json.detect_encoding(data)  # UTF-8 or 16, with or without a byte order mark
        return data.decode(encoding, errors)
    except UnicodeDecodeError:
        raise TimelineError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise TimelineError(f"{path} cannot be read: {error.strerror}.") from error


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Return a file's time and size, which change when it does, or None if it is not there."""
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size


def check_output(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. Give the output a file name.")
    if not os.path.isdir(path.parent):
        raise UsageError(f"The folder {path.parent} does not exist. Create it, or check the path.")
    if not os.path.exists(path):
        return
    if any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise UsageError(f"{path} is an input of this job. Write to another file.")
    if not path.is_file():
        raise UsageError(f"{path} is not a plain file. Write to another name.")
    if not overwrite:
        raise UsageError(f"{path} exists. Choose another name, or add --overwrite.")


def free_name(path: Path) -> Path:
    """Return `path`, with a number added to its name if that is taken."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))


def hidden_name(folder: Path) -> Path:
    return folder / f".vfx-{os.urandom(6).hex()}.part"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's refusals as failures to write `path`."""
    try:
        yield
    except OSError as error:
        raise MediaError(f"{path} could not be written: {error.strerror or error}.") from error


def put_in_place(finished: Path, final: Path) -> None:
    """Rename a finished file in one step, with the permissions of any file that it replaces."""
    if final.exists():
        finished.chmod(final.stat().st_mode)
    finished.replace(final)


@contextmanager
def replacing(path: Path, overwrite: bool = True, known_as: Path | None = None) -> Iterator[Path]:
    """Yield a file to write, which takes the name `path` only if the block ends well."""
    final = Path(os.path.realpath(path))
    partial = hidden_name(final.parent)
    try:
        with writing(known_as or path):
            partial.touch(exist_ok=False)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            check_output(path, (), overwrite)  # something may have taken the name meanwhile
            put_in_place(partial, final)
    finally:
        with suppress(OSError):
            partial.unlink()
