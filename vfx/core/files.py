"""Reading text, and writing files so that a failure never costs the user one."""

import errno
import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path

from vfx.core import limits
from vfx.core.errors import MediaError, TimelineError, UsageError, brief

PathLike = str | os.PathLike[str]
Stamp = tuple[int, int]

_NAME_BYTES = 255  # the longest file name on the usual file systems


@cache
def shipped(folder: str, name: str) -> Path:
    """Return the path of a file of shaders/ or normalmaps/, installed or in a checkout."""
    return Path(*import_module(f"vfx.{folder}").__path__, name)


def status_of(path: Path) -> os.stat_result | None:
    """Return a path's status, or None if nothing is there. Any other obstacle is an error."""
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        raise UsageError(f"{brief(repr(str(path)))} is not a valid file name.") from None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise UsageError(f"{brief(str(path))}: the name is too long. Shorten it.") from None
        raise UsageError(
            f"{path} cannot be reached: {error.strerror}. Check the path and its permissions."
        ) from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the system's refusals as failures to read `path`."""
    try:
        yield
    except OSError as error:
        raise MediaError(f"{path} cannot be read: {error.strerror or error}.") from error


def require_file(path: Path) -> os.stat_result:
    """Return a plain file's status, and refuse any other path."""
    status = status_of(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise UsageError(f"{path} is a folder. Name a file, or pictures such as {path}/%04d.png.")
    if not status or not stat.S_ISREG(status.st_mode):
        raise UsageError(f"{path} does not exist, or is not a plain file. Check the path.")
    return status


def read_text(path: Path, limit: int = limits.TIMELINE_BYTES, errors: str = "strict") -> str:
    if require_file(path).st_size > limit:
        raise TimelineError(f"{path} is larger than the limit of {limit // 10**6} MB.")
    try:
        data = path.read_bytes()
        encoding = json.detect_encoding(data)  # UTF-8 or 16, with or without a byte order mark
        return data.decode(encoding, errors)
    except UnicodeDecodeError:
        raise TimelineError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise TimelineError(f"{path} cannot be read: {error.strerror}.") from error


def stamp_of(path: Path) -> Stamp | None:
    """Return a file's time and size, which change when it does, or None if it is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


@contextmanager
def unchanged(path: Path, stamp: Stamp | None) -> Iterator[None]:
    """Fail if a file that the block reads no longer has `stamp`, whatever else went wrong."""
    try:
        yield
    except Exception:
        require_unchanged(path, stamp)
        raise
    require_unchanged(path, stamp)


def require_unchanged(path: Path, stamp: Stamp | None) -> None:
    """Fail if an input no longer has the stamp that it had when it was opened."""
    if stamp_of(path) != stamp:
        raise changed_while_read(path)


def changed_while_read(path: Path) -> MediaError:
    what = "changed" if stamp_of(path) else "was removed"
    return MediaError(
        f"{path} {what} while vfx was reading it. Run the job again once nothing else uses it."
    )


def check_output(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an output that cannot be written, or that would cost the user a file."""
    status = status_of(path)
    if status is None:
        if not os.path.isdir(path.parent):
            raise UsageError(
                f"The folder {path.parent} does not exist. Create it, or check the path."
            )
        return
    if stat.S_ISDIR(status.st_mode):
        raise UsageError(f"{path} is a folder. Give the output a file name.")
    if any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise UsageError(f"{path} is an input of this job. Write to another file.")
    if not stat.S_ISREG(status.st_mode):
        raise UsageError(f"{path} is not a plain file. Write to another name.")
    if not overwrite:
        raise _name_is_taken(path)


def _name_is_taken(path: Path) -> UsageError:
    return UsageError(f"{path} exists. Choose another name, or add --overwrite.")


def free_name(path: Path) -> Path:
    """Return `path`, with a number added to its name if that is taken."""
    candidate = path
    numbers = count(2)
    while os.path.lexists(candidate):
        ending = f"-{next(numbers)}{path.suffix}"
        stem = path.stem
        while stem and len(os.fsencode(stem + ending)) > _NAME_BYTES:
            stem = stem[:-1]
        candidate = path.with_name(stem + ending)
    return candidate


def hidden_name(folder: Path) -> Path:
    return folder / f".vfx-{os.urandom(6).hex()}.part"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's refusals as failures to write `path`."""
    try:
        yield
    except OSError as error:
        raise MediaError(f"{path} could not be written: {error.strerror or error}.") from error


def _rename_if_free(finished: Path, final: Path) -> None:
    """Rename a file, or raise FileExistsError. Of two jobs that try at once, only one succeeds."""
    try:
        os.link(finished, final)
    except FileExistsError:
        raise
    except OSError:
        # FAT and many network drives have no hard links, so an empty file reserves the name.
        final.touch(exist_ok=False)
        try:
            finished.replace(final)
        except BaseException:
            final.unlink()
            raise
    else:
        with suppress(OSError):
            finished.unlink()


def put_in_place(finished: Path, final: Path, overwrite: bool = True) -> None:
    """Rename a finished file in one step, with the permissions of any file that it replaces.

    If the system refuses, as Windows does while a player holds the old file, the finished one is
    kept under a free name, which the error gives.
    """
    if not overwrite:
        try:
            _rename_if_free(finished, final)
        except FileExistsError:
            raise _name_is_taken(final) from None
        return
    with suppress(OSError):  # there is no old file, or the file system has no permissions
        finished.chmod(final.stat().st_mode)
    try:
        finished.replace(final)
    except OSError as error:
        kept = free_name(final)
        _rename_if_free(finished, kept)
        raise MediaError(
            f"{final} could not be replaced: {error.strerror or error}. The finished file is kept "
            f"as {kept}. Close any program that has the old one open, and rename it."
        ) from error


def sync(path: Path) -> None:
    """Wait until a file is on the disk, so that no crash can leave it empty under its name."""
    with path.open("rb+", buffering=0) as file:
        os.fsync(file.fileno())


@contextmanager
def _unfinished(folder: Path, known_as: Path) -> Iterator[Path]:
    """Yield a hidden name, and remove whatever has it if the block fails."""
    partial = hidden_name(folder)
    try:
        with writing(known_as):
            yield partial
    except BaseException:
        with suppress(OSError):
            partial.unlink()
        raise


@contextmanager
def replacing(path: Path, overwrite: bool = True, known_as: Path | None = None) -> Iterator[Path]:
    """Yield a file to write, which takes the name `path` only if the block ends well."""
    final = Path(os.path.realpath(path))
    with _unfinished(final.parent, known_as or path) as partial:
        partial.touch(exist_ok=False)
        yield partial
        sync(partial)
        check_output(path, (), overwrite)  # something may have taken the name meanwhile
        put_in_place(partial, final, overwrite)


@contextmanager
def staging(staged: Path, known_as: Path) -> Iterator[Path]:
    """Like `replacing`, for a name in a folder of vfx's own. The caller must `sync` it."""
    with _unfinished(staged.parent, known_as) as partial:
        yield partial
        partial.replace(staged)
