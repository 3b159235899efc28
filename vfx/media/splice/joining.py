"""Joining newly encoded pieces, and the source's own packets between them, into one file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from vfx.core.color import Array
from vfx.core.errors import Unsafe
from vfx.media.sink import Request
from vfx.media.splice.cuts import Cuts, reordering
from vfx.media.splice.nal import Header
from vfx.media.video.demux import opened, packets
from vfx.media.video.muxing import Muxer
from vfx.media.video.reading import VideoSource
from vfx.media.video.tracks import first_frame_at

Packet = Any  # PyAV has no run-time form of its generic type
_SELF_CONTAINED = ("vp9", "av1", "prores", "mjpeg", "dnxhd")  # each keyframe says all it needs


class Piece(NamedTuple):
    frames: range
    path: Path


class _Facts(NamedTuple):
    """What the joiner must know of a piece before it writes anything."""

    order: Array  # each packet's frame, counted from the piece's first
    extradata: bytes | None
    size: tuple[int, int]


def _facts(piece: Piece) -> _Facts:
    with opened(piece.path, muxer="mov") as container:
        stream = container.streams.video[0]
        stamps = np.array([packet.pts for packet in packets(container, [stream])])
        context = stream.codec_context
        if len(stamps) != len(piece.frames):
            raise Unsafe(f"a piece has {len(stamps)} frames where {len(piece.frames)} were due")
        return _Facts(
            stamps.argsort().argsort(), context.extradata, (context.width, context.height)
        )


def _rewritten(packet: Packet, data: bytes) -> Packet:
    new: Packet = av.Packet(len(data))
    new.update(data)
    new.is_keyframe = packet.is_keyframe
    return new


class Splice:
    """`pieces` are in order, inside `window`. Whatever else is in the window is copied."""

    def __init__(self, request: Request, window: range, pieces: Sequence[Piece]) -> None:
        assert isinstance(request.source, VideoSource)
        self._request, self._source, self._pieces = request, request.source, pieces
        self._cuts = cuts = Cuts(self._source)
        self._window, self._copies = window, sum(len(p.frames) for p in pieces) < len(window)
        self._facts = [_facts(piece) for piece in pieces]
        if len({facts.extradata for facts in self._facts}) > 1:
            raise Unsafe("its pieces came out with different headers")

        kept = np.zeros(cuts.count + 2, bool)  # with a place at each end for hidden frames
        kept[window.start + 1 : window.stop + 1] = True
        for piece in pieces:
            kept[piece.frames.start + 1 : piece.frames.stop + 1] = False
        kept[0] = kept[1]
        self._kept = kept[cuts.frames + 1]

    def _sequence(self) -> tuple[Array, Array]:
        """For each packet to write, its time and the number of its piece, or -1 if it is copied."""
        cuts = self._cuts
        frames = cuts.frames[self._kept]
        stamps, owners = np.array(self._source.index.order)[self._kept], np.full(len(frames), -1)
        reached = np.maximum.accumulate(frames)
        places = np.searchsorted(reached, [piece.frames.start for piece in self._pieces])
        lengths = [len(piece.frames) for piece in self._pieces]
        new = [
            cuts.stamps[p.frames.start + f.order]
            for p, f in zip(self._pieces, self._facts, strict=True)
        ]
        where = np.repeat(places, lengths)
        return (
            np.insert(stamps, where, np.concatenate([stamps[:0], *new])),
            np.insert(owners, where, np.repeat(np.arange(len(lengths)), lengths)),
        )

    def _decoding_times(self, stamps: Array) -> Array:
        """The source's own where they still serve. Else each is that of an earlier frame."""
        own = np.array(self._source.index.decoding[-len(stamps) :])
        whole = len(self._window) == self._cuts.count and self._source.muxer.startswith("mov")
        if whole and len(own) == len(stamps) and (own <= stamps).all() and (np.diff(own) > 0).all():
            return own
        shown, delay = np.sort(stamps), reordering(stamps)
        step = round(1 / self._source.clock.need_rate() / self._source.tick) or 1
        return np.concatenate([shown[0] - step * np.arange(delay, 0, -1), shown])[: len(stamps)]

    def write(self, path: Path, heartbeat: Callable[[], None]) -> None:
        source, request = self._source, self._request
        template = source.path if self._copies else self._pieces[0].path
        try:
            with closing(Muxer(path, request)) as muxer, opened(template) as container:
                old = container.streams[source.stream_index if self._copies else 0]
                assert isinstance(old, VideoStream)
                stream, header = self._stream(muxer, old)
                muxer.start(stream)
                stamps, owners = self._sequence()
                ends = np.r_[
                    self._cuts.stamps,
                    (source.origin + source.clock.need_duration("it")) // source.tick,
                ]
                lengths = ends[np.searchsorted(ends, stamps, "right")] - stamps
                shift = int(
                    (first_frame_at(source, request) - source.origin - request.start) / source.tick
                )
                times = np.c_[
                    stamps + shift, self._decoding_times(stamps) + shift, lengths
                ].tolist()
                ordered = self._packets(container, old, header, owners.tolist())
                for number, (packet, (pts, dts, length)) in enumerate(
                    zip(ordered, times, strict=True)
                ):
                    packet.stream, packet.time_base = stream, source.tick
                    packet.pts, packet.dts = pts, dts
                    packet.duration = packet.duration if pts < shift + ends[0] else length
                    muxer.write(packet)
                    if not number % 1000:
                        heartbeat()
                muxer.finish()
        except OSError:
            raise  # the disk's fault
        except (av.FFmpegError, ValueError, IndexError) as error:
            why = getattr(error, "strerror", None) or error
            raise Unsafe(f"its stream could not be joined: {why}") from error

    def _stream(self, muxer: Muxer, old: VideoStream) -> tuple[VideoStream, Header | None]:
        """The output's stream, and the new pieces' header if their packets need adopting."""
        source, quicktime = self._source, self._request.format.rotates
        stream = muxer.container.add_stream_from_template(old, opaque=True)
        stream.time_base = source.tick
        context, header = stream.codec_context, None
        context.framerate = self._request.rate
        if quicktime and old.container.format.name.startswith("mov"):
            context.codec_tag = old.codec_context.codec_tag
        elif quicktime and context.codec.canonical_name == "hevc":
            context.codec_tag = "hvc1"
        stream.metadata.update({k: v for k, v in old.metadata.items() if k.lower() == "alpha_mode"})
        if self._copies and self._facts:
            new = self._facts[0]
            if new.size != source.first.size:
                raise Unsafe("the encoder cannot write a picture of the source's size")
            if source.header and (header := Header.read(source.codec, new.extradata)):
                context.extradata = bytes(source.header.joined(header))
            elif source.codec not in _SELF_CONTAINED and new.extradata != context.extradata:
                raise Unsafe(f"the source's {source.codec} settings cannot be matched")
        return stream, header

    def _packets(
        self, container: InputContainer, old: VideoStream, header: Header | None, owners: list[int]
    ) -> Iterator[Packet]:
        own = self._source.header
        read = zip(packets(container, [old]), self._kept.tolist(), strict=False)
        copied, last = (packet for packet, kept in read if kept), -1
        for owner in owners:
            if owner < 0:
                packet = next(copied)
                resumes = own and own.hevc and last >= 0
                yield _rewritten(packet, own.resumed(bytes(packet))) if own and resumes else packet
            elif owner != last:
                with opened(self._pieces[owner].path, muxer="mov") as piece:
                    for packet in packets(piece, [piece.streams.video[0]]):
                        if own and header:
                            yield _rewritten(packet, own.adopted(bytes(packet), header))
                        else:
                            yield packet
            last = owner
