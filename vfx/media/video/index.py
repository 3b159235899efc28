"""Learning a stream's timing, and whether its file is whole, without decoding it."""

import math
import re
from array import array
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream

from vfx.media.formats import Y4M
from vfx.media.splice.nal import Header
from vfx.media.video.demux import Packet, edited_end, packets
from vfx.media.video.location import POSITION
from vfx.media.video.stream_header import SEGMENT, read_size

HEADER_BYTES = 256  # as many of a file's first as `cut_short` needs
_LONGEST_CHECKED_GROUP = 600  # packets
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_MATROSKA_SEGMENT = SEGMENT.to_bytes(4)
# This begins ATSC captions, in an SEI message or in MPEG-2's user data.
_CAPTIONS = re.compile(rb"GA94(?:(?<=\xb5\x00\x31GA94)|(?<=\x00\x01\xb2GA94))\x03")
_PACKET_HEAD = 4096  # bytes, within which all that precedes the picture's own data lies


@dataclass
class Index:
    """The timing of a stream's packets, in the stream's own ticks."""

    times: "array[int]" = field(default_factory=lambda: array("q"))  # of shown frames, in order
    keyframes: "array[int]" = field(default_factory=lambda: array("q"))
    # These two list every packet in the file's order, even those that an edit list hides.
    packet_pts: "array[int]" = field(default_factory=lambda: array("q"))
    packet_dts: "array[int]" = field(default_factory=lambda: array("q"))
    # These are the numbers of the packets at which a decoder can start afresh.
    entry_points: list[int] = field(default_factory=list)
    captioned: "array[int]" = field(default_factory=lambda: array("q"))  # frames with captions
    position_logs: set[int] = field(default_factory=set)  # other streams that list GPS positions
    count: int = 0  # of shown frames
    end: int = 0
    has_timestamps: bool = True  # every packet says when it is shown
    damage: str = ""  # how the file is damaged, if it is

    def last_packet_before(self, pts: Fraction) -> int | None:
        """Return the pts of the last packet in the file whose frame is shown before `pts`."""
        earlier = np.flatnonzero(np.asarray(self.packet_pts) < math.ceil(pts))
        return self.packet_pts[earlier[-1]] if len(earlier) else None


def has_captions(packet: Packet) -> bool:
    return bool(_CAPTIONS.search(memoryview(packet), 0, _PACKET_HEAD))


def scan(container: InputContainer, stream: Stream, header: Header | None = None) -> Index:
    """Read a whole file, and index the packets of one of its streams."""
    index = Index()
    muxer = container.format.name
    shown: list[int] = []
    latest: dict[int, Packet] = {}  # for each stream, the packet that is shown last
    last_group: list[Packet] = []  # the packets from the last keyframe on
    is_video = stream.type == "video"
    side_streams = {s.index for s in container.streams if s.type not in ("video", "audio")}
    side_packets: Counter[int] = Counter()
    positions: Counter[int] = Counter()
    # An MP4's own index shows whether its sound is whole, and most of its packets are sound.
    skipped = "audio" if muxer.startswith("mov") else None
    streams = [each for each in container.streams if each is stream or each.type != skipped]
    try:
        for packet in packets(container, streams):
            # A transport stream flags every gap in its counters, harmless ones too.
            if packet.is_corrupt and muxer != "mpegts":
                index.damage = "a packet is incomplete"
            before = latest.get(packet.stream.index)
            if packet.pts is not None and (not before or packet.pts >= (before.pts or 0)):
                latest[packet.stream.index] = packet
            if packet.stream_index in side_streams:
                side_packets[packet.stream_index] += 1
                if POSITION.search(memoryview(packet), 0, _PACKET_HEAD):
                    positions[packet.stream_index] += 1
            if packet.stream is not stream:
                continue

            time = packet.pts
            if time is None or muxer == "avi":
                index.has_timestamps = False
                time = packet.dts
            if packet.is_keyframe:
                if time is not None:
                    index.keyframes.append(time)
                if not header or header.is_entry_point(memoryview(packet)):
                    index.entry_points.append(len(index.packet_pts))
            index.packet_pts.append(time or 0)
            index.packet_dts.append(packet.dts or 0)
            if not packet.is_discard:
                index.count += 1
                if is_video and has_captions(packet):
                    index.captioned.append(time or 0)
                if time is not None:
                    shown.append(time)
                    index.end = max(index.end, time + (packet.duration or 0))

            if packet.is_keyframe or len(last_group) == _LONGEST_CHECKED_GROUP:
                last_group.clear()
            if packet.is_keyframe or last_group:
                last_group.append(packet)
    except av.FFmpegError as error:
        index.damage = str(error.strerror).lower()

    # A film's subtitles may quote a position, but a log gives one again and again.
    index.position_logs = {
        number for number, count in positions.items() if count >= min(side_packets[number] / 10, 20)
    }
    end = edited_end(stream)
    if end and shown and end > max(shown):
        index.end = end
    index.times.extend(sorted(set(shown)))
    if not index.damage:
        file_end = max([Fraction(0), *map(_end_seconds, latest.values())])
        index.damage = _shortfall(container, stream, index, file_end)
    if not index.damage and stream.index in latest:
        with open(container.name, "rb") as file:
            head = file.read(HEADER_BYTES)
        index.damage = cut_short(muxer, head, container.size or 0, latest[stream.index])
    is_raw_video = is_video and not container.duration
    if not index.damage and is_raw_video and not _last_frame_decodes(stream, last_group):
        index.damage = "its last frame is incomplete"
    return index


def _end_seconds(packet: Packet) -> Fraction:
    return ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base


def _last_frame_decodes(stream: Stream, group: list[Packet]) -> bool:
    """Check the end of a raw stream, which has no header to compare its length with."""
    if not group:
        return True
    decoder: Any = stream.codec_context
    decoder.thread_type = "SLICE"  # frame threads would hide an error in the last packet
    decoder.options = {"err_detect": "explode"}
    for packet in group[:-1]:
        with suppress(av.FFmpegError):  # an open group's first frames lack their references
            decoder.decode(packet)
    try:
        return not any(frame.is_corrupt for frame in decoder.decode(group[-1]))
    except av.FFmpegError:
        return False


def _shortfall(container: InputContainer, stream: Stream, index: Index, end: Fraction) -> str:
    """Say how the file is shorter than its own header promises, or nothing if it is whole."""
    muxer = container.format.name
    size = container.size or 0
    if muxer.startswith("mov"):
        found = len(index.packet_pts)
        promised = len(stream.index_entries)
        if found < promised or any(_last_byte(each) > size for each in container.streams):
            return f"it holds {found} of its {promised} frames, or lacks some sound"
    elif muxer == "avi" and index.end + 1 < stream.frames:
        return f"it holds {index.end} of its {stream.frames} frames"
    elif muxer == "flv" and container.duration and end < container.duration / av.time_base - 1:
        return f"it ends at {float(end):.2f} s of {container.duration / av.time_base:.2f} s"
    return ""


def cut_short(muxer: str, head: bytes, size: int, last: Packet) -> str:
    """Say how the size of a file or a stream shows that its end is missing, or else nothing."""
    if muxer == "mpegts" and all(size % length for length in _TRANSPORT_PACKET_SIZES):
        return "it ends inside a packet"
    if muxer.startswith("matroska") and _matroska_size(head) > size:
        return f"it ends at {float(_end_seconds(last)):.2f} s, short of the size in its header"
    if muxer == Y4M.muxer and (last.pos or 0) + last.size < size:
        return "its last frame is incomplete"
    return ""


def _last_byte(stream: Stream) -> int:
    """Return where in the file a stream's last packet ends, according to the file's index."""
    entries = stream.index_entries
    if not len(entries):
        return 0
    last = entries[len(entries) - 1]
    return last.pos + last.size


def _matroska_size(head: bytes) -> int:
    """Return the size that the header promises, or 0 for a live recording, which promises none."""
    at = head.find(_MATROSKA_SEGMENT) + len(_MATROSKA_SEGMENT)
    if not len(_MATROSKA_SEGMENT) <= at < len(head):
        return 0
    size, start = read_size(head, at)
    return 0 if size is None else start + size
