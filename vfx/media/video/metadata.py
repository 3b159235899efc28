"""Carrying a video's tags and timecode to the output."""

import re
from collections.abc import Mapping

from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from vfx.core.errors import VfxError
from vfx.media.sink import OutputRequest
from vfx.media.video.location import is_private_tag

# These describe the old file's encoding, or are written afresh, so they are not copied.
_STALE = re.compile(
    r"(encoder|encoder_options|duration|bps|number_of_(frames|bytes)|_statistics_\w+|software"
    r"|alpha_mode|stereo_mode|rotate|timecode|vendor_id|major_brand|minor_version"
    r"|compatible_brands|itunsmpb)(-\w{3})?",
    re.IGNORECASE,
)
_MOV_TAGS = {
    *("title", "artist", "album", "date", "comment", "genre", "copyright", "creation_time"),
    "location",
}
# FFmpeg writes only these in the way that all players read.
_STANDARD_TAGS = {
    "mov": _MOV_TAGS | {"make", "model"},
    "mp4": {
        *_MOV_TAGS,
        *("album_artist", "composer", "grouping", "lyrics", "description", "synopsis", "show"),
        *("episode_id", "network", "keywords", "track", "disc", "compilation"),
    },
}


# ISO 639-2 has two codes for these languages, and FFmpeg finds QuickTime's number by only one.
_MOV_LANGUAGES = {
    "fre": "fra",
    "deu": "ger",
    "nld": "dut",
    "ell": "gre",
    "isl": "ice",
    "zho": "chi",
}


def plain_name(name: str) -> str:
    """Return a tag's name as every container would give it, with no language at its end."""
    return re.sub(r"-[a-z]{3}$", "", name.lower()).replace(" ", "_")


def lasting_tags(tags: Mapping[str, str], request: OutputRequest) -> dict[str, str]:
    """Return the tags that belong in the output."""
    kept = {}
    for name, value in tags.items():
        if _STALE.fullmatch(name):
            continue
        if request.keep_location or not is_private_tag(name, value):
            kept[name] = value
        else:
            note_location_dropped(request)
    return kept


def note_location_dropped(request: OutputRequest) -> None:
    request.diagnostics.note(
        "The GPS position or serial numbers were dropped. --keep-location keeps them."
    )


def track_tags(stream: Stream, request: OutputRequest) -> dict[str, str]:
    """Return the tags of a track that belong in the output."""
    tags = lasting_tags(stream.metadata, request)
    # FFmpeg reads an MP4 track's title as "name", but writes it everywhere from "title".
    if "name" in tags and "title" not in tags:
        tags["title"] = tags.pop("name")
    if request.format.muxer == "mov" and tags.get("language") in _MOV_LANGUAGES:
        tags["language"] = _MOV_LANGUAGES[tags["language"]]
    return tags


def copy_stream_tags(old: Stream, new: Stream, request: OutputRequest) -> None:
    new.metadata.update(track_tags(old, request))
    new.disposition = old.disposition


def copy_file_tags(source: InputContainer, output: OutputContainer, request: OutputRequest) -> None:
    """Copy the tags of the file as a whole. The output must have all of its streams already."""
    tags = lasting_tags(source.metadata, request)
    output.metadata.update(tags)
    standard = _STANDARD_TAGS.get(request.format.muxer)
    # FFmpeg writes either freely named tags or cover art, but not both.
    has_cover = any(stream.disposition & Disposition.attached_pic for stream in output.streams)
    if standard and not has_cover and not standard.issuperset(map(plain_name, tags)):
        output.container_options["movflags"] += "+use_metadata_tags"


def write_timecode(video: Stream, request: OutputRequest) -> None:
    """Tag the output's picture with the timecode of its first frame."""
    clock = request.source.clock
    timecode = request.timecode or clock.timecode
    if not timecode or not clock.rate:
        return
    frames_a_second = round(request.rate)
    if request.start or request.rate != clock.rate:
        try:
            timecode = timecode.plus(int(clock.frame_at(request.start)), clock.rate)
        except VfxError:
            return  # it does not fit the frame rate, and will be named as lost
        frames = timecode.frames * frames_a_second // max(round(clock.rate), 1)
        drop = timecode.drop and frames_a_second % 30 == 0
        timecode = timecode._replace(frames=frames, drop=drop)
    video.metadata["timecode"] = str(timecode)
