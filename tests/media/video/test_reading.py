"""Reading a part of a video."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import clip, probe

import vfx
from vfx.media import open_source

B_FRAMES = "-g 10 -sc_threshold 0 -x264-params b-adapt=0:open-gop={}"


def damage_frame(name, number):
    """Make the size of the first NAL unit of a frame's packet impossible."""
    packets = probe(name, "-select_streams V:0 -show_packets")["packets"]
    position = int(sorted(packets, key=lambda packet: packet["pts"])[number]["pos"])
    with open(name, "r+b") as file:
        file.seek(position)
        file.write(b"\x7f")


@pytest.mark.parametrize(("name", "is_open"), [("in.mp4", 0), ("in.mkv", 1)])
def test_any_part_has_the_same_frames_as_the_whole(name, is_open):
    source = open_source(Path(clip(name, B_FRAMES.format(is_open), seconds=3)))
    whole = list(source.frames())

    @settings(max_examples=25)
    @given(st.integers(0, 29), st.integers(1, 14))
    def check(first, count):
        part = source.frames_between(Fraction(first, 10), Fraction(first + count, 10))
        for found, expected in zip(part, whole[first : first + count], strict=True):
            assert found.time == expected.time
            assert np.array_equal(found.planes[0], expected.planes[0])

    check()


def test_the_packets_after_a_part_are_not_decoded():
    damage_frame(clip("in.mp4", B_FRAMES.format(0), seconds=3), 20)
    assert len(list(open_source(Path("in.mp4")).frames_between(Fraction(1), Fraction(2)))) == 10


@pytest.mark.parametrize("number", range(16, 20))
def test_damage_in_the_last_frames_of_a_part_is_found(number):
    damage_frame(clip("in.mp4", B_FRAMES.format(0), seconds=3), number)
    with pytest.raises(vfx.MediaError, match="cannot be decoded"):
        list(open_source(Path("in.mp4")).frames_between(Fraction(1), Fraction(2)))
