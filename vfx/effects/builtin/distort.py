import math
from typing import NamedTuple

from vfx.effects.base import Moving, Warp
from vfx.effects.filters import Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.grips import Grip, PointGrip, RingGrip
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints, MapLookup, Pass, Texture
from vfx.values import text
from vfx.values.kinds import (
    Angle,
    Number,
    OptionalLength,
    OptionalLengths,
    OptionalNumber,
    OptionalPair,
    Picture,
    Point,
    Switch,
)

_Xy = tuple[float, float]


class Preset(NamedTuple):
    strength: float  # for a round map, as a fraction of its size
    round: bool = False
    tiles: bool = False
    scroll: _Xy = (0, 0)
    churn: float = 0
    repeats: _Xy | None = None  # its tiles in one picture height, if `size` is not to scale them
    softness: float = 1  # how many of its texels a cubic can bridge


PRESETS = {
    "lens": Preset(0.36, round=True),
    "pinch": Preset(0.22, round=True),
    "ripple": Preset(0.02, round=True),
    "ring": Preset(0.08, round=True),
    "crack": Preset(0.055, round=True),
    "rain": Preset(0.2, tiles=True, scroll=(0, 0.12)),
    "water": Preset(0.035, tiles=True, scroll=(0.06, 0.04)),
    "glass": Preset(0.035, tiles=True),
    "heat": Preset(0.0075, tiles=True, scroll=(0, -0.8), churn=1, repeats=(2.2, 3.7), softness=3),
}
_OWN_MAP = Preset(0.05)
# The currents of `churn` are a second copy of the map. Beside the first, this is how often it
# repeats across and down, and how fast it scrolls in its own tiles.
_CURRENT_REPEATS, _CURRENT_PACE = (0.26, 0.08), 0.22
_BLUR = 0.33  # how far a plume blurs the picture, as a fraction of `strength`
_HAZE_LINES = 90  # of the buffer that says where the plumes are
# Heat on pixel art is a wave of sliding rows. This is its length, in heights and at least in pixels.
_ROW_WAVE, _LEAST_ROW_WAVE = 0.1, 16
_LEAST_ROW_STRENGTH = 2.4  # pixels, at which rows slide by one pixel each way


class Distort(Warp, Moving):
    """Bends the picture through a normal map: lenses, cracks, rain, heat."""

    stays_in_area = True

    map: Picture = param("ripple", "A normal map, or a built-in one.", words=tuple(PRESETS))
    strength: OptionalLengths = param(
        None, f"Twice the farthest shift. By default what suits the map, or {_OWN_MAP.strength}."
    )
    center: Point = param("0.5,0.5", "Where the map's middle is.")
    size: OptionalLength = param(None, "The map's height. By default it covers the frame.", low=0)
    rotation: Angle = param(0, "Turns the map clockwise.")
    tile: OptionalPair = param(
        None,
        "How many times the map repeats. By default once, or finely for heat.",
        low=1e-3,
        high=1e4,
    )
    scroll: OptionalPair = param(None, "Maps a second, right and down. Rain, water and heat move.")
    churn: OptionalNumber = param(
        None, "How much a scrolling map changes as it goes: 0, or 1 for heat.", low=0, high=1, off=0
    )
    flip_y: Switch = param(False, "For DirectX maps, whose green points down.")
    aberration: Number = param(0, "How far red and blue split.", low=-2, high=2, off=0)
    light: Number = param(0, "Lights its slopes from the top left.", low=-4, high=4, off=0)

    def grips(self) -> list[Grip]:
        return [PointGrip("center"), RingGrip("size", radius=0.5)]

    def passes(self, info: FrameInfo) -> list[Pass]:
        from vfx.effects.imaging.normals import vectors_of

        preset = PRESETS.get(text.canonical(self.raw("map")), _OWN_MAP)
        picture = self.map.frame(info.time)
        extent = self._extent(preset, picture.geometry.aspect, info.stage.aspect)
        churn = preset.churn if self.churn is None else self.churn
        slides_rows = self.filter == "nearest" and churn > 0 and preset.churn > 0
        suitable = preset.strength * (extent[1] if preset.round else 1)
        if slides_rows:
            suitable = max(suitable, _LEAST_ROW_STRENGTH * info.stage.pixel)
        strength = self.strength or (suitable, suitable)
        if not ((any(strength) or self.light) and all(extent)):
            return []

        scroll = self.scroll or preset.scroll
        rate = preset.scroll if self.scroll is None else "scroll"
        slid = info.cycles(rate, 1, 0), info.cycles(rate, 0, 1)
        tile = self.tile or _tiles(preset, extent[1])
        sprite, turned = self.size is not None, bool(self.rotation % 360)
        turn = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        shows_corners = turned and not (sprite or preset.round)
        repeat = preset.tiles or shows_corners or max(tile) > 1 or any(slid) or churn > 0
        fades_out = sprite and preset.tiles

        vectors, roughness = vectors_of(picture)
        spacing = 0.0  # a map that holds still is worked out once, exactly
        if not sprite and (any(scroll) or not info.steady):
            texels = zip(extent, tile, picture.size, strict=True)
            texel = min(side / repeats / count for side, repeats, count in texels)
            # Cutting the map's sharpest corner must shift no pixel by more than a quarter.
            bend = roughness * max(map(abs, strength)) / info.stage.pixel
            spacing = preset.softness * texel / max(bend, 1)
        is_round = fades_out or (preset.round and not repeat)
        values = {
            "strength": strength,
            "scroll": scroll,
            "per_extent": (1 / extent[0], 1 / extent[1]),
            "turned": turned,
            "turn": turn,
            "tile": tile,
            "slid": slid,
            "churn": churn,
            "current_repeats": _CURRENT_REPEATS,
            "current_slid": (
                info.cycles(rate, _CURRENT_PACE, 0),
                info.cycles(rate, 0, _CURRENT_PACE),
            ),
            "sprite": sprite,
            "fades_out": fades_out,
        }
        inputs = {"map": Texture(vectors, repeat)}
        area = self._sprite_area(extent, turn, is_round) if sprite else EVERYWHERE
        if slides_rows:
            wavelength = max(_ROW_WAVE, _LEAST_ROW_WAVE * info.stage.pixel)
            values["wavelength"] = wavelength
            values["wave_slid"] = info.cycles(rate, 0, 2)
            values["gust_slid"] = info.cycles(rate, 0, 1.1)
            return [Pass("slide_rows", area=area, values=values)]
        is_plain = not (sprite or turned or churn or self.aberration or self.light)
        lookup = self._lookup(extent, tile, slid, strength) if is_plain else None
        hints = Hints((spacing, spacing), lookup=lookup)
        warp = Pass("warp", inputs, area=area, values=values, hints=hints)
        blur = _BLUR * churn * max(map(abs, strength))
        if not blur or self.filter == "nearest":
            return [warp]
        scale = info.scale_for(_HAZE_LINES)
        return [
            warp,
            Pass("haze", inputs, "haze", scale, values=values),
            Pass(Gaussian(blur), {"weight": "haze"}),
        ]

    def _lookup(self, extent: _Xy, tile: _Xy, slid: _Xy, strength: _Xy) -> MapLookup:
        """What the shader does when it only reads the map."""
        across, down = tile[0] / extent[0], tile[1] / extent[1]
        left = tile[0] / 2 - self.center[0] * across - slid[0]
        top = tile[1] / 2 - self.center[1] * down - slid[1]
        gain = strength[0], -strength[1] if self.flip_y else strength[1]
        return MapLookup((across, down), (left, top), gain)

    def _extent(self, preset: Preset, map_aspect: float, aspect: float) -> _Xy:
        """The map's width and height on the picture."""
        if self.size is not None:
            return self.size * map_aspect, self.size
        if preset is _OWN_MAP:
            return aspect, 1
        side = max(aspect, 1) if preset.round else 1
        return side, side

    def _sprite_area(self, extent: _Xy, turn: _Xy, is_round: bool) -> Area:
        half_width, half_height = extent[0] / 2, extent[1] / 2
        if is_round:
            return Area(*self.center, half_width, half_height, round=True)
        cos, sin = map(abs, turn)
        across, down = cos * half_width + sin * half_height, sin * half_width + cos * half_height
        return Area(*self.center, across, down)


def _tiles(preset: Preset, size: float) -> _Xy:
    """How many times a map repeats, across and down, if the user does not say."""
    if preset.repeats is None:
        return 1.0, 1.0
    return preset.repeats[0] * size, preset.repeats[1] * size
