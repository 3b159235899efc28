"""Recognising GPS positions and serial numbers in a video's tags and tracks."""

import re
from io import BytesIO

from av.stream import Stream

from vfx.media import private_text

# In a picture a "location" is the name of a place, but in a video it holds coordinates.
_VIDEO_TAG_NAME = (
    r"(?<!al)(?<!re)location|iso_?6709|(camera|device|lens|body)[._ -]?(identifier|id\b|uu?id)"
    r"|(?<![a-z])(xyz|geo|sn|casn|muid|umid|imei)(?![a-z])"
)
_TAG_NAME = re.compile(
    f"{private_text.POSITION_NAME}|{private_text.SERIAL_NAME}|{_VIDEO_TAG_NAME}", re.IGNORECASE
)
_TAG_VALUE = re.compile(f"{private_text.POSITION_TEXT}|{private_text.SERIAL_TEXT}", re.IGNORECASE)
POSITION = re.compile(private_text.LOGGED_POSITION.encode(), re.IGNORECASE)
# These are the telemetry tracks of GoPro, of DJI, and of Android and 360° cameras.
_TELEMETRY_HANDLER = re.compile(
    r"GoPro MET|DJI[ .]?(meta|dbgi)|CameraMetadataMotion|camm|\bgps", re.I
)
_TRACK_LOGS = (".gpx", ".kml", ".kmz", ".nmea", ".tcx", ".fit")


def is_private_tag(name: str, value: str) -> bool:
    """Return whether a tag holds a position or a serial number."""
    return bool(_TAG_NAME.search(name) or _TAG_VALUE.search(value))


def is_telemetry(stream: Stream) -> bool:
    """Return whether a stream's tags show it to be of a kind that logs positions."""
    if stream.type == "attachment":
        return stream.metadata.get("filename", "").lower().endswith(_TRACK_LOGS)
    handler = stream.metadata.get("handler_name", "")
    return stream.type not in ("video", "audio") and bool(_TELEMETRY_HANDLER.search(handler))


def public_cover(picture: bytes) -> bytes:
    """Return cover art as it is or, if its metadata is private, with none but its pixels."""
    from vfx.media.image import contents, privacy, scanning

    file = BytesIO(picture)
    format = scanning.identify(file, "")
    if format not in ("JPEG", "PNG"):
        return picture
    found = scanning.scan(file, format)
    _, private_kinds = privacy.without_location(found.blocks)
    return contents.join(file, found.extents) if private_kinds else picture


def is_in_camera_data(sei: bytes) -> bool:
    """Return whether a camcorder's record inside an H.264 frame (MDPM) holds a position."""
    _, marker, records = sei.partition(b"MDPM")
    if not marker or not records:
        return False
    count = records[0]
    tags = records[1::5][:count]  # each record is a tag and four bytes
    latitude = 0xB2
    return latitude in tags
