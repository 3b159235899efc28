from unittest.mock import patch

import numpy as np
import pytest
import reference as ref
from kit import taking_path

import vfx
from vfx.effects.base import Effect
from vfx.effects.params import param
from vfx.effects.passes import Pass
from vfx.render.gl.steps import Steps
from vfx.values.kinds import Number


class Ramp(Effect):
    """Shows a buffer that holds a ramp across the picture."""

    slope: Number = param(1, "How fast it rises.")
    glsl = """float ramp(Ramp e, vec2 p) { return e.slope * p.x; }
        vec4 paint(Ramp e, vec2 p, vec4 under) { return vec4(vec3(e.level), 1.0); }"""

    def passes(self, info):
        return [Pass("ramp", target="level"), Pass("paint", {"level": "level"})]


@pytest.mark.parametrize(
    ("slope", "slopes", "draws"),
    [(0.5, [0.5] * 3, 1), (-3, [-3] * 3, 1), ("0..1", [0, 0.25, 0.5], 3)],
)
def test_a_buffer_is_drawn_again_only_when_its_values_change(slope, slopes, draws):
    counted = patch.object(Steps, "_new_buffer", autospec=True, side_effect=Steps._new_buffer)
    blank, effect = np.zeros((20, 30, 3), np.float32), Ramp(slope=slope, duration=4)
    with taking_path("software"), counted as drawn, vfx.Renderer(effect) as renderer:
        for time, wanted in enumerate(slopes):
            got = renderer.render(blank, time)[..., 0]
            assert np.abs(got - wanted * ref.centers(30, 20)[0]).max() < 1e-5
    assert drawn.call_count == draws


def test_a_fade_does_not_draw_a_buffer_again():
    counted = patch.object(Steps, "_new_buffer", autospec=True, side_effect=Steps._new_buffer)
    blank = np.zeros((20, 30, 3), np.float32)
    with taking_path("software"), counted as drawn, vfx.Renderer(Ramp(fade_in=4)) as renderer:
        for time in (1, 2, 3):
            got = renderer.render(blank, time)[..., 0]
            assert np.abs(got - time / 4 * ref.centers(30, 20)[0]).max() < 1e-4
    assert drawn.call_count == 1
