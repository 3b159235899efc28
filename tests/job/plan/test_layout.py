"""The size of the picture that the effects draw on."""

import pytest
from kit import save, shown, texture

import vfx


@pytest.mark.parametrize(
    ("output", "options", "expected"),
    [
        ("out.mkv", {"size": "50x"}, (50, 34)),
        ("out.mkv", {"size": "x22"}, (32, 22)),
        ("out.mkv", {"size": "50x33"}, (50, 33)),
        ("out.mkv", {"size": "50x", "upscale": 2}, (100, 66)),
        ("out.mkv", {"size": "50x", "cells": "1x3"}, (50, 33)),
        ("out.apng", {"size": "50x"}, (50, 33)),
    ],
)
def test_a_side_that_is_left_out_is_even_only_in_plain_video(output, options, expected):
    source = save("in.png", texture(96, 64))
    vfx.apply(source, output, duration="2f", quality="lossless", **options)
    height, width = shown(output).shape[1:3]
    assert (width, height) == expected
