"""The frames that the preview keeps around its playhead."""

from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from kit import clip, raw, split_420

from vfx.media import open_source
from vfx.preview.model.frame_cache import FrameCache

OPEN_GOPS = "-g 12 -bf 3 -x264-params open-gop=1"


@pytest.mark.parametrize("name", ["in.mp4", "in.ts", "in.h264", "in.gif"])
def test_any_frame_can_be_reached_in_any_order_within_the_budget(name):
    options = "-pix_fmt rgb8" if name == "in.gif" else OPEN_GOPS
    source = open_source(Path(clip(name, options, seconds=10)))
    expected = [frame.planes[0] for frame in source.frames()]
    jumps = np.random.default_rng(0).integers(0, 100, 15).tolist()
    with closing(FrameCache(source, 100, budget=1)) as cache:
        for index in [*jumps, 99, *range(50, 20, -1)]:
            frame, exact = cache.seek(index, timeout=20)
            assert exact
            assert np.array_equal(frame.planes[0], expected[index])
            assert len(cache.frames) <= 6


def test_as_a_clip_it_gives_the_exact_frame_for_any_time_and_leaves_the_playhead():
    source = open_source(Path(clip("in.mp4", OPEN_GOPS, seconds=4)))
    expected, _, _ = split_420(raw("in.mp4"), 96, 64)
    with closing(FrameCache(source, 40, budget=1)) as cache:
        cache.seek(20)
        times = [(2, 20), (2.15, 21), (Fraction(7, 10), 7), (3.55, 35), (0.85, 8), (-1, 0), (9, 39)]
        for time, index in times:
            assert np.array_equal(cache.frame(time).planes[0], expected[index])
            assert 20 in cache.frames
