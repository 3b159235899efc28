"""Bounding the work that a shader does for a pixel, since a GPU lets a loop run for ever.

A loop's condition gains a call of `vfx_spend()`, which the preludes define. It counts down one
budget for the pixel, and is false once that is used up. Loops that are plainly short are left
as they are, so that the compiler can still unroll them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from vfx.effects.dialects.arithmetic import PRECEDENCE
from vfx.effects.dialects.dataflow import ASSIGNMENTS, Dataflow, is_number
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.syntax import Function, Syntax, Variable

FREE_TURNS = 4_000  # for one pixel, of all the loops that do not count against the budget
MOST_CALLS = 100_000  # A compiler copies a function into each place that calls it.
_ENTRY_POINTS = ("main", "mainImage", "fragment", "vertex", "own_warp", "own_paint")
_LOOSER_THAN_AND = ASSIGNMENTS | {"||", "^^", "?", ","}
_MOST_OVERLOADS = 64


class _Loop(NamedTuple):
    condition: range
    function: Function | None
    turns: float  # the most for one call of its function, with the loops around it counted


class _Call(NamedTuple):
    position: int
    caller: Function | None  # None in a global's initialiser
    callees: list[Function]  # the overloads that it may mean
    times: float  # the most for one call of the caller


def bound_loops(listing: Listing) -> Listing:
    """The code with every loop either plainly short, or charged to the pixel's budget."""
    syntax = Syntax(listing)
    loops, calls = _loops_and_calls(syntax)
    _check_call_count(syntax, calls)
    runs = _count_runs(syntax, calls)

    def total_turns(loop: _Loop) -> float:
        # A function that the shader never calls may still be called by a prelude.
        return loop.turns * (runs.get(loop.function) or math.inf)

    turns_so_far = 0.0
    for loop in sorted(loops, key=total_turns):
        turns_so_far += total_turns(loop)
        if turns_so_far > FREE_TURNS:
            _charge(syntax, loop.condition)
    return syntax.edited()


def _charge(syntax: Syntax, condition: range) -> None:
    if not condition:
        syntax.insert_before(condition.stop, "vfx_spend()")
        return
    start = condition.start
    first_words = syntax.words[start : start + 2]
    if all(word.isidentifier() for word in first_words):  # as in `while (bool more = x < y)`
        start = next((each + 1 for each in condition if syntax.words[each] == "="), start)
    syntax.insert_before(start, "(")
    syntax.insert_before(condition.stop, ") && vfx_spend()")


def _loops_and_calls(syntax: Syntax) -> tuple[list[_Loop], list[_Call]]:
    dataflow = Dataflow(syntax)
    headers = {function.position: function for function in syntax.functions}
    overloads: defaultdict[tuple[str, int], list[Function]] = defaultdict(list)
    for each in syntax.functions:
        if each.body:
            overloads[each.name, len(each.parameters)].append(each)
            if len(overloads[each.name, len(each.parameters)]) > _MOST_OVERLOADS:
                raise syntax.error(each.position, f"{each.name} has too many overloads.")
    names = {name for name, _ in overloads}
    has_prototype = {each.name for each in syntax.functions if not each.body}

    loops, calls = [], []
    function = None
    around = [(len(syntax.words), 1.0)]  # where each enclosing loop ends, and its total turns
    for position, word in enumerate(syntax.words):
        while around[-1][0] <= position:
            around.pop()
        if function and position >= function.body.stop:
            function = None
        times = around[-1][1]
        if position in headers:
            function = headers[position] if headers[position].body else function
        elif word in ("for", "while", "do"):
            condition, turns = _read_loop(syntax, dataflow, position)
            around.append((syntax.statement_end(position), times * turns))
            if condition is not None:
                loops.append(_Loop(condition, function, times * turns))
        elif word in names and syntax.words[position + 1] == "(":
            callees = [
                each
                for each in overloads[word, _count_arguments(syntax, position + 1)]
                if each is not function and (each.position < position or word in has_prototype)
            ]
            calls.append(_Call(position, function, callees, times))
    return loops, calls


def _count_arguments(syntax: Syntax, bracket: int) -> int:
    inside = syntax.inside(bracket)
    if not inside or syntax.words[inside.start] == "void":
        return 0
    return len(syntax.split(inside, ","))


def _count_runs(syntax: Syntax, calls: list[_Call]) -> dict[Function | None, float]:
    """The most times that each function runs for one pixel. Empty if calls may form a cycle."""
    callers: dict[Function | None, list[_Call]] = {each: [] for each in syntax.functions}
    for call in calls:
        for callee in call.callees:
            callers[callee].append(call)
    graph = {callee: [call.caller for call in found] for callee, found in callers.items()}
    runs: dict[Function | None, float] = {None: 1.0}
    try:
        for function in filter(None, TopologicalSorter(graph).static_order()):
            live_calls = [call for call in callers[function] if runs[call.caller]]
            runs[function] = sum(runs[call.caller] * call.times for call in live_calls)
            if function.name in _ENTRY_POINTS:
                runs[function] += 1
    except CycleError:
        return {}
    return runs


def _check_call_count(syntax: Syntax, calls: list[_Call]) -> None:
    """Refuse functions that each call the one before several times, until the work explodes."""
    calls_within: defaultdict[Function | None, int] = defaultdict(int)
    for call in calls:
        calls_within[call.caller] += 1 + min((calls_within[f] for f in call.callees), default=0)
        if calls_within[call.caller] > MOST_CALLS:
            raise syntax.error(
                call.position,
                f"this leads to more than {MOST_CALLS:,} calls of functions for each pixel, "
                "which is the limit. Use fewer.",
            )


def _read_loop(syntax: Syntax, dataflow: Dataflow, keyword: int) -> tuple[range | None, float]:
    """A loop's condition, and the most turns that it can take, which may be infinite."""
    word = syntax.words[keyword]
    if word == "do":
        return None, math.inf  # its condition comes with the `while` at its end
    header = (
        syntax.split(syntax.inside(keyword + 1), ";") if syntax.words[keyword + 1] == "(" else []
    )
    if len(header) != (3 if word == "for" else 1):
        form = "for (start; condition; step)" if word == "for" else "while (condition)"
        raise syntax.error(keyword, f"this loop cannot be bounded. Write it as {form}.")
    if word == "while":
        return header[0], math.inf
    start, condition, step = header
    loop = _ForLoop(syntax, dataflow, start, condition, step, syntax.statement_end(keyword))
    return condition, max(min(loop.limits(), default=math.inf), 1)


class _ForLoop(NamedTuple):
    """A `for` statement, whose counter may show how many turns it takes."""

    syntax: Syntax
    dataflow: Dataflow
    start: range
    condition: range
    step: range
    end: int

    def limits(self) -> Iterator[float]:
        """The turns allowed by each part of the condition that is like `i < 8`."""
        syntax, words = self.syntax, self.syntax.words
        if any(words[each] in _LOOSER_THAN_AND for each in syntax.outermost(self.condition)):
            return
        # Only a few parts are tried, so that a huge header cannot take quadratic time.
        for test in syntax.split(self.condition, "&&")[:4]:
            counter = syntax.variable_at.get(test.start)
            comparison = words[test.start + 1]
            if not counter or not is_number(counter) or comparison not in ("<", "<=", ">", ">="):
                continue
            levels = [PRECEDENCE.get(words[each], math.inf) for each in syntax.outermost(test[2:])]
            if min(levels, default=0) <= PRECEDENCE["<"] or counter.place == "global":
                continue
            first = self._first_value(counter)
            last = self.dataflow.value(test[2:])
            step = self._step_size(counter)
            if first is not None and last is not None and step is not None:
                yield _count_turns(first, comparison, last, step)

    def _first_value(self, counter: Variable) -> float | None:
        writes = self.dataflow.count_writes(counter, self.start)
        if counter.position in self.start:
            is_plain = counter.initialiser and not writes
            return self.dataflow.value(counter.initialiser or range(0)) if is_plain else None
        for part in self.syntax.split(self.start, ","):
            is_set = self.syntax.words[part.start + 1] == "="
            if writes == 1 and is_set and self.syntax.variable_at.get(part.start) is counter:
                return self.dataflow.value(part[2:])
        return None

    def _step_size(self, counter: Variable) -> float | None:
        if self.dataflow.count_writes(counter, range(self.condition.start, self.end)) != 1:
            return None
        name = counter.name
        for part in self.syntax.split(self.step, ","):
            words = self.syntax.words[part.start : part.stop]
            if words in ([name, "++"], ["++", name]):
                return 1
            if words in ([name, "--"], ["--", name]):
                return -1
            if words[:2] == [name, "+="]:
                return self.dataflow.value(part[2:])
            if words[:2] == [name, "-="]:
                return -(self.dataflow.value(part[2:]) or 0)
            if words[:-1] in ([name, "=", name, "+"], [name, "=", name, "-"]):
                return self.dataflow.value(part[3:])
        return None


def _count_turns(first: float, comparison: str, last: float, step: float) -> float:
    if comparison in (">", ">="):
        first, last, step = -first, -last, -step
    largest = max(abs(first), abs(last), step)
    # A float stops growing when its step is lost in rounding, and an int wraps round at 2^31.
    if step <= largest / 2**16 or step < 1e-9 or largest > 2**29:
        return math.inf
    steps = (last - first) / step
    return math.floor(steps) + 1 if "=" in comparison else math.ceil(steps)
