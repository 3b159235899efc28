"""The panel beside the picture, with a row for each parameter of the selected effect."""

from dataclasses import dataclass
from pathlib import PurePath

from imgui_bundle import imgui

from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.effects.params import Param
from vfx.preview.model import commands, mask_edits, typed_text
from vfx.preview.model.editor import Editor
from vfx.preview.model.edits import Changes
from vfx.preview.model.selection import Selection
from vfx.preview.view import colors, controls, style, widgets
from vfx.preview.view.controls import ICON_WIDTH, Controls
from vfx.preview.view.geometry import Rect

_LABEL_WIDTH = 112
_HINT = "Press a to add an effect by its name, or click the picture to add a {} there."
# Where the common parameters go. An effect's own go under Look, and any that are left under More.
_COMMON = {
    "Look": "mix blend",
    "Timing": "start duration end delay fade_in fade_out every count after step band sensitivity min_gap",
    "Mask": "mask protect mask_invert mask_feather mask_clock",
    "More": "track follow",
}


def pages_of(effect: Effect) -> dict[str, list[Param]]:
    """Return an effect's parameters by their pages, in the order that they are shown."""
    names = {
        page: [effect.common_name(name) for name in common.split()]
        for page, common in _COMMON.items()
    }
    masks = [param.name for param in mask_edits.masks_of(effect)]
    names["Mask"] = [*dict.fromkeys([*names["Mask"][:2], *masks, *names["Mask"]])]
    placed = {effect.common_name("mute"), *(name for page in names.values() for name in page)}
    common = {effect.common_name(name) for name in Effect.params}
    rest = [name for name in effect.params if name not in placed]
    names["Look"][:0] = [name for name in rest if name not in common]
    names["More"] += [name for name in rest if name in common]
    return {
        page: [effect.params[name] for name in names if name in effect.params]
        for page, names in names.items()
    }


def _text_of(selection: Selection, name: str) -> str:
    return widgets.printable(typed_text.as_text(selection.effect.raw(name)))


@dataclass
class _Typing:
    """A value that is being typed."""

    parameter: str
    text: str
    error: str = ""
    has_focus: bool = False


class Panel:
    """The selected effect's name and buttons, its pages, and the rows of one page."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._controls = Controls(editor)
        self._typing: _Typing | None = None
        self._page = "Look"
        self._revealed: tuple[object, ...] = ()  # the selection that was last scrolled to
        self.help = ""  # on the parameter under the mouse, or else the selected one

    @property
    def is_typing(self) -> bool:
        return self._typing is not None

    def start_typing(self) -> None:
        editor = self._editor
        if selection := editor.selection():
            if not editor.parameter:
                self.select_next(1)
            self._typing = _Typing(editor.parameter, _text_of(selection, editor.parameter))
            self._revealed = ()

    def enter(self) -> None:
        """Set the value that has been typed, or else show what is wrong with it."""
        editor, typing = self._editor, self._typing
        if typing is None:
            return

        def typed(selection: Selection) -> Changes:
            if typing.text == _text_of(selection, typing.parameter):
                return {}
            return typed_text.read_values(selection.written, typing.parameter, typing.text)

        try:
            editor.edit_or_raise(typed)
        except VfxError as error:
            typing.error = editor.plain_text(error)
        else:
            self._typing = editor.key = None

    def stop_typing(self) -> None:
        self._typing = None

    def select_next(self, step: int) -> None:
        editor = self._editor
        if selection := editor.selection():
            pages = pages_of(selection.effect)
            names = [param.name for page in pages.values() for param in page]
            if editor.parameter in names:
                editor.select_parameter(names[(names.index(editor.parameter) + step) % len(names)])
            else:
                editor.select_parameter(pages[self._page][0].name)

    def build(self, rect: Rect) -> None:
        editor = self._editor
        selection = editor.selection()
        self.help = ""
        if self._typing and self._typing.parameter != editor.parameter:
            self._typing = None
        with widgets.pane("panel", rect):
            if not selection:
                widgets.wrapped(_HINT.format(PurePath(editor.tool).name), colors.DIM)
                return
            pages = pages_of(selection.effect)
            self._heading(selection, rect)
            self._tabs(pages)
            if self._page == "Mask":
                editor.shows_masks = imgui.checkbox("Show on the picture (m)", editor.shows_masks)[
                    1
                ]
            imgui.begin_child(f"rows of {self._page}")
            for param in pages[self._page]:
                # A button above, or the row before, may have changed what is selected.
                if (now := editor.selection()) and param.name in now.effect.params:
                    imgui.push_id(param.name)
                    self._row(now, param)
                    imgui.pop_id()
            imgui.end_child()

    def _heading(self, selection: Selection, rect: Rect) -> None:
        editor = self._editor
        index = editor.selected or 0
        is_muted = selection.effect.common("mute")
        buttons_x = rect.right - 4 * (ICON_WIDTH + 4) - 4
        title = widgets.printable(PurePath(selection.effect.name).name)
        widgets.write(title, rect.x + 10, rect.y + 9, colors.ACCENT, right=buttons_x - 4)
        remark_x = rect.x + 18 + imgui.calc_text_size(title).x
        widgets.write(
            self._remark(selection), remark_x, rect.y + 9, colors.DIM, right=buttons_x - 4
        )
        imgui.set_cursor_screen_pos((buttons_x, rect.y + 6))
        eye = style.MUTED if is_muted else style.SHOWN
        if widgets.button(f"{eye}###mute", "Mute or unmute it (u)", is_muted, ICON_WIDTH):
            commands.toggle_mute(editor)
        for icon, step, word in ((style.UP, -1, "earlier"), (style.DOWN, 1, "later")):
            imgui.same_line()
            imgui.begin_disabled(not 0 <= index + step < len(editor.effects))
            if widgets.button(f"{icon}###{word}", f"Apply it {word}", width=ICON_WIDTH):
                commands.reorder(editor, index + step)
            imgui.end_disabled()
        imgui.same_line()
        if widgets.button(f"{style.DELETE}###delete", "Delete the effect", width=ICON_WIDTH):
            commands.delete_effect(editor)

    def _remark(self, selection: Selection) -> str:
        """Why the selected effect is not on the picture, if it is not."""
        if selection.effect.common("mute"):
            return "is muted"
        if not selection.bound.spans:
            return "never starts"
        shows = self._editor.playing or self._editor.is_within(selection.span)
        return "" if shows else "is not on this frame"

    def _tabs(self, pages: dict[str, list[Param]]) -> None:
        editor = self._editor
        width = (imgui.get_content_region_avail().x + 4) / len(pages) - 4
        for page, params in pages.items():
            if any(param.name == editor.parameter for param in params):
                self._page = page
        for page in pages:
            if widgets.button(page, on=page == self._page, width=width):
                self._page = page
                editor.select_parameter("")
            imgui.same_line()
        imgui.new_line()
        imgui.spacing()

    def _row(self, selection: Selection, param: Param) -> None:
        editor, name = self._editor, param.name
        x, y = imgui.get_cursor_screen_pos()
        width = imgui.get_content_region_avail().x
        imgui.begin_group()
        asks_to_type = False
        if imgui.invisible_button("label", (_LABEL_WIDTH - 4, imgui.get_frame_height())):
            editor.select_parameter(name)
        is_selected = name == editor.parameter
        color = colors.ACCENT if is_selected else colors.TEXT
        widgets.write(name, x + 2, y + 3, color, right=x + _LABEL_WIDTH - 4)
        if self._typing and is_selected:
            self._field(self._typing, param)
        else:
            imgui.same_line()
            asks_to_type = self._controls.build(selection, param, width - _LABEL_WIDTH - 20)
            if name in selection.values and not selection.is_driven(name):
                self._key_button(selection, name, x + width - 16)
            if is_selected and editor.key is not None:
                self._key_row(width)
        imgui.end_group()
        if imgui.is_item_hovered() or (is_selected and not self.help):
            written = _text_of(selection, name)
            self.help = f"{name}: {param.help}" + (f"  Now: {written}" if written else "")
        if is_selected:
            self._reveal()
        if asks_to_type:
            editor.select_parameter(name)
            self.start_typing()

    def _reveal(self) -> None:
        """Scroll to the row just declared, if it has been selected or has grown."""
        editor = self._editor
        state = editor.selected, editor.parameter, imgui.get_item_rect_size().y
        if state == self._revealed:
            return
        self._revealed = state
        top = imgui.get_window_pos().y
        if imgui.get_item_rect_min().y < top:
            imgui.set_scroll_here_y(0)
        elif imgui.get_item_rect_max().y > top + imgui.get_window_height():
            imgui.set_scroll_here_y(1)

    def _key_button(self, selection: Selection, name: str, x: float) -> None:
        imgui.same_line()
        y = imgui.get_cursor_screen_pos().y
        if widgets.area("key", x, y, 16, imgui.get_frame_height()):
            self._editor.select_parameter(name)
            commands.set_key(self._editor)
        color = colors.ACCENT if selection.is_keyed(name) else colors.HOVERED
        if imgui.is_item_hovered():
            imgui.set_tooltip("Give it a key at this frame (k)")
            color = colors.TEXT
        widgets.diamond(x + 8, y + imgui.get_frame_height() / 2, color, 6)

    def _key_row(self, width: float) -> None:
        editor = self._editor
        imgui.align_text_to_frame_padding()
        imgui.text_disabled(f"   ease of key {(editor.key or 0) + 1}")
        imgui.same_line(_LABEL_WIDTH)
        imgui.set_next_item_width(width - _LABEL_WIDTH - ICON_WIDTH - 24)
        if imgui.begin_combo(
            "##ease", controls.ease_of_key(editor), imgui.ComboFlags_.height_large
        ):
            controls.ease_list(editor)
            imgui.end_combo()
        imgui.same_line()
        if widgets.button(f"{style.DELETE}###delete key", "Delete the key", width=ICON_WIDTH):
            commands.delete(editor)

    def _field(self, typing: _Typing, param: Param) -> None:
        imgui.same_line()
        imgui.set_next_item_width(-1)
        if not typing.has_focus:
            imgui.set_keyboard_focus_here()
        flags = imgui.InputTextFlags_.auto_select_all
        with widgets.colored(frame_bg=colors.BACKGROUND):
            _, typing.text = imgui.input_text("##field", typing.text, flags)
        is_left = imgui.is_mouse_clicked(widgets.LEFT) and not imgui.is_item_hovered()
        if typing.has_focus and is_left:
            self.enter()
            if self._typing:
                self._editor.message = typing.error
                self._typing = None
        typing.has_focus |= imgui.is_item_active()
        if typing.error:
            widgets.wrapped(typing.error, colors.ERROR_TEXT)
        else:
            _, takes, _, _ = param.row()
            widgets.wrapped(
                f"{takes}. Enter sets it, Esc leaves it. Empty is the default.", colors.DIM
            )
