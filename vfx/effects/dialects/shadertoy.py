"""Shadertoy: a file with `mainImage`."""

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
    if is_tab and common.is_file():
        listing = Listing.of(common, text_of(common)) + listing
    # A file made to run elsewhere too declares the inputs itself.
    listing = listing.edited(rf"\buniform\s[\w\s]*?\s{_INPUTS}\s*(\[\d\]\s*)?;", lambda _: "")
    listing, uniforms, samplers = inputs(listing)
    if listing.has("iMouse"):
        uniforms["iMouse"] = Uniform("point", help="Where the mouse is held down.")
    # Which channel a Buffer tab feeds is not in the code, so the frame may be the wrong guess.
    buffered = is_tab and any(path.parent.glob("[Bb]uffer*"))
    for name in (f"iChannel{number}" for number in range(4)):
        first = name == "iChannel0" and not buffered
        samplers[name] = Sampler(
            SOURCE if first else None, "wrap", mipmaps=True, fixed=not listing.has(name)
        )
    samplers = {name: replace(each, y_up=True) for name, each in samplers.items()}
    notes = ("iChannel0 may be one of its Buffer tabs, which vfx does not run.",) * buffered
    return Program(
        "Shadertoy",
        "shadertoy",
        listing,
        uniforms,
        samplers,
        y_up=True,
        blend="opaque",
        notes=notes,
    )
