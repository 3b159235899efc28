from unittest.mock import Mock

import numpy as np

from vfx.core.frame import Frame
from vfx.effects.filters import Coverage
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
