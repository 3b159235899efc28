"""What a container's streams are, and what a message calls them."""

from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from vfx.values.times import Timecode


def codec_name(stream: Stream) -> str:
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    return getattr(stream, "name", None) or "unknown codec"


def kind_of(stream: Stream) -> str:
    """Return a stream's type, which is "cover" for cover art."""
    return "cover" if stream.disposition & Disposition.attached_pic else stream.type


def track_name(stream: Stream) -> str:
    if kind_of(stream) == "cover":
        return "cover art"
    if stream.type == "attachment":
        return f"attachment {stream.metadata.get('filename', stream.index)}"
    details = [codec_name(stream)]
    if stream.language and stream.language != "und":
        details.append(stream.language)
    return f"{stream.type} track {stream.index} ({', '.join(details)})"


def timecode_of(container: InputContainer, video: VideoStream) -> Timecode | None:
    """Return the first frame's timecode, from the picture's tags, the file's or any track's."""
    track_tags = [stream.metadata for stream in container.streams]
    for metadata in (video.metadata, container.metadata, *track_tags):
        for name, value in metadata.items():
            if name.lower() == "timecode":
                return Timecode.read(value)
    return None
