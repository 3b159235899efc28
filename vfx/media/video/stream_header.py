"""What a container says about its picture beyond the codec: crop, chroma site, 360°, 3D and HDR.

PyAV can neither read nor set these, but it can copy all of one stream's parameters to another. So
they are read from, and written through, a Matroska header in memory, which spells each one out.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import av
from av.bitstream import BitStreamFilterContext
from av.stream import Stream
from av.video.stream import VideoStream

from vfx.media.planes import CHROMA_SITES

Elements = Mapping[int, bytes]  # the contents of Matroska elements, by their ids

# These are the ids of Matroska elements.
SEGMENT = 0x18538067
_EBML = 0x1A45DFA3
_DOC_TYPE = 0x4282
_CLUSTER = 0x1F43B675
_TRACKS = 0x1654AE6B
_TRACK_ENTRY = 0xAE
_TRACK_NUMBER = 0xD7
_TRACK_TYPE = 0x83
_CODEC_ID = 0x86
_VIDEO = 0xE0
_SIZE = (0xB0, 0xBA)  # width, height
_CROP = (0x54BB, 0x54DD, 0x54AA, 0x54CC)  # top, right, bottom, left
_STEREO_MODE = 0x53B8
_PROJECTION = 0x7670
_PROJECTION_TYPE = 0x7671
_COLOR = 0x55B0
_CHROMA_SITING = (0x55B7, 0x55B8)  # across, down
_HDR = (0x55D0, 0x55BC, 0x55BD)  # mastering display, brightest pixel, brightest frame

_WEBM_STEREO_MODES = (1, 2, 3, 11)  # its muxer refuses the others
_CODEC_IDS = {
    "h264": b"V_MPEG4/ISO/AVC",
    "hevc": b"V_MPEGH/ISO/HEVC",
    "vp8": b"V_VP8",
    "vp9": b"V_VP9",
    "av1": b"V_AV1",
    "prores": b"V_PRORES",
    "ffv1": b"V_FFV1",
    "mjpeg": b"V_MJPEG",
}


class Crop(NamedTuple):
    """The stored pixels on each side of a picture that are not shown."""

    top: int = 0
    right: int = 0
    bottom: int = 0
    left: int = 0

    def applies_to(self, width: int, height: int) -> bool:
        """Return whether it hides some of a picture of this size, but not all."""
        return any(self) and self.left + self.right < width and self.top + self.bottom < height


NO_CROP = Crop()


def read_size(data: bytes, at: int) -> tuple[int | None, int]:
    """Return the Matroska size at this offset, or None if it is unknown, and where it ends."""
    length = 9 - data[at].bit_length()
    all_ones = (1 << 7 * length) - 1
    size = int.from_bytes(data[at : at + length]) & all_ones
    return None if size == all_ones else size, at + length


def _parse(data: bytes) -> dict[int, bytes]:
    elements = {}
    at = 0
    while at < len(data):
        id_length = 9 - data[at].bit_length()
        element_id = int.from_bytes(data[at : at + id_length])
        size, start = read_size(data, at + id_length)
        at = len(data) if size is None else start + size
        elements[element_id] = data[start:at]
    return elements


def _serialize(elements: Elements) -> bytes:
    parts = []
    for element_id, content in elements.items():
        id_length = (element_id.bit_length() + 7) // 8
        parts += [element_id.to_bytes(id_length), b"\1", len(content).to_bytes(7), content]
    return b"".join(parts)


def _number(elements: Elements, element_id: int) -> int:
    return int.from_bytes(elements.get(element_id, b""))


def _copy_parameters(old: Stream, new: Stream) -> None:
    BitStreamFilterContext("null", old, new)


@dataclass(frozen=True)
class StreamHeader:
    """The container's description of a source's picture."""

    video: Elements

    @classmethod
    def of(cls, stream: Stream) -> "StreamHeader":
        file = BytesIO()
        options = {"strict": "experimental"}  # accepts any codec tag
        with suppress(av.FFmpegError, KeyError, IndexError):
            with av.open(file, "w", "matroska", container_options=options) as container:
                # A template would be refused if Matroska had no name for its codec.
                _copy_parameters(stream, container.add_mux_stream("h264"))
                container.start_encoding()
            elements = _parse(file.getvalue())
            for parent in (SEGMENT, _TRACKS, _TRACK_ENTRY, _VIDEO):
                elements = _parse(elements[parent])
            return cls(elements)
        return cls({})

    @property
    def crop(self) -> Crop:
        return Crop(*(_number(self.video, side) for side in _CROP))

    @property
    def chroma_site(self) -> str:
        color = _parse(self.video.get(_COLOR, b""))
        # 1 is on the first pixel, and 2 is half way to the last.
        place = tuple((_number(color, axis) - 1) / 2 for axis in _CHROMA_SITING)
        return next((name for name, known in CHROMA_SITES.items() if known == place), "left")

    def projection(self, muxer: str) -> dict[int, bytes]:
        """Return the elements that make it a 360° or a 3D picture, if it is one."""
        elements = {}
        # A flat projection only turns the picture, which the writer sees to.
        if _number(_parse(self.video.get(_PROJECTION, b"")), _PROJECTION_TYPE):
            elements[_PROJECTION] = self.video[_PROJECTION]
        mode = _number(self.video, _STEREO_MODE)
        if mode and (muxer != "webm" or mode in _WEBM_STEREO_MODES):
            elements[_STEREO_MODE] = self.video[_STEREO_MODE]
        return elements

    def mastering(self) -> dict[int, bytes]:
        """Return the element with HDR's static metadata, if there is any."""
        color = _parse(self.video.get(_COLOR, b""))
        hdr = {each: color[each] for each in _HDR if each in color}
        return {_COLOR: _serialize(hdr)} if hdr else {}


def describe(stream: VideoStream, size: tuple[int, int], crop: Crop, elements: Elements) -> None:
    """Give a new stream a crop and these elements. Call it first: it resets the stream's encoder."""
    context = stream.codec_context
    codec_id = _CODEC_IDS.get(context.codec.canonical_name)
    if not codec_id or not (elements or any(crop)):
        return
    numbers = zip((*_SIZE, *_CROP), (*size, *crop), strict=True)
    video = {element_id: number.to_bytes(4) for element_id, number in numbers} | dict(elements)
    track = {_TRACK_NUMBER: b"\1", _TRACK_TYPE: b"\1", _CODEC_ID: codec_id}
    tracks = {_TRACK_ENTRY: _serialize(track | {_VIDEO: _serialize(video)})}
    segment = {_TRACKS: _serialize(tracks), _CLUSTER: b""}
    header = _serialize({_EBML: _serialize({_DOC_TYPE: b"matroska"}), SEGMENT: _serialize(segment)})
    rate = context.framerate
    # If the source's values are not valid they are left out, and then named as lost.
    with suppress(av.FFmpegError), av.open(BytesIO(header), "r", "matroska") as container:
        _copy_parameters(container.streams[0], stream)
    context.framerate = rate
