"""Where the parts of the editor's window go. This is known before Dear ImGui has loaded."""

from typing import NamedTuple

from vfx.core.reshape import Size
from vfx.preview.view.geometry import Rect

WINDOW_SIZE = (1262, 700)
RULER_HEIGHT = 20
ROW_HEIGHT = 20
SCROLLER_HEIGHT = 10
_SOUND_HEIGHT = 36
_MOST_ROWS = 5
_TOOLBAR_HEIGHT = 34
_STATUS_HEIGHT = 24
_PANEL_WIDTH = 344
_SMALLEST = (480, 260)  # below which there is room only for the picture
_GAP = 2


class WindowLayout(NamedTuple):
    window: Rect
    picture: Rect
    toolbar: Rect = Rect(0, 0, 0, 0)
    panel: Rect = Rect(0, 0, 0, 0)
    strip: Rect = Rect(0, 0, 0, 0)
    status: Rect = Rect(0, 0, 0, 0)
    sound_height: int = 0  # of the strip's waveform

    @classmethod
    def of(cls, size: Size, has_sound: bool) -> "WindowLayout":
        width, height = size
        window = Rect(0, 0, width, height)
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            return cls(window, window)
        toolbar = Rect(0, 0, width, _TOOLBAR_HEIGHT)
        status = Rect(0, height - _STATUS_HEIGHT, width, _STATUS_HEIGHT)
        sound_height = _SOUND_HEIGHT if has_sound else 0
        rows = min(_MOST_ROWS, max((height - 200) // 80, 1))
        strip_height = RULER_HEIGHT + sound_height + _GAP + rows * ROW_HEIGHT + SCROLLER_HEIGHT
        strip = Rect(0, status.y - strip_height, width, strip_height)
        middle = Rect(0, toolbar.bottom + _GAP, width, strip.y - toolbar.bottom - 2 * _GAP)
        panel = middle._replace(x=width - _PANEL_WIDTH, width=_PANEL_WIDTH)
        picture = middle._replace(width=panel.x - _GAP)
        return cls(window, picture, toolbar, panel, strip, status, sound_height)

    @property
    def has_controls(self) -> bool:
        return self.picture != self.window
