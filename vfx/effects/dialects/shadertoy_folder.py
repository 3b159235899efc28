"""A Shadertoy as a folder with a file for each tab.

The code does not say what its channels show. A line such as `iChannel0: Buffer A (linear, clamp)`
does, either under the tab's heading in the folder's README.md, or as a comment in the tab.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from vfx.core import files
from vfx.core.errors import TimelineError, located
from vfx.effects.dialects.listing import Listing, project_of, text_of, within
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.shadertoy import BUFFERS, CHANNELS, Channel, Tab, unknown_channel, whole
from vfx.effects.dialects.shadertoy_channels import KINDS, Settings, channel_of
from vfx.effects.dialects.swatches import NAMES, Swatch
from vfx.values.tracks import File

_SUFFIXES = (".glsl", ".frag", ".fs", ".txt")
_TAB = re.compile(r"(?i)(image|common)|buf(?:fer)?[ _-]?([a-d])")
_TABS_NOT_RUN = ("Sound", "Cube A")
_CHANNEL_LINE = r"[ \t*-]*ichannel(?P<number>[0-3])\**[ \t]*[:=][ \t]*(?P<shown>.*)"
_LINK = re.compile(r"\[(?P<kind>\w+)\]\((?P<address>[^)]*)\)")
_PICTURE = re.compile(r"(?i).+\.(png|jpe?g|webp|gif|bmp|tiff?|exr|mp4|webm|mov|mkv|ogv)")


def _tab_named(name: str) -> str:
    """Return image, common or one of BUFFERS, for a name such as `Buf A`; else nothing."""
    found = _TAB.fullmatch(name.strip())
    return (found[1] or f"buffer_{found[2]}").lower() if found else ""


def is_image_of_several(path: Path) -> bool:
    """Whether a file is the Image tab of a project that has buffers."""
    return _tab_named(path.stem) == "image" and any(
        tab in BUFFERS for tab, _ in tabs_in(path.parent)
    )


def tabs_in(folder: Path) -> list[tuple[str, Path]]:
    with files.reading(folder):
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
    return [(tab, path) for path in paths if (tab := _tab_named(path.stem))]


def read(folder: Path) -> Program:
    paths: dict[str, Path] = {}
    for name, path in tabs_in(folder):
        if paths.setdefault(name, path) != path:
            raise TimelineError(f"{paths[name]} and {path.name} are the same tab. Keep one.")
    if "image" not in paths:
        raise TimelineError(f"{folder} has no Image.glsl, so it is no Shadertoy. Name a file.")
    readme = folder / "README.md"
    sections = _sections(text_of(readme)) if os.path.isfile(readme) else {}
    is_described = any(_channel_lines(each, "") for each in sections.values())
    has_buffers = any(name in paths for name in BUFFERS)
    common = paths.get("common")

    def tab(name: str) -> Tab:
        path = paths[name]
        code = text_of(path)
        listing = Listing.of(path, code)
        if common:
            listing = Listing.of(common, text_of(common)) + listing
        lines = _channel_lines(code, "//+") | _channel_lines(sections.get(name, ""), "")
        channels = {}
        for channel in CHANNELS:
            with located(f"{path}: {channel}"):
                described = _channel(lines.get(channel, ""), path)
            if described:
                channels[channel] = described
            elif is_described and name in sections and channel not in lines:
                channels[channel] = unknown_channel(Swatch("black"))
            elif has_buffers:
                note = f"may be a buffer. Say so in {path.name}, as in // {channel}: Buffer A."
                channels[channel] = unknown_channel(note=note)
            else:
                is_first = channel == CHANNELS[0]
                channels[channel] = unknown_channel(Swatch("source") if is_first else None)
        return Tab(listing, channels, "" if name == "image" else name)

    program = whole(tab("image"), [tab(name) for name in BUFFERS if name in paths])
    return replace(program, others=program.others | {readme})


def _sections(markdown: str) -> dict[str, str]:
    """The text after each heading that names a tab, as far as the next such heading."""
    sections: dict[str, str] = {}
    tab = ""
    for line in markdown.splitlines(keepends=True):
        if line.startswith("#"):
            heading = line.strip("# \t\n")
            tab = heading if heading in _TABS_NOT_RUN else _tab_named(heading) or tab
        elif tab:
            sections[tab] = sections.get(tab, "") + line
    return sections


def _channel_lines(text: str, lead: str) -> dict[str, str]:
    """What is said of each channel, in the lines that begin with the pattern `lead`."""
    lines = re.finditer(rf"(?im)^[ \t]*{lead}{_CHANNEL_LINE}", text)
    return {CHANNELS[int(line["number"])]: line["shown"].strip() for line in lines}


def _channel(description: str, tab: Path) -> Channel | None:
    """Return the channel for a text such as `Buffer A (linear, clamp)`, or None for other prose."""
    shown, *brackets = re.split(r"\s+_?\(", description, maxsplit=1)
    words = set(re.findall(r"\w+", "".join(brackets).lower()))
    link = _LINK.fullmatch(shown)
    kind = (link["kind"] if link else shown).lower().rstrip(".")
    is_picture = kind == "texture" or bool(_PICTURE.fullmatch(shown)) or "noise" in kind
    filter = min(words & {"nearest", "linear", "mipmap"}, default="")
    wrap = min(words & {"clamp", "repeat"}, default="")
    settings = Settings(
        filter or ("mipmap" if is_picture else "linear"),
        wrap or ("repeat" if is_picture else "clamp"),
        # A README lists every setting, so there a channel that is not vflipped is unflipped.
        vflip="vflipped" in words if description.endswith(")_") else "unflipped" not in words,
    )
    if _tab_named(kind) in BUFFERS:
        return Channel(settings._replace(vflip=True).sampler(Swatch(_tab_named(kind))))
    if kind in KINDS:
        return channel_of(kind, link["address"] if link else "", settings, tab.parent)
    if kind in NAMES:
        return Channel(settings.sampler(Swatch(kind)))
    if _PICTURE.fullmatch(shown):
        return Channel(settings.sampler(File(str(within(shown, tab, project_of(tab)).absolute()))))
    return None
