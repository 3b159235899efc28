"""The strip under the picture: a ruler, the sound, the playhead, and a row for each effect."""

import math

from imgui_bundle import imgui

from vfx.core.color import Array
from vfx.preview.model.editor import Editor
from vfx.preview.view import colors, widgets
from vfx.preview.view.geometry import Rect
from vfx.preview.view.layout import RULER_HEIGHT, SCROLLER_HEIGHT, WindowLayout
from vfx.preview.view.sound_lane import draw_sound
from vfx.preview.view.strip_rows import Rows
from vfx.preview.view.time_axis import TimeAxis

_NAMES_WIDTH = 136
_RULER_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 36_000, 10**6)
_LEAST_MARK_SPACING = 72  # pixels
_WHEEL_ZOOM = 1.3  # for each notch
_WHEEL_SCROLL = 0.1  # of what is visible


def clock_text(seconds: float, decimals: int) -> str:
    """Return a time as minutes and seconds, as a timeline would take it."""
    minutes, seconds = divmod(round(seconds, decimals), 60)
    whole_width = decimals + 3 if decimals else 2
    return f"{int(minutes)}:{seconds:0{whole_width}.{decimals}f}"


class Strip:
    """Time runs across it. The wheel zooms it, and it turns the page to follow the playhead."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.axis = TimeAxis(editor.count)
        self._rows = Rows(editor, self.axis)
        self._sound_height = 0
        self._sound_image: tuple[object, Array] | None = None  # with all that it depends on
        self._revealed_frame = 0

    def zoom(self, factor: float) -> None:
        self.axis.reveal(self._editor.frame)
        self.axis.zoom(factor, self._editor.frame)

    def build(self, layout: WindowLayout) -> None:
        editor, axis, rect = self._editor, self.axis, layout.strip
        self._sound_height = layout.sound_height
        axis.left, axis.width = rect.x + _NAMES_WIDTH, rect.width - _NAMES_WIDTH - 14
        if editor.frame != self._revealed_frame:
            self._revealed_frame = editor.frame
            axis.reveal(editor.frame)
        rows_top = rect.y + RULER_HEIGHT + self._sound_height
        rows_bottom = rect.bottom - SCROLLER_HEIGHT
        with widgets.pane("strip", rect, padding=(0, 0)):
            self._wheel()
            self._ruler(rect.y, rows_bottom)
            self._sound_caption(rect)
            widgets.area("ruler", axis.left - 6, rect.y, axis.width + 12, rows_top - rect.y)
            self._rows.scrub()
            self._scroller(rows_bottom)
            self._rows.playhead(rect.y, rows_top + 2)
            self._rows.build(Rect(rect.x, rows_top + 2, rect.width, rows_bottom - rows_top - 2))

    def draw(self, image: Array, layout: WindowLayout) -> None:
        """Draw what lies under the widgets."""
        editor, axis = self._editor, self.axis
        if not layout.sound_height:
            return
        depends_on = axis.first, axis.visible, axis.width, editor.marks.progress
        if not self._sound_image or self._sound_image[0] != depends_on:
            self._sound_image = depends_on, draw_sound(editor, axis, self._sound_height)
        lane = Rect(axis.left, layout.strip.y + RULER_HEIGHT, axis.width, self._sound_height)
        lane.crop(image)[:] = self._sound_image[1]

    def _wheel(self) -> None:
        axis, io = self.axis, imgui.get_io()
        x, _ = widgets.mouse()
        if imgui.is_window_hovered(imgui.HoveredFlags_.child_windows) and x >= axis.left:
            if io.mouse_wheel:
                axis.zoom(_WHEEL_ZOOM**io.mouse_wheel, axis.frame_at(x))
            axis.scroll_to(axis.first - io.mouse_wheel_h * _WHEEL_SCROLL * axis.visible)

    def _ruler(self, top: int, bottom: int) -> None:
        axis, times = self.axis, self._editor.times
        canvas = imgui.get_window_draw_list()
        first, last = times.at([axis.first, axis.first + axis.visible])
        least_step = _LEAST_MARK_SPACING * (last - first) / axis.width
        step = next((each for each in _RULER_STEPS if each >= least_step), _RULER_STEPS[-1])
        for number in range(math.ceil(first / step), math.ceil(last / step)):
            x = round(axis.x_of(float(times.first_from(number * step))))
            canvas.add_rect_filled((x, top + 4), (x + 1, top + RULER_HEIGHT), colors.HOVERED)
            rows_top = top + RULER_HEIGHT + self._sound_height
            canvas.add_rect_filled((x, rows_top), (x + 1, bottom), colors.CONTROL)
            mark = clock_text(number * step, decimals=int(step < 1))
            if x + imgui.calc_text_size(mark).x < axis.right:
                widgets.write(mark, x + 4, top + 2, colors.DIM)

    def _sound_caption(self, rect: Rect) -> None:
        marks = self._editor.marks
        if self._sound_height:
            caption = "finding beats…" if marks.finding else f"{len(marks.beats):,} beats"
            widgets.write(caption, rect.x + 10, rect.y + RULER_HEIGHT + 10, colors.DIM)

    def _scroller(self, top: int) -> None:
        """A bar that shows which part of the clip is visible, and can be dragged."""
        axis = self.axis
        if axis.visible >= axis.count:
            return
        frames_per_pixel = axis.count / axis.width
        widgets.area("scroller", axis.left, top, axis.width, SCROLLER_HEIGHT)
        x = axis.left + axis.first / frames_per_pixel
        width = max(axis.visible / frames_per_pixel, 12)
        mouse_x, _ = widgets.mouse()
        if imgui.is_item_activated() and not x <= mouse_x <= x + width:
            axis.scroll_to((mouse_x - axis.left) * frames_per_pixel - axis.visible / 2)
        elif imgui.is_item_active():
            axis.scroll_to(axis.first + imgui.get_io().mouse_delta.x * frames_per_pixel)
        color = colors.DIM if imgui.is_item_hovered() else colors.HOVERED
        canvas = imgui.get_window_draw_list()
        canvas.add_rect_filled((x, top + 2), (x + width, top + SCROLLER_HEIGHT - 1), color, 3)
