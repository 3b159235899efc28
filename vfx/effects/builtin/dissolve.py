from collections.abc import Callable
from typing import Any

from vfx.effects.base import Blending
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass, Texture
from vfx.values.kinds import Color, Length, Number, OptionalNumber, OptionalPicture
from vfx.values.units import Rgba

_LINES = 500  # at which the order of burning is worked out


class Dissolve(Blending):
    """Burns the picture away to transparency."""

    channelwise = lays_over = True
    plays_for = 1.5

    amount: OptionalNumber = param(
        None,
        "0 is whole and 1 is gone. By default it rises over the effect's duration.",
        low=0,
        high=1,
    )
    map: OptionalPicture = param(
        None, "Its dark parts burn first. By default a pattern like paper's."
    )
    glow: Number = param(0.5, "The width of the burning edge. 0 is a clean cut.", low=0, high=1)
    color: Color = param("#ff6a14", "The colour of the burning edge.")
    size: Length = param(0.2, "The size of the pattern's holes.", low=0.001)

    @property
    def writes_alpha(self) -> bool:
        return True

    def passes(self, info: FrameInfo) -> list[Pass]:
        amount = self._progress(info) if self.amount is None else self.amount
        if not amount:
            return []
        scale = 1.0 if self.filter == "nearest" else info.scale_for(_LINES)
        values = {"offset": float(info.random().randrange(4096)), **self._edge(amount, info)}
        if self.map is None:
            order = Pass("pattern", target="order", scale=scale, values=values)
        else:
            from vfx.effects.imaging.canvas import brightness_of

            order = Pass(
                "mapped", {"map": Texture(brightness_of(self.map.frame(info.time)))}, "order"
            )
        if self.filter == "nearest":
            return [
                order,
                Pass("slope", {"order": "order"}, "slope"),
                Pass("burnt_in_bands", {"order": "order", "slope": "slope"}, values=values),
            ]
        inputs = {"fierce": "fierce", "order": "order"}
        return [
            order,
            Pass("fierceness", target="fierce", scale=scale, values=values),
            Pass("burnt", inputs, values=values, hints=Hints(by_inputs_alone=True)),
        ]

    def _edge(self, amount: float, info: FrameInfo) -> dict[str, Any]:
        """The burning edge's place, widths and colours. The first three are in units of `amount`."""
        pixel = info.stage.pixel / self.size
        softness = 0.0 if self.filter == "nearest" else min(1.5 * pixel, 0.05)
        glow = self.glow * self.color.a * min(12 * amount, 1)  # it comes in with the first holes
        return {
            "front": amount - softness * (1 - amount),
            "softness": softness,
            "width": glow * min(max(0.14, 2.5 * pixel), 0.6),
            "band": glow * max(2, 0.03 / info.stage.pixel),  # in pixels
            "halo": min(12 * (1 - amount), 1.0),
            "hot": self._shade(lambda part: 1 - 0.45 * (1 - part) ** 3),
            "dim": self._shade(lambda part: 0.62 * part**2),
            "scorched": self._shade(lambda part: 0.02 + 0.3 * part),
        }

    def _shade(self, change: Callable[[float], float]) -> Rgba:
        """Another colour of the same fire."""
        return Rgba(change(self.color.r), change(self.color.g), change(self.color.b), 1)

    def _progress(self, info: FrameInfo) -> float:
        """It reaches 1 on the effect's last frame."""
        length, rate = float(info.span.length or self.plays_for), float(info.span.clock.rate or 0)
        last = length - 1 / rate if rate * length > 1.5 else length
        share = min(info.t / last + 1e-6, 1) if info.t else 0.0
        return share * (0.45 + 0.55 * share)  # a fire takes a while to catch
