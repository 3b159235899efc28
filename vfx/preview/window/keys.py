"""The names of keys: `a`, `A`, `left`, `shift+left`, `ctrl+s`."""

# Each key's code under X11, Windows and macOS.
_CODES = {
    "left": (0xFF51, 0xFF96, 0x250000, 0xF702),
    "up": (0xFF52, 0xFF97, 0x260000, 0xF700),
    "right": (0xFF53, 0xFF98, 0x270000, 0xF703),
    "down": (0xFF54, 0xFF99, 0x280000, 0xF701),
    "pageup": (0xFF55, 0xFF9A, 0x210000, 0xF72C),
    "pagedown": (0xFF56, 0xFF9B, 0x220000, 0xF72D),
    "home": (0xFF50, 0xFF95, 0x240000, 0xF729),
    "end": (0xFF57, 0xFF9C, 0x230000, 0xF72B),
    "delete": (0xFFFF, 0xFF9F, 0x2E0000, 0xF728),
    "backspace": (0xFF08, 8, 127),
    "tab": (0xFF09, 0xFE20, 9),
    "enter": (0xFF0D, 0xFF8D, 13, 10),
    "escape": (0xFF1B, 27),
    "space": (32,),
}
_NAMES = {code: name for name, codes in _CODES.items() for code in codes}
_X11_FUNCTION_KEYS = 0xFE00  # and up


def name_of_code(code: int) -> str | None:
    """Return the name of the key that OpenCV reports, or None if it is of no use."""
    if code in _NAMES:
        return _NAMES[code]
    if 1 <= code <= 26:
        return f"ctrl+{chr(ord('a') + code - 1)}"
    is_character = 0 < code < _X11_FUNCTION_KEYS and chr(code).isprintable()
    return chr(code) if is_character else None


def name_of_x11_key(symbol: int, text: str, ctrl: bool, shift: bool) -> str | None:
    """Return the name of a key that X11 reports, or None if it is of no use."""
    if not ctrl and text.strip() and text.isprintable():
        return text
    name = name_of_code(symbol)
    if name is None or name == "space":
        return name
    if len(name) == 1 and not ctrl:  # The locale cannot spell it. Symbols are Latin-1 up to 255.
        return name if symbol <= 0xFF else None
    modifiers = [word for word, held in (("ctrl", ctrl), ("shift", shift)) if held]
    return "+".join([*modifiers, name.lower()])
