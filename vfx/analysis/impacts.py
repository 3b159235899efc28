"""The moments at which a track stops or turns sharply: bounces, landings and punches."""

from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.values.tracks import Track

_SPEED_SECONDS = 0.06  # over which the speeds before and after a moment are measured
_LEAST_SPEED = 0.12  # in picture heights a second
_LEAST_SPEED_IN_SIZES = 0.35  # of what is followed, a second
_TOP_OF_A_JUMP = 2.0  # the change of speed there, in sizes a second
_RUN_SECONDS = 0.13
_LEAST_RUN_UP = 0.04  # in sizes
_LEAST_CONFIDENCE = 0.1
_BY_HAND = 0.11  # seconds: rows further apart were placed by hand, and have no noise or cuts
_REBOUND_SECONDS = 0.17  # within which the top of a small hop may look like a turn


class _Turn(NamedTuple):
    time: float
    change: Array  # of the velocity
    strength: float


def find_impacts(track: Track, aspect: float) -> list[float]:
    """Return the times of a track's impacts. `aspect` is the picture's width over its height."""
    times = np.array(track.times, float)
    points = np.c_[np.array(track.columns["x"]) * aspect, np.array(track.columns["y"])]
    sizes = np.array(track.columns.get("size", np.zeros(len(times))))
    seen = np.array(track.columns.get("confidence", np.ones(len(times)))) >= _LEAST_CONFIDENCE
    impacts = []
    for rows in _unbroken(times, points, seen):
        impacts += _strongest(_sharp_turns(times[rows], points[rows], sizes[rows]))
    return impacts


def _unbroken(times: Array, points: Array, seen: Array) -> list[Array]:
    """The rows of each stretch in which the target is seen, and does not jump as at a cut."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    padded = np.pad(steps, 1)
    is_alone = steps > 0.03 + 4 * np.maximum(padded[:-2], padded[2:])
    jumps = is_alone & (np.diff(times) < _BY_HAND)
    breaks = np.flatnonzero(jumps | ~seen[:-1] | ~seen[1:]) + 1
    return [rows for rows in np.split(np.arange(len(times)), breaks) if len(rows) >= 3]


def _sharp_turns(times: Array, points: Array, sizes: Array) -> list[_Turn]:
    interval = max(float(np.median(np.diff(times))), 1e-4)
    reach = max(round(_SPEED_SECONDS / interval), 1)
    rows = np.arange(1, len(times) - 1)
    earlier, later = np.maximum(rows - reach, 0), np.minimum(rows + reach, len(times) - 1)
    before = _velocities(times, points, earlier, rows)
    change = _velocities(times, points, rows, later) - before
    strength = np.linalg.norm(change, axis=1)
    direction = change / np.maximum(strength, 1e-9)[:, None]

    # An impact pushes against the motion and stops most of it. A take-off pushes with it.
    approach = -np.sum(before * direction, axis=1)
    jitter = _jitter(points) if interval < _BY_HAND else 0
    noise = jitter / (reach * interval)
    floor = np.maximum(_LEAST_SPEED_IN_SIZES * sizes[rows], max(_LEAST_SPEED, 5 * noise))
    stops = (np.minimum(approach, strength) > floor) & (strength > 0.6 * approach)

    # Gravity, or a swing, pushes as hard a little before or after. An impact is over at once.
    padded = np.pad(change, ((reach + 1, reach + 1), (0, 0)))
    sides = (padded[: len(rows)], padded[-len(rows) :])
    lasting = np.max([np.sum(side * direction, axis=1) for side in sides], axis=0)
    is_sharp = (lasting < 0.5 * strength) & (strength - lasting > floor)
    # At the top, noise or a jumper's tuck adds to gravity, so a push downward must be harder.
    is_sharp &= strength > np.maximum(_TOP_OF_A_JUMP * sizes[rows], 3 * floor) * direction[:, 1]

    # A slip of the tracker has no run-up, or else the motion carries on after it.
    run = max(round(_RUN_SECONDS / interval), 1)
    first, last = np.maximum(rows - run, 0), np.minimum(rows + run, len(times) - 1)
    run_up = np.sum((points[first] - points[rows]) * direction, axis=1)
    run_on = np.sum((points[rows] - points[last]) * direction, axis=1)
    least_run_up = np.maximum(_LEAST_RUN_UP * sizes[rows], 7 * jitter)
    is_real = (run_up > least_run_up) & (run_on < 0.5 * run_up)
    found = np.flatnonzero(stops & is_sharp & is_real)
    return [_Turn(float(times[rows[at]]), change[at], float(strength[at])) for at in found]


def _velocities(times: Array, points: Array, first: Array, last: Array) -> Array:
    seconds = np.maximum(times[last] - times[first], 1e-9)
    return np.asarray((points[last] - points[first]) / seconds[:, None])


def _jitter(points: Array) -> float:
    """The standard deviation of a track's noise, from differences that a parabola has none of."""
    if len(points) < 12:
        return 0.0
    third = np.linalg.norm(np.diff(points, 3, axis=0), axis=1)
    # They have 20 times the noise's variance, and the median of their lengths is 1.18 deviations.
    return float(np.median(third) / (1.18 * np.sqrt(20)))


def _strongest(turns: list[_Turn]) -> list[float]:
    """The times of the turns that have no stronger one close by."""
    times = np.array([turn.time for turn in turns])

    def hides(other: _Turn, turn: _Turn) -> bool:
        is_stronger = (other.strength, -other.time) > (turn.strength, -turn.time)
        is_same_turn = abs(other.time - turn.time) < 1.75 * _SPEED_SECONDS
        return is_stronger and (is_same_turn or float(other.change @ turn.change) < 0)

    kept = []
    for turn in turns:
        ends = turn.time - _REBOUND_SECONDS, turn.time + _REBOUND_SECONDS
        first, last = np.searchsorted(times, ends)
        if not any(hides(other, turn) for other in turns[first:last]):
            kept.append(turn.time)
    return kept
