"""A Shadertoy as a folder with a file for each tab.

The code does not say what its channels show. A line such as `iChannel0: Buffer A (linear, clamp)`
does, either under the tab's heading in the folder's README.md, or as a comment in the tab.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from vfx.core import files
from vfx.core.errors import TimelineError, brief, located
from vfx.effects.dialects.listing import Listing, file_in_project, project_of, text_of
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.shadertoy import (
    BUFFERS,
    CHANNELS,
    Channel,
    Tab,
    join_tabs,
    unknown_channel,
)
from vfx.effects.dialects.shadertoy_channels import KINDS, ChannelSettings, channel_of
from vfx.effects.dialects.swatches import NAMES, SOURCE, Swatch
from vfx.values.tracks import File

_SUFFIXES = (".glsl", ".frag", ".fs", ".txt")
_TAB = re.compile(r"(?i)(image|common)|buf(?:fer)?[ _-]?([a-d])")
_TABS_NOT_RUN = ("Sound", "Cube A")
# An item of a Markdown list, or a line of either kind of comment.
_CHANNEL_LINE = re.compile(r"(?im)^[ \t/*-]*ichannel(?P<number>[0-3])\**[ \t]*[:=](?P<shown>.*)")
_BEFORE_SETTINGS = re.compile(r"(?i)(?:\s+_?\(|\s*[,(]\s*(?=nearest|linear|mipmap|clamp|repeat))")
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
    is_described = any(map(_descriptions, sections.values()))
    has_buffers = any(name in paths for name in BUFFERS)
    common = paths.get("common")

    def tab(name: str) -> Tab:
        path = paths[name]
        code = text_of(path)
        listing = Listing.of(path, code)
        if common:
            listing = Listing.of(common, text_of(common)) + listing
        lines = _descriptions(code) | _descriptions(sections.get(name, ""))
        channels = {}
        for channel in CHANNELS:
            with located(f"{path}: {channel}"):
                described = _channel(lines.get(channel, ""), path)
            if described:
                channels[channel] = described
            elif is_described and name in sections and channel not in lines:
                channels[channel] = unknown_channel(Swatch("black"))
            elif has_buffers:
                channels[channel] = _unknown_channel(channel, lines.get(channel), path)
            else:
                channels[channel] = unknown_channel(SOURCE if channel == CHANNELS[0] else None)
        return Tab(listing, channels, "" if name == "image" else name)

    program = join_tabs(tab("image"), [tab(name) for name in BUFFERS if name in paths])
    return replace(program, other_files=program.other_files | {readme})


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


def _descriptions(text: str) -> dict[str, str]:
    """What a tab's code, or its section of the README, says of each channel."""
    return {
        CHANNELS[int(line["number"])]: line["shown"].partition("*/")[0].strip()
        for line in _CHANNEL_LINE.finditer(text)
    }


def _unknown_channel(name: str, description: str | None, tab: Path) -> Channel:
    """A channel of a project with buffers, where a guess at what it shows would often be wrong."""
    example = f"in {tab.name}, as in // {name}: Buffer A."
    if description:
        fault = f"is described as {brief(description)}, which vfx does not know."
        return unknown_channel(note=f"{fault} Correct that {example}")
    return unknown_channel(note=f"may be a buffer. Say so {example}")


def _channel(description: str, tab: Path) -> Channel | None:
    """Return the channel for a text such as `Buffer A (linear, clamp)`, or None for other prose."""
    shown, *rest = _BEFORE_SETTINGS.split(description, maxsplit=1)
    words = set(re.findall(r"\w+", "".join(rest).lower()))
    link = _LINK.fullmatch(shown)
    kind = (link["kind"] if link else shown).lower().rstrip(".")
    is_picture = kind == "texture" or bool(_PICTURE.fullmatch(shown)) or "noise" in kind
    filter = min(words & {"nearest", "linear", "mipmap"}, default="")
    wrap = min(words & {"clamp", "repeat"}, default="")
    settings = ChannelSettings(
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
        return Channel(
            settings.sampler(File(str(file_in_project(shown, tab, project_of(tab)).absolute())))
        )
    return None
