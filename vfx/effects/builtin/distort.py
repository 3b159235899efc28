import math
from typing import NamedTuple

from vfx.effects.base import Moving, Warp
from vfx.effects.moment import EVERYWHERE, Area, Moment, Texture
from vfx.effects.params import param
from vfx.values.kinds import Angle, Length, Lengths, Number, Pair, Picture, Point, Switch


class Preset(NamedTuple):
    strength: float  # for a round map, as a share of its size
    round: bool = False
    tiles: bool = False
    scroll: tuple[float, float] = (0, 0)


PRESETS = {
    "lens": Preset(0.36, round=True),
    "pinch": Preset(0.22, round=True),
    "ripple": Preset(0.02, round=True),
    "ring": Preset(0.08, round=True),
    "crack": Preset(0.055, round=True),
    "rain": Preset(0.2, tiles=True, scroll=(0, 0.12)),
    "water": Preset(0.035, tiles=True, scroll=(0.06, 0.04)),
    "glass": Preset(0.035, tiles=True),
    "heat": Preset(0.014, tiles=True, scroll=(0, -0.35)),
}
_OWN_MAP = Preset(0.05)


class Distort(Warp, Moving):
    """Bends the picture through a normal map: lenses, cracks, rain, heat."""

    map: Picture = param("ripple", "A normal map, or a built-in one.", words=tuple(PRESETS))
    strength: Lengths | None = param(
        None, f"Twice the farthest shift; else what suits the map, or {_OWN_MAP.strength}."
    )
    center: Point = param("0.5,0.5", "Where the map's middle is.")
    size: Length | None = param(None, "The map's height; else it covers the frame.", low=0)
    rotation: Angle = param(0, "Turns the map clockwise.")
    tile: Pair = param(1, "How many times the map repeats.", low=1e-3, high=1e4)
    scroll: Pair | None = param(None, "Maps a second, right and down. Rain, water and heat move.")
    flip_y: Switch = param(False, "For DirectX maps, whose green points down.")
    aberration: Number = param(0, "How far red and blue split.", low=-2, high=2, off=0)
    light: Number = param(0, "Lights its slopes from the top left.", low=-4, high=4, off=0)

    @property
    def preset(self) -> Preset:
        return PRESETS.get(self.checked["map"], _OWN_MAP)

    def derive(self, now: Moment) -> None:
        from vfx.effects.imaging.normals import vectors_of

        preset, aspect = self.preset, now.stage.aspect
        vectors, now.roughness = vectors_of(now.map)
        now.sprite = now.size is not None
        if now.sprite:
            now.extent = (now.size * now.map.geometry.aspect, now.size)
        else:
            side = max(aspect, 1) if preset.round else 1
            now.extent = (aspect, 1) if preset is _OWN_MAP else (side, side)
        if now.strength is None:
            now.strength = (preset.strength * (now.extent[1] if preset.round else 1),) * 2
        now.per_extent = tuple(1 / max(side, 1e-9) for side in now.extent)
        now.turned = bool(now.rotation % 360)
        now.turn = math.cos(math.radians(now.rotation)), math.sin(math.radians(now.rotation))
        if now.scroll is None:
            now.choose("scroll", preset.scroll)
        now.slid = now.cycles("scroll", 1, 0), now.cycles("scroll", 0, 1)
        now.rim = now.sprite and preset.tiles
        spills = now.turned and not (now.sprite or preset.round)
        repeat = preset.tiles or spills or max(now.tile) > 1 or any(now.slid)
        now.textures["map"] = Texture(vectors, repeat)

    def area(self, now: Moment) -> Area | None:
        if not ((any(now.strength) or now.light) and all(now.extent)):
            return None
        if not now.sprite:
            return EVERYWHERE
        (x, y), (width, height) = now.center, now.extent
        if now.rim or (self.preset.round and not now.textures["map"].repeat):
            return Area(x, y, width / 2, height / 2, round=True)
        cos, sin = map(abs, now.turn)
        return Area(x, y, (cos * width + sin * height) / 2, (sin * width + cos * height) / 2)

    def grain(self, now: Moment) -> tuple[float, float]:
        if now.sprite or now.steady:  # a map that holds still is worked out once, exactly
            return 0, 0
        texels = zip(now.extent, now.tile, now.map.size, strict=True)
        texel = min(side / repeats / count for side, repeats, count in texels)
        # Cutting the map's sharpest corner must shift no pixel by more than a quarter.
        bend = now.roughness * max(map(abs, now.strength)) / now.stage.pixel
        grain = texel * min(1 / max(bend, 1e-9), 1)
        return grain, grain

    def spreads(self, now: Moment) -> bool:
        return bool(now.aberration)

    def brightens(self, now: Moment) -> bool:
        return bool(now.light)
