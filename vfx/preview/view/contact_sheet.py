"""A contact sheet: a row of frames across each effect's span."""

from contextlib import closing
from pathlib import Path

import numpy as np

from vfx.core.errors import Diagnostics, UsageError
from vfx.core.reshape import fitted
from vfx.job.commands.stills import write_picture
from vfx.media.source import SourceClip
from vfx.preview.model.editor import Editor
from vfx.preview.model.monitor import Monitor
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect

_COLUMNS, _ROWS, _GAP, _LABEL = 5, 24, 6, 26


def write_sheet(
    path: Path, editor: Editor, monitor: Monitor, overwrite: bool, diagnostics: Diagnostics
) -> None:
    if not editor.effects:
        raise UsageError(
            "A contact sheet shows effects, and there are none. Give -e or --timeline."
        )
    # Every effect's first instance comes before any effect's second.
    places = [(n, lane, span) for lane in editor.plan.lanes for n, span in enumerate(lane.spans)]
    rows = sorted(
        sorted(places, key=lambda place: place[0])[:_ROWS], key=lambda place: place[2].start
    )
    if len(places) > _ROWS:
        diagnostics.note(f"The sheet shows {_ROWS} of {len(places):,} instances.")
    width, height = fitted(monitor.shape, (320, 320))
    across, down = max(width, 150) + _GAP, height + 2 * _LABEL
    image = np.full((len(rows) * down, _COLUMNS * across + _GAP, 3), drawing.BACK, np.uint8)
    with closing(SourceClip(editor.source)) as clip:
        for row, (_, lane, span) in enumerate(rows):
            frames, top = editor.frames_of(span), row * down
            end = "the end" if span.length is None else f"{float(span.start + span.length):.2f} s"
            title = f"{lane.label}: {float(span.start):.2f} s to {end}"
            drawing.write(
                image, title, Rect(_GAP, top, image.shape[1] - 2 * _GAP, _LABEL), drawing.ACCENT
            )
            for column in range(_COLUMNS):
                editor.seek(frames[len(frames) * (2 * column + 1) // (2 * _COLUMNS)])
                cell = Rect(_GAP + column * across, top + _LABEL, width, height)
                cell.of(image)[:] = monitor.picture(clip.frame(editor.time), (width, height))
                caption = f"{float(editor.time):.2f} s, frame {editor.frame}"
                drawing.write(
                    image, caption, Rect(cell.x, cell.y + height, across, _LABEL), drawing.DIM
                )
    write_picture(path, image[..., ::-1].copy(), overwrite)
