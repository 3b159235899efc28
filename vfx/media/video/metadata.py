"""Carrying a video's tags, chapters and timecode to the output."""

import re

from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from vfx.core.errors import VfxError
from vfx.media.sink import Request
from vfx.media.video.retiming import Retiming

# These describe the old file's encoding, and would be false of the new one.
_STALE = re.compile(
    r"encoder|duration|bps|number_of_|_statistics|alpha_mode|rotate$|timecode$|vendor_id"
    r"|major_brand|minor_version|compatible_brands",
    re.IGNORECASE,
)
_MP4_TAGS = {
    *("title", "artist", "album_artist", "composer", "album", "date", "comment", "genre"),
    *("copyright", "grouping", "lyrics", "description", "synopsis", "show", "episode_id"),
    *("network", "keywords", "track", "disc", "compilation", "creation_time", "location"),
}


def warn_of_loss(request: Request, what: str) -> None:
    request.diagnostics.warn(f"{request.format.name} cannot carry {what}.")


def _lasting_tags(tags: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in tags.items() if not _STALE.match(name)}


def copy_stream_tags(old: Stream, new: Stream) -> None:
    new.metadata.update(_lasting_tags(old.metadata))
    new.disposition = old.disposition


def copy_file_tags(source: InputContainer, output: OutputContainer, request: Request) -> None:
    """Copy the tags of the file as a whole. The output must have all of its streams already."""
    tags = _lasting_tags(source.metadata)
    output.metadata.update(tags)
    unusual = sorted(
        name for name in tags if name.lower() not in _MP4_TAGS and not name.startswith("location-")
    )
    if request.format.rotates and unusual:
        # FFmpeg writes either freely named tags or cover art, but not both.
        if any(stream.disposition & Disposition.attached_pic for stream in output.streams):
            warn_of_loss(request, f"the tags {', '.join(unusual)}")
        else:
            output.container_options["movflags"] += "+use_metadata_tags"
    elif request.format.muxer == "mpegts" and tags:
        warn_of_loss(request, f"the tags {', '.join(tags)}")


def copy_chapters(
    source: InputContainer, output: OutputContainer, retiming: Retiming, request: Request
) -> None:
    chapters = retiming.chapters(source.chapters())
    if chapters and request.format.muxer in ("avi", "mpegts"):
        warn_of_loss(request, "the chapters")
    elif chapters:
        output.set_chapters(chapters)


def write_timecode(video: Stream, request: Request) -> None:
    """Tag the output's picture with the timecode of its first frame."""
    clock = request.source.clock
    timecode = request.timecode or clock.timecode
    if not timecode or not clock.rate:
        return
    if request.format.muxer in ("avi", "mpegts"):
        warn_of_loss(request, "the timecode")
        return
    try:
        first = timecode.plus(int(clock.frame_at(request.start)), clock.rate)
    except VfxError:
        warn_of_loss(request, f"the timecode {timecode}, which does not fit the frame rate")
        return
    rate = request.rate
    frames = first.frames * round(rate) // round(clock.rate)
    drop = first.drop and rate.denominator == 1001 and round(rate) % 30 == 0
    video.metadata["timecode"] = str(first._replace(frames=frames, drop=drop))
