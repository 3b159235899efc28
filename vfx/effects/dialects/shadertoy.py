"""Shadertoy: a file with `mainImage`."""

import os
from dataclasses import replace
from pathlib import Path

from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing, text_of
from vfx.effects.dialects.program import Program, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE

_INPUTS = (
    "i(Resolution|Time|GlobalTime|TimeDelta|Frame|FrameRate|Mouse|Date|SampleRate"
    "|Channel[0-3]|ChannelTime|ChannelResolution)"
)


def read(path: Path, listing: Listing) -> Program:
    common = path.with_stem("Common" if path.stem[0].isupper() else "common")
    is_tab = path.stem.lower() == "image" or path.stem.lower().startswith("buffer")
    if is_tab and os.path.isfile(common):
        listing = Listing.of(common, text_of(common)) + listing
    # A file made to run elsewhere too declares the inputs itself.
    listing = listing.edited(rf"\buniform\s[\w\s]*?\s{_INPUTS}\s*(\[\d\]\s*)?;", lambda _: "")
    listing, uniforms, samplers = inputs(listing)
    if listing.has("iMouse"):
        uniforms["iMouse"] = Uniform("point", help="Where the mouse is held down.")
    # Which channel a Buffer tab feeds is not in the code, so the frame may be the wrong guess.
    has_buffers = is_tab and any(path.parent.glob("[Bb]uffer*"))
    for number in range(4):
        name = f"iChannel{number}"
        default = SOURCE if number == 0 and not has_buffers else None
        samplers[name] = Sampler(default, "wrap", mipmaps=True, fixed=not listing.has(name))
    samplers = {name: replace(each, y_up=True) for name, each in samplers.items()}
    notes = []
    if has_buffers:
        notes.append("iChannel0 may be one of its Buffer tabs, which vfx does not run.")
    return Program(
        "Shadertoy",
        "shadertoy",
        listing,
        uniforms,
        samplers,
        y_up=True,
        blend="opaque",
        notes=tuple(notes),
    )
