"""Finds the name that a user most likely meant."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_LONGEST = 100


def closest(written: str, known: Iterable[str]) -> str | None:
    """Return the known name that `written` misspells, shortens or extends, if there is one."""
    typed = _words(written[:_LONGEST])
    close = [name for name in known if _is_close(typed, _words(name))]
    return max(
        close, key=lambda name: SequenceMatcher(None, typed, _words(name)).ratio(), default=None
    )


def _words(name: str) -> str:
    """Return a name in lower case, with one space between its words."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _is_close(typed: str, name: str) -> bool:
    if len(typed) >= 3 and name.startswith(typed):  # dur for duration
        return True
    if len(typed) >= 4 and name.endswith(typed):  # x264 for libx264
        return True
    if len(name) >= 3 and name in typed.split():  # start_time for start
        return True
    if typed == name + "es":
        return True
    length = max(len(typed), len(name))
    if length < 3:
        allowed_slips = 0
    elif length < 8 or typed[:1] != name[:1]:  # a slip is rarely in the first letter
        allowed_slips = 1
    else:
        allowed_slips = 2
    return _within_slips(typed.replace(" ", ""), name.replace(" ", ""), allowed_slips)


def _within_slips(a: str, b: str, slips: int) -> bool:
    """A slip is one letter added, dropped or changed, or two neighbours swapped."""
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    if a == b:
        return True
    if slips == 0:
        return False
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within_slips(*rest, slips - 1) for rest in rests)
