"""Learning a stream's timing, and whether its file is whole, without decoding it."""

import math
import re
from array import array
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Stream

from vfx.media.formats import Y4M
from vfx.media.video.demux import Packet, edited_end, is_quicktime, packets
from vfx.media.video.location import POSITION
from vfx.media.video.nal import DecoderConfig
from vfx.media.video.stream_header import SEGMENT, read_size
from vfx.values.times import Clock

DEFAULT_RATE = Fraction(25)
HEADER_BYTES = 256  # as many of a file's first as `cut_short` needs
_RATE_TOLERANCE = 0.07  # how far a header's frame rate may be from the measured one
_LONGEST_CHECKED_GROUP = 600  # packets
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_MATROSKA_SEGMENT = SEGMENT.to_bytes(4)
# This begins ATSC captions, in an SEI message or in MPEG-2's user data.
_CAPTIONS = re.compile(rb"GA94(?:(?<=\xb5\x00\x31GA94)|(?<=\x00\x01\xb2GA94))\x03")
_PACKET_HEAD = 4096  # bytes, within which all that precedes the picture's own data lies


@dataclass(eq=False, repr=False)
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

    def add(self, packet: Packet, config: DecoderConfig | None, is_avi: bool) -> None:
        """Record the stream's next packet. `times` is left in the file's order."""
        time = packet.pts
        if time is None or is_avi:
            self.has_timestamps = False
            time = packet.dts
        if packet.is_keyframe:
            if time is not None:
                self.keyframes.append(time)
            if not config or config.is_entry_point(memoryview(packet)):
                self.entry_points.append(len(self.packet_pts))
        self.packet_pts.append(time or 0)
        self.packet_dts.append(packet.dts or 0)
        if packet.is_discard:
            return
        self.count += 1
        if packet.stream.type == "video" and has_captions(packet):
            self.captioned.append(time or 0)
        if time is not None:
            self.times.append(time)
            self.end = max(self.end, time + (packet.duration or 0))

    def last_packet_before(self, pts: Fraction) -> int | None:
        """Return the pts of the last packet in the file whose frame is shown before `pts`."""
        earlier = np.flatnonzero(np.asarray(self.packet_pts) < math.ceil(pts))
        return self.packet_pts[earlier[-1]] if len(earlier) else None

    def clock(
        self, start: int, tick: Fraction, guessed: Fraction | None, average: Fraction | None
    ) -> Clock:
        """Return the clock of the frames from `start` on, given the header's two frame rates."""
        ticks = array("q", (time - start for time in self.times if time >= start))
        if not ticks:
            ticks.append(0)
        gaps = [later - earlier for earlier, later in pairwise(ticks)]
        usual_gap = median_low(gaps) * tick if gaps else 1 / (average or guessed or DEFAULT_RATE)
        duration = (self.end - start) * tick
        if duration <= ticks[-1] * tick:
            duration = ticks[-1] * tick + usual_gap
        for nominal in (guessed, average):
            if nominal and abs(nominal * usual_gap - 1) < _RATE_TOLERANCE:
                return Clock(nominal, duration, ticks, tick)
        return Clock((1 / usual_gap).limit_denominator(1001), duration, ticks, tick)


def has_captions(packet: Packet) -> bool:
    return bool(_CAPTIONS.search(memoryview(packet), 0, _PACKET_HEAD))


def scan(container: InputContainer, stream: Stream, config: DecoderConfig | None = None) -> Index:
    """Read a whole file, and index the packets of one of its streams."""
    index = Index()
    muxer = container.format.name
    latest: dict[int, Packet] = {}  # for each stream, the packet that is shown last
    last_group: list[Packet] = []  # the packets from the last keyframe on
    side_streams = {s.index for s in container.streams if s.type not in ("video", "audio")}
    side_packets: Counter[int] = Counter()
    positions: Counter[int] = Counter()
    # An MP4's own index shows whether its sound is whole, and most of its packets are sound.
    skipped = "audio" if is_quicktime(container) else None
    streams = [each for each in container.streams if each is stream or each.type != skipped]
    try:
        for packet in packets(container, streams):
            if is_incomplete(packet, muxer):
                index.damage = "a packet is incomplete"
            before = latest.get(packet.stream_index)
            if packet.pts is not None and (not before or packet.pts >= (before.pts or 0)):
                latest[packet.stream_index] = packet
            if packet.stream_index in side_streams:
                side_packets[packet.stream_index] += 1
                if POSITION.search(memoryview(packet), 0, _PACKET_HEAD):
                    positions[packet.stream_index] += 1
            if packet.stream is stream:
                index.add(packet, config, is_avi=muxer == "avi")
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
    index.times = array("q", sorted(set(index.times)))
    end = edited_end(stream)
    if end and index.times and end > index.times[-1]:
        index.end = end
    index.damage = index.damage or _missing_end(container, stream, index, latest, last_group)
    return index


def is_incomplete(packet: Packet, muxer: str) -> bool:
    # A transport stream flags every gap in its counters, harmless ones too.
    return packet.is_corrupt and muxer != "mpegts"


def _missing_end(
    container: InputContainer,
    stream: Stream,
    index: Index,
    latest: dict[int, Packet],
    last_group: list[Packet],
) -> str:
    """Say how a file that was read to its end shows that it is cut off, or else nothing."""
    file_end = max([Fraction(0), *map(_end_seconds, latest.values())])
    if how := _shortfall(container, stream, index, file_end):
        return how
    if last := latest.get(stream.index):
        with open(container.name, "rb") as file:
            head = file.read(HEADER_BYTES)
        if how := cut_short(container.format.name, head, container.size or 0, last):
            return how
    is_raw_video = stream.type == "video" and not container.duration
    if is_raw_video and not _last_frame_decodes(stream, last_group):
        return "its last frame is incomplete"
    return ""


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
    if is_quicktime(container):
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
