"""The list of effects to add, which narrows as the user types."""

from contextlib import suppress

from imgui_bundle import imgui

from vfx.core.errors import VfxError
from vfx.preview.model import commands
from vfx.preview.model.catalog import Entry, catalog, matching
from vfx.preview.model.editor import Editor
from vfx.preview.view import colors, widgets
from vfx.preview.view.geometry import Rect
from vfx.values import text

_POPUP = "add"
_WIDTH = 620
_NAME_WIDTH = 150


class AddList:
    """What is typed is a line as `-e` takes it, whose name need only begin to match."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.is_open = False
        self._is_new = False
        self._entries: list[Entry] = []
        self._matches: list[Entry] = []
        self._typed = self._error = ""
        self._chosen = 0  # among the matches
        self._scrolls = False  # to the chosen one

    def open(self) -> None:
        warnings: list[str] = []
        self._entries = catalog(self._editor.document.path.parent, warnings.append)
        self._narrow("")
        self._error = " ".join(warnings)
        self.is_open = self._is_new = True

    def choose_next(self, step: int) -> None:
        self._chosen = (self._chosen + step) % max(len(self._matches), 1)
        self._scrolls = True

    def enter(self) -> None:
        """Add the chosen effect, or else show why that cannot be done."""
        try:
            name, values = text.assignments(self._typed)
            if self._matches:  # With none, it may be a shader in another folder.
                name = self._matches[self._chosen].name
            commands.add(self._editor, name, values)
        except VfxError as error:
            self._error = str(error)
        else:
            self.is_open = False

    def build(self, area: Rect) -> None:
        if self._is_new:
            imgui.open_popup(_POPUP)
            self._is_new = False
        imgui.set_next_window_pos((area.x + 8, area.y + 2))
        imgui.set_next_window_size((min(_WIDTH, imgui.get_io().display_size.x - 16), 0))
        if not imgui.begin_popup(_POPUP, imgui.WindowFlags_.no_move):
            self.is_open = False
            return
        self._field()
        if self._error:
            widgets.wrapped(self._error, colors.ERROR_TEXT)
        if self._list(max(area.height - 90, 40)):
            self.enter()
        if not self.is_open:
            imgui.close_current_popup()
        imgui.end_popup()

    def _field(self) -> None:
        if not imgui.is_any_item_active() and not imgui.is_mouse_down(widgets.LEFT):
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        hint = "Type an effect's name, and any name=value. Enter adds it."
        with widgets.colored(frame_bg=colors.BACKGROUND):
            has_changed, typed = imgui.input_text_with_hint("##name", hint, self._typed)
        if has_changed:
            self._narrow(typed)

    def _narrow(self, typed: str) -> None:
        self._typed, self._error = typed, ""
        self._chosen = 0
        self._scrolls = True
        with suppress(VfxError):  # which Enter reports
            name, _ = text.assignments(typed)
            self._matches = matching(self._entries, name)

    def _list(self, most_height: float) -> bool:
        """Return whether an entry was clicked."""
        matches = self._matches
        if not matches:
            imgui.text_disabled("No effect matches.")
            return False
        height = len(matches) * imgui.get_text_line_height_with_spacing()
        imgui.begin_child("matches", (0, min(height, most_height)))
        is_clicked = False
        for index, entry in enumerate(matches):
            x, y = imgui.get_cursor_screen_pos()
            if imgui.selectable(f"##{index}", index == self._chosen)[0]:
                self._chosen = index
                is_clicked = True
            widgets.write(entry.name, x + 4, y)
            about_x = max(_NAME_WIDTH, imgui.calc_text_size(widgets.printable(entry.name)).x + 16)
            widgets.write(
                entry.about, x + about_x, y, colors.TEXT if index == self._chosen else colors.DIM
            )
            if self._scrolls and index == self._chosen:
                imgui.set_scroll_here_y()
        self._scrolls = False
        imgui.end_child()
        return is_clicked
