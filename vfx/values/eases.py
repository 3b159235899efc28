"""Easing curves: each maps 0 to 0 and 1 to 1."""

import math
import re
from collections.abc import Callable
from functools import partial

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text

Ease = Callable[[float], float]
_BOUNCE_ARCS = ((7, 4), (3, 2), (1, 1), (0, 0.5))  # the start and half width of each, in elevenths


def _back(x: float, overshoot: float = 1.70158) -> float:
    return x * x * ((overshoot + 1) * x - overshoot)


def _elastic(x: float, period: float = 0.3) -> float:
    return 2 ** (10 * (x - 1)) * math.cos((x - 1) * math.tau / period) if x else 0.0


def _bounce(x: float) -> float:
    """Make four parabolic arcs, each twice as long and four times as high as the one before."""
    elevenths = 11 * x
    start, half_width = next(arc for arc in _BOUNCE_ARCS if elevenths >= arc[0])
    from_peak = elevenths - start - half_width
    return (half_width**2 - from_peak**2) / 16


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
_IN_OUT_HALVES = _IN | {
    "back": partial(_back, overshoot=1.70158 * 1.525),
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
    **{f"in-out-{name}": partial(_in_out, ease) for name, ease in _IN_OUT_HALVES.items()},
}


def _bezier(x1: float, y1: float, x2: float, y2: float, x: float) -> float:
    """Find by bisection where the curve reaches `x`, and return its y there."""

    def coordinate(first: float, second: float, s: float) -> float:
        return 3 * s * (1 - s) * (first * (1 - s) + second * s) + s**3

    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        if coordinate(x1, x2, middle) < x:
            low = middle
        else:
            high = middle
    return coordinate(y1, y2, high) if x > 0 else 0.0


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
