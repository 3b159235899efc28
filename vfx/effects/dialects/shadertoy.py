"""Shadertoy: a file with `mainImage`, or the tabs of a whole project, as a program."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vfx.effects.dialects.declarations import read_inputs
from vfx.effects.dialects.listing import Listing, text_of
from vfx.effects.dialects.program import Program, ProgramPass, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.values.tracks import File

CHANNELS = ("iChannel0", "iChannel1", "iChannel2", "iChannel3")
BUFFERS = ("buffer_a", "buffer_b", "buffer_c", "buffer_d")
_INPUTS = (
    "i(Resolution|Time|GlobalTime|TimeDelta|Frame|FrameRate|Mouse|Date|SampleRate"
    "|Channel[0-3]|ChannelTime|ChannelResolution)"
)


class Channel(NamedTuple):
    """What one of a tab's four textures shows."""

    sampler: Sampler
    type: str = "sampler2D"  # as the site declares it: that, samplerCube or sampler3D
    missing_files: tuple[Path, ...] = ()  # where its picture was looked for in vain


class Tab(NamedTuple):
    """The Image tab or a Buffer tab, with Common before its code."""

    listing: Listing
    channels: Mapping[str, Channel]
    buffer: str = ""  # that it draws
    prefix: str = ""  # before its channels' names, to tell them from the other tabs'


def unknown_channel(default: Swatch | None = None, note: str = "") -> Channel:
    """A channel that no file describes, sampled as the site samples a picture."""
    return Channel(Sampler(default, "wrap", mipmaps=True, y_up=True, note=note))


def read(path: Path, listing: Listing) -> Program:
    """Read one file, whose first channel is the frame."""
    common = path.with_stem("Common" if path.stem[0].isupper() else "common")
    is_buffer = path.stem.lower().startswith("buffer")
    if (is_buffer or path.stem.lower() == "image") and os.path.isfile(common):
        listing = Listing.of(common, text_of(common)) + listing
    channels = dict.fromkeys(CHANNELS, unknown_channel())
    if not is_buffer:  # A buffer's first channel is more often a buffer than the frame.
        channels["iChannel0"] = unknown_channel(SOURCE)
    return _program_of(Tab(listing, channels))


def join_tabs(image: Tab, buffers: Sequence[Tab]) -> Program:
    """Join a project's tabs. The buffers are drawn in the order given, and then the image."""
    buffers = [tab._replace(prefix=f"{tab.buffer[-1]}_") for tab in buffers]
    if buffers and image.listing.has("discard"):
        # The site's canvas keeps a pixel that is discarded, so the image is a buffer too.
        buffers.append(image._replace(buffer="image"))
        image = _showing_tab("image", image.listing.lines[-1].path)
    program = _program_of(image)
    uniforms, samplers, passes = dict(program.uniforms), dict(program.samplers), []
    for tab in buffers:
        own = _program_of(tab)
        uniforms = {**own.uniforms, **uniforms}
        samplers = {**own.samplers, **samplers}
        passes.append(ProgramPass(tab.buffer, floats=True, program=own))
    drawn = {tab.buffer for tab in buffers}
    for name, sampler in samplers.items():
        if sampler.default in [Swatch(each) for each in BUFFERS if each not in drawn]:
            samplers[name] = replace(sampler, default=Swatch("transparent"))  # its tab was closed
    return replace(
        program,
        uniforms=uniforms,
        samplers=dict(sorted(samplers.items())),
        passes=(*passes, ProgramPass()),
    )


def _showing_tab(buffer: str, path: Path) -> Tab:
    """An Image tab that only shows a buffer."""
    code = "void mainImage(out vec4 o, vec2 at) { o = texelFetch(iChannel0, ivec2(at), 0); }"
    channels = dict.fromkeys(CHANNELS, Channel(Sampler(fixed=True)))
    channels["iChannel0"] = Channel(Sampler(Swatch(buffer), fixed=True))
    return Tab(replace(Listing.of(path, code), files=frozenset()), channels, prefix="shown_")


def _program_of(tab: Tab) -> Program:
    # A file made to run elsewhere too declares the inputs itself.
    declaration = rf"\buniform\s[\w\s]*?\s{_INPUTS}\s*(\[\d\]\s*)?;"
    listing, uniforms, samplers = read_inputs(tab.listing.edited(declaration, lambda _: ""))
    if listing.has("iMouse"):
        uniforms["iMouse"] = Uniform("point", help="Where the mouse is held down.")
    samplers = {name: replace(each, y_up=True) for name, each in samplers.items()}
    macros: dict[str, object] = {}
    aliases = {}
    for number, name in enumerate(CHANNELS):
        sampler, type, _ = tab.channels[name]
        full_name = tab.prefix + name
        # A file is opened only as a parameter's value, so its channel is one even if it is unread.
        is_parameter = listing.has(name) or isinstance(sampler.default, File)
        samplers[full_name] = replace(sampler, fixed=sampler.fixed or not is_parameter)
        macros[f"VFX_CHANNEL{number}"] = type
        aliases[full_name] = name
        if tab.prefix:
            macros[name] = full_name
    is_flat = all(channel.type == "sampler2D" for channel in tab.channels.values())
    macros["VFX_HAS_SOLIDS"] = int(not is_flat or listing.has("samplerCube|sampler3D"))
    return Program(
        "Shadertoy",
        "shadertoy",
        listing,
        uniforms,
        samplers,
        macros=macros,
        aliases=aliases,
        y_up=True,
        blend="opaque",
        other_files=frozenset(
            path for channel in tab.channels.values() for path in channel.missing_files
        ),
    )
