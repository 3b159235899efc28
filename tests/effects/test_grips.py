"""The grips that effects offer the preview."""

import pytest

import vfx
from vfx.effects import BUILT_IN
from vfx.effects.grips import LineGrip, PointGrip, RingGrip


def test_an_effect_that_declares_none_gets_those_that_its_parameters_suggest():
    class Beam(vfx.Paint):
        center: vfx.Point = vfx.param("0.5,0.5", "")
        target: vfx.Point = vfx.param("1,1", "")
        radius: vfx.Length = vfx.param(0.1, "")
        size: vfx.Number = vfx.param(3, "Not a length, so not a ring.")
        level: vfx.Length = vfx.param(0.5, "")

    expected = [PointGrip("center"), PointGrip("target"), RingGrip("radius"), LineGrip("level")]
    assert Beam().grips() == expected


@pytest.mark.parametrize("name", BUILT_IN)
def test_grips_name_only_an_effects_own_parameters(name):
    effect = BUILT_IN[name]()
    named = {part for grip in effect.grips() for part in grip if isinstance(part, str) and part}
    assert named <= effect.own_params().keys()
