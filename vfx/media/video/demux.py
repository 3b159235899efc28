"""Opening a video file safely, and reading its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import av
from av.container import Container, InputContainer
from av.stream import Discard, Stream

from vfx.core import limits
from vfx.core.errors import MediaError
from vfx.media.pipes import InputPipe
from vfx.media.source import NotThisKind

# PyAV's packet type is generic only in its stubs.
if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet

# These are lists of other files, and text that FFmpeg would draw as if on a terminal.
_REFUSED = {"concat", "hls", "dash", "imf", "sdp", "vobsub", "tty", "bin", "xbin", "idf", "adf"}
_PICTURES = {"image2", "gif", "apng"}


@contextmanager
def opened(
    path: Path, pictures: bool = False, muxer: str = "", all_tags: bool = False
) -> Iterator[InputContainer]:
    """Open a media file, as `opened_file` does."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise MediaError(f"{path} cannot be read: {error.strerror}.") from error
    with file, opened_file(file, pictures, muxer, all_tags) as container:
        yield container


@contextmanager
def opened_file(
    file: BinaryIO | InputPipe,
    pictures: bool = False,
    muxer: str = "",
    all_tags: bool = False,
    rate: Fraction | None = None,
) -> Iterator[InputContainer]:
    """Give FFmpeg an open file and no protocols, so that it can reach nothing else.

    `pictures` accepts picture formats too, at `rate` a second. `muxer` is the file's format, if that
    is known already: where its header describes the streams fully, no frame is decoded to probe
    them. `all_tags` also shows those tags of an MP4 that FFmpeg does not know.
    """
    container_options = {"protocol_whitelist": "none"}
    if all_tags:
        container_options |= {"export_all": "1", "export_xmp": "1"}
    if rate:
        container_options["framerate"] = str(rate)
    options = {"max_pixels": str(limits.PIXELS)}
    if muxer.startswith(("mov", "mp4", "matroska")):
        options["skip_frame"] = "all"
    try:
        container = av.open(
            file,
            "r",
            # A very short transport stream is not recognised by its content.
            format="mpegts" if muxer == "mpegts" else None,
            container_options=container_options,
            options=options,
            metadata_errors="replace",
        )
    except (av.FFmpegError, OSError) as error:
        raise NotThisKind from error
    with container:
        name = container.format.name
        is_picture = name in _PICTURES or name.endswith("_pipe")
        if name in _REFUSED or (is_picture and not pictures):
            raise NotThisKind
        yield container


def is_quicktime(container: Container) -> bool:
    """Return whether an input is MP4 or MOV, for which FFmpeg has one reader."""
    return container.format.name.startswith("mov")


def is_piped(container: Container) -> bool:
    """Return whether it comes through a pipe, and so cannot be opened a second time."""
    return isinstance(container, InputContainer) and (container.size or 0) <= 0


def packets(container: InputContainer, streams: list[Stream]) -> Iterator[Packet]:
    """Yield the streams' packets. Where joined recordings restart their clock, the times go on."""
    for stream in container.streams:
        stream.discard = Discard.default if stream in streams else Discard.all
    offsets = {stream.index: 0 for stream in streams}
    expected_dts: dict[int, int] = {}
    clock_can_jump = container.format.name.startswith("mpeg")
    for packet in container.demux(streams):
        if not packet.size:
            continue
        if clock_can_jump and packet.dts is not None and packet.pts is not None:
            index = packet.stream.index
            expected = expected_dts.get(index, packet.dts)
            jump_seconds = (packet.dts + offsets[index] - expected) * packet.time_base
            if not -1 < jump_seconds < 10 and packet.stream.type in ("video", "audio"):
                offsets[index] = expected - packet.dts
            packet.pts += offsets[index]
            packet.dts += offsets[index]
            expected_dts[index] = packet.dts + (packet.duration or 1)
        yield packet


def edited_end(stream: Stream) -> int | None:
    """Return where an edit list ends a QuickTime or MP4 track, which may be inside a packet."""
    if not (is_quicktime(stream.container) and stream.frames and stream.duration):
        return None
    end = (stream.start_time or 0) + stream.duration
    entries = stream.index_entries
    for number in reversed(range(len(entries))):
        if not entries[number].is_discard:
            # FFmpeg hides the packets after an edit. If it shows any, the header is only too short.
            return end if entries[number].timestamp < end else None
    return None
