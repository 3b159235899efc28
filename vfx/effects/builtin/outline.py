import math
from functools import partial
from typing import Any, Literal

from vfx.core.errors import TimelineError
from vfx.effects import filters
from vfx.effects.base import Analysis, Moving, Paint
from vfx.effects.builtin import outline_layers
from vfx.effects.frame_info import FrameInfo, Samples
from vfx.effects.params import param
from vfx.effects.passes import ClipAt, Hints, Pass
from vfx.values.kinds import (
    Angle,
    Color,
    ColorOrWord,
    Number,
    OptionalColor,
    OptionalMatte,
    OptionalNumber,
    Pixels,
    Switch,
)
from vfx.values.units import Rgba, Stage

_BLACK, _AMBER = Rgba(0, 0, 0, 1), Rgba(1, 0.6, 26 / 255, 1)
_SOFTNESS = 1.5
_RINGED = 8  # pixels of glow, up to which pixel art gets flat rings
_SUBJECTS = {
    "matte": "the matte",
    "key": "all that is not the key colour",
    "alpha": "the picture's alpha",
    "edges": "the picture's edges",
}


class Outline(Paint, Moving):
    """A line around a sprite, a logo or a keyed subject, or along a picture's edges."""

    channelwise = keeps_opaque = lays_over = True

    width: Pixels = param(1, "The line's width.", low=0, high=4096)
    color: ColorOrWord = param(
        None,
        "By default black, or amber with glow or aura. under is a transparent pixel's own colour.",
        words=("under",),
    )
    position: Literal["outside", "inside", "middle"] = param("outside", "Which side of the edge.")
    shape: Literal["round", "square", "diamond"] = param("round", "The shape of its corners.")
    antialias: Switch | None = param(
        None, "Smooth the line. By default only for a soft subject, or one filmed and lit."
    )
    threshold: Number = param(
        0.5, "How opaque the subject is at its edge. For edges, higher draws fewer.", low=0, high=1
    )
    glow: Pixels = param(0, "How far light spreads from the line.", low=0, high=4096)
    hot: Switch = param(True, "The glow has a white-hot core, and is not flat paint.")
    aura: Pixels = param(0, "How high flames rise from the line.", low=0, high=4096)
    speed: Number = param(1, "How fast they rise, and a glow flickers.")
    shadow: Pixels = param(0, "How far a drop shadow falls.", low=0, high=4096)
    shadow_angle: Angle = param(60, "Which way, clockwise from the right.")
    shadow_softness: OptionalNumber = param(
        None,
        f"Its blur, in multiples of its distance: {_SOFTNESS}, or 0 with no antialias.",
        low=0,
        high=100,
    )
    shadow_color: Color = param("#00000080", "Its colour.")
    knockout: Switch = param(False, "Keep the outline alone.")
    source: Literal["auto", "matte", "key", "alpha", "edges"] = param(
        "auto", "What to outline. auto takes the first of these that there is."
    )
    key: OptionalColor = param(None, "The backdrop's colour, such as a green screen's.")
    tolerance: OptionalNumber = param(
        None, "How far from key a colour may be. By default fitted to the footage.", low=0, high=1
    )
    matte: OptionalMatte = param(None, "The subject, by its alpha or else its brightness.")

    @property
    def writes_alpha(self) -> bool:
        return self.parsed.knockout

    @property
    def dithers(self) -> bool:  # type: ignore[override]
        """A plain line stays one exact colour."""
        return bool(self.glow or self.aura or self.shadow)

    def analyze(self, samples: Samples) -> Analysis:
        from vfx.core.reshape import transparent
        from vfx.effects.imaging.canvas import FrameArrays
        from vfx.effects.imaging.contours import is_soft

        source: str = self.source
        notes = []
        if source == "auto":
            named = [name for name in ("matte", "key") if name in self.given]
            has_alpha = not named and samples()[0].alpha and any(map(transparent, samples()))
            unnamed = "alpha" if has_alpha else "edges"
            source = named[0] if named else unnamed
            notes.append(f"outlining {_SUBJECTS[source]}.")
        if source in ("matte", "key") and source not in self.given:
            raise TimelineError(f"source={source} needs {source}= as well.")
        smooth = self.antialias
        if smooth is None:
            if self.filter == "nearest":
                smooth = False
            elif source == "alpha":
                smooth = any(is_soft(FrameArrays(frame).alpha()) for frame in samples())
            elif source == "edges" or samples()[0].color.yuv or self._lights():
                smooth = True
        return Analysis({"source": source, "antialias": smooth}, notes)

    def passes(self, info: FrameInfo) -> list[Pass]:
        subject, smooth = self._subject(info)
        on_edges, behind = self.source == "edges", self.source == "alpha"
        level = 0.5 if on_edges else min(self.threshold, 0.998)
        outward = self._outward(smooth)
        dilate = partial(filters.Dilate, level, shape=self.shape, smooth=smooth)

        passes, inputs = [subject], {"subject": "subject"}

        def add(name: str, shader: filters.Filter) -> None:
            passes.append(Pass(shader, {"image": "subject"}, target=name))
            inputs[name] = name

        if on_edges and smooth and self.width <= 1:  # the edges found are already that line
            inputs = {"line": "subject"}
        elif on_edges:
            add("line", dilate(max(self.width - 1, 0), keeps_input=smooth))
        elif outward or self.glow or self.aura:
            add("line", dilate(self._core_width(outward)))
        for layer in self._layers(inputs.get("line", "subject"), smooth, info):
            passes += layer
            inputs[layer[-1].target] = layer[-1].target
        if self.width > outward and not on_edges:
            # A sprite ends at the picture's border, but a filmed subject goes on past it.
            add("inner", dilate(self.width - outward, inward=True, closed=behind))
        if behind and outward >= 1:
            warning = partial(_warning_if_cut_off, info.stage, int(outward))
            passes.append(Pass(filters.Bounds(level), {"image": "subject"}, target="box"))
            passes.append(Pass(filters.Inspect(warning), {"image": "box"}, target="checked"))

        crisp = self.filter == "nearest"
        values: dict[str, Any] = {
            **dict.fromkeys(("subject", "line", "inner", "halo", "fire", "shade"), 0.0),
            **self._colors(info),
            "level": level,
            "smooth": smooth,
            "behind": behind,
            "ink": min(self.width, 1.0) if on_edges else 1.0,
            # Behind a soft sprite the line goes on, or the backdrop would show between the two.
            "under_subject": on_edges or (smooth and behind and not self.knockout),
            "glows": bool(self._hot_glow),
            "burns": bool(self.aura),
            "filmed": self._is_filmed(),
            "torn": min(self.aura / (3 * self.width + 1), 1),
            "shaded": bool(self.shadow),
            "crisp": crisp,
            "ringed": crisp and outline_layers.highest("glow", info) <= _RINGED,
        }
        drawn_in = () if self.knockout else tuple(name for name in inputs if name != "subject")
        by_inputs_alone = smooth and not values["ringed"] and self.color != "under"
        hints = Hints(only_where=drawn_in, by_inputs_alone=by_inputs_alone)
        return [*passes, Pass("paint", inputs, values=values, hints=hints)]

    def _layers(self, silhouette: str, smooth: bool, info: FrameInfo) -> list[list[Pass]]:
        """The passes for each of the glow, the aura and the shadow that there is."""
        layers, filmed = [], self._is_filmed()
        if self.glow:
            layers.append(outline_layers.halo(silhouette, self.glow, self.hot, filmed, info))
        if self.aura:
            crisp = self.filter == "nearest"
            layers.append(outline_layers.flames(silhouette, self.aura, filmed, crisp, info))
        if self.shadow:
            angle = math.radians(self.shadow_angle)
            x, y = self.shadow * math.cos(angle), self.shadow * math.sin(angle)
            softness = self.shadow_softness
            if softness is None:
                softness = _SOFTNESS if smooth else 0
            offset = (x, y) if smooth else (round(x), round(y))
            blur, closed = softness * self.shadow, self.source == "alpha"
            layers.append(outline_layers.shadow(silhouette, offset, blur, closed, info))
        return layers

    def _colors(self, info: FrameInfo) -> dict[str, Any]:
        """The line's colour, and what that becomes where its light is faint and where it is hot."""
        color = self.color or (_AMBER if self._ever_shines(info) else _BLACK)
        if isinstance(color, str):
            color = _BLACK
        # The core heats up as light begins to spread, so a glow that grows from 0 has no jump.
        heat = min(max(self._hot_glow, self.aura) / 4, 1)
        return {
            "stored_color": self.color == "under",
            "color": color,
            "heat": heat,
            "shine": 0.8 * heat * max(color[:3]),
            "dusk": outline_layers.deepened(color, 1.7),
            "ember": outline_layers.deepened(color, 2.8),
            "blaze": outline_layers.blaze(color, heat),
            "core": outline_layers.core(color, heat),
        }

    @property
    def _hot_glow(self) -> float:
        """How far a glow spreads that is light, and not flat paint."""
        return self.glow if self.hot else 0

    def _is_filmed(self) -> bool:
        """Whether it gives light within a scene, where that falls on the subject too."""
        shines = bool(self.aura or self._hot_glow)
        is_drawing = self.knockout or self.filter == "nearest"
        return shines and self.source in ("matte", "key") and not is_drawing

    def _lights(self) -> set[str]:
        """The parameters that are given and that make light."""
        return self.given.keys() & ({"aura", "glow"} if self.hot else {"aura"})

    def _ever_shines(self, info: FrameInfo) -> bool:
        """Whether it gives light at any time, so that the line keeps one colour throughout."""
        names = self._lights()
        return any(self.value_of(name) or outline_layers.highest(name, info) > 0 for name in names)

    def _subject(self, info: FrameInfo) -> tuple[Pass, bool]:
        """The pass that finds what to outline, and whether the line around that is smoothed."""
        from vfx.effects.imaging import contours, keying

        smooth = self.antialias
        if self.source == "matte" and self.matte is not None:
            if smooth is None:
                smooth = contours.matte_is_soft(self.matte.frame(info.time), info.stage)
            return Pass(filters.Matte(), {"image": ClipAt(self.matte)}, "subject"), smooth
        if self.source == "key" and self.key is not None:
            first = info.samples()[0]
            key = keying.find_backdrop(first, self.key)
            if self.tolerance is not None:
                key = key._replace(tolerance=self.tolerance)
            if smooth is None:
                smooth = contours.key_is_soft(first, key)
            return Pass(key, target="subject"), smooth
        found = filters.Edges(self.threshold) if self.source == "edges" else filters.Alpha()
        return Pass(found, target="subject"), bool(smooth)

    def _core_width(self, width: float) -> float:
        """How much of a line stays solid. The brightest of its light stands in for the rest."""
        if self.filter == "nearest":
            return width
        replaced = max(self._hot_glow / 10, self.aura / 20)
        return max(width - replaced, 0.4 * width, min(width, 1.5))

    def _outward(self, smooth: bool) -> float:
        """How many pixels of the line's width lie outside the subject."""
        if self.position == "middle":
            return self.width / 2 if smooth else min(math.ceil(self.width / 2), self.width)
        return self.width if self.position == "outside" else 0


def _warning_if_cut_off(
    stage: Stage, reach: int, left: float, top: float, right: float, bottom: float
) -> str | None:
    """A warning if the subject's box is nearer than `reach` pixels to the canvas's border."""
    gaps = left - stage.box[0], top - stage.box[1], stage.box[2] - right, stage.box[3] - bottom
    if left < right and round(min(gaps) / stage.pixel) < reach:
        return "the picture's border cuts the outline off. Add --pad."
    return None
