"""Planning how a camera pans along one axis, to keep a subject in view.

The plan is the cheapest path, by dynamic programming, where being off centre has a cost and so
have moving and starting to move. It is then smoothed, and pushed wherever the subject would be cut.
Lengths here are in widths of the view.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.core.color import Array

# No position depends on where the subject is more than this many seconds later.
LOOKAHEAD = 9.0

_STEP_SECONDS = 0.2  # between the plan's positions
_PLANNED_STEPS = 30  # that are planned at a time
_KEPT_STEPS = 10  # of those, before planning again
_FINEST_SPACING = 0.01  # of the positions that are tried
_MOST_POSITIONS = 256

# The costs hold the camera still for moves of up to about 0.14.
_STARTING = 0.02  # for each move. The rest are for each second.
_MOVING = 0.003
_SPEED = 0.03  # times its square
_OFF_CENTER = 0.2  # times its square
_DEAD_ZONE = 0.12
_PAST_DEAD_ZONE = 2.0  # times its square
_EDGE_MARGIN = 0.04
_NEAR_EDGE = 30.0  # times the square of how far into that margin the subject is
_OFF_MIDDLE = 1e-6  # of the picture, which decides only while nobody is seen

_EASING_SECONDS = 0.3  # the sigma of the smoothing
_PUSH_SECONDS = (0.6, 0.3, 0.15, 0.05)  # a push is as gentle as the next one allows
_CUT_JUMP = 0.4  # a subject that jumps this far is in another shot
_TOP_SPEED = 1.0  # how much further it may have gone for each second that it was not seen


class Subject(NamedTuple):
    """For each frame, places along the picture. They are NaN where the subject is not seen."""

    aim: Array  # what belongs in the middle of the view
    low: Array  # all from here
    high: Array  # to here must be in view

    def part(self, frames: slice) -> "Subject":
        return Subject(*(column[frames] for column in self))


class Pan(NamedTuple):
    """For each frame, where the view begins, and whether the camera has just cut to there."""

    positions: Array
    cuts: Array


def plan_pan(subject: Subject, travel: float, rate: float, pixel: float) -> Pan:
    """Plan a view that may begin anywhere from 0 to `travel`. It rests on multiples of `pixel`."""
    cuts = _cuts(subject.aim, rate)
    edges = [0, *np.flatnonzero(cuts), len(cuts)]
    shots = (subject.part(slice(first, stop)) for first, stop in pairwise(edges))
    return Pan(np.concatenate([_shot(shot, travel, rate, pixel) for shot in shots]), cuts)


def _cuts(aim: Array, rate: float) -> Array:
    seen = np.flatnonzero(~np.isnan(aim))
    unseen_seconds = (np.diff(seen) - 1) / rate
    cuts = np.zeros(len(aim), bool)
    cuts[seen[1:]] = np.abs(np.diff(aim[seen])) > _CUT_JUMP + _TOP_SPEED * unseen_seconds
    return cuts


def _shot(subject: Subject, travel: float, rate: float, pixel: float) -> Array:
    frames_a_step = max(round(_STEP_SECONDS * rate), 1)
    count = min(round(travel / _FINEST_SPACING / 2) * 2 + 3, _MOST_POSITIONS - 1)
    choices = np.linspace(0, travel, count)
    frames = np.arange(len(subject.aim))
    firsts = frames[::frames_a_step]
    steps = (subject.part(slice(first, first + frames_a_step)) for first in firsts)
    costs = np.array([_framing_costs(step, choices, travel).sum(axis=0) for step in steps]) / rate
    planned = choices[_cheapest_path(costs, choices, frames_a_step / rate)]
    path = np.interp(frames, firsts + (frames_a_step - 1) / 2, np.rint(planned / pixel) * pixel)
    return _kept_in_view(_eased(path, _EASING_SECONDS * rate), subject, travel, rate)


def _framing_costs(subject: Subject, choices: Array, travel: float) -> Array:
    """For each frame and each position, what a second of that framing costs."""

    def reachable(positions: Array) -> Array:
        return np.asarray(positions.clip(0, travel)[:, None])

    off_center = np.abs(choices - reachable(subject.aim - 0.5))
    too_far = choices - reachable(subject.low - _EDGE_MARGIN)
    not_far_enough = reachable(subject.high + _EDGE_MARGIN - 1) - choices
    costs = (
        _OFF_CENTER * off_center**2
        + _PAST_DEAD_ZONE * np.maximum(off_center - _DEAD_ZONE, 0) ** 2
        + _NEAR_EDGE * np.maximum(np.maximum(too_far, not_far_enough), 0) ** 2
    )
    return np.asarray(np.nan_to_num(costs) + _OFF_MIDDLE * (choices - travel / 2) ** 2)


def _cheapest_path(costs: Array, choices: Array, seconds: float) -> list[int]:
    """The choice for each step of so many `seconds`, planning only a few steps ahead at a time."""
    speeds = (choices[:, None] - choices) / seconds
    move_costs = (_MOVING + _SPEED * speeds**2) * seconds
    # What it has cost to be at each position: at rest in the first row, and moving in the second.
    totals = np.zeros((2, len(choices)))
    path: list[int] = []
    for first in range(0, len(costs), _KEPT_STEPS):
        states = _viterbi(totals, costs[first : first + _PLANNED_STEPS], move_costs)[:_KEPT_STEPS]
        path += [choice for _, choice in states]
        totals = np.full_like(totals, np.inf)
        totals[states[-1]] = 0
    return path


def _viterbi(totals: Array, costs: Array, move_costs: Array) -> list[tuple[int, int]]:
    """For each step of the cheapest path, 1 if the camera moves or else 0, and its choice."""
    everywhere = np.arange(totals.shape[1])
    starting = np.array([[_STARTING], [0.0]])
    history = []
    for step_costs in costs:
        moves = move_costs + (totals + starting).min(axis=0)
        origins = moves.argmin(axis=1)
        history.append((totals, origins))
        totals = np.stack([totals.min(axis=0), moves[everywhere, origins]]) + step_costs
    is_moving, choice = divmod(int(totals.argmin()), len(everywhere))
    states = []
    for before, origins in reversed(history):
        states.append((is_moving, choice))
        if is_moving:
            choice = int(origins[choice])
            before = before + starting
        is_moving = int(before[:, choice].argmin())
    return states[::-1]


def _eased(values: Array, sigma: float) -> Array:
    reach = round(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")


def _kept_in_view(path: Array, subject: Subject, travel: float, rate: float) -> Array:
    least = np.nan_to_num(subject.high - 1, nan=0).clip(0, travel)
    most = np.nan_to_num(subject.low, nan=travel).clip(0, travel)
    for seconds in _PUSH_SECONDS:
        reach = max(round(seconds * rate), 1)
        path = path + _push(least - path, reach) - _push(path - most, reach)
    return np.asarray(path.clip(least, most))


def _push(shortfalls: Array, reach: int) -> Array:
    """A smooth curve that is nowhere less than the shortfalls, and is 0 far from them."""
    nearby = sliding_window_view(np.pad(np.maximum(shortfalls, 0), reach), 2 * reach + 1)
    return _eased(nearby.max(axis=1), reach / 3)
