"""What each kind of file can hold."""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from vfx.core import files
from vfx.core.errors import UsageError, brief, nearest

_NUMBERED = re.compile(r"%(0\d)d|%d(?![^\W_])")


class Format(NamedTuple):
    """A kind of output file."""

    name: str  # for a picture, Pillow's
    muxer: str = ""  # FFmpeg's, for a video
    alpha: bool = True
    animates: bool = False
    depth: int = 8  # the most that a picture holds
    profile: bool = False  # a picture keeps its ICC profile and EXIF
    exact: bool = True  # it has a bit-exact form
    rotates: bool = False  # a tag turns it, in every player
    audio: tuple[str, ...] = ()  # codecs that are copied; the first is what others become
    subtitles: tuple[str, ...] = ()
    streams: bool = False  # a video is written in order, with no going back
    constant_rate: bool = False  # a video has no time for each frame
    raw: bool = False  # a video holds bare pixels by default, and has no tags for their colour

    @property
    def is_quicktime(self) -> bool:
        """Whether it is MP4 or MOV, which have edit lists and a tag for each codec."""
        return self.muxer in ("mp4", "mov")


_DOLBY = ("mp3", "ac3", "eac3")
_PCM = tuple(f"pcm_{kind}" for kind in ("s16le", "s24le", "s32le", "f32le", "u8", "alaw", "mulaw"))
_BIG_PCM = ("pcm_s16be", "pcm_s24be", "pcm_s32be", "pcm_f32be", "pcm_f64le")
_MP4 = Format(
    "MP4",
    "mp4",
    alpha=False,
    exact=False,
    rotates=True,
    streams=True,
    audio=("aac", *_DOLBY, "alac", "flac", "opus", "dts", "mp2"),
    subtitles=("mov_text", "dvd_subtitle"),
)
Y4M = Format("Y4M", "yuv4mpegpipe", streams=True, constant_rate=True, raw=True)
_JPEG = Format("JPEG", alpha=False, profile=True, exact=False, rotates=True)
_TIFF = Format("TIFF", depth=16, profile=True)
_HEIC = Format("HEIF", depth=12, profile=True, exact=False)
FORMATS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": Format(
        "MOV",
        "mov",
        exact=False,
        rotates=True,
        streams=True,
        audio=("aac", *_DOLBY, "alac", "mp2", "amr_nb", "adpcm_ima_qt", *_PCM, *_BIG_PCM),
        subtitles=("mov_text",),
    ),
    ".mkv": Format(
        "MKV",
        "matroska",
        streams=True,
        audio=(
            *("flac", "aac", *_DOLBY, "alac", "opus", "vorbis", "dts", "mp2", "truehd", "mlp"),
            *("wavpack", "tta", "wmav2", "wmapro", *_PCM, "pcm_s16be", "pcm_s24be", "pcm_s32be"),
        ),
        subtitles=("subrip", "ass", "webvtt", "hdmv_pgs_subtitle", "dvd_subtitle", "dvb_subtitle"),
    ),
    ".webm": Format(
        "WebM", "webm", exact=False, streams=True, audio=("opus", "vorbis"), subtitles=("webvtt",)
    ),
    ".avi": Format("AVI", "avi", constant_rate=True, audio=(*_PCM, *_DOLBY, "aac", "mp2")),
    ".ts": Format(
        "MPEG-TS",
        "mpegts",
        alpha=False,
        exact=False,
        streams=True,
        audio=("aac", *_DOLBY, "mp2", "opus", "dts", "aac_latm"),
        subtitles=("dvb_subtitle",),
    ),
    ".y4m": Y4M,
    ".nut": Format(
        "NUT",
        "nut",
        streams=True,
        raw=True,
        audio=("pcm_f32le", *_PCM, *_BIG_PCM, "flac", "aac", *_DOLBY, "opus", "vorbis", "mp2"),
    ),
    ".gif": Format("GIF", animates=True, exact=False),
    ".apng": Format("PNG", animates=True, depth=16, profile=True),
    ".webp": Format("WEBP", animates=True, profile=True),
    ".png": Format("PNG", depth=16, profile=True),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".avif": Format("AVIF", depth=12, profile=True, exact=False),
    ".heic": _HEIC,
    ".heif": _HEIC,
    ".bmp": Format("BMP"),
    ".tga": Format("TGA"),
    ".exr": Format("EXR", depth=32),
}


def format_of(path: Path) -> Format:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        what = f"vfx does not write {suffix} files" if suffix else "its extension picks the format"
        raise UsageError(f"{path}: {what}. {nearest(suffix, FORMATS)}")
    return FORMATS[suffix]


def suffix_named(format: str) -> str:
    """Return the extension that `--format` names: its own letters, or FFmpeg's name for it."""
    name = format.strip().lstrip(".").lower()
    suffix = next(
        (suffix for suffix, each in FORMATS.items() if name and each.muxer == name), f".{name}"
    )
    if suffix not in FORMATS:
        hint = nearest(name, (suffix[1:] for suffix in FORMATS))
        raise UsageError(f"--format: vfx does not write {brief(format)}. {hint}")
    return suffix


def is_sequence(path: Path) -> bool:
    """Whether a path is a picture's name with a place for a number, as in %04d.png."""
    known = FORMATS.get(path.suffix.lower())
    return bool(known and not known.muxer and len(_NUMBERED.findall(path.name)) == 1)


def numbered(pattern: Path, number: int) -> Path:
    return pattern.with_name(_NUMBERED.sub(lambda found: found[0] % number, pattern.name))


def sequence_files(pattern: Path) -> dict[int, Path]:
    """Return the files of a sequence that exist, by number and in order."""
    before, _, after = _NUMBERED.split(pattern.name)
    shape = re.compile(rf"{re.escape(before)}(\d+){re.escape(after)}")
    status = files.status_of(pattern.parent)
    if not status or not stat.S_ISDIR(status.st_mode):
        return {}
    with files.reading(pattern.parent):
        names = os.listdir(pattern.parent)
    found = {}
    for name in names:
        match = shape.fullmatch(name)
        if match and name == numbered(pattern, int(match[1])).name:
            found[int(match[1])] = pattern.with_name(name)
    return dict(sorted(found.items()))
