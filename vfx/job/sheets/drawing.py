"""Drawing on an atlas whose sprites differ in size, so that effects are placed on each anew."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

from vfx.core.frame import Frame
from vfx.job.plan.plan import Plan
from vfx.render.executor import Rendered
from vfx.render.renderer import FrameRenderer, Scene
from vfx.values.units import Stage

_T = TypeVar("_T")


def stream_by_size(
    renderer: FrameRenderer,
    plan: Plan,
    stages: Sequence[Stage],
    scene: Scene,
    frames: Iterable[tuple[Sequence[Frame], Fraction, _T]],
    check_cancelled: Callable[[], object],
) -> Generator[tuple[Rendered, _T], None, None]:
    """Like `FrameRenderer.stream`, for cells that each have their own of `stages`."""
    groups: defaultdict[Stage, list[int]] = defaultdict(list)
    for number, stage in enumerate(stages):
        groups[stage].append(number)
    scenes = [
        scene._replace(
            schedule=plan.for_source(replace(plan.source, stage=stage)),
            cells=partial(_picked, scene, numbers),
        )
        for stage, numbers in groups.items()
    ]
    for cells, time, tag in frames:
        results = list(cells)
        shown: set[str] = set()
        warnings: list[str] = []
        for own_scene, numbers in zip(scenes, groups.values(), strict=True):
            check_cancelled()
            if plan.stateful:  # a renderer keeps the state of one scene
                renderer.forget()
            rendered = renderer.draw(own_scene, time, [cells[number] for number in numbers])
            for number, cell in zip(numbers, rendered.cells, strict=True):
                results[number] = cell
            shown |= rendered.shown
            warnings += rendered.warnings
        yield Rendered(results, frozenset(shown), list(dict.fromkeys(warnings))), tag


def _picked(scene: Scene, numbers: Sequence[int], frame: Frame) -> list[Frame]:
    cells = scene.cells(frame)
    return [cells[number] for number in numbers]
