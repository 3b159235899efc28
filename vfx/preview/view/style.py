"""The window's icons and font, and the look of its widgets."""

from pathlib import Path

import imgui_bundle
from imgui_bundle import imgui

from vfx.preview.view import colors

# Font Awesome's letters.
PLAY, PAUSE, LOOP = "\uf04b", "\uf04c", "\uf079"
ADD, UNDO, REDO, SAVE, RENDER = "\uf067", "\uf0e2", "\uf01e", "\uf0c7", "\uf008"
BEFORE, SPLIT, SNAP, HELP = "\uf03e", "\uf0db", "\uf076", "\uf128"
SHOWN, MUTED, UP, DOWN, DELETE = "\uf06e", "\uf070", "\uf062", "\uf063", "\uf1f8"
RECT, ELLIPSE, PERSON, EYEDROPPER, CLEAR_VALUE = "\uf096", "\uf10c", "\uf007", "\uf1fb", "\uf00d"

_FONTS = Path(imgui_bundle.__file__).with_name("assets") / "fonts"
_WIDGET_COLORS = {
    imgui.Col_.text: colors.TEXT,
    imgui.Col_.text_disabled: colors.DIM,
    imgui.Col_.popup_bg: colors.PANEL,
    imgui.Col_.border: colors.HOVERED,
    imgui.Col_.frame_bg: colors.CONTROL,
    imgui.Col_.frame_bg_hovered: colors.HOVERED,
    imgui.Col_.frame_bg_active: colors.HOVERED,
    imgui.Col_.button: colors.CONTROL,
    imgui.Col_.button_hovered: colors.HOVERED,
    imgui.Col_.button_active: colors.BAR,
    imgui.Col_.header: colors.BAR,
    imgui.Col_.header_hovered: colors.HOVERED,
    imgui.Col_.header_active: colors.BAR,
    imgui.Col_.check_mark: colors.ACCENT,
    imgui.Col_.scrollbar_bg: colors.CLEAR,
    imgui.Col_.scrollbar_grab: colors.HOVERED,
    imgui.Col_.text_selected_bg: colors.BAR,
}


def apply_style() -> None:
    """Give the current context its look."""
    fonts = imgui.get_io().fonts
    fonts.add_font_from_file_ttf(str(_FONTS / "Roboto" / "Roboto-Regular.ttf"), 16)
    icons = imgui.ImFontConfig()
    icons.merge_mode = True
    fonts.add_font_from_file_ttf(str(_FONTS / "fontawesome-webfont.ttf"), 14, icons)
    style = imgui.get_style()
    style.window_border_size = 0
    style.window_min_size = imgui.ImVec2(1, 1)
    style.window_padding = imgui.ImVec2(8, 6)
    style.frame_padding = imgui.ImVec2(6, 3)
    style.item_spacing = imgui.ImVec2(4, 3)
    style.frame_rounding = style.popup_rounding = 3
    style.scrollbar_size = 10
    for part, color in _WIDGET_COLORS.items():
        style.set_color_(part, imgui.color_convert_u32_to_float4(color))
