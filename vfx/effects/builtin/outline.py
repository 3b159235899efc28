from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from vfx.core.errors import TimelineError
from vfx.effects.base import Paint, Samples
from vfx.effects.moment import Moment
from vfx.effects.params import param
from vfx.values.kinds import Color, Number, Picture, Pixels, Switch
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.effects.imaging.canvas import Canvas

_SUBJECTS = {
    "matte": "the matte",
    "key": "all that is not the key colour",
    "alpha": "the picture's alpha",
    "edges": "the picture's edges",
}


class Outline(Paint):
    """A line around a sprite, a logo or a keyed subject, or along a picture's edges."""

    gathers = channelwise = studies = True

    width: Pixels = param(1, "The line's width.", low=0, high=4096)
    color: Color = param(
        "black", "under takes the colour stored in each transparent pixel.", words=("under",)
    )
    position: Literal["outside", "inside", "middle"] = param("outside", "Which side of the edge.")
    shape: Literal["round", "square", "diamond"] = param("round", "The shape of its corners.")
    antialias: Switch | None = param(None, "Smooth the line; else only if the subject is soft.")
    threshold: Number = param(
        0.5, "How opaque the subject is at its edge. For edges, higher draws fewer.", low=0, high=1
    )
    glow: Pixels = param(0, "How far light spreads from the line.", low=0, high=4096)
    knockout: Switch = param(False, "Keep the outline alone.")
    source: Literal["auto", "matte", "key", "alpha", "edges"] = param(
        "auto", "What to outline. auto takes the first of these that there is."
    )
    key: Color | None = param(None, "The backdrop's colour, such as a green screen's.")
    tolerance: Number | None = param(
        None, "How far from key a colour may be; else fitted to the footage.", low=0, high=1
    )
    matte: Picture | None = param(None, "The subject, by its alpha or else its brightness.")

    @property
    def clears(self) -> bool:
        return bool(self.checked["knockout"])

    def settle(self, samples: Samples, say: Callable[[str], None]) -> Mapping[str, Any]:
        from vfx.core.reshape import transparent
        from vfx.effects.imaging.canvas import Canvas
        from vfx.effects.imaging.contours import is_soft

        source, soft = self.checked["source"], self.checked["antialias"]
        if source == "auto":
            given = [name for name in ("matte", "key") if name in self.given]
            source = given[0] if given else "alpha" if any(map(transparent, samples())) else "edges"
            say(f"outlining {_SUBJECTS[source]}.")
        if source in ("matte", "key") and source not in self.given:
            raise TimelineError(f"source={source} needs {source}= as well.")
        if soft is None and self.checked["filter"] == "nearest":
            soft = False
        elif soft is None and source == "alpha":
            soft = any(is_soft(Canvas(frame).alpha()) for frame in samples())
        elif soft is None and (source == "edges" or samples()[0].color.yuv):
            soft = True
        backdrop = samples()[0] if source == "key" else None
        return {"source": source, "antialias": soft, "backdrop": backdrop}

    def derive(self, now: Moment) -> None:
        now.own_color = now.color == "under"
        if now.own_color:
            now.color = Rgba(0, 0, 0, 1)
        now.behind = now.source == "alpha"
        now.outer = now.inner = 0.0

    def prepare(self, now: Moment, canvas: "Canvas") -> "Mapping[str, Array]":
        from vfx.effects.imaging import contours, keying

        if now.source == "key":
            screen = keying.find_screen(now.backdrop, now.key)
            if now.tolerance is not None:
                screen = screen._replace(tolerance=now.tolerance)
            subject = keying.subject_of(canvas, screen)
        elif now.source == "edges":
            subject = contours.edges(canvas, now.threshold)
        else:
            subject = canvas.alpha() if now.behind else canvas.matte(now.matte)
        return contours.lines(subject, now)
