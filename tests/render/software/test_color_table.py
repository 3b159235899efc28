"""A paint that depends on colour gives the same from a table, or by blocks, as on every pixel."""

from unittest.mock import patch

import numpy as np
import pytest
import reference as ref
from kit import ffmpeg, planes_clip, raw, render, taking_path, texture

import vfx
from vfx.render.software import color_table, sample_table, table_choice

WIDTH, HEIGHT = 642, 358  # large enough for tables, and no whole number of blocks
LUMA = texture(WIDTH, HEIGHT, 1, blur=6)[..., 0].clip(16, 235)
MUTED = texture(WIDTH // 2, HEIGHT // 2, 2, blur=6) // 8 + 112


def drawn(line, chroma, by_table=True):
    planes_clip("in.mkv", [LUMA, chroma[..., 0], chroma[..., 1]], "-y")
    with taking_path("software"), patch.object(table_choice, "is_large", return_value=by_table):
        vfx.apply("in.mkv", "out.mkv", line, quality="lossless", overwrite=True)
    return np.frombuffer(raw("out.mkv"), np.uint8).astype(int)


@pytest.mark.parametrize(
    ("line", "owner", "way", "least"),
    [
        ("grade exposure=0.7..2 saturation=0.5 contrast=1.3", color_table.ColorTable, "_fill", 51),
        ("flash color=#ffc080 strength=0.3 mix=0.8", sample_table, "resized", 55),
    ],
)
def test_a_paint_whose_values_change_is_looked_up_in_a_table_of_its_own(line, owner, way, least):
    wanted = drawn(line, MUTED, by_table=False)
    with patch.object(owner, way, autospec=True, side_effect=getattr(owner, way)) as used:
        got = drawn(line, MUTED)
    source = np.frombuffer(raw("in.mkv"), np.uint8)
    assert used.called and ref.psnr(got, wanted) > least > 30 > ref.psnr(source, wanted)
    assert np.abs(got - wanted).max() <= 4


def test_a_steep_grade_draws_every_luma_of_its_table():
    pale = MUTED // 2 + 64
    assert np.array_equal(drawn("grade exposure=3..4", pale), drawn("grade exposure=3", pale))


def test_blocks_of_deep_video_keep_their_own_colours():
    ffmpeg(
        f"-f lavfi -i testsrc2=s={WIDTH}x{HEIGHT} -frames:v 1 -pix_fmt yuv420p10le -c:v ffv1 in.mkv"
    )
    with taking_path("software"):
        vfx.apply(
            "in.mkv", "out.mkv", "palette size=16px colors=#000,#f00,#0f0,#00f", quality="lossless"
        )
    chroma = np.frombuffer(raw("out.mkv"), np.uint16)[WIDTH * HEIGHT :].reshape(2, -1)
    assert np.unique(chroma, axis=1).shape == (2, 4)


def test_a_frame_of_too_many_colours_for_such_a_table_is_drawn_by_the_shader():
    noise = np.random.default_rng(0).integers(16, 240, MUTED.shape, np.uint8)
    line = "grade exposure=0.7..2"
    assert np.array_equal(drawn(line, noise), drawn(line, noise, by_table=False))


@pytest.mark.parametrize(
    "line", ["palette size=4px", "palette colors=#000,#f80,#08f,#fff size=5px"]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_flat_blocks_are_painted_once_each_with_the_same_result(line, dtype):
    pixels = texture(WIDTH, HEIGHT, blur=8).astype(dtype) * (np.iinfo(dtype).max // 255)
    with taking_path("software"):
        with patch.object(table_choice, "by_block", wraps=table_choice.by_block) as by_block:
            got = render(line, pixels)
        with patch.object(table_choice, "is_large", return_value=False):
            wanted = render(line, pixels)
    assert by_block.called and np.array_equal(got, wanted)
