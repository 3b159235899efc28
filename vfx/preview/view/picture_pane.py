"""What lies over the picture, and what the mouse does there."""

from collections.abc import Callable, Sequence

from imgui_bundle import imgui

from vfx.preview.model import commands, mask_edits
from vfx.preview.model.editor import Editor, Pick
from vfx.preview.model.mask_edits import FixedShape
from vfx.preview.model.mask_overlay import color_of
from vfx.preview.view import colors, widgets
from vfx.preview.view.geometry import Placement, Rect
from vfx.preview.view.handles import Handles, draw_shape
from vfx.preview.view.viewport import Viewport

_LONGEST_CLICK = 8  # pixels that the mouse may move before a click becomes a box
_PICK_HINTS = {
    "rect": "Drag a rectangle for {}. With Shift it is added to what is there.",
    "ellipse": "Drag an ellipse for {}. With Shift it is added to what is there.",
    "person": "Click a person for {}. This is the frame on which the effect starts.",
    "color": "Click a colour for {}.",
}


def hint_for(pick: Pick) -> str:
    return _PICK_HINTS[pick.kind].format(pick.parameter) + " Esc cancels."


class PicturePane:
    """A click adds an effect and a dragged box is tracked, unless a value is being picked."""

    def __init__(
        self, editor: Editor, viewport: Viewport, track: Callable[[Sequence[float]], None]
    ) -> None:
        self._editor = editor
        self._viewport = viewport
        self._track = track
        self._handles = Handles(editor)
        self._adds_part = False  # Shift was held at the press
        self.ignores_press = False  # it only ended some typing

    def build(self, area: Rect, placement: Placement) -> None:
        editor = self._editor
        with widgets.pane("picture", area, padding=(0, 0)):
            self._labels(placement.rect)
            selection = editor.selection()
            is_still = not (editor.playing or editor.pick)
            if selection and is_still and editor.is_within(selection.span):
                self._handles.build(placement, selection)
            self._mouse(placement)

    def _mouse(self, placement: Placement) -> None:
        pick = self._editor.pick
        widgets.area("picture", *placement.rect)
        if imgui.is_item_activated():
            self._adds_part = imgui.get_io().key_shift
        if self.ignores_press or not (imgui.is_item_active() or imgui.is_item_deactivated()):
            return
        start, end = widgets.pressed_at(), widgets.mouse()
        is_box = max(abs(end[0] - start[0]), abs(end[1] - start[1])) >= _LONGEST_CLICK
        is_round = pick is not None and pick.kind == "ellipse"
        box = FixedShape(is_round, placement.point(*start), placement.point(*end))
        if imgui.is_item_active():
            if is_box:
                self._editor.playing = False
                color = colors.packed(color_of(pick.parameter)) if pick else colors.ACCENT
                draw_shape(is_round, start, end, color)
        elif pick is None and is_box:
            (x1, y1), (x2, y2) = box.corner, box.opposite
            self._track((min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)))
        elif pick is None:
            commands.add_at(self._editor, box.corner)
        elif pick.kind == "color":
            rgba = self._viewport.color_at(placement.rect, *start)
            commands.set_value(self._editor, pick.parameter, rgba)
            self._editor.pick = None
        elif pick.kind == "person":
            self._set_mask(pick.parameter, "person({:.3f},{:.3f})".format(*box.corner))
        elif is_box:
            self._set_mask(pick.parameter, str(box))

    def _set_mask(self, name: str, part: str) -> None:
        editor = self._editor
        if self._adds_part:
            editor.edit(lambda selection: mask_edits.add_part(selection, name, part))
        else:
            commands.choose(editor, name, part)
        editor.pick = None
        editor.shows_masks = True

    def _labels(self, picture: Rect) -> None:
        """Draw the divider, and the labels on a picture that is not the plain result."""
        viewport, selection = self._viewport, self._editor.selection()
        if viewport.is_before:
            _label(picture, "before")
        elif viewport.split is not None:
            _label(picture, "before")
            _label(picture, "after", right=True)
            x = picture.x + round(viewport.split * picture.width)
            canvas = imgui.get_window_draw_list()
            canvas.add_rect_filled((x - 1, picture.y), (x + 1, picture.bottom), colors.TEXT)
            widgets.area("divider", x - 6, picture.y, 13, picture.height)
            if widgets.is_dragged():
                viewport.split = min(
                    max((widgets.mouse()[0] - picture.x) / picture.width, 0.02), 0.98
                )
        elif viewport.replaying:
            _label(picture, "replaying")
        elif self._editor.shows_masks and selection:
            masks = mask_edits.masks_of(selection.effect)
            if names := [mask.name for mask in masks if mask.name in selection.effect.given]:
                _label(picture, f"showing {' and '.join(names)}  ·  m hides")


def _label(picture: Rect, text: str, right: bool = False) -> None:
    width = imgui.calc_text_size(text).x + 12
    x = picture.right - width if right else picture.x
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled((x, picture.y), (x + width, picture.y + 22), colors.BACKGROUND)
    widgets.write(text, x + 6, picture.y + 3)
