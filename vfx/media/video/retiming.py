"""Moving packets and chapters from an input's clock to the output's."""

from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from vfx.media.sink import OutputRequest, Soundtrack
from vfx.media.video.demux import Packet, edited_end
from vfx.media.video.reading import VideoSource

if TYPE_CHECKING:
    from av.container import Chapter

_PREROLL = Fraction(1, 10)  # seconds of sound that a decoder needs before a cut
_MP3_PREROLL = Fraction(1, 2)  # at a low bit rate, a frame's data begins many frames before it
_MPEGTS_START = Fraction(7, 5)  # leaves room for decoding times, which cannot be negative there


def first_frame_at(request: OutputRequest) -> Fraction:
    """Return where the first frame goes on the output's clock.

    Only a cut, or a move to another kind of container, closes a gap before the first packet.
    """
    source = request.source
    muxer = request.format.muxer
    time = Fraction(0)
    if isinstance(source, VideoSource) and not (request.start or request.audio):
        same_container = muxer in source.muxer.split(",")
        closed_gap = 0 if same_container else max(source.container_start, Fraction(0))
        time = max(source.origin - closed_gap, time)
    if muxer == "mpegts":
        time = max(time, _MPEGTS_START)
    return round(time / request.tick) * request.tick


class Retiming(NamedTuple):
    """The part of an input to keep, on the input's clock, and the offset to the output's clock."""

    start: Fraction | None
    end: Fraction | None
    offset: Fraction
    hides_preroll: bool  # the output has an edit list, which can hide sound before a cut
    # If the cut must be exact to the sample, when the input's first sample is.
    first_sample_at: Fraction | None = None

    @classmethod
    def of(cls, source: VideoSource | Soundtrack, request: OutputRequest) -> "Retiming":
        end = request.end
        skipped = Fraction(0)
        if isinstance(source, Soundtrack):
            end = end or request.length  # it stops when the picture does
            skipped = source.skipped
        return cls(
            start=source.origin + request.start if request.start or skipped else None,
            end=None if end is None else source.origin + end,
            offset=first_frame_at(request) - source.origin - request.start,
            # Players of fragments often ignore an edit list.
            hides_preroll=request.format.is_quicktime and not request.pipe,
            first_sample_at=source.origin - skipped if skipped else None,
        )

    @property
    def cuts(self) -> bool:
        return self.start is not None or self.end is not None

    def move(self, packet: Packet) -> bool:
        """Put a packet on the output's clock, and return whether it belongs in the output."""
        if packet.pts is None:
            return not self.cuts
        tick = packet.time_base
        start = packet.pts * tick
        end = start + (packet.duration or 0) * tick
        trim = self._trim_sound if packet.stream.type == "audio" else self._trim_cue
        if not trim(packet, start, end):
            return False
        offset = round(self.offset / tick)
        packet.pts += offset
        packet.dts = packet.pts if packet.dts is None else packet.dts + offset
        return True

    def _trim_sound(self, packet: Packet, start: Fraction, end: Fraction) -> bool:
        tick = packet.time_base
        last = self.end
        if edit := edited_end(packet.stream):
            last = min(edit * tick, last or edit * tick)
        if self.start is not None:
            is_mp3 = packet.stream.codec_context.name.startswith("mp3")
            preroll = _MP3_PREROLL if is_mp3 else _PREROLL
            if end <= self.start - (preroll if self.hides_preroll else 0):
                return False
            if start < self.start and not self.hides_preroll:
                return False
        if last is not None and start >= last:
            return False
        if last is not None and end > last:
            packet.duration = max(round((last - start) / tick), 1)
        return True

    def _trim_cue(self, packet: Packet, start: Fraction, end: Fraction) -> bool:
        if self.start is not None and end <= self.start:
            return False
        if self.end is not None and start >= self.end:
            return False
        if self.cuts:
            start, end = self._clipped(start, end)
            packet.pts = packet.dts = round(start / packet.time_base)
            packet.duration = round((end - start) / packet.time_base)
        return True

    def _clipped(self, start: Fraction, end: Fraction) -> tuple[Fraction, Fraction]:
        return max(start, self.start or start), min(end, self.end or end)

    def chapters(self, chapters: list["Chapter"]) -> list["Chapter"]:
        """Return the chapters that belong in the output, on its clock."""
        kept = []
        for chapter in chapters:
            tick = chapter["time_base"] or Fraction(1, 1000)
            start, end = self._clipped(chapter["start"] * tick, chapter["end"] * tick)
            if end > start or not self.cuts:
                moved = chapter.copy()
                moved["start"] = max(round((start + self.offset) / tick), 0)
                # Muxers refuse a chapter that ends before it starts.
                moved["end"] = max(round((end + self.offset) / tick), moved["start"])
                moved["time_base"] = tick
                kept.append(moved)
        return sorted(kept, key=lambda chapter: chapter["start"] * (chapter["time_base"] or 1))
