"""The window's colours."""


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
