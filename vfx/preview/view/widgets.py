"""The parts of the window. Each draws itself, and says what a press on it does."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import cv2

from vfx.core.color import Array
from vfx.effects import BUILT_IN
from vfx.effects.params import Param
from vfx.preview.model.editor import Editor, Selection
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.values import units
from vfx.values.curves import Animated, key_tables
from vfx.values.kinds import read_switch
from vfx.values.uniforms import Flag

Drag = Callable[[float, float], None]
ROW, LANE, LANES, RULER = 24, 18, 5, 20


class Spot(NamedTuple):
    """Somewhere to press. `press` may return what dragging from there does."""

    rect: Rect
    press: Callable[[float, float], Drag | None]


def _once(action: Callable[[], object]) -> Callable[[float, float], None]:
    def press(x: float, y: float) -> None:
        action()

    return press


def _editing(editor: Editor, drag: Drag, at_once: bool) -> Callable[[float, float], Drag]:
    def press(x: float, y: float) -> Drag:
        editor.document.checkpoint()
        if at_once:
            drag(x, y)
        return drag

    return press


def tools(image: Array, rect: Rect, editor: Editor) -> Iterator[Spot]:
    """The effects that a click can add."""
    names, label = tool_names(), "A click adds"
    roomy = sum(drawing.width_of(name) + 16 for name in (*names, label)) < rect.width
    drawing.write(image, label, rect._replace(x=rect.x + 8), drawing.DIM)
    x = rect.x + drawing.width_of(label) + 16
    for name in names if roomy else [editor.tool]:
        chip = Rect(x, rect.y + 3, drawing.width_of(name) + 14, rect.height - 6)
        chosen = name == editor.tool
        drawing.fill(image, chip, drawing.ACCENT if chosen else drawing.PANEL)
        drawing.write(image, name, chip._replace(x=x + 7), drawing.BACK if chosen else drawing.TEXT)
        following = names[(names.index(name) + (not roomy)) % len(names)]
        yield Spot(chip, _once(partial(setattr, editor, "tool", following)))
        x += chip.width + 2


def tool_names() -> list[str]:
    return sorted(BUILT_IN, key=lambda name: name != "shockwave")


def strip(image: Array, rect: Rect, editor: Editor) -> Iterator[Spot]:
    """The playhead, and each effect's spans and keys."""
    track = rect._replace(x=rect.x + 96, width=rect.width - 108)
    clock, per_frame = editor.clock, track.width / editor.count
    duration = float(clock.frame_time(Fraction(editor.count)))

    ticks, tick = clock.ticks, float(clock.tick)

    def x_of(time: Fraction | float) -> int:
        frame = (
            bisect_left(ticks, float(time) / tick - 1e-6)
            if ticks
            else float(time) / duration * editor.count
        )
        return track.x + round(min(max(frame, 0), editor.count) * per_frame)

    def scrub(x: float, y: float) -> None:
        editor.seek(math.floor((x - track.x) / per_frame))

    def start_scrub(x: float, y: float) -> Drag:
        scrub(x, y)
        return scrub

    def grab(index: int, x: float, y: float) -> Drag | None:
        """A press on a span selects its effect and scrubs; on a selected one, it moves it."""
        chosen = editor.selection() if index == editor.selected else None
        editor.select(index)
        if not chosen:
            return start_scrub(x, y)
        editor.document.checkpoint()
        scrub(x, y)
        return lambda to, _: editor.delay(chosen, round((to - x) / per_frame))

    drawing.fill(image, rect, drawing.PANEL)
    yield Spot(rect, start_scrub)
    steps = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 36_000, 10**6)
    step = next(step for step in steps if step / duration * track.width >= 64 or step == 10**6)
    for number in range(math.ceil(duration / step)):
        seconds = round(number * step, 1)
        x = x_of(seconds)
        mark = f"{seconds:g}s" if duration < 60 else f"{int(seconds // 60)}:{int(seconds % 60):02}"
        drawing.fill(image, Rect(x, rect.y + 4, 1, rect.height - 4), drawing.TRACK)
        if x + 4 + drawing.width_of(mark) < image.shape[1]:
            drawing.write(image, mark, Rect(x + 4, rect.y, 60, RULER), drawing.DIM)

    rows = (rect.height - RULER) // LANE
    first = min(max((editor.selected or 0) - rows // 2, 0), max(len(editor.effects) - rows, 0))
    for row, index in enumerate(range(first, min(first + rows, len(editor.effects)))):
        lane, y, chosen = (
            editor.plan.lanes[index],
            rect.y + RULER + row * LANE,
            index == editor.selected,
        )
        label = Rect(rect.x + 8, y, 84, LANE)
        drawing.write(
            image,
            PurePath(lane.effect.name).stem,
            label,
            drawing.ACCENT if chosen else drawing.TEXT,
        )
        yield Spot(label, _once(partial(editor.select, index)))
        keyed = [
            lane.effect.checked[name] for name, raw in lane.effect.given.items() if _is_keyed(raw)
        ]
        for span in lane.spans[:: len(lane.spans) // 300 + 1]:
            left = x_of(span.start)
            right = (
                track.x + track.width
                if span.length is None
                else x_of(float(span.start) + float(span.length))
            )
            bar = Rect(left, y + 3, max(right - left - 1, 3), LANE - 6)
            drawing.fill(image, bar, drawing.ACCENT if chosen else drawing.BAR)
            yield Spot(bar._replace(y=y, height=LANE), partial(grab, index))
            for key in (
                key
                for value in keyed[: 8 * (len(lane.spans) < 20)]
                for key in value.keys[:: len(value.keys) // 100 + 1]
            ):
                x = x_of(span.start + span.offset(key.time))
                drawing.diamond(
                    image,
                    x,
                    y + LANE // 2,
                    drawing.BACK if chosen and left + 3 < x < right - 3 else drawing.TEXT,
                )
    if len(editor.effects) > rows:
        drawing.write(
            image,
            f"{first + 1}-{first + rows} of {len(editor.effects)}",
            Rect(rect.x + 8, rect.y, 84, RULER),
            drawing.DIM,
        )
    drawing.fill(image, Rect(x_of(editor.time), rect.y, 2, rect.height), drawing.TEXT)


def _is_keyed(raw: Any) -> bool:
    return bool(key_tables(raw))


def slider_range(param: Param, value: float) -> tuple[float, float]:
    """Its declared bounds where they are close, else a few times its default."""
    if isinstance(param.kind, units.Point | units.Color | Flag):
        return 0, 1
    if isinstance(param.kind, units.Angle):
        return -180, 180
    default = param.read_default
    stops = (
        [part.number for key in default.keys for part in key.value]
        if isinstance(default, Animated)
        else []
    )
    usual = max(map(abs, stops), default=0)
    reach = 32 if isinstance(param.kind, units.Pixels) else 4 * usual if usual else 1
    reach = min(reach, 2) if isinstance(param.kind, units.Length) else reach
    while reach < abs(value):
        reach *= 2
    low, high = param.bounds
    if param.hinted:
        return low, high
    signed = param.name not in ("level", "top", "bottom")
    return max(low, -reach * signed), high if high <= 32 and not usual < 1 < high else min(
        high, reach
    )


def adjustable(chosen: Selection) -> list[Param]:
    params = chosen.effect.params
    names = [*chosen.effect.own_params(), "duration", "mix", "edge", "filter"]
    usable = (params[name] for name in dict.fromkeys(names))
    return [
        p
        for p in usable
        if p.name in (*chosen.values, "duration") or _options(p) or isinstance(p.kind, units.Length)
        if len(chosen.values.get(p.name, ())) <= 4
    ]


def _options(param: Param) -> tuple[Any, ...]:
    """The values to cycle through, for a parameter that has no slider."""
    if isinstance(param.kind, units.Unit):
        return ()
    return (False, True) if param.kind.read is read_switch else param.kind.words or param.words


def panel(image: Array, rect: Rect, editor: Editor, chosen: Selection | None) -> Iterator[Spot]:
    """A control for each parameter of the selected effect."""
    drawing.fill(image, rect, drawing.PANEL)
    line = Rect(rect.x + 10, rect.y + 4, rect.width - 20, ROW)
    if not chosen:
        hint = "Click the picture to add an effect, or one in the strip below to change it."
        for number, words in enumerate(drawing.wrapped(hint, line.width)):
            drawing.write(
                image, words, line._replace(y=line.y + number * drawing.LINE), drawing.DIM
            )
        return
    params, rows = adjustable(chosen), max(rect.height // ROW - 1, 1)
    active = next((i for i, param in enumerate(params) if param.name == editor.parameter), 0)
    first = active // rows * rows
    drawing.write(image, PurePath(chosen.effect.name).name, line, drawing.ACCENT)
    if len(params) > rows:
        drawing.write(
            image,
            f"more ({first // rows + 1}/{-(-len(params) // rows)})",
            line,
            drawing.DIM,
            right=True,
        )
        following = params[first + rows if first + rows < len(params) else 0].name
        yield Spot(line, _once(partial(setattr, editor, "parameter", following)))
    for number, param in enumerate(params[first : first + rows], 1):
        row = line._replace(y=line.y + number * ROW)
        label, control = (
            row._replace(width=124),
            Rect(row.x + 128, row.y + 2, row.width - 128, ROW - 4),
        )
        keyed = _is_keyed(chosen.effect.given.get(param.name))
        drawing.write(
            image,
            param.name,
            label._replace(width=112 if keyed else 124),
            drawing.ACCENT if param.name == editor.parameter else drawing.TEXT,
        )
        if keyed:
            drawing.diamond(image, row.x + 119, row.y + ROW // 2, drawing.ACCENT)
        yield Spot(label, _once(partial(setattr, editor, "parameter", param.name)))
        yield from (_chooser if _options(param) else _sliders)(
            image, control, editor, chosen, param
        )


def _chooser(
    image: Array, rect: Rect, editor: Editor, chosen: Selection, param: Param
) -> Iterator[Spot]:
    options, value = _options(param), chosen.effect.checked[param.name]
    following = (
        options[(options.index(value) + 1) % len(options)] if value in options else options[0]
    )
    drawing.fill(image, rect, drawing.TRACK)
    shown = "auto" if value is None else str(getattr(value, "name", value)).lower()
    drawing.write(image, shown, rect._replace(x=rect.x + 6, width=rect.width - 8))

    def press(x: float, y: float) -> None:
        editor.document.checkpoint()
        editor.choose(chosen, **{param.name: following})

    yield Spot(rect, press)


def _sliders(
    image: Array, rect: Rect, editor: Editor, chosen: Selection, param: Param
) -> Iterator[Spot]:
    timed = param.name == "duration"
    length = float(chosen.span.length or 0)
    vector = (length,) if timed else chosen.values.get(param.name, (0.0,))
    width = rect.width // len(vector)
    for axis, value in enumerate(vector):
        bar = Rect(rect.x + axis * width, rect.y, width - 2 * (axis + 1 < len(vector)), rect.height)
        low, high = (
            (0.02, max(4, 2 ** math.ceil(math.log2(length + 0.01))))
            if timed
            else slider_range(param, value)
        )

        def drag(
            x: float,
            y: float,
            axis: int = axis,
            bar: Rect = bar,
            low: float = low,
            high: float = high,
        ) -> None:
            new = low + (high - low) * min(max((x - bar.x) / (bar.width - 1), 0), 1)
            new = max(round(new, 2 - math.floor(math.log10(high - low))), low)
            if timed:
                editor.choose(chosen, duration=new, end=None)
            else:
                editor.set(chosen, param.name, (*vector[:axis], new, *vector[axis + 1 :]))

        colored = isinstance(param.kind, units.Color)
        shade = (
            [(70, 70, 200), (80, 160, 70), (210, 110, 70), drawing.DIM][axis]
            if colored
            else drawing.BAR
        )
        drawing.fill(image, bar, drawing.TRACK)
        ends = sorted(
            round(min(max((v - low) / (high - low), 0), 1) * bar.width) for v in (0, value)
        )
        drawing.fill(image, bar._replace(x=bar.x + ends[0], width=ends[1] - ends[0]), shade)
        known = timed or param.name in chosen.values
        shown = str(round(255 * value)) if colored else f"{value:.3g}" if known else "auto"
        drawing.write(image, shown, bar._replace(width=bar.width - 3), right=True)
        yield Spot(bar, _editing(editor, drag, at_once=True))


class Placement(NamedTuple):
    """Where the picture is in the window."""

    rect: Rect
    editor: Editor

    @property
    def scale(self) -> float:
        """Window pixels in a length of 1."""
        _, top, _, bottom = self.editor.stage.box
        return self.rect.height / self.editor.settings.cells[1] / (bottom - top)

    def point(self, x: float, y: float) -> tuple[float, float]:
        """A window pixel's centre as a timeline's point, within its own cell."""
        left, top, right, bottom = self.editor.stage.box
        across, down = (x + 0.5 - self.rect.x) / self.scale, (y + 0.5 - self.rect.y) / self.scale
        if self.editor.settings.cells != (1, 1):
            across, down = across % (right - left), down % (bottom - top)
        return (left + across) / self.editor.stage.aspect, top + down

    def pixel(self, x: float, y: float) -> tuple[int, int]:
        left, top, _, _ = self.editor.stage.box
        across, down = (x * self.editor.stage.aspect - left) * self.scale, (y - top) * self.scale
        return self.rect.x + int(across), self.rect.y + int(down)


def handles(image: Array, place: Placement, chosen: Selection) -> Iterator[Spot]:
    """Grips on the picture for the selected effect's centre, size and level."""
    editor, rect, params = place.editor, place.rect, chosen.effect.params
    placed = (units.Point, units.Length)  # a user's uniform of the same name may mean anything
    values = {n: value for n, value in chosen.values.items() if isinstance(params[n].kind, placed)}
    picture = rect.of(image)

    def grip(x: int, y: int, drag: Drag) -> Iterator[Spot]:
        if rect.holds(x, y):
            for radius, color in ((7, drawing.BACK), (5, drawing.ACCENT)):
                cv2.circle(
                    picture, (x - rect.x, y - rect.y), radius, color, cv2.FILLED, cv2.LINE_AA
                )
            yield Spot(Rect(x - 9, y - 9, 19, 19), _editing(editor, drag, at_once=False))

    if "level" in values:
        y = place.pixel(0, values["level"][0])[1]

        def flood(x: float, y: float) -> None:
            editor.set(chosen, "level", place.point(x, y)[1:])

        drawing.fill(picture, Rect(0, y - rect.y, rect.width, 1), drawing.ACCENT)
        yield Spot(Rect(rect.x, y - 5, rect.width, 11), _editing(editor, flood, at_once=False))
        yield from grip(rect.x + rect.width // 2, y, flood)
    if "center" not in values:
        return
    x, y = place.pixel(*values["center"])
    if "size" in values:
        reach = place.scale * (0.5 if "map" in chosen.effect.params else 1)  # a map's is its height
        radius = min(int(values["size"][0] * reach), 20_000)

        def resize(to_x: float, to_y: float) -> None:
            editor.set(chosen, "size", (max(math.hypot(to_x - x, to_y - y), 2) / reach,))

        cv2.circle(picture, (x - rect.x, y - rect.y), radius, drawing.ACCENT, 1, cv2.LINE_AA)
        turns = (math.tau * sixteenth / 16 for sixteenth in sorted(range(-8, 8), key=abs))
        places = ((x + int(radius * math.cos(a)), y + int(radius * math.sin(a))) for a in turns)
        yield from grip(*next((at for at in places if rect.holds(*at)), (-1, -1)), resize)
    yield from grip(x, y, lambda x, y: editor.set(chosen, "center", place.point(x, y)))
