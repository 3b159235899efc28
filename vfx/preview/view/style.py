"""The window's colours, icons and font."""

from pathlib import Path

import imgui_bundle
from imgui_bundle import imgui


def packed(code: str, alpha: float = 1) -> int:
    """Return `#rrggbb` as Dear ImGui holds a colour."""
    return int.from_bytes(bytes.fromhex(code[1:]) + bytes([round(255 * alpha)]), "little")


def bgra(color: int) -> tuple[int, int, int, int]:
    red, green, blue, alpha = color.to_bytes(4, "little")
    return blue, green, red, alpha


CLEAR = 0
BACKGROUND = packed("#121316")
PANEL = packed("#1f2126")
CONTROL = packed("#33373f")
HOVERED = packed("#454a55")
HIGHLIGHT = packed("#ffffff", 0.08)
TEXT = packed("#e8ecf0")
DIM = packed("#969ca5")
ACCENT = packed("#ffbe46")
BAR = packed("#3f6fa8")
WAVE = packed("#4d8f82")
ERROR = packed("#aa323c")
ERROR_TEXT = packed("#ff8a8a")

# Font Awesome's letters.
PLAY, PAUSE, LOOP = "\uf04b", "\uf04c", "\uf079"
ADD, UNDO, REDO, SAVE, RENDER = "\uf067", "\uf0e2", "\uf01e", "\uf0c7", "\uf008"
BEFORE, SPLIT, SNAP, HELP = "\uf03e", "\uf0db", "\uf076", "\uf128"
SHOWN, MUTED, UP, DOWN, DELETE = "\uf06e", "\uf070", "\uf062", "\uf063", "\uf1f8"
RECT, ELLIPSE, PERSON, EYEDROPPER, CLEAR_VALUE = "\uf096", "\uf10c", "\uf007", "\uf1fb", "\uf00d"

_FONTS = Path(imgui_bundle.__file__).with_name("assets") / "fonts"
_WIDGET_COLORS = {
    imgui.Col_.text: TEXT,
    imgui.Col_.text_disabled: DIM,
    imgui.Col_.popup_bg: PANEL,
    imgui.Col_.border: HOVERED,
    imgui.Col_.frame_bg: CONTROL,
    imgui.Col_.frame_bg_hovered: HOVERED,
    imgui.Col_.frame_bg_active: HOVERED,
    imgui.Col_.button: CONTROL,
    imgui.Col_.button_hovered: HOVERED,
    imgui.Col_.button_active: BAR,
    imgui.Col_.header: BAR,
    imgui.Col_.header_hovered: HOVERED,
    imgui.Col_.header_active: BAR,
    imgui.Col_.check_mark: ACCENT,
    imgui.Col_.scrollbar_bg: CLEAR,
    imgui.Col_.scrollbar_grab: HOVERED,
    imgui.Col_.text_selected_bg: BAR,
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
