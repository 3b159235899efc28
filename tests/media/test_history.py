from dataclasses import replace
from fractions import Fraction
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vfx.core.frame import Frame
from vfx.media.history import History


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40))
def test_kept_frames_come_back_whole_from_memory_or_disk(lags):
    history = History()
    with patch.multiple("vfx.media.history", _MEMORY_BYTES=0, _FRAMES_A_SPOOL=3):
        for number, lag in enumerate(lags):
            frame = Frame.of_matte(np.full((2, 3), number, np.uint8))
            history.append(replace(frame, time=Fraction(number, 10)))
            history.forget_before(number - lag)
            for kept in range(history.first, number + 1):
                assert history.number_at(Fraction(kept, 10) + Fraction(1, 20)) == kept
                assert (history[kept].planes[0] == kept).all()
    history.close()
