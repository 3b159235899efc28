"""Which of a program's passes are drawn, given what each of its samplers is set to show."""

from collections.abc import Callable

from vfx.effects.dialects.program import Program, ProgramPass
from vfx.effects.dialects.swatches import Swatch

SourceOf = Callable[[str], object]  # what a sampler shows, by its name


def buffer_shown(program: Program, source: object) -> str:
    """Return the name of the Shadertoy buffer that a sampler's value stands for, if it does."""
    return source.name if isinstance(source, Swatch) and source.name in program.buffer_tabs else ""


def live_passes(program: Program, source_of: SourceOf) -> list[ProgramPass]:
    """Return the passes that the result depends on, in order.

    A Shadertoy's buffer is persistent if it is read before it is drawn, or leaves pixels undrawn.
    """
    if not program.buffer_tabs:
        return list(program.passes)
    order = {each.target: index for index, each in enumerate(program.passes)}
    live, persistent, waiting = {""}, set(), [""]
    while waiting:
        target = waiting.pop()
        tab = program.buffer_tabs.get(target, program)
        if tab.discards and target:
            persistent.add(target)
        shown = {buffer_shown(program, source_of(name)) for name in tab.needed_samplers}
        for buffer in filter(None, shown):
            if order[buffer] >= order[target]:
                persistent.add(buffer)
            if buffer not in live:
                live.add(buffer)
                waiting.append(buffer)
    return [
        each._replace(persistent=each.target in persistent)
        for each in program.passes
        if each.target in live
    ]
