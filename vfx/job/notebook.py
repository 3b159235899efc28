"""A finished job as HTML, for Jupyter and the like."""

from base64 import b64encode
from contextlib import suppress
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from vfx.core.errors import Diagnostics, VfxError
from vfx.job.commands.apply import apply
from vfx.job.report import Report
from vfx.media import open_source
from vfx.media.pipes import is_pipe
from vfx.media.source import Source

_EMBEDDED_BYTES = 20_000_000  # a notebook keeps all that it shows
_PICTURES = {
    ".png": "image/png",
    ".apng": "image/apng",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
_VIDEOS = {(".mp4", "h264"): "video/mp4", (".webm", "vp9"): "video/webm"}
_COPY_WIDTH = 960
_COPY_SECONDS = 20


def as_html(report: Report) -> str:
    lines = [
        report.summary(),
        *(f"Note: {note}" for note in report.notes),
        *(f"Warning: {warning}" for warning in report.warnings),
    ]
    result = ""
    with suppress(VfxError, OSError):  # the output may be gone by now
        if not is_pipe(report.output):
            result = _result(report.output)
    return f"<div>{result}<p>{'<br>'.join(map(escape, lines))}</p></div>"


def _result(path: Path) -> str:
    """Return the file itself if it is small and browsers play it, and else a light copy."""
    source = open_source(path, Diagnostics())
    suffix = path.suffix.lower()
    mime_type = _PICTURES.get(suffix) or _VIDEOS.get((suffix, source.codec))
    if mime_type and path.is_file() and path.stat().st_size <= _EMBEDDED_BYTES:
        return _element(path, mime_type)
    return _light_copy(path, source)


def _light_copy(path: Path, source: Source) -> str:
    size = f"{_COPY_WIDTH}x" if source.shown_size[0] > _COPY_WIDTH else None
    with TemporaryDirectory(prefix="vfx-") as folder:
        if source.still:
            return _element(apply(path, Path(folder, "copy.png"), size=size).output, "image/png")
        copy = Path(folder, "copy.mp4")
        apply(path, copy, size=size, to=_COPY_SECONDS, quality="draft", codec="h264")
        is_cut = (source.clock.duration or 0) > _COPY_SECONDS
        part = f" of the first {_COPY_SECONDS} s" if is_cut else ""
        return f"{_element(copy, 'video/mp4')}<p>This is a light copy{part}.</p>"


def _element(path: Path, mime_type: str) -> str:
    data = f"data:{mime_type};base64,{b64encode(path.read_bytes()).decode()}"
    if mime_type.startswith("image"):
        return f'<img src="{data}" style="max-width: 100%">'
    return f'<video src="{data}" controls loop style="max-width: 100%"></video>'
