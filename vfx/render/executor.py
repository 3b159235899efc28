"""Running the passes of a frame's effects, on one context and with one backend."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Cancelled, TimelineError
from vfx.core.frame import Frame
from vfx.effects.active import ActiveEffect
from vfx.effects.passes import DialectShader
from vfx.render.fusion import Call, Draw, Opacity, plan_draws
from vfx.render.images import Plane
from vfx.render.pass_runner import Buffers, PassRunner

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend


class Request(NamedTuple):
    """One frame to draw."""

    cells: Sequence[Frame]  # the pictures that each get the effects: one, or a sprite sheet's
    effects: Sequence[ActiveEffect]
    clips: Mapping[Hashable, Sequence[Frame]]  # for each `ClipAt`, its frame for each cell
    is_wanted: bool = True  # if not, it is drawn only to bring state up to date
    as_layer: bool = False  # a changed cell is to hold only what the effects add


class Rendered(NamedTuple):
    cells: list[Frame]  # each is the very one that was given, if no effect touched it
    shown: frozenset[str] = frozenset()  # the labels of the effects that covered a pixel
    warnings: Sequence[str] = ()


class _Field(NamedTuple):
    """A picture that was drawn on: a cell, or one field of an interlaced one."""

    source: Frame
    is_new: bool
    opacities: Sequence[Opacity]  # the kinds of the mattes that are fetched after its planes


class _State(NamedTuple):
    """The buffers that a shader keeps, before and after the last frame that it drew."""

    t: float
    before: Buffers
    after: Buffers

    def at(self, t: float) -> Buffers:
        if t == self.t:
            return self.before
        return self.after if t > self.t else {}


class Executor:
    """Every method must be called on the thread of the backend's context."""

    def __init__(self, backend: "Backend") -> None:
        self._backend = backend
        self._states: dict[Hashable, dict[Hashable, _State]] = {}  # by instance, then by picture
        self._in_flight: deque[Callable[[], Rendered | None]] = deque()

    def start(self, request: Request) -> list[Rendered]:
        """Start on a frame, and give those that are finished. A GPU's come a few frames late."""
        if self._backend.stopping.is_set():
            raise Cancelled("The job was cancelled.")
        self._in_flight.append(self._started(request))
        return self._finished(self._backend.frames_in_flight)

    def flush(self) -> list[Rendered]:
        return self._finished(0)

    def draw(self, request: Request) -> Rendered:
        """Draw one frame, and wait for it."""
        return [*self.start(request), *self.flush()][-1]

    def forget(self) -> None:
        self._states = {}

    def close(self) -> None:
        self.forget()
        self._in_flight.clear()
        self._backend.close()

    def compile(self, frame: Frame, effect: ActiveEffect) -> set[str] | None:
        """Build a user's shader. For a dialect's, name the uniforms that it really reads."""
        program = effect.params.program  # type: ignore[attr-defined]
        try:
            if not isinstance(effect.passes[0].shader, DialectShader):
                self.draw(Request([Frame.of(np.zeros((4, 4, 4), np.uint8))], [effect], {}))
                return None
            runner = PassRunner(self._backend, frame, [effect], {}, {})
            runs = (runner.dialect_run(Call(effect, each), runner.source) for each in effect.passes)
            return {name for run in runs for name in self._backend.shader_runner.active_names(run)}
        except moderngl.Error as error:
            explained = program.fragment.explain(str(error))
            raise TimelineError(f"{effect.label}: {explained}") from None

    def _finished(self, leaving: int) -> list[Rendered]:
        results = []
        while len(self._in_flight) > leaving:
            if (rendered := self._in_flight.popleft()()) is not None:
                results.append(rendered)
        return results

    def _started(self, request: Request) -> Callable[[], Rendered | None]:
        backend, draws = self._backend, plan_draws(request.effects)
        stateful = [effect for effect in request.effects if effect.params.stateful]
        self._states = {each.identity: self._states.get(each.identity, {}) for each in stateful}
        backend.begin_frame(chain(request.cells, *request.clips.values()))
        shown: set[str] = set()
        fields: list[list[_Field]] = []  # for each cell
        planes: list[Plane] = []
        for number, cell in enumerate(request.cells):
            clips = {key: frames[number] for key, frames in request.clips.items()}
            fields.append([])
            for parity, field in enumerate(cell.fields()):
                place = number, parity, field.size
                kept = {each.identity: self._kept(each, place) for each in stateful}
                runner = PassRunner(backend, field, request.effects, clips, kept)
                picture = runner.run(draws)
                for each in stateful:
                    state = _State(each.info.t, kept[each.identity], runner.to_keep(each))
                    self._states[each.identity][place] = state
                shown |= runner.shown
                is_new = request.is_wanted and picture is not runner.source
                mattes = runner.opacities() if is_new and request.as_layer else {}
                fields[-1].append(_Field(field, is_new, list(mattes)))
                if is_new:
                    planes += [*picture.planes, *mattes.values()]

        # Where pixels are decided on a GPU, only the result can show that none has changed.
        compare = any(plane.array is None for plane in planes) and _may_change_nothing(draws)
        fetch = backend.end_frame([*planes, *(each.plane for each in backend.inspections)])
        checks = [each.warning for each in backend.inspections]
        return partial(_finish, request, fields, fetch, checks, frozenset(shown), compare)

    def _kept(self, effect: ActiveEffect, place: Hashable) -> Buffers:
        state = self._states[effect.identity].get(place)
        return state.at(effect.info.t) if state else {}


def _may_change_nothing(draws: Sequence[Draw]) -> bool:
    def is_uncertain(call: Call) -> bool:
        masked = call.effect.mask or call.effect.protect or call.pass_.hints.only_where
        return bool(masked) or isinstance(call.pass_.shader, DialectShader)

    return all(is_uncertain(calls[0]) for draw in draws for calls in draw.steps)


def _finish(
    request: Request,
    fields: Sequence[Sequence[_Field]],
    fetch: Callable[[], list[Array]],
    checks: Sequence[Callable[..., str | None]],
    shown: frozenset[str],
    compare: bool,
) -> Rendered | None:
    arrays, cells = iter(fetch()), []
    for cell, own_fields in zip(request.cells, fields, strict=True):
        results = []
        for source, is_new, opacities in own_fields:
            new = source.with_planes([next(arrays) for _ in source.planes]) if is_new else source
            mattes = {kind: next(arrays) for kind in opacities}
            results.append(
                (source, source if compare and _same_pixels(source, new) else new, mattes)
            )
        if all(new is source for source, new, _ in results):
            cells.append(cell)
        elif request.as_layer:
            from vfx.render.layer import layer_of

            cells.append(cell.with_alpha().with_fields([layer_of(*each) for each in results]))
        else:
            cells.append(cell.with_fields([new for _, new, _ in results]))
    found = (check(*next(arrays).ravel().tolist()) for check in checks)
    warnings = [warning for warning in found if warning]
    if not request.is_wanted:
        return None
    is_changed = any(new is not old for new, old in zip(cells, request.cells, strict=True))
    return Rendered(cells, shown if is_changed else frozenset(), warnings)


def _same_pixels(first: Frame, second: Frame) -> bool:
    pairs = list(zip(first.planes, second.planes, strict=True))
    if not (first.color.yuv or first.alpha):
        pairs = [(old[..., :3], new[..., :3]) for old, new in pairs]
    # A look at some of the rows is nearly always enough to find a change.
    return all(np.array_equal(old[::step], new[::step]) for step in (16, 1) for old, new in pairs)
