"""Naming what a source holds and its finished output lacks, by comparing the two files.

So a loss is reported whatever caused it, even for a tag or side data that vfx has never heard of.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from vfx.core.errors import MediaError, brief
from vfx.media.sink import OutputRequest
from vfx.media.source import NotThisKind
from vfx.media.video import tags
from vfx.media.video.channels import guessed_layout, names_of, places_in
from vfx.media.video.decoding import decoder_for, picture_stream
from vfx.media.video.demux import opened, opened_file, packets
from vfx.media.video.index import has_captions
from vfx.media.video.metadata import lasting_tags, plain_name, track_tags
from vfx.media.video.reading import VideoSource
from vfx.media.video.retiming import Retiming
from vfx.media.video.streams import kind_of, timecode_of, track_name

# Every muxer writes these of a track in its own way, or not at all.
_TRACK_BOOKKEEPING = ("handler_name", "creation_time", "filename", "mimetype")
# These are QuickTime Player's window settings, and entries that FFmpeg knows only by number.
_NOT_A_TAG = re.compile(r"WLOC|LOOP|SelO|AllF|ptv |\[\d+\].*")
_CHOSEN_BY_THE_MUXER = Disposition.default | Disposition.attached_pic


def report_losses(
    path: Path, source: VideoSource, request: OutputRequest, carried: Mapping[int, bool]
) -> None:
    """Warn of each thing that the finished file at `path` lacks.

    `carried` has the source's streams that were given a track, each with whether it got any packet.
    """
    muxer = "matroska" if request.format.muxer == "webm" else request.format.muxer
    if request.pipe:  # of which only the start is kept
        output = opened_file(BytesIO(request.pipe.head), muxer=muxer, all_tags=True)
    else:
        output = opened(path, muxer=muxer, all_tags=True)
    with source.opened(all_tags=True) as old:
        try:
            with output as new:
                lost = [
                    *_lost_from_file(old, new, source, request),
                    *_lost_from_tracks(old, new, carried, request),
                    *_lost_from_picture(new, source, request),
                ]
        except NotThisKind:
            if request.pipe:  # its first fragment is longer than what was kept
                return
            raise MediaError(
                f"The finished {request.format.name} could not be read back. "
                "Check the encoder options, or try another format."
            ) from None
    for what in lost:
        request.diagnostics.warn(f"The output lacks {what}.")


def _lost_tags(wanted: Mapping[str, str], found: Mapping[str, str]) -> str:
    """Name the tags that are found neither by name nor, since containers rename some, by value."""
    names = set(map(plain_name, found))
    lost = {
        plain_name(name): brief(name)
        for name, value in sorted(wanted.items(), reverse=True)
        if value and plain_name(name) not in names and value not in found.values()
        if not _NOT_A_TAG.fullmatch(name)
    }
    if not lost:
        return ""
    return f"the {'tags' if len(lost) > 1 else 'tag'} {', '.join(sorted(lost.values()))}"


def _lost_from_file(
    old: InputContainer, new: InputContainer, source: VideoSource, request: OutputRequest
) -> Iterator[str]:
    if lost := _lost_tags(lasting_tags(old.metadata, request), new.metadata):
        yield lost
    chapters = Retiming.of(source, request).chapters(old.chapters())
    if request.with_tracks and len(new.chapters()) < len(chapters):
        yield "some chapters" if new.chapters() else "the chapters"
    timecode = request.timecode or source.clock.timecode
    if timecode and not timecode_of(new, new.streams.video[0]):
        yield f"the timecode {timecode}"


def _lost_from_tracks(
    old: InputContainer, new: InputContainer, carried: Mapping[int, bool], request: OutputRequest
) -> Iterator[str]:
    streams = [old.streams[index] for index in carried]
    for kind in dict.fromkeys(map(kind_of, streams)):
        wanted = [stream for stream in streams if kind_of(stream) == kind]
        found: Sequence[Stream] = [stream for stream in new.streams if kind_of(stream) == kind]
        if len(found) < len(wanted):  # some muxers leave out a track that is empty
            wanted = [stream for stream in wanted if carried[stream.index]]
        for stream in wanted[len(found) :]:
            yield f"the {track_name(stream)}"
        for before, after in zip(wanted, found, strict=False):
            if lost := list(_lost_from_track(before, after, request)):
                yield f"{' and '.join(lost)} of the {track_name(before)}"


def _lost_from_track(old: Stream, new: Stream, request: OutputRequest) -> Iterator[str]:
    if kind_of(old) == "cover":
        return
    wanted = {
        name: value
        for name, value in track_tags(old, request).items()
        if plain_name(name) not in _TRACK_BOOKKEEPING
    }
    if old.type == "video" or wanted.get("language") == "und":
        wanted.pop("language", None)
    if lost := _lost_tags(wanted, new.metadata):
        yield lost
    for flag in old.disposition & ~new.disposition & ~_CHOSEN_BY_THE_MUXER:
        yield f"the flag {flag.name}"
    if isinstance(old, AudioStream) and isinstance(new, AudioStream):
        names = names_of(old.layout)
        layout = new.layout if names_of(new.layout) else guessed_layout(new.layout)
        if len(names) > 2 and not places_in(layout, names):
            yield f"the channel layout {old.layout.name}"


def _lost_from_picture(
    new: InputContainer, source: VideoSource, request: OutputRequest
) -> Iterator[str]:
    """Name the side data and the captions that are gone. Few sources have any to look for."""
    wanted = source.side_data_names - {tags.CAPTIONS}
    end = request.start + 1 if request.pipe else request.end
    lacks_captions = source.has_captions_between(request.start, end)
    if not wanted and not lacks_captions:
        return
    stream = picture_stream(new, Path(new.name))
    decoder = decoder_for(stream, threaded=False)
    found: set[str] | None = None
    for packet in chain(packets(new, [stream]), [None]):
        if packet is not None and has_captions(packet):
            lacks_captions = False
        if found is None:
            with suppress(av.FFmpegError):  # copied packets may begin inside an open group
                for frame in decoder.decode(packet)[:1]:
                    found = tags.side_data_names(tags.side_data(frame))
        if found is not None and not lacks_captions:
            break
    for name in sorted(wanted - (found or set())):
        yield f"the {name}"
    if lacks_captions:
        yield f"the {tags.CAPTIONS}"
