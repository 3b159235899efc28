"""Running a frame's draws on one picture: finding each pass's inputs, and who is to draw it."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size, transparent
from vfx.effects.active import ActiveEffect, Region
from vfx.effects.filters import AddLight, Inspect, Matte
from vfx.effects.passes import (
    BEFORE,
    PICTURE,
    ClipAt,
    DialectShader,
    Input,
    Pass,
    Previous,
    Rolled,
    Sampled,
    Texture,
)
from vfx.render.fusion import MASK, Call, Draw, Opacity, Step, composite_step
from vfx.render.gl.backend import Backend, Inspection
from vfx.render.images import Buffer, Drawn, Mask, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.shader_pass import Run

Buffers = Mapping[str, Buffer]


def unwrapped(source: Input) -> Input:
    """An input without the settings of any sampler that reads it."""
    return source.input if isinstance(source, Sampled) else source


class PassRunner:
    """Runs the draws of one frame on one picture, and holds their buffers meanwhile."""

    def __init__(
        self,
        backend: Backend,
        frame: Frame,
        effects: Sequence[ActiveEffect],
        clips: Mapping[Hashable, Frame],
        kept: Mapping[Hashable, Buffers],
    ) -> None:
        """`kept` has the buffers that each instance with state kept from the frame before."""
        self._backend, self._frame, self._effects = backend, frame, effects
        self._clips, self._kept = clips, kept
        self._buffers: defaultdict[Hashable, dict[str, Buffer]] = defaultdict(dict)
        self._history: list[tuple[Mask | None, list[Step]]] = []  # of each draw, with its protect
        self._mattes: dict[Frame, tuple[int, Plane]] = {}  # each as it was after so many draws
        self._before: dict[Hashable, Picture] = {}  # each instance's first draw's input
        self.source = self.picture = backend.picture_of(frame)
        self.inspections: list[Inspection] = []
        self.shown: set[str] = set()

    def run(self, draw: Draw) -> None:
        region = draw.steps[0][0].effect.protect
        protect = region and self._placed(region)
        self.accept(self._protecting(protect, self.picture, partial(self._drawn, draw, protect)))

    def prepare(self, draw: Draw) -> list[Step]:
        """Draw the buffers of a draw with no `protect`, and return its steps for the caller to draw."""
        self._draw_buffers(draw, self.picture)
        return self._steps(draw, None, self.picture)

    def accept(self, drawn: Drawn) -> None:
        self.picture = drawn.picture
        self.shown |= drawn.shown

    def to_keep(self, effect: ActiveEffect) -> Buffers:
        """The buffers that an effect's next frame will read."""
        inputs = (unwrapped(source) for each in effect.passes for source in each.inputs.values())
        names = {source.buffer for source in inputs if isinstance(source, Previous)}
        buffers = self._buffers[effect.identity]
        return {name: buffer for name, buffer in buffers.items() if name in names}

    def opacities(self) -> dict[Opacity, Plane]:
        """How much of each pixel the draws that were run have covered, for each kind of cover."""
        width, height = self._frame.size
        clear = self._backend.cached(
            ("clear", width, height), lambda: Plane.of(np.zeros((height, width), np.uint16))
        )
        mattes: dict[Opacity, Picture] = {}
        for protect, steps in self._history:
            for kind, step in map(_measuring, steps):
                matte = mattes.get(kind) or Picture.of_matte(clear, self._frame.geometry)
                draw = partial(self._backend.steps.draw, [step])
                mattes[kind] = self._protecting(protect, matte, draw).picture
        return {kind: matte.planes[0] for kind, matte in mattes.items()}

    def _protecting(
        self, mask: Mask | None, picture: Picture, draw: Callable[[Picture], Drawn]
    ) -> Drawn:
        return self._backend.masks.protecting(mask, picture, draw) if mask else draw(picture)

    def _placed(self, region: Region) -> Mask:
        """A region, with its attached mattes where the warps so far have moved them."""
        return Mask(region._replace(attached=()), tuple(map(self._moved, region.attached)))

    def _moved(self, matte: Frame) -> Plane:
        """A matte of the source, with every warp that has been drawn so far applied to it."""
        if matte not in self._mattes:
            self._mattes[matte] = 0, self._backend.filters.coverages.matte(matte, self._frame)
        done, plane = self._mattes[matte]
        picture = Picture.of_matte(plane, self._frame.geometry)
        for protect, steps in self._history[done:]:
            if warps := [step for step in steps if step.function.warps]:
                draw = partial(self._backend.steps.draw, warps)
                picture = self._protecting(protect, picture, draw).picture
        self._mattes[matte] = len(self._history), picture.planes[0]
        return picture.planes[0]

    def _draw_buffers(self, draw: Draw, picture: Picture) -> None:
        first = draw.steps[0][0]
        if any(BEFORE in each.inputs.values() for each in first.effect.passes):
            self._before.setdefault(first.effect.identity, picture)
        for call in draw.buffer_passes:
            self._draw_buffer(call, picture)

    def _steps(self, draw: Draw, protect: Mask | None, picture: Picture) -> list[Step]:
        steps = [self._step(calls, picture) for calls in draw.steps]
        self._history.append((protect, steps))
        return steps

    def _drawn(self, draw: Draw, protect: Mask | None, picture: Picture) -> Drawn:
        backend, first = self._backend, draw.steps[0][0]
        self._draw_buffers(draw, picture)
        if isinstance(first.pass_.shader, str):
            return backend.steps.draw(self._steps(draw, protect, picture), picture)
        # The rest are drawn alone. Their steps in the history serve only to measure a layer.
        mask = self._mask(first.effect)
        if isinstance(first.pass_.shader, DialectShader):
            self._history.append((protect, [composite_step("fill", first, {}, mask)]))
            return backend.shader_runner.to_picture(self.dialect_run(first, picture), mask)
        image = self._filtered(first, picture)
        if isinstance(first.pass_.shader, AddLight) and isinstance(image, Buffer):
            step = composite_step("add_light", first, {"image": image}, mask)
        else:
            step = composite_step("fill", first, {}, mask)
        self._history.append((protect, [step]))
        return backend.filters.to_picture(first, image, picture, mask, self._weight(first, picture))

    def _weight(self, call: Call, picture: Picture) -> Buffer | None:
        """The coverage that says how much of a filter's result shows where, if it has one."""
        if "weight" not in call.pass_.inputs:
            return None
        weight = self._resolved(call, picture, call.pass_.inputs["weight"])
        if not isinstance(weight, Buffer) or weight.plane.channels > 1:
            raise call.misused("takes only a buffer of one channel as its weight")
        return weight

    def _draw_buffer(self, call: Call, picture: Picture) -> None:
        backend, shader = self._backend, call.pass_.shader
        if isinstance(shader, Inspect):
            image = self._filtered(call, picture)
            if not isinstance(image, Buffer) or image.plane.shape != (1, 1, 4):
                raise call.misused("reads only a buffer of one pixel")
            warning = partial(_labelled, call.effect.label, shader)
            self.inspections.append(Inspection(image.plane, warning))
            return
        if isinstance(shader, DialectShader):
            buffer = backend.shader_runner.to_buffer(self.dialect_run(call, picture))
        elif isinstance(shader, str):
            step = self._step([call], picture)
            if step.function.warps:
                raise call.misused("is a warp, and so can only draw the picture")
            placed = _at_origin(picture) if call.pass_.on_canvas else picture
            plane = backend.steps.draw_buffer(step, placed, self._size_of(call.pass_))
            buffer = Buffer(plane, self._frame.geometry)
        elif isinstance(shader, Matte):
            image = self._filtered(call, picture)
            if not isinstance(image, Picture) or image is picture:
                raise call.misused("reads only a clip")
            buffer = Buffer(self._moved(image.layout), self._frame.geometry)
        else:
            buffer = backend.filters.to_buffer(call, self._filtered(call, picture), self._frame)
        self._buffers[call.effect.identity][call.pass_.target] = buffer

    def _step(self, calls: Sequence[Call], picture: Picture) -> Step:
        first, inputs = calls[0], {}
        for name, source in first.pass_.inputs.items():
            image = self._resolved(first, picture, source)
            if isinstance(image, Picture):
                rgba = image.conversion("rgba", partial(self._backend.filters.rgba, image))
                # Another clip than the source is upright, and is stretched over the source.
                is_other = isinstance(source, ClipAt) and source.clip is not None
                geometry = self._frame.geometry
                image = Buffer(rgba, Geometry.of(geometry.aspect) if is_other else geometry)
            inputs[name] = image
        if first.pass_.target == PICTURE and (mask := self._mask(first.effect)):
            inputs[MASK] = mask
        assert first.function
        return Step(first.function, calls, inputs)

    def _mask(self, effect: ActiveEffect) -> Buffer | None:
        if effect.mask is None:
            return None
        crisp = effect.params.filter == "nearest"
        return self._backend.masks.coverage(self._placed(effect.mask), self._frame, crisp)

    def _filtered(self, call: Call, picture: Picture) -> Picture | Buffer:
        """The image that a filter works on."""
        image = self._resolved(call, picture, call.pass_.inputs.get("image", PICTURE))
        if isinstance(image, Texture):
            raise call.misused("takes no Texture")
        return image

    def _resolved(self, call: Call, picture: Picture, source: Input) -> Picture | Buffer | Texture:
        """The image that one of a pass's inputs names."""
        source, effect = unwrapped(source), call.effect
        if isinstance(source, Texture):
            return source
        if isinstance(source, ClipAt):
            return self._backend.picture_of(self._clips[source.key])
        if isinstance(source, Previous):
            if effect.identity not in self._kept:
                raise call.misused("reads the frame before, which only a stateful effect may")
            kept = self._kept[effect.identity]
            return kept.get(source.buffer) or self._blank(call, source.buffer)
        if isinstance(source, Rolled):
            whole = self._resolved(call, picture, source.buffer)
            if not isinstance(whole, Buffer):
                raise call.misused("can roll only a buffer")
            (width, height), (across, down) = whole.plane.size, source.by
            return whole._replace(roll=(int(across % 1 * width), int(down % 1 * height)))
        assert isinstance(source, str)
        if source == PICTURE:
            return picture
        if source == BEFORE:
            return self._before.get(effect.identity, picture)
        if buffer := self._buffers[effect.identity].get(source):
            return buffer
        if not isinstance(call.pass_.shader, DialectShader):
            raise call.misused(f"reads the buffer {source}, which no pass before it draws")
        return self._blank(call, source)

    def _blank(self, call: Call, name: str) -> Buffer:
        """A buffer that has not been drawn yet is transparent, and has its size."""
        maker = next((each for each in call.effect.passes if each.target == name), None)
        if maker is None:
            raise call.misused(f"reads the buffer {name}, which no pass draws")
        width, height = self._size_of(maker)
        plane = self._backend.cached(
            ("blank", width, height), lambda: Plane.of(np.zeros((height, width, 4), np.uint8))
        )
        return Buffer(plane, self._frame.geometry)

    def _size_of(self, each: Pass) -> Size:
        if isinstance(each.shader, DialectShader):
            from vfx.render.gl.shader_pass import true_size

            return true_size(each.shader, self._frame)
        width, height = (max(math.ceil(side * each.scale), 1) for side in self._frame.size)
        return width, height

    def dialect_run(self, call: Call, picture: Picture) -> "Run":
        from vfx.render.gl.shader_pass import Run

        assert isinstance(call.pass_.shader, DialectShader)
        resolve = partial(self._resolved, call, picture)
        return Run(call, call.pass_.shader, picture, resolve, self._is_transparent(call, picture))

    def _is_transparent(self, call: Call, picture: Picture) -> bool:
        """Whether any of the picture is. A GPU is asked only if nothing else can tell."""
        if not self._frame.alpha:
            return False
        if picture.planes[-1].array is None:
            before = takewhile(lambda effect: effect is not call.effect, self._effects)
            earlier = [effect.params for effect in before]
            if transparent(self._frame) or any(effect.writes_alpha for effect in earlier):
                return True
            if not any(effect.may_write_alpha for effect in earlier):
                return False
        return transparent(self._backend.frame_of(picture))


def run_draws(backend: Backend, runners: Sequence[PassRunner], draws: Sequence[Draw]) -> None:
    """Take several pictures through each draw together, so that the backend may draw them as one."""
    for draw in draws:
        first = draw.steps[0][0]
        if isinstance(first.pass_.shader, str) and not first.effect.protect:
            steps = [runner.prepare(draw) for runner in runners]
            results = backend.steps.draw_each(steps, [runner.picture for runner in runners])
            for runner, drawn in zip(runners, results, strict=True):
                runner.accept(drawn)
        else:
            for runner in runners:
                runner.run(draw)


def _at_origin(picture: Picture) -> Picture:
    """The same picture, with its top left at position 0."""
    frame = picture.layout
    left, top, right, bottom = frame.geometry.box
    if not (left or top):
        return picture
    # Rounded, so that the box is the very same wherever it was.
    box = 0.0, 0.0, round(right - left, 9), round(bottom - top, 9)
    return Picture(replace(frame, geometry=frame.geometry._replace(box=box)), picture.planes)


def _measuring(step: Step) -> tuple[Opacity, Step]:
    """How a step covers the picture, and the step that draws that on a matte."""
    if step.function.warps:
        return "moved", step._replace(measures=True)
    lays_over = step.own_code and step.first.effect.params.lays_over
    adds_light = not step.own_code and step.function.name == "add_light"
    if lays_over or adds_light:
        return "soft", step._replace(measures=True)
    mask = step.inputs.get(MASK)
    assert not isinstance(mask, Texture)
    return "solid", composite_step("fill", step.first, {}, mask)


def _labelled(label: str, inspect: Inspect, *numbers: float) -> str | None:
    warning = inspect.warning(*numbers)
    return warning and f"{label}: {warning}"
