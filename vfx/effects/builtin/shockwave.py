import math
from typing import Any

from vfx.effects.base import Warp
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import TOLERANCE, Area, Hints, Pass
from vfx.values.kinds import Color, Length, Number, Point, Switch, Time
from vfx.values.units import Rgba

_FORCE = 0.055  # past feather / 1.5, the ring's inner slope would smear the picture
_FLARE = 0.35  # the radius of the light at the centre, which is gone when the ring gets there
_SPILL = 1.5  # how far the glow lights the picture to each side, in widths of the ring
_PIXEL_ART_LINES = 180  # a larger picture with `filter=nearest` is taken to be this one enlarged
_COLORS = {
    "hot_color": Rgba(1, 1, 1, 1),
    "warm": Rgba(1, 0.25, 0.1, 1),
    "green": Rgba(0.4, 1, 0.35, 1),
    "cool": Rgba(0.1, 0.6, 1, 1),
    "cyan": Rgba(0.2, 1, 1, 1),
}


class Shockwave(Warp):
    """A ring that races outward and bends the picture."""

    channelwise = dithers = lays_over = stays_in_area = True

    center: Point = param("0.5,0.5", "Where the wave starts.")
    size: Length = param("0..0.95@out-quad", "The ring's outer radius.", low=0)
    force: Length = param(
        f"{_FORCE}..0@in-out-sine", "How far it pushes outward. Negative pulls inward."
    )
    thickness: Length = param(0.08, "The ring's width.", low=0)
    feather: Length = param(0.11, "The width of its soft edges.", low=0)
    aberration: Number = param(0, "How far red and blue split.", low=-2, high=2, off=0)
    squash: Number = param(0, "Flattens the ring, as on a floor.", low=0, high=0.99, off=0)
    rings: Number = param(1, "More than 1 adds weaker rings behind.", low=1, high=16, off=1)
    light: Number = param(0, "Lights the front as a ridge.", low=-1, high=10, off=0)
    glow: Number = param(0, "A ring of light. 1 is bright on black.", low=0, high=10)
    glow_color: Color = param("#9fd4ff", "The colour around its white core.")
    hard: Switch = param(False, "Flat light that clips, and colours split into three plain copies.")
    duration: Time = param(1, "How long a wave lasts.")
    follow: Switch = param(False, "Move with the track, and not stay where it was at the start.")

    @property
    def _spacing(self) -> float:
        """The distance from one ring's front to the next one's."""
        return self.thickness + self.feather

    @property
    def _hole_radius(self) -> float:
        return self.size - math.ceil(self.rings) * self._spacing

    @property
    def _life(self) -> float:
        """The default force dies away, and light and glow must die with it."""
        return 1 if "force" in self.given else self.force / _FORCE

    @property
    def _light(self) -> float:
        """The light that multiplies the picture. Pixel art's is painted instead."""
        return 0 if self._is_pixel_art and self.light > 0 else self.light * self._life

    @property
    def _is_pixel_art(self) -> bool:
        return self.filter == "nearest" and not self.hard

    @property
    def rolls_off(self) -> bool:
        return not self.hard

    def has_spectrum(self, info: FrameInfo) -> bool:
        is_wide = self._widest_split(info) > _spectrum_start(info.stage.pixel)
        return is_wide and not self._is_pixel_art

    def _widest_split(self, info: FrameInfo) -> float:
        """Now or at the start, so that a wave keeps its spectrum as its force dies away."""
        if self.hard or not self.aberration:
            return 0
        first, _ = info.later(-info.t)
        assert isinstance(first, Shockwave)
        return max(abs(wave.force * wave.aberration) for wave in (self, first))

    def passes(self, info: FrameInfo) -> list[Pass]:
        passes = []
        if self.size and (self.force or self._light):
            values = self.uniforms(info)
            passes.append(Pass("warp", area=self.area(info), values=values, hints=self.hints(info)))
        if self._life and (self.glow or self.light or self.aberration):
            passes += self._light_passes(info)
        return passes

    def _light_passes(self, info: FrameInfo) -> list[Pass]:
        """The paints for the light that the wave adds to the picture."""
        values = _COLORS | {
            "glow": self.glow * self._life,
            "life": self._life,
            "phase": math.tau * info.random().random() + 2 * self.size,
            "spacing": self._spacing,
            "dot_size": _dot_size(info),
        }
        passes = self._ring_passes(info, values) if self.size and self._spacing else []
        if self.glow and "size" not in self.given and self.size < _FLARE:
            area = Area(*self.center, _FLARE, _FLARE * (1 - self.squash), round=True)
            left = (1 - self.size / _FLARE) ** 2
            if self._is_pixel_art:
                flare = {"flare_radius": 0.8 * _FLARE * left * min(self.glow, 1)}
                passes.append(Pass("pixel_flare", area=area, values=values | flare))
            else:
                flare = {"glow": 2 * self.glow * left, "flare_radius": _FLARE}
                passes.append(Pass("flare", area=area, values=values | flare))
        return passes

    def _ring_passes(self, info: FrameInfo, values: dict[str, Any]) -> list[Pass]:
        highlight = 0 if self.hard else max(self.light, 0)
        # Only a split that is wide enough to be a spectrum has a rim, and that dies with it.
        widest = self._widest_split(info)
        start = _spectrum_start(0 if self._is_pixel_art else info.stage.pixel)
        left = abs(self.force * self.aberration) / widest if widest else 0
        prism = min(max(widest / start - 1, 0), 1)
        if self._is_pixel_art:
            solid = {"highlight": min(highlight, 1), "prism": prism if left > 0.05 else 0}
            rings = Pass("pixel_rings", area=self._band(_dot_size(info)), values=values | solid)
            return [rings] if self.glow or highlight or prism else []

        values = values | {
            "highlight": highlight * self._life,
            "prism": 0.16 * prism * left,
            "thinness": min(45, self._spacing / info.stage.pixel),  # a line is a pixel at least
            "spill": _SPILL,
        }
        passes = [Pass("sheen", area=self.area(info), values=values)] if highlight or prism else []
        if self.glow:
            passes.append(Pass("glow", area=self._band(_SPILL * self._spacing), values=values))
        return passes

    def area(self, info: FrameInfo) -> Area:
        return self._band(0)

    def _band(self, margin: float) -> Area:
        """The rings, and a margin to each side of them."""
        radius = self.size + margin
        hole = max((self._hole_radius - margin) / radius, 0)
        return Area(*self.center, radius, radius * (1 - self.squash), round=True, hole=hole)

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        return {
            "sharpness": 1 / max(self.feather, 1e-7),
            "spacing": self._spacing,
            "flat_top": self.thickness >= self.feather,
            "light": self._light,
            "pixel_art": self._is_pixel_art,
            "dot_size": _dot_size(info),
            "per_spacing": 1 / max(self._spacing, 1e-7),
            "shadows": 1 / (1 + abs(self._light)),
        }

    def hints(self, info: FrameInfo) -> Hints:
        force = abs(self.force) * (1 + abs(self.aberration))
        if self._hole_radius < 2 * force:
            return Hints()  # the shader's clamp may crease the ring
        # A cubic through nodes h apart misses a smoothstep of height 1 by 0.3·(h / feather)².
        height = max(force / (TOLERANCE * info.stage.pixel), abs(self._light) * 500, 1)
        spacing = self.feather / math.sqrt(0.3 * height)
        if self._light and not self.hard:
            spacing = min(spacing, self._spacing / 80)  # for the thin crest
        return Hints(sample_spacing=(spacing, spacing * (1 - self.squash)))


def _dot_size(info: FrameInfo) -> float:
    """The side of one pixel of pixel art."""
    return info.stage.pixel * max(round(1 / info.stage.pixel / _PIXEL_ART_LINES), 1)


def _spectrum_start(pixel: float) -> float:
    """The split, in picture heights, from which red, green and blue would show as three bands."""
    return max(0.014, 4 * pixel)
