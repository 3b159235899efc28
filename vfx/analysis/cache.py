"""Where the results of analysis are kept between runs."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("vfx")


def cache_name(inputs: Iterable[Path], *key: object) -> str:
    """A name for a result, which changes with `key` and whenever one of its input files does."""
    digest = hashlib.sha256(repr(key).encode())
    for path in inputs:
        stat = path.stat()
        state = path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        digest.update(repr(state).encode())
    return digest.hexdigest()[:32]
