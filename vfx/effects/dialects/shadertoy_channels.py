"""What a Shadertoy's channel shows in vfx, given what it shows on the site."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vfx.effects.dialects.program import Sampler
from vfx.effects.dialects.shadertoy import Channel
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.values.tracks import File

_EDGES = {"repeat": "wrap", "clamp": "clamp", "mirror": "mirror"}
# The site's textures, by the first characters of their files' names.
_TEXTURES = {
    "08b42b43": "font",
    "0a405623": "gray_noise_small",
    "0c7bf5fe": "gray_noise",
    "10eb4fe0": "rock_tiles",
    "1f7dca9c": "wood",
    "3083c722": "rgba_noise_small",
    "3871e838": "organic_4",
    "52d2a8f5": "abstract_1",
    "79520a3d": "organic_3",
    "85a6d686": "bayer",
    "8979352a": "abstract_3",
    "8de3a392": "london",
    "92d7758c": "organic_2",
    "95b90082": "rusty_metal",
    "ad56fba9": "pebbles",
    "bd646477": "abstract_2",
    "cb49c003": "blue_noise",
    "cbcbb5a6": "nyancat",
    "cd4c518b": "organic_1",
    "e6e5631c": "stars",
    "f735bee5": "rgba_noise",
    "fb918796": "lichen",
}
_GRAY_VOLUME = "27012b4e"
KINDS = (
    "texture",
    "video",
    "webcam",
    "music",
    "musicstream",
    "mic",
    "keyboard",
    "cubemap",
    "volume",
)


class ChannelSettings(NamedTuple):
    """A channel's sampler, in the site's words."""

    filter: str
    wrap: str
    vflip: bool

    def sampler(self, shown: File | Swatch | None, note: str = "") -> Sampler:
        return Sampler(
            shown,
            _EDGES.get(self.wrap, "clamp"),
            nearest=self.filter == "nearest",
            mipmaps=self.filter == "mipmap",
            y_up=self.vflip,
            has_own_settings=True,
            note=note,
        )


def channel_of(kind: str, address: str, settings: ChannelSettings, folder: Path) -> Channel:
    """Return the channel for one of `KINDS`, whose file on the site is `address`."""
    name = PurePosixPath(address).name
    if kind in ("video", "webcam"):
        return Channel(settings.sampler(SOURCE))
    if kind in ("music", "musicstream", "mic"):
        return Channel(settings.sampler(Swatch("sound")))
    if kind == "keyboard":
        return Channel(settings.sampler(Swatch("keyboard")))
    if kind == "volume":
        noise = Swatch("gray_volume" if name.startswith(_GRAY_VOLUME) else "rgba_volume")
        return Channel(replace(settings.sampler(noise), edge="wrap", fixed=True), "sampler3D")
    if kind == "cubemap":
        note = "is a cube map, and a plain sky stands in. It takes a 360° panorama."
        sampler = ChannelSettings("mipmap", "repeat", vflip=True).sampler(Swatch("sky"), note)
        return Channel(sampler, "samplerCube")
    places = (folder / name, folder / "media" / "a" / name) if name else ()
    if found := next(filter(os.path.isfile, places), None):
        return Channel(settings.sampler(File(str(found.absolute()))))
    return Channel(_stand_in(name, settings), missing_files=places)


def _stand_in(file_name: str, settings: ChannelSettings) -> Sampler:
    texture = _TEXTURES.get(file_name[:8])
    if texture == "london":  # the site's one photograph, on which filters are shown
        return settings.sampler(SOURCE)
    if texture is None:
        return settings.sampler(Swatch("clouds"), "is a picture that is not here. Clouds stand in.")
    is_equivalent = "noise" in texture or texture == "bayer"
    note = f"is Shadertoy's {texture.replace('_', ' ')} texture, and a likeness stands in."
    return settings.sampler(Swatch(texture), "" if is_equivalent else note)
