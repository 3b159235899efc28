"""Files to frames, and frames to files. Each reader and writer is imported only when needed."""

import os
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.files import require_file
from vfx.media.formats import FORMATS, is_sequence
from vfx.media.pipes import is_pipe

if TYPE_CHECKING:
    from vfx.media.source import Source


def open_source(
    path: Path,
    diagnostics: Diagnostics | None = None,
    *,
    salvage: bool = False,
    as_data: bool = False,
    rate: Fraction | None = None,
) -> "Source":
    """Open a video, a picture, an animation or a numbered sequence, whatever its extension claims.

    `as_data` is for maps, whose numbers are not colours. `rate` is a sequence's, which has none.
    """
    from vfx.media.source import NotThisKind

    diagnostics = diagnostics or Diagnostics()

    def picture() -> "Source":
        from vfx.media.image.reading import open_picture

        return open_picture(path, diagnostics, salvage, as_data)

    def video() -> "Source":
        from vfx.media.video.reading import VideoSource

        return VideoSource(path, diagnostics, salvage)

    if is_sequence(path) and not os.path.exists(path):
        from vfx.media.image.sequence import SequenceSource

        return SequenceSource(path, diagnostics, salvage, as_data, rate)
    if not os.path.isfile(path) and is_pipe(path):
        raise UsageError(f"{path} is a pipe, which only vfx apply can read. Save it as a file.")
    if require_file(path).st_size == 0:
        raise MediaError(f"{path} is empty. Copy or export it again.")
    claimed = FORMATS.get(path.suffix.lower())
    named_as_picture = claimed is not None and not claimed.muxer
    readers = (picture, video) if named_as_picture else (video, picture)
    for reader in readers:
        try:
            return reader()
        except NotThisKind:
            continue
    raise MediaError(
        f"{path} is not a video or a picture that vfx can read, or it is cut off or damaged. "
        "Playlists are not followed."
    )
