"""Sheets whose cells are a grid."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import integers
from kit import files, load, render, save, texture
from sheets import grid, same, sprite

import vfx

SPRITES = [sprite(seed=seed) for seed in range(6)]
LINE = "outline color=red"


@given(integers(0, 3), integers(0, 3), integers(1, 3), integers(0, 2))
def test_padded_cells_keep_their_order_and_their_gaps(spacing, margin, columns, pad):
    save("in.png", grid(SPRITES, columns, spacing, margin))
    options = {"spacing": spacing, "margin": margin, "pad": pad, "overwrite": True}
    vfx.apply("in.png", "out.png", cells="12x10px", **options)
    padded = [np.pad(each, ((pad, pad), (pad, pad), (0, 0))) for each in SPRITES]
    assert same(load("out.png"), grid(padded, columns, spacing, margin))


@pytest.mark.parametrize("cells", ["12x10px", "12px x 10px", ("12px", "10px"), "3x2"])
def test_each_cell_is_a_picture_and_the_gaps_are_untouched(cells):
    sprites = [*SPRITES[:4], SPRITES[0], SPRITES[0] * 0]
    before = grid(sprites, 3, spacing=2, margin=1)
    before[0] = 200
    vfx.apply(save("in.png", before), "out.png", LINE, cells=cells, spacing=2, margin=1)
    expected = grid([render(LINE, each) for each in sprites], 3, spacing=2, margin=1)
    expected[0] = 200
    assert same(load("out.png"), expected)


def test_extruded_tiles_are_extruded_again():
    def extruded(tiles):
        return np.hstack([np.pad(tile, ((1, 1), (1, 1), (0, 0)), "edge") for tile in tiles])

    tiles, tint = [texture(8, 8, seed=seed) for seed in range(2)], "flash mix=0.5"
    options = {"cells": "8px", "spacing": 2, "margin": 1, "time": 0}
    vfx.apply(save("in.png", extruded(tiles)), "out.png", tint, **options)
    assert np.array_equal(load("out.png"), extruded([render(tint, tile) for tile in tiles]))


def test_smooth_scaling_does_not_mix_neighbours():
    cells = [np.full((8, 8, 3), level, np.uint8) for level in (0, 255)]
    vfx.apply(save("in.png", np.hstack(cells)), "out.png", cells="2x1", size="24x12")
    assert np.unique(load("out.png")).tolist() == [0, 255]


@pytest.mark.parametrize(
    ("side", "columns", "rows"), [(24, 7, 1), (16, 4, 4), (16, 8, 8), (16, 20, 12)]
)
def test_a_size_given_as_a_count_is_refused_with_what_was_meant(side, columns, rows):
    save("in.png", grid([sprite(side, side)] * (columns * rows), columns))
    with pytest.raises(vfx.UsageError, match=f"write --cells {side}x{side}px"):
        vfx.apply("in.png", "out.png", LINE, cells=f"{side}x{side}")
    assert files() == ["in.png"]


def test_a_count_that_could_be_a_size_stands_if_it_parts_the_sprites():
    sheet = grid([sprite(12, 12)] * 64, 8)
    vfx.apply(save("in.png", sheet), "out.png", cells="8x8", pad=1)
    assert load("out.png").shape[:2] == (112, 112)


def test_an_empty_strip_beside_the_cells_is_noted():
    save("in.png", np.pad(grid(SPRITES, 3), ((0, 0), (0, 4), (0, 0))))
    report = vfx.apply("in.png", "out.png", cells="12x10px")
    assert "leave 4 px across" in report.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cells": "14x10px"}, "leave 8 px across .* not empty"),
        ({"cells": "40px"}, "no room for cells of 40x40"),
        ({"cells": "3x2", "spacing": 1}, "whole cells, with that spacing"),
        ({"cells": "12x10px", "size": "50x"}, "a multiple of its 36x20"),
        ({"spacing": 1}, "use --pad"),
        ({"animate": True}, "--cells or --atlas"),
        ({"cells": "3x2", "atlas": "in.json"}, "only one"),
    ],
)
def test_options_that_do_not_fit_the_sheet_are_refused(options, message):
    with pytest.raises(vfx.UsageError, match=message):
        vfx.apply(save("in.png", grid(SPRITES, 3)), "out.png", **options)
