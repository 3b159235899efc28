"""Easing curves: each maps 0 to 0 and 1 to 1."""

import math
import re
from collections.abc import Callable
from functools import partial

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text

Ease = Callable[[float], float]


def _back(x: float, pull: float = 1.70158) -> float:
    return x * x * ((pull + 1) * x - pull)


def _elastic(x: float, period: float = 0.3) -> float:
    return 2 ** (10 * (x - 1)) * math.cos((x - 1) * math.tau / period) if x else 0.0


def _bounce(x: float) -> float:
    """Four parabolic arcs, each twice as long and four times as high as the one before."""
    at = 11 * x
    start, half = next(arc for arc in ((7, 4), (3, 2), (1, 1), (0, 0.5)) if at >= arc[0])
    return (half**2 - (at - start - half) ** 2) / 16


_IN: dict[str, Ease] = {
    "sine": lambda x: 1 - math.cos(x * math.pi / 2),
    "quad": lambda x: x**2,
    "cubic": lambda x: x**3,
    "quart": lambda x: x**4,
    "quint": lambda x: x**5,
    "expo": lambda x: 2 ** (10 * (x - 1)) if x else 0.0,
    "circ": lambda x: 1 - math.sqrt(1 - x * x),
    "back": _back,
    "elastic": _elastic,
    "bounce": _bounce,
}
# By convention these two are retuned when they are squeezed into half the time.
_HALVES = _IN | {
    "back": partial(_back, pull=1.70158 * 1.525),
    "elastic": partial(_elastic, period=0.45),
}


def _out(ease: Ease, x: float) -> float:
    return 1 - ease(1 - x)


def _in_out(ease: Ease, x: float) -> float:
    return ease(2 * x) / 2 if x < 0.5 else 1 - ease(2 - 2 * x) / 2


EASES: dict[str, Ease] = {
    "linear": lambda x: x,
    "hold": lambda x: float(x >= 1),
    **{f"in-{name}": ease for name, ease in _IN.items()},
    **{f"out-{name}": partial(_out, ease) for name, ease in _IN.items()},
    **{f"in-out-{name}": partial(_in_out, ease) for name, ease in _HALVES.items()},
}


def _bezier(x1: float, y1: float, x2: float, y2: float, x: float) -> float:
    def along(a: float, b: float, s: float) -> float:
        return 3 * s * (1 - s) * (a * (1 - s) + b * s) + s**3

    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if along(x1, x2, middle) < x else (low, middle)
    return along(y1, y2, high) if x > 0 else 0.0


def read_ease(raw: object) -> Ease:
    if match := re.fullmatch(r"(?:cubic-)?bezier\s*\((.*)\)", text.tidy(str(raw))):
        points = [text.number(part) for part in text.split(match[1])]
        if len(points) != 4 or not (0 <= points[0] <= 1 and 0 <= points[2] <= 1):
            raise TimelineError(
                f"{brief(raw)} needs four numbers, x1,y1,x2,y2, with each x from 0 to 1."
            )
        return partial(_bezier, *points)
    name = text.canonical(raw).replace("_", "-")
    if name not in EASES:
        raise TimelineError(f"{brief(raw)} is not an ease. {nearest(name, EASES)}")
    return EASES[name]
