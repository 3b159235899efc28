"""Shadertoy's JSON, as its Export button, a profile's "export all" and its API write it."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vfx.core import files, limits
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects.dialects.listing import Listing, cleaned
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
from vfx.effects.dialects.swatches import Swatch
from vfx.values import text

# The site's own pages give each buffer the first kind of id, and its API the second.
_BUFFER_OF_ID = {
    **dict(zip(("4dXGR8", "XsXGR8", "4sXGR8", "XdfGR8"), BUFFERS, strict=True)),
    **dict(zip(("257", "258", "259", "260"), BUFFERS, strict=True)),
}
_Entry = Mapping[str, Any]


def read(path: Path, title: str) -> Program:
    """Read an export. `title` is the name or the id of one of its shaders, if it has several."""
    document = _parse(path)
    try:
        with located(str(path)):
            return _program_of(_chosen(_shaders_in(document), title), path)
    except KeyError as error:
        raise TimelineError(f"{path}: an entry has no {error}. Export the shader again.") from None
    except (TypeError, AttributeError, ValueError, IndexError, OverflowError):
        raise TimelineError(f"{path}: an entry is malformed. Export the shader again.") from None


def _parse(path: Path) -> Any:
    try:
        return json.loads(files.read_text(path, limits.TABLE_BYTES, "replace"), strict=False)
    except json.JSONDecodeError as error:
        raise TimelineError(f"{path}:{error.lineno}: it is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise TimelineError(f"{path}: it nests too deeply, or a number is too long.") from None


def _shaders_in(document: Any) -> list[_Entry]:
    if isinstance(document, Mapping):
        document = document.get("Shader") or document.get("shaders") or document
    entries = document if isinstance(document, list) else [document]
    entries = [each.get("Shader", each) for each in entries if isinstance(each, Mapping)]
    shaders = [each for each in entries if "renderpass" in each]
    if not shaders:
        raise TimelineError(
            "it has no renderpass, so it is no Shadertoy export. For a timeline, use --timeline."
        )
    return shaders


def _chosen(shaders: list[_Entry], title: str) -> _Entry:
    if len(shaders) == 1 and not title:
        return shaders[0]
    infos = [each.get("info") or {} for each in shaders]
    names = [str(info.get("name", "")) for info in infos]
    if not title:
        raise TimelineError(
            f'it holds {len(shaders)} shaders. Choose one by its name or id: title="{names[0]}".'
        )
    matches = [
        shader
        for shader, info, name in zip(shaders, infos, names, strict=True)
        if title == info.get("id") or text.tidy(title) == text.tidy(name)
    ]
    if not matches:
        raise TimelineError(f"it has no shader called {brief(title)}. {nearest(title, names)}")
    if len(matches) > 1:
        ids = ", ".join(str(each["info"].get("id")) for each in matches)
        raise TimelineError(f"several of its shaders are called {brief(title)}. Give an id: {ids}.")
    return matches[0]


def _program_of(shader: _Entry, path: Path) -> Program:
    passes = shader["renderpass"]
    limits.check_count(len(passes), limits.PASSES, "passes")
    common = [_listing(each, "Common", path) for each in passes if each["type"] == "common"]

    def tab(entry: _Entry, buffer: str = "") -> Tab:
        listing = _listing(entry, buffer.replace("_", " ").title() or "Image", path)
        for each in reversed(common):
            listing = each + listing
        channels = dict.fromkeys(CHANNELS, unknown_channel(Swatch("black")))
        for each in entry.get("inputs") or ():
            channels[CHANNELS[int(each["channel"])]] = _channel(each, path.parent)
        return Tab(listing, channels, buffer)

    images = [tab(each) for each in passes if each["type"] == "image"]
    if not images:
        raise TimelineError("it has no Image tab, so there is nothing to draw.")
    buffers = [tab(each, _buffer_drawn_by(each)) for each in passes if each["type"] == "buffer"]
    has_sound_tab = any(each["type"] == "sound" for each in passes)
    info = shader.get("info") or {}
    credit = f"{info['name']}, by {info['username']}." if {"name", "username"} <= {*info} else ""
    return replace(
        join_tabs(images[0], buffers),
        about=" ".join(credit.split()),
        notes=("its Sound tab is not played.",) if has_sound_tab else (),
    )


def _listing(entry: _Entry, tab_name: str, path: Path) -> Listing:
    """A tab's code, whose lines are reported as in `toy.json, Buffer A:12`."""
    place = path.with_name(f"{path.name}, {tab_name}")
    listing = Listing.of(place, cleaned(entry["code"]))
    return replace(listing, files=listing.files - {place} | {path})


def _buffer_drawn_by(entry: _Entry) -> str:
    ids = [str(output["id"]) for output in entry.get("outputs") or ()]
    if ids and ids[0] in _BUFFER_OF_ID:
        return _BUFFER_OF_ID[ids[0]]
    return BUFFERS["ABCD".index(entry["name"][-1])]


def _channel(entry: _Entry, folder: Path) -> Channel:
    kind = entry.get("ctype") or entry["type"]
    address = entry.get("filepath") or entry.get("src") or ""
    sampler = entry.get("sampler") or {}
    settings = ChannelSettings(
        sampler.get("filter", "mipmap" if kind == "texture" else "linear"),
        sampler.get("wrap", "repeat" if kind == "texture" else "clamp"),
        vflip=str(sampler.get("vflip", True)).lower() == "true",
    )
    if kind == "buffer":
        numbered = re.search(r"buffer0([0-3])", address)
        buffer = BUFFERS[int(numbered[1])] if numbered else _BUFFER_OF_ID[str(entry["id"])]
        return Channel(settings._replace(vflip=True).sampler(Swatch(buffer)))
    if kind == "cubemap" and "cubemap00" in address:
        note = "is its Cube A tab, which vfx does not run."
        return Channel(settings.sampler(None, note), "samplerCube")
    if kind not in KINDS:
        raise TimelineError(f"{brief(kind)} is not a kind of channel. {nearest(kind, KINDS)}")
    return channel_of(kind, address, settings, folder)
