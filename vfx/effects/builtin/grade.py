from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vfx.effects.base import Analysis, Blending
from vfx.effects.frame_info import FrameInfo, Samples
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass, Texture
from vfx.values.colors import OptionalLut
from vfx.values.kinds import Number

if TYPE_CHECKING:
    from vfx.effects.imaging.cube import Lut

_GAMMA = 2.2
_CONTROLS = {"lut", "exposure", "contrast", "saturation", "temperature", "look"}


class Grade(Blending):
    """Corrects colour, or gives it a look: vfx's own, or a LUT's."""

    keeps_opaque = True

    lut: OptionalLut = param(None, "A look-up table, applied after the rest.")
    exposure: Number = param(0, "Stops of light to add.", low=-16, high=16, off=0)
    contrast: Number = param(1, "1 changes nothing, and 0 is flat grey.", low=0, high=8, off=1)
    saturation: Number = param(1, "1 changes nothing, and 0 is black and white.", low=0, high=8)
    temperature: Number = param(0, "Above 0 is warmer, and below is cooler.", low=-1, high=1, off=0)
    look: Number = param(
        0,
        "A film look, in teal and orange. With none of these six given it is 1.",
        low=0,
        high=2,
        off=0,
    )

    def _implied(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
        implied = super()._implied(given, parsed)
        if not given.keys() & _CONTROLS:
            implied["look"] = self.params["look"].read(1)
        return implied

    def analyze(self, samples: Samples) -> Analysis:
        self._table()  # so that a bad file is reported before any frame is drawn
        return Analysis()

    def passes(self, info: FrameInfo) -> list[Pass]:
        changes_light = bool(self.exposure or self.temperature)
        corrects = changes_light or bool(self.look) or (self.contrast, self.saturation) != (1, 1)
        values: dict[str, Any] = {"changes_light": changes_light, "corrects": corrects}
        lut = self._table()
        hints = Hints(by_color_alone=True, is_gentle=lut is None and self._steepest_slope() <= 2)
        if lut is None:
            return [Pass("graded", values=values, hints=hints)] if corrects else []
        for name, table in (("curve", lut.curve), ("cube", lut.cube)):
            values |= {f"has_{name}": table.size > 0, f"{name}_size": float(table.size)}
            values |= {f"{name}_low": table.low, f"{name}_high": table.high}
        values["cube_start"] = float(lut.curve.size)
        return [Pass("through_lut", {"entries": Texture(lut.entries)}, values=values, hints=hints)]

    def _steepest_slope(self) -> float:
        """Roughly the most by which it multiplies a small difference of colour."""
        gain = 2 ** (max(self.exposure, 0) / _GAMMA)
        return float(gain * max(self.contrast, 1) * max(self.saturation, 1))

    def _table(self) -> "Lut | None":
        if self.lut is None:
            return None
        from vfx.effects.imaging.cube import read_lut

        return read_lut(self.origin.folder / self.lut.name)
