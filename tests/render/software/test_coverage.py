from unittest.mock import Mock

import numpy as np
from kit import render, taking_path

import vfx
from vfx.core.frame import Frame
from vfx.effects.filters import Coverage, Mix
from vfx.effects.passes import Pass
from vfx.render.fusion import Call
from vfx.render.images import Buffer, Plane
from vfx.render.software.filters import SoftwareFilters


def test_a_coverage_is_limited_along_each_side():
    frame = Frame.of(np.zeros((40, 40, 4), np.uint8))
    tall = Buffer(Plane.of(np.zeros((40, 10), np.uint8)), frame.geometry)
    filters = SoftwareFilters(Mock(array_of=lambda plane: plane.array))
    result = filters.to_buffer(Call(Mock(), Pass(Coverage(0.5))), tall, frame)
    assert result.plane.size == (10, 20)


class Overdriven(vfx.Effect):
    """Mixes toward white, by a weight that runs from -1 at the left to 2 at the right."""

    keeps_opaque = True
    glsl = """float ramp(Overdriven e, vec2 p) { return 3.0 * p.x - 1.0; }
        vec4 white(Overdriven e, vec2 p) { return vec4(1.0); }"""

    def passes(self, info):
        return [
            Pass("ramp", target="weight"),
            Pass("white", target="image", scale=0.1),
            Pass(Mix(), {"image": "image", "weight": "weight"}),
        ]


def test_a_weight_outside_0_to_1_is_taken_as_a_coverage():
    with taking_path("software"):
        row = render(Overdriven(), np.zeros((480, 480, 3), np.uint8))[0, :, 0]
    wanted = np.clip(3 * (np.arange(480) + 0.5) / 480 - 1, 0, 1) * 255
    assert np.abs(row - wanted).max() <= 1
