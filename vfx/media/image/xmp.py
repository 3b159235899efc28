"""Taking properties out of XMP packets."""

import re
from collections.abc import Callable
from typing import Any
from xml.parsers import expat

# Properties that describe or hold something other than the main picture: a motion photo's video,
# a gain map, a depth map, an extended packet or a thumbnail.
_POINTER_NAMESPACES = re.compile(
    r"ns\.google\.com/photos/(1\.0/(container|depthmap|image|audio)|dd)/|ns\.adobe\.com/xmp/note/"
    r"|ns\.adobe\.com/hdr-gain-map/|ns\.apple\.com/(HDRGainMap|pixeldatainfo)/"
)
_POINTER_NAMES = re.compile(r"MicroVideo|MotionPhoto|Thumbnails")
_EMPTY = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
_DECLARATION = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']([^"']*)""")


def as_text(packet: bytes) -> str:
    """Return a packet for searching. Without its zeros, UTF-16 reads as ASCII."""
    return packet.replace(b"\0", b"").decode(errors="replace")


def _trimmed(packet: bytes) -> bytes:
    is_utf8 = b"\0" not in packet[:4]
    return packet.strip(b"\0 \r\n\t") if is_utf8 else packet


def check(packet: bytes) -> None:
    """Raise ValueError if a packet is not XML, and so could not be cleared of private data."""
    if "<!DOCTYPE" in as_text(packet):  # its entities could expand without bound
        raise ValueError("XMP has no document type")
    try:
        expat.ParserCreate().Parse(_trimmed(packet), True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from error


def without(packet: bytes, is_unwanted: Callable[[str, str], bool]) -> bytes:
    """Return a checked packet without each property whose prefixed name and text are unwanted."""
    from xml.dom import expatbuilder

    # Prefixes are taken as they are, since some writers forget to declare them.
    document = expatbuilder.parseString(_trimmed(packet), namespaces=False)
    try:
        if not _prune(document, is_unwanted):
            return packet
        return "".join(node.toxml() for node in document.childNodes).encode()
    except RecursionError:
        return _EMPTY


def _prune(parent: Any, is_unwanted: Callable[[str, str], bool]) -> bool:
    """Remove the unwanted elements and attributes below a node, and return whether it had any."""
    pruned = False
    for node in list(parent.childNodes):
        if node.nodeType != node.ELEMENT_NODE:
            continue
        text = "".join(getattr(child, "data", "") for child in node.childNodes)
        if is_unwanted(node.tagName, text):
            parent.removeChild(node)
            pruned = True
            continue
        for name, value in node.attributes.items():
            if is_unwanted(name, value):
                node.removeAttribute(name)
                pruned = True
        pruned |= _prune(node, is_unwanted)
    return pruned


def without_pointers(packet: bytes) -> bytes:
    """Return a packet that refers to nothing but the main picture."""
    text = as_text(packet)
    prefixes = {
        prefix for prefix, uri in _DECLARATION.findall(text) if _POINTER_NAMESPACES.search(uri)
    }
    if not (prefixes or _POINTER_NAMES.search(text)):
        return packet

    def is_pointer(name: str, _text: str) -> bool:
        prefix, _, local_name = name.rpartition(":")
        if prefix == "xmlns":
            return local_name in prefixes
        return prefix in prefixes or bool(_POINTER_NAMES.match(local_name))

    return without(packet, is_pointer)


def is_minor(packet: bytes) -> bool:
    """Whether it has no property but those in which a program records itself and the file."""
    names = re.findall(rb"(?:<|\s)([\w.-]+:[\w.-]+)(?=\s*=|[\s/>])", packet)
    automatic = re.compile(
        rb"(x|rdf|xml|xmlns|xmpMM|xapMM|stEvt|stRef|GIMP):|(xmp|xap):(CreatorTool|\w+Date)$"
        rb"|dc:[Ff]ormat$|photoshop:(ColorMode|ICCProfile|History)$"
        rb"|tiff:(Orientation|\w*Resolution\w*)$|exif:(Pixel\w+|ColorSpace)$"
    )
    return bool(names) and all(automatic.match(name) for name in names)


def upright(packet: bytes) -> bytes:
    """Return the packet for a picture whose orientation has been applied."""
    return re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", packet)


def orientation(packet: bytes) -> int:
    found = re.search(rb"""tiff:Orientation(?:=["']|>)(\d)""", packet)
    return int(found[1]) if found else 1
