"""A paint that is looked up in tables gives what its shader draws."""

from unittest.mock import patch

import numpy as np
import pytest
import reference as ref
from kit import planes_clip, raw, save, taking_path, texture

import vfx
from vfx.render.software import paint_table, table_choice

WIDTH, HEIGHT = 642, 358  # large enough for tables, and no whole number of blocks


def drawn(line, luma, by_table=True):
    """The samples of a frame with a soft disc as its matte, and of that frame with the effect."""
    x, y = ref.centers(WIDTH, HEIGHT)
    save("disc.png", np.uint8(np.clip((0.25 - np.hypot(x - 1.6, y - 0.5)) * 150, 0, 1) * 255))
    chroma = texture(WIDTH // 2, HEIGHT // 2, 2) // 4 + 96
    chroma[:, :150] = 120
    planes_clip("in.mkv", [luma, chroma[..., 0], chroma[..., 1]], "-y")
    with (
        taking_path("software"),
        patch.object(table_choice, "is_large", return_value=by_table),
        patch.object(paint_table, "_tables", wraps=paint_table._tables) as tables,
    ):
        vfx.apply("in.mkv", "out.mkv", line, quality="lossless", overwrite=True)
    assert tables.called == by_table
    return [np.frombuffer(raw(name), np.uint8).astype(int) for name in ("in.mkv", "out.mkv")]


@pytest.mark.parametrize(
    "line",
    [
        "outline color=#ff204080",
        "outline matte=disc.png width=3 color=cyan mix=0.7",
        "outline matte=disc.png glow=12",
        "outline matte=disc.png aura=40",
        "outline matte=disc.png shadow=10",
    ],
)
def test_tables_agree_with_the_shader_and_leave_the_rest_exact(line):
    luma = texture(WIDTH, HEIGHT, 1, blur=2)[..., 0].clip(16, 235)
    luma[:, :300] = 90
    (source, wanted), (_, got) = (drawn(line, luma, by_table) for by_table in (False, True))
    assert ref.psnr(got, wanted) > 50 > 42 > ref.psnr(source, wanted)
    assert not (got - source)[: WIDTH * HEIGHT].reshape(HEIGHT, WIDTH)[:, :280].any()


def test_a_wide_glow_has_no_bands():
    _, got = drawn("outline matte=disc.png glow=90", np.full((HEIGHT, WIDTH), 16, np.uint8))
    faint = got[: WIDTH * HEIGHT].reshape(HEIGHT, WIDTH)[175:183, 250:420].mean(axis=0)
    assert np.ptp(faint) > 12
    assert np.abs(np.diff(faint.reshape(-1, 2).mean(axis=1))).max() < 2
