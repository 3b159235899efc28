"""Running the passes of a frame's effects, on one context and with one backend."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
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
from vfx.render.pass_runner import Buffers, PassRunner, run_draws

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


class _Place(NamedTuple):
    """A picture to draw on: a cell, or one field of an interlaced one."""

    cell: int
    parity: int
    field: Frame

    @property
    def key(self) -> Hashable:
        """The same on every frame, for as long as state can be carried on."""
        return self.cell, self.parity, self.field.size


class _Field(NamedTuple):
    """A drawn cell or field, whose samples are still to be fetched."""

    cell: int
    source: Frame
    is_new: bool
    shown: frozenset[str]
    opacities: Sequence[Opacity]  # the kinds of the mattes that are fetched after its planes
    checks: Sequence[Callable[..., str | None]]  # of the pixels that are fetched after those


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
        self._in_flight: deque[Callable[[], list[Rendered]]] = deque()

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

    def draw_each(self, request: Request) -> list[Rendered]:
        """Like `draw`, with a result for each cell. No other frame may be under way."""
        return self._started(request)()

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
            if by_cell := self._in_flight.popleft()():
                results.append(_merged(by_cell))
        return results

    def _started(self, request: Request) -> Callable[[], list[Rendered]]:
        """Start on a frame. The result gives each cell, or none if the frame is not wanted."""
        backend, draws = self._backend, plan_draws(request.effects)
        stateful = [effect for effect in request.effects if effect.params.stateful]
        self._states = {each.identity: self._states.get(each.identity, {}) for each in stateful}
        backend.begin_frame(chain(request.cells, *request.clips.values()))
        places = [
            _Place(number, parity, field)
            for number, cell in enumerate(request.cells)
            for parity, field in enumerate(cell.fields())
        ]
        fields: list[_Field] = []
        planes: list[Plane] = []  # all that is to be fetched
        for start in range(0, len(places), backend.pictures_at_once):
            group = places[start : start + backend.pictures_at_once]
            for place, runner in zip(
                group, self._run(request, draws, group, stateful), strict=True
            ):
                is_new = request.is_wanted and runner.picture is not runner.source
                mattes = runner.opacities() if is_new and request.as_layer else {}
                results = [*runner.picture.planes, *mattes.values()] if is_new else []
                planes += [*results, *(each.plane for each in runner.inspections)]
                checks = [each.warning for each in runner.inspections]
                shown = frozenset(runner.shown)
                fields.append(_Field(place.cell, place.field, is_new, shown, list(mattes), checks))
        # Where a shader decides which pixels change, only the result can show that none has.
        compare = _may_change_nothing(draws)
        fetch = backend.end_frame([*(each.plane for each in backend.inspections), *planes])
        budget_checks = [each.warning for each in backend.inspections]
        return partial(_finish, request, fields, fetch, budget_checks, compare)

    def _run(
        self,
        request: Request,
        draws: Sequence[Draw],
        places: Sequence[_Place],
        stateful: Sequence[ActiveEffect],
    ) -> list[PassRunner]:
        """Run the draws on some pictures, and keep their state."""
        runners = []
        kept = [
            {each.identity: self._kept(each, place.key) for each in stateful} for place in places
        ]
        for place, buffers in zip(places, kept, strict=True):
            clips = {key: frames[place.cell] for key, frames in request.clips.items()}
            runners.append(PassRunner(self._backend, place.field, request.effects, clips, buffers))
        run_draws(self._backend, runners, draws)
        for each in stateful:
            for place, buffers, runner in zip(places, kept, runners, strict=True):
                state = _State(each.info.t, buffers[each.identity], runner.to_keep(each))
                self._states[each.identity][place.key] = state
        return runners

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
    fields: Sequence[_Field],
    fetch: Callable[[], list[Array]],
    budget_checks: Sequence[Callable[..., object]],
    compare: bool,
) -> list[Rendered]:
    arrays = iter(fetch())
    for refuse_if_spent in budget_checks:
        refuse_if_spent(*next(arrays).ravel().tolist())
    if not request.is_wanted:
        return []
    return [
        _finished_cell(request.cells[number], list(own), arrays, compare, request.as_layer)
        for number, own in groupby(fields, attrgetter("cell"))
    ]


def _finished_cell(
    cell: Frame, fields: Sequence[_Field], arrays: Iterator[Array], compare: bool, as_layer: bool
) -> Rendered:
    """A cell's result, from the next of the fetched arrays."""
    results, warnings = [], []
    for field in fields:
        new = source = field.source
        if field.is_new:
            new = source.with_planes([next(arrays) for _ in source.planes])
        mattes = {kind: next(arrays) for kind in field.opacities}
        results.append((source, source if compare and _same_pixels(source, new) else new, mattes))
        for check in field.checks:
            if warning := check(*next(arrays).ravel().tolist()):
                warnings.append(warning)
    if all(new is source for source, new, _ in results):
        return Rendered([cell], warnings=warnings)
    if as_layer:
        from vfx.render.layer import layer_of

        cell = cell.with_alpha().with_fields([layer_of(*each) for each in results])
    else:
        cell = cell.with_fields([new for _, new, _ in results])
    return Rendered([cell], frozenset().union(*(field.shown for field in fields)), warnings)


def _merged(by_cell: Sequence[Rendered]) -> Rendered:
    return Rendered(
        [cell for each in by_cell for cell in each.cells],
        frozenset().union(*(each.shown for each in by_cell)),
        [warning for each in by_cell for warning in each.warnings],
    )


def _same_pixels(first: Frame, second: Frame) -> bool:
    pairs = list(zip(first.planes, second.planes, strict=True))
    if not (first.color.yuv or first.alpha):
        pairs = [(old[..., :3], new[..., :3]) for old, new in pairs]
    # A look at some of the rows is nearly always enough to find a change.
    return all(np.array_equal(old[::step], new[::step]) for step in (16, 1) for old, new in pairs)
