"""Joining newly encoded pieces, and the source's own packets between them, into one file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from vfx.core.color import Array
from vfx.core.errors import UnsafeSplice
from vfx.core.files import changed_while_read
from vfx.media.sink import OutputRequest
from vfx.media.splice.cuts import Cuts, reorder_depth
from vfx.media.video.demux import Packet, is_quicktime, opened, packets
from vfx.media.video.muxing import PIECE_TAG, Muxer, source_version
from vfx.media.video.nal import DecoderConfig
from vfx.media.video.reading import VideoSource
from vfx.media.video.retiming import Retiming

_SELF_CONTAINED = ("vp9", "av1", "prores", "mjpeg", "dnxhd")  # each keyframe says all it needs
_COPIED = -1  # stands for a piece's number where a packet comes from the source


class Piece(NamedTuple):
    """A range of the source's frames, and the file that holds them newly encoded."""

    frames: range
    path: Path


class _PieceInfo(NamedTuple):
    """What must be known of a piece before anything is written."""

    packet_frames: Array  # each packet's frame, counted from the piece's first
    extradata: bytes | None
    size: tuple[int, int]


def _inspect(piece: Piece, source: VideoSource) -> _PieceInfo:
    with opened(piece.path, muxer="mov") as container:
        # Each worker of a cluster opens the source for itself.
        tags = {name.lower(): value for name, value in container.metadata.items()}
        if tags.get(PIECE_TAG) != source_version(source):
            raise changed_while_read(source.path)
        stream = container.streams.video[0]
        pts = np.array([packet.pts for packet in packets(container, [stream])])
        if len(pts) != len(piece.frames):
            raise UnsafeSplice(f"a piece has {len(pts)} frames where {len(piece.frames)} were due")
        context = stream.codec_context
        ranks = pts.argsort().argsort()
        return _PieceInfo(ranks, context.extradata, (context.width, context.height))


def _with_data(packet: Packet, data: bytes) -> Packet:
    new = Packet(len(data))
    new.update(data)
    new.is_keyframe = packet.is_keyframe
    return new


class Splice:
    """Writes the frames in `window`: from `pieces`, which are in order, or else from the source."""

    def __init__(
        self, request: OutputRequest, cuts: Cuts, window: range, pieces: Sequence[Piece]
    ) -> None:
        self._request = request
        self._cuts = cuts
        self.source = cuts.source
        self.window = window
        self.pieces = pieces
        self.frames_copied = len(window) - sum(len(piece.frames) for piece in pieces)
        self._infos = [_inspect(piece, self.source) for piece in pieces]
        if len({info.extradata for info in self._infos}) > 1:
            raise UnsafeSplice("its pieces came out with different headers")
        self._is_copied = self._copied_packets()

    def _copied_packets(self) -> Array:
        """Return for each of the source's packets whether it is copied."""
        copied_frames = np.zeros(self._cuts.count, bool)
        copied_frames[self.window.start : self.window.stop] = True
        for piece in self.pieces:
            copied_frames[piece.frames.start : piece.frames.stop] = False
        # Hidden packets before the first frame go with it, and those after the last are dropped.
        with_hidden = np.concatenate([copied_frames[:1], copied_frames, [False]])
        return np.asarray(with_hidden[self._cuts.packet_frames + 1])

    def _packet_order(self) -> tuple[Array, Array]:
        """Return the pts of each packet to write, and the number of the piece that it is from."""
        cuts = self._cuts
        copied_pts = np.array(self.source.index.packet_pts)[self._is_copied]
        latest_frame = np.maximum.accumulate(cuts.packet_frames[self._is_copied])
        places = np.searchsorted(latest_frame, [piece.frames.start for piece in self.pieces])
        lengths = [len(piece.frames) for piece in self.pieces]
        new_pts = [np.empty(0, np.int64)]
        for piece, info in zip(self.pieces, self._infos, strict=True):
            new_pts.append(cuts.frame_pts[piece.frames.start + info.packet_frames])
        where = np.repeat(places, lengths)
        piece_numbers = np.repeat(np.arange(len(lengths)), lengths)
        return (
            np.insert(copied_pts, where, np.concatenate(new_pts)),
            np.insert(np.full(len(copied_pts), _COPIED), where, piece_numbers),
        )

    def _decoding_times(self, pts: Array) -> Array:
        """Return the source's own dts where they still serve, or else earlier frames' pts."""
        source = self.source
        own = np.array(source.index.packet_dts[-len(pts) :])
        is_whole = len(self.window) == self._cuts.count and len(own) == len(pts)
        has_dts = source.is_quicktime
        if is_whole and has_dts and (own <= pts).all() and (np.diff(own) > 0).all():
            return own
        shown = np.sort(pts)
        frame_length = round(1 / source.clock.need_rate() / source.tick) or 1
        before_the_first = shown[0] - frame_length * np.arange(reorder_depth(pts), 0, -1)
        return np.concatenate([before_the_first, shown])[: len(pts)]

    def _durations(self, pts: Array) -> Array:
        source = self.source
        end = (source.origin + source.clock.need_duration("it")) // source.tick
        boundaries = np.append(self._cuts.frame_pts, end)
        return np.asarray(boundaries[np.searchsorted(boundaries, pts, "right")] - pts)

    def write(self, path: Path, heartbeat: Callable[[], None]) -> None:
        template = self.source.path if self.frames_copied else self.pieces[0].path
        try:
            with closing(Muxer(path, self._request)) as muxer, opened(template) as container:
                old = container.streams[self.source.stream_index if self.frames_copied else 0]
                assert isinstance(old, VideoStream)
                stream = self._add_stream(muxer, old)
                muxer.start(stream)
                for number, packet in enumerate(self._timed_packets(container, old)):
                    packet.stream = stream
                    muxer.write(packet)
                    if number % 1000 == 0:
                        heartbeat()
                muxer.finish()
        except OSError:
            raise  # the disk's fault
        except (av.FFmpegError, ValueError, IndexError) as error:
            why = getattr(error, "strerror", None) or error
            raise UnsafeSplice(f"its stream could not be joined: {why}") from error

    def _piece_config(self) -> DecoderConfig | None:
        """Return the pieces' configuration, if their parameter sets must join those of the source."""
        if not (self.frames_copied and self._infos and self.source.config):
            return None
        return DecoderConfig.read(self.source.codec, self._infos[0].extradata)

    def _add_stream(self, muxer: Muxer, old: VideoStream) -> VideoStream:
        source = self.source
        stream = muxer.container.add_stream_from_template(old, opaque=True)
        stream.time_base = source.tick
        context = stream.codec_context
        context.framerate = self._request.rate
        if self._request.format.is_quicktime:
            if is_quicktime(old.container):
                context.codec_tag = old.codec_context.codec_tag
            elif context.codec.canonical_name == "hevc":
                context.codec_tag = "hvc1"
        for name, value in old.metadata.items():
            if name.lower() == "alpha_mode":
                stream.metadata[name] = value
        if self.frames_copied and self._infos:
            new = self._infos[0]
            if new.size != source.stored_size:
                raise UnsafeSplice("the encoder cannot write a picture of the source's size")
            if source.config and (config := self._piece_config()):
                context.extradata = bytes(source.config.joined(config))
            elif source.codec not in _SELF_CONTAINED and new.extradata != context.extradata:
                raise UnsafeSplice(f"the source's {source.codec} settings cannot be matched")
        return stream

    def _timed_packets(self, container: InputContainer, old: VideoStream) -> Iterator[Packet]:
        """Yield the output's packets, with their times on its clock."""
        tick = self.source.tick
        offset = int(Retiming.of(self.source, self._request).offset / tick)
        first_shown = int(self._cuts.frame_pts[0])
        all_pts, piece_numbers = self._packet_order()
        timings = np.column_stack(
            [all_pts, self._decoding_times(all_pts), self._durations(all_pts)]
        )
        ordered = self._packets(container, old, piece_numbers.tolist())
        for packet, (pts, dts, duration) in zip(ordered, timings.tolist(), strict=True):
            packet.time_base = tick
            packet.pts = pts + offset
            packet.dts = dts + offset
            if pts >= first_shown:
                packet.duration = duration
            yield packet

    def _packets(
        self, container: InputContainer, old: VideoStream, piece_numbers: list[int]
    ) -> Iterator[Packet]:
        config = self.source.config
        copied = compress(packets(container, [old]), self._is_copied.tolist())
        follows_a_piece = False
        for number, run in groupby(piece_numbers):
            if number != _COPIED:
                yield from self._piece_packets(self.pieces[number])
                follows_a_piece = True
                continue
            for _, packet in zip(run, copied, strict=False):
                if follows_a_piece and config and config.hevc:
                    packet = _with_data(packet, config.with_broken_link(bytes(packet)))
                follows_a_piece = False
                yield packet

    def _piece_packets(self, piece: Piece) -> Iterator[Packet]:
        source_config = self.source.config
        piece_config = self._piece_config()
        with opened(piece.path, muxer="mov") as container:
            for packet in packets(container, [container.streams.video[0]]):
                if source_config and piece_config:
                    yield _with_data(packet, source_config.renumbered(bytes(packet), piece_config))
                else:
                    yield packet
