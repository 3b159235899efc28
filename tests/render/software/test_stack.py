"""Tiny pictures that are drawn in one stack get the very pixels that each gets alone."""

import numpy as np
import pytest
from kit import load, save, written

import vfx
from vfx.render.software import stack, steps

COLUMNS, ROWS = 3, 2
SHEET = np.random.default_rng(0).integers(0, 256, (ROWS * 11, COLUMNS * 13, 4), np.uint8)


@pytest.fixture
def stacks(monkeypatch):
    """The number of pictures in each stack that is drawn."""
    sizes, draw = [], stack.draw_stack

    def counted(backend, steps_of_each, pictures):
        sizes.append(len(pictures))
        return draw(backend, steps_of_each, pictures)

    monkeypatch.setattr(stack, "draw_stack", counted)
    return sizes


def assert_as_alone(effects, pixels, monkeypatch):
    options = {"cells": (COLUMNS, ROWS), "time": 0.2}
    vfx.apply(save("sheet.png", pixels), "stacked.png", effects, **options)
    monkeypatch.setattr(steps, "_FEWEST_STACKED", 1000)
    vfx.apply("sheet.png", "alone.png", effects, **options)
    assert np.array_equal(load("stacked.png"), load("alone.png"))
    assert not np.array_equal(load("alone.png")[..., :3], pixels[..., :3])


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    "effects",
    [
        ["outline glow=3 shadow=2"],
        ["shockwave force=0.4 edge=wrap", "vignette mask=ellipse(0,0,1,0.7)"],
        ["water", "palette"],
        ["distort strength=0.5 filter=nearest"],
    ],
)
def test_no_cell_reads_its_neighbours_or_moves_its_pattern(stacks, effects, channels, monkeypatch):
    assert_as_alone(effects, SHEET[..., :channels], monkeypatch)
    assert set(stacks) == {COLUMNS * ROWS}


def test_a_stack_that_would_be_too_tall_is_divided(stacks, monkeypatch):
    monkeypatch.setattr(stack, "MOST_ROWS", 4 * 11)
    assert_as_alone("outline", SHEET, monkeypatch)
    assert stacks == [4, 2]


def test_a_shader_that_reads_its_fragments_place_is_drawn_on_each_cell(stacks, monkeypatch):
    code = "vec4 paint(Own e, vec2 p, vec4 under) { return vec4(gl_FragCoord.xyy / 16.0, 1.0); }"
    assert_as_alone(str(written("own.glsl", code)), SHEET, monkeypatch)
    assert stacks == []
