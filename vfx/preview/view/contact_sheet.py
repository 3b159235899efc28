"""A contact sheet: a row of frames across each effect's span."""

from pathlib import Path

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.reshape import fitted
from vfx.job.commands.stills import write_picture
from vfx.preview.model.editor import Editor
from vfx.preview.model.monitor import Monitor
from vfx.preview.view import colors
from vfx.preview.view.geometry import Rect
from vfx.values.curves import Span

_COLUMNS = 5
_MOST_ROWS = 24
_GAP = 6
_LABEL_HEIGHT = 26


def write_contact_sheet(
    path: Path, editor: Editor, monitor: Monitor, diagnostics: Diagnostics
) -> None:
    if not editor.effects:
        raise UsageError(
            "A contact sheet shows effects, and there are none. Give -e or --timeline."
        )
    rows = _choose_rows(editor, diagnostics)
    width, height = fitted(monitor.shape, (320, 320))
    column_width = max(width, 150) + _GAP
    row_height = height + 2 * _LABEL_HEIGHT
    image_width = _COLUMNS * column_width + _GAP
    image = np.full(
        (len(rows) * row_height, image_width, 3), colors.bgra(colors.BACKGROUND)[:3], np.uint8
    )
    for row, (label, span) in enumerate(rows):
        top = row * row_height
        end = "the end" if span.end is None else f"{float(span.end):.2f} s"
        title = f"{label}: {float(span.start):.2f} s to {end}"
        title_rect = Rect(_GAP, top, image_width - 2 * _GAP, _LABEL_HEIGHT)
        _write(image, title, title_rect, colors.ACCENT)
        frames = editor.frames_of(span)
        for column in range(_COLUMNS):
            # Each picture is from the middle of its fifth of the span.
            editor.seek(frames[len(frames) * (2 * column + 1) // (2 * _COLUMNS)])
            cell = Rect(_GAP + column * column_width, title_rect.bottom, width, height)
            cell.crop(image)[:] = monitor.picture(cell.size)[..., :3]
            caption = f"{float(editor.time):.2f} s, frame {editor.frame}"
            caption_rect = Rect(cell.x, cell.bottom, column_width, _LABEL_HEIGHT)
            _write(image, caption, caption_rect, colors.DIM)
    write_picture(path, image[..., ::-1].copy(), editor.settings.overwrite)


def _write(image: Array, text: str, rect: Rect, color: int) -> None:
    """Draw one line of text, cut off where it does not fit."""
    line = rect.crop(image).copy()
    legible = text.encode(errors="replace").decode()
    cv2.putText(line, legible, (0, 18), colors.bgra(color), cv2.FontFace("sans"), 14, 450)
    rect.crop(image)[:] = line


def _choose_rows(editor: Editor, diagnostics: Diagnostics) -> list[tuple[str, Span]]:
    """The label and span of each instance to show, in order of time."""
    instances = [
        (number, bound.label, span)
        for bound in editor.plan.effects
        for number, span in enumerate(bound.spans)
    ]
    if len(instances) > _MOST_ROWS:
        diagnostics.note(f"The sheet shows {_MOST_ROWS} of {len(instances):,} instances.")
    # Every effect's first instance is taken before any effect's second.
    instances.sort(key=lambda instance: instance[0])
    rows = [(label, span) for _, label, span in instances[:_MOST_ROWS]]
    return sorted(rows, key=lambda row: row[1].start)
