"""Placing a shader on a box, and drawing no more than that or its mask."""

import numpy as np
import pytest
from kit import BT709, clip, ffmpeg, raw, render, shown, split_420, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(24, 16)
BOX = "6px,2px,12px,10px"
INSIDE = np.s_[2:12, 6:18]
ACROSS, DOWN = np.meshgrid((np.arange(12) + 0.5) / 12, (np.arange(10) + 0.5) / 10)
TOY = "void mainImage(out vec4 o, vec2 at) {{ vec2 uv = at / iResolution.xy; {} }}"
GODOT = "shader_type canvas_item; {} void fragment() {{ {} }}"
PAINT = "vec4 paint(P e, vec2 p, vec4 under) {{ return {}; }}"


def placed(code, rect=BOX, **given):
    return render(vfx.Shader(code=code, rect=rect, **given), PICTURE)


def is_picture_with(out, inside):
    expected = PICTURE.astype(float)
    expected[INSIDE] = inside
    error = np.abs(out - expected)
    error[INSIDE] -= 1
    return error.max() <= 0


@pytest.mark.parametrize(
    "code",
    [
        TOY.format("o = vec4(uv.x, 1.0 - uv.y, iResolution.x / 255.0, 1);"),
        GODOT.format("", "COLOR = vec4(UV, 1.0 / TEXTURE_PIXEL_SIZE.x / 255.0, 1);"),
        GODOT.format(
            "uniform vec4 x : hint_color; varying float w; void vertex() { w = 12.0 / 255.0; }",
            "COLOR = vec4(UV, w, 1);",
        ),
        "varying vec2 v_vTexcoord; void main() { gl_FragColor = vec4(v_vTexcoord, 12.0 / 255.0, 1); }",
        """/*{"PASSES": [{"TARGET": "b"}, {}]}*/ void main() {
            gl_FragColor = PASSINDEX == 1 ? IMG_THIS_PIXEL(b)
            : vec4(isf_FragNormCoord.x, 1.0 - isf_FragNormCoord.y, RENDERSIZE.x / 255.0, 1); }""",
        PAINT.format("vec4(p.x / e.aspect, p.y, 12.0 / 255.0, 1)"),
    ],
    ids=["shadertoy", "godot 4", "godot 3 with vertex", "gamemaker", "isf", "own"],
)
def test_uv_spans_the_box_and_the_rest_is_untouched(code):
    assert is_picture_with(placed(code), np.dstack([255 * ACROSS, 255 * DOWN, 12 + 0 * DOWN]))


@pytest.mark.parametrize(
    "code",
    [
        TOY.format("o = texture(iChannel0, vec2(1.0 - uv.x, uv.y));"),
        GODOT.format("", "COLOR = texture(TEXTURE, vec2(1.0 - UV.x, UV.y));"),
        PAINT.format("source(vec2(e.aspect - p.x, p.y))"),
        "Warp warp(W e, vec2 p) { return moved(vec2(e.aspect - 2.0 * p.x, 0)); }",
    ],
    ids=["shadertoy", "godot", "paint", "warp"],
)
def test_its_own_picture_is_what_lies_in_the_box(code):
    assert is_picture_with(placed(code), PICTURE[INSIDE][:, ::-1])


@pytest.mark.parametrize(
    ("declaration", "sign"),
    [("uniform sampler2D SCREEN_TEXTURE : hint_screen_texture;", "-"), ("", "+")],
    ids=["godot 4", "godot 3"],
)
def test_godot_water_reflects_the_screen_above_its_box(declaration, sign):
    body = f"""float height = SCREEN_PIXEL_SIZE.y / TEXTURE_PIXEL_SIZE.y;
        COLOR = texture(SCREEN_TEXTURE, SCREEN_UV {sign} vec2(0.0, 2.0 * height * UV.y));"""
    out = placed(GODOT.format(declaration, body), "0,0.625,1,0.375")
    assert np.abs(out.astype(int) - np.vstack([PICTURE[:10], PICTURE[9:3:-1]])).max() <= 1


def test_a_godot_node_knows_its_place_in_the_world_and_is_cut_off_at_its_box():
    vertex = """varying vec2 world; void vertex() {
        VERTEX.x += 3.0; world = (MODEL_MATRIX * vec4(VERTEX, 0.0, 1.0)).xy; }"""
    out = placed(
        GODOT.format(vertex, "COLOR = vec4(floor(world), floor(FRAGCOORD.y), 255) / 255.0;")
    )
    rows, columns = np.mgrid[INSIDE]
    expected = np.dstack([columns, rows, rows])
    expected[:, :3] = PICTURE[2:12, 6:9]
    assert is_picture_with(out, expected)


@pytest.mark.parametrize("ramp", ["0,0,0,1..-1,0,2,1", "0..-1,0,0..48px,1"])
def test_a_box_may_move_grow_from_nothing_and_leave_the_picture(ramp):
    code = TOY.format("o = vec4(uv.x);")
    sliding = vfx.Shader(code=code, rect=ramp, duration=1)
    with vfx.Renderer(sliding) as renderer:
        assert np.array_equal(renderer.render(PICTURE, 0), PICTURE)
        half_out = renderer.render(PICTURE, 0.5)
    assert np.abs(half_out[0, :12, 0] - 255 * (np.arange(12, 24) + 0.5) / 24).max() <= 1
    assert np.array_equal(half_out[:, 12:], PICTURE[:, 12:])
    assert np.array_equal(placed(code, "2,0,1,1"), PICTURE)


@pytest.mark.parametrize("limit", [{"rect": "0,0,0.5,1"}, {"mask": "rect(0,0,0.25,1)"}])
def test_pixels_beyond_the_box_or_the_mask_are_not_shaded(limit):
    endless_on_the_right = (
        "o = vec4(1); while (at.x > 12.0 && iResolution.y > 8.0) o = sin(o + uv.x);"
    )
    out = render(vfx.Shader(code=TOY.format(endless_on_the_right), **limit), PICTURE)
    assert (out[:, :6] == 255).all() and np.array_equal(out[:, 12:], PICTURE[:, 12:])


def test_a_box_between_pixels_is_rounded_to_whole_ones():
    out = placed(TOY.format("o = vec4(1);"), "5.6px,1.6px,11.6px,9.6px")
    assert is_picture_with(out, 255)


def test_a_uniform_named_rect_keeps_its_name():
    code = GODOT.format("uniform vec4 rect;", "COLOR = rect;")
    assert is_picture_with(placed(code, "1,0,0,1", vfx_rect=BOX), (255, 0, 0))


@pytest.mark.parametrize(("size", "turn"), [("640x360", 0), ("96x64", 90)])
def test_video_is_exact_outside_a_box_that_is_placed_upright(size, turn):
    clip("flat.mov", f"{BT709} -frames:v 1", size)
    ffmpeg(f"-i flat.mov -c copy -metadata:s:v rotate={turn} in.mov")
    effect = vfx.Shader(
        code=TOY.format("o = vec4(uv.x > 0.5, 0, 0, 1);"), rect="7px,10px,40px,21px"
    )
    vfx.apply("in.mov", "plain.mkv", quality="lossless")
    vfx.apply("in.mov", "out.mkv", effect, quality="lossless")
    inside = shown("out.mkv")[0, 14:27].astype(int)
    assert inside[:, 12:22].max() <= 3 and np.abs(inside[:, 32:42] - (255, 0, 0)).max() <= 3
    width, height = shown("plain.mkv").shape[2:0:-1]
    before, after = (split_420(raw(name), width, height)[0][0] for name in ("plain.mkv", "out.mkv"))
    changed = before != after
    changed[10:31, 7:47] = False
    assert not changed.any()
