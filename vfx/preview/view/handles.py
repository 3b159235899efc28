"""The grips on the picture: those that the selected effect declares, and its masks' shapes."""

import math

from imgui_bundle import imgui

from vfx.effects.grips import LineGrip, PointGrip, RingGrip
from vfx.preview.model import commands, mask_edits
from vfx.preview.model.editor import Editor
from vfx.preview.model.mask_edits import FixedShape
from vfx.preview.model.mask_overlay import color_of
from vfx.preview.model.selection import Selection
from vfx.preview.view import colors, widgets
from vfx.preview.view.geometry import Placement, Xy

_REACH = 9  # pixels from a grip's middle within which it can be taken
_LARGEST_RADIUS = 20_000  # pixels
_TILT_ARM = 0.3  # of the picture's width


def draw_shape(is_round: bool, corner: Xy, opposite: Xy, color: int) -> None:
    canvas = imgui.get_window_draw_list()
    (left, top), (right, bottom) = corner, opposite
    if is_round:
        center = (left + right) / 2, (top + bottom) / 2
        radii = abs(right - left) / 2, abs(bottom - top) / 2
        canvas.add_ellipse(center, radii, color, thickness=1.5)
    else:
        canvas.add_rect(corner, opposite, color, thickness=1.5)


class Handles:
    """Draws the grips, and changes the effect when one is dragged."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._taken_at: Xy = (0, 0)  # where the grip that is being dragged was

    def build(self, placement: Placement, selection: Selection) -> None:
        self._placement = placement
        self._selection = selection
        self._canvas = imgui.get_window_draw_list()
        for grip in selection.grips:
            if not (value := selection.control_value(grip.name)):
                continue
            if isinstance(grip, PointGrip):
                self._point(grip, value)
            elif isinstance(grip, RingGrip):
                self._ring(grip, value[0])
            else:
                self._line(grip, value[0])
        if self._editor.shows_masks:
            # A corner that is dragged past the opposite one must stay the same corner.
            held = self._editor.held() or selection
            for mask in mask_edits.masks_of(selection.effect):
                held_shapes = dict(mask_edits.fixed_shapes(held, mask.name))
                for place, shape in mask_edits.fixed_shapes(selection, mask.name):
                    self._shape(mask.name, place, shape, held_shapes.get(place, shape))

    def _grip(self, name: str, place: Xy, color: int = colors.ACCENT) -> Xy | None:
        """Draw a grip. While it is being dragged, return where to."""
        x, y = place
        widgets.area(f"grip {name}", x - _REACH, y - _REACH, 2 * _REACH, 2 * _REACH)
        radius = 6 if imgui.is_item_hovered() else 5
        self._canvas.add_circle_filled(place, radius + 2, colors.BACKGROUND)
        self._canvas.add_circle_filled(place, radius, color)
        if imgui.is_item_hovered() and not imgui.is_item_active():
            imgui.set_tooltip(name.partition("#")[0])
        if imgui.is_item_activated():
            self._taken_at = place
        if not widgets.is_dragged():
            return None
        across, down = imgui.get_mouse_drag_delta(widgets.LEFT)
        return self._taken_at[0] + across, self._taken_at[1] + down

    def _point_at(self, place: Xy) -> Xy:
        return self._placement.point(place[0] - 0.5, place[1] - 0.5)

    def _set(self, name: str, *value: float) -> None:
        low, high = self._selection.effect.params[name].bounds
        commands.set_value(self._editor, name, tuple(min(max(part, low), high) for part in value))

    def _point(self, grip: PointGrip, point: tuple[float, ...]) -> None:
        if moved := self._grip(grip.name, self._placement.pixel(*point)):
            self._set(grip.name, *self._point_at(moved))

    def _ring(self, grip: RingGrip, length: float) -> None:
        values = self._selection.values
        if grip.center not in values:
            return
        x, y = self._placement.pixel(*values[grip.center])
        scale = self._placement.scale * grip.radius
        radius = min(length * scale, _LARGEST_RADIUS)
        flatness = max(1 - values.get(grip.squash, (0,))[0], 0.01)
        self._canvas.add_ellipse((x, y), (radius, radius * flatness), colors.ACCENT, thickness=1.2)

        def on_ring(angle: float) -> Xy:
            return x + radius * math.cos(angle), y + radius * flatness * math.sin(angle)

        # The grip goes at the right of the ring, or as near to that as is on the picture.
        places = [on_ring(math.tau * step / 64) for step in sorted(range(-32, 32), key=abs)]
        place = next((each for each in places if self._placement.rect.contains(*each)), places[0])
        if moved := self._grip(grip.name, place):
            distance = math.hypot(moved[0] - x, (moved[1] - y) / flatness)
            self._set(grip.name, max(distance, 2) / scale)
        has_squash = grip.squash in values and radius > 2 * _REACH
        if has_squash and (moved := self._grip(grip.squash, on_ring(-math.pi / 2))):
            self._set(grip.squash, 1 - abs(moved[1] - y) / radius)

    def _line(self, grip: LineGrip, level: float) -> None:
        rect = self._placement.rect
        x, y = self._placement.pixel(0.5, level)
        tilt = math.radians(self._selection.values.get(grip.tilt, (0,))[0])

        def along(distance: float) -> Xy:
            return x + distance * math.cos(tilt), y + distance * math.sin(tilt)

        self._canvas.push_clip_rect(rect.corner, rect.opposite, True)
        self._canvas.add_line(along(-sum(rect.size)), along(sum(rect.size)), colors.ACCENT, 1.2)
        self._canvas.pop_clip_rect()
        if moved := self._grip(grip.name, (x, y)):
            self._set(grip.name, self._point_at(moved)[1])
        arm = _TILT_ARM * min(rect.size)
        if grip.tilt and (moved := self._grip(grip.tilt, along(arm))):
            self._set(grip.tilt, round(math.degrees(math.atan2(moved[1] - y, moved[0] - x)), 1))

    def _shape(self, name: str, place: int, shape: FixedShape, held: FixedShape) -> None:
        color = colors.packed(color_of(name))
        corner, opposite = (self._placement.pixel(*each) for each in (shape.corner, shape.opposite))
        draw_shape(shape.round, corner, opposite, color)
        changed = None
        if moved := self._grip(f"{name}: corner##{place}", corner, color):
            changed = held._replace(corner=self._point_at(moved))
        if moved := self._grip(f"{name}: corner##{place} opposite", opposite, color):
            changed = held._replace(opposite=self._point_at(moved))
        # This one is on the top side, since the middle is where the effect's own grip often is.
        if self._grip(f"{name}: move##{place}", ((corner[0] + opposite[0]) / 2, corner[1]), color):
            across, down = imgui.get_mouse_drag_delta(widgets.LEFT) / self._placement.scale
            across /= self._placement.stage.aspect
            moved_corners = ((x + across, y + down) for x, y in (held.corner, held.opposite))
            changed = FixedShape(held.round, *moved_corners)
        if changed:
            part = str(changed)
            self._editor.edit(lambda held: mask_edits.replace_part(held, name, place, part))
