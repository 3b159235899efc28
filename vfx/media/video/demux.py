"""Opening a video file safely, and learning its timing without decoding it."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from vfx.core import limits
from vfx.core.errors import MediaError
from vfx.media.source import NotThisKind
from vfx.media.splice.nal import Header

# Lists of other files, and text that FFmpeg would draw as if on a terminal.
_REFUSED = {"concat", "hls", "dash", "imf", "sdp", "vobsub", "tty", "bin", "xbin", "idf", "adf"}
_TAIL = 600
_PICTURES = {"image2", "gif", "apng"}


@contextmanager
def opened(path: Path, pictures: bool = False, muxer: str = "") -> Iterator[InputContainer]:
    """FFmpeg gets an open file and no protocols, so it can reach nothing else.

    `muxer` is what an earlier opening found. Where its header says all, no frame is decoded.
    """
    options = {"max_pixels": str(limits.PIXELS)}
    if muxer.startswith(("mov", "matroska")):
        options["skip_frame"] = "all"
    try:
        file = path.open("rb")
    except OSError as error:
        raise MediaError(f"{path} cannot be read: {error.strerror}.") from error
    with file:
        try:
            container = av.open(
                file,
                "r",
                container_options={"protocol_whitelist": "none"},
                options=options,
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError) as error:
            raise NotThisKind from error
        with container:
            name = container.format.name
            if name in _REFUSED or (not pictures and (name in _PICTURES or name.endswith("_pipe"))):
                raise NotThisKind
            yield container


def packets(container: InputContainer, streams: list[Stream]) -> Iterator["av.Packet[Any]"]:
    """The streams' packets, with times that go on where a joined recording's start again."""
    for stream in container.streams:
        stream.discard = Discard.default if stream in streams else Discard.all
    shifts = {stream.index: 0 for stream in streams}
    ends: dict[int, int] = {}
    jumps = container.format.name.startswith("mpeg")
    for packet in container.demux(streams):
        if not packet.size:
            continue
        if jumps and packet.dts is not None and packet.pts is not None:
            index = packet.stream.index
            jump = (packet.dts + shifts[index] - ends.get(index, packet.dts)) * packet.time_base
            if not -1 < jump < 10 and packet.stream.type in ("video", "audio"):
                shifts[index] = ends[index] - packet.dts
            packet.pts, packet.dts = packet.pts + shifts[index], packet.dts + shifts[index]
            ends[index] = packet.dts + (packet.duration or 1)
        yield packet


def edited_end(stream: Stream) -> int | None:
    """Where an edit list ends a QuickTime or MP4 track, which may be inside a packet."""
    known = stream.container.format.name.startswith("mov") and stream.frames and stream.duration
    return (stream.start_time or 0) + (stream.duration or 0) if known else None


@dataclass
class Index:
    """A video stream's packets, in its own ticks."""

    times: "array[int]" = field(default_factory=lambda: array("q"))  # of those shown, in order
    keyframes: "array[int]" = field(default_factory=lambda: array("q"))
    # For every packet in the file's order, hidden ones too: when it is shown, and when decoded.
    order: "array[int]" = field(default_factory=lambda: array("q"))
    decoding: "array[int]" = field(default_factory=lambda: array("q"))
    restarts: list[int] = field(default_factory=list)  # the keyframes in those that stand alone
    count: int = 0
    end: int = 0
    stamped: bool = True  # every packet says when it is shown
    damage: str = ""


def scan(container: InputContainer, video: Stream, header: Header | None = None) -> Index:
    index, shown, reach, seen = Index(), [], Fraction(0), 0
    last: dict[int, av.Packet[Any]] = {}
    tail: list[av.Packet[Any]] = []  # from the last keyframe on
    name = container.format.name
    try:
        for packet in packets(container, list(container.streams)):
            # A transport stream flags every gap in its counters, harmless ones too.
            if packet.is_corrupt and name != "mpegts":
                index.damage = "a packet is incomplete"
            before = last.get(packet.stream.index)
            if packet.pts is not None and (not before or packet.pts >= (before.pts or 0)):
                last[packet.stream.index] = packet
            if packet.stream is not video:
                continue
            seen += 1
            index.stamped &= packet.pts is not None and name != "avi"
            stamp = packet.dts if name == "avi" or packet.pts is None else packet.pts
            if packet.is_keyframe and stamp is not None:
                index.keyframes.append(stamp)
            if packet.is_keyframe and (not header or header.restarts(memoryview(packet))):
                index.restarts.append(seen - 1)
            index.order.append(stamp or 0)
            index.decoding.append(packet.dts or 0)
            if packet.is_keyframe or len(tail) == _TAIL:
                tail.clear()
            if packet.is_keyframe or tail:
                tail.append(packet)
            index.count += not packet.is_discard
            if stamp is not None and not packet.is_discard:
                shown.append(stamp)
                index.end = max(index.end, stamp + (packet.duration or 0))
    except av.FFmpegError as error:
        index.damage = str(error.strerror).lower()
    if (end := edited_end(video)) and shown and end > max(shown):
        index.end = end
    index.times.extend(sorted(set(shown)))
    for packet in last.values():
        reach = max(reach, ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base)
    index.damage = index.damage or _shortfall(container, video, index, seen, reach)
    if (
        not index.damage
        and not container.duration
        and video.type == "video"
        and not _decodes(video, tail)
    ):
        index.damage = "its last frame is incomplete"
    return index


def _decodes(video: Stream, tail: list["av.Packet[Any]"]) -> bool:
    """A raw stream has no header to hold it to, and a threaded decoder hides a last error."""
    decoder: Any = video.codec_context
    decoder.thread_type, decoder.options = "SLICE", {"err_detect": "explode"}
    try:
        for packet in tail[:-1]:
            with suppress(av.FFmpegError):  # an open group's first frames lack their references
                decoder.decode(packet)
        return not any(frame.is_corrupt for packet in tail[-1:] for frame in decoder.decode(packet))
    except av.FFmpegError:
        return False


def _shortfall(
    container: InputContainer, video: Stream, index: Index, seen: int, reach: Fraction
) -> str:
    """How the file is shorter than its own header says, if it is."""
    name, size = container.format.name, container.size or 0
    if name.startswith("mov"):
        entries = (stream.index_entries for stream in container.streams)
        if any(
            len(e) and e[len(e) - 1].pos + e[len(e) - 1].size > size for e in entries
        ) or seen < len(video.index_entries):
            return f"it holds {seen} of its {len(video.index_entries)} frames, or lacks some sound"
    elif name == "avi" and index.end + 1 < video.frames:
        return f"it holds {index.end} of its {video.frames} frames"
    elif name == "mpegts" and all(size % length for length in (188, 192, 204)):
        return "it ends inside a packet"
    elif name.startswith("matroska") and _matroska_size(Path(container.name)) > size:
        return f"it ends at {float(reach):.2f} s, short of the size in its header"
    elif name == "flv" and container.duration and reach < container.duration / av.time_base - 1:
        return f"it ends at {float(reach):.2f} s of {container.duration / av.time_base:.2f} s"
    return ""


def _matroska_size(path: Path) -> int:
    """The size that the header promises; 0 for a live recording, which promises none."""
    with path.open("rb") as file:
        head = file.read(256)
    at = head.find(b"\x18\x53\x80\x67") + 4  # the Segment, which holds all the rest
    if not 4 <= at < len(head):
        return 0
    length = 9 - head[at].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(head[at : at + length]) & unknown
    return 0 if size == unknown else at + length + size
