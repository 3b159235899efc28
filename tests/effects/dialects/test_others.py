"""GameMaker, Shadertoy, ISF and vfx's own dialect, on shaders whose results are known."""

import json

import numpy as np
import pytest
from kit import clip, load, raw, render, save, shade, texture, written

import vfx

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(24, 16)
SPRITE = texture(24, 16, channels=4)
ACROSS, DOWN = np.meshgrid((np.arange(24) + 0.5) / 24, (np.arange(16) + 0.5) / 16)
VARYINGS = "varying vec2 v_vTexcoord; varying vec4 v_vColour;"
VERTEX = f"""attribute vec3 in_Position; attribute vec4 in_Colour; attribute vec2 in_TextureCoord;
    {VARYINGS} uniform float lift;
    void main() {{
        vec4 place = vec4(in_Position.x, in_Position.y - lift, in_Position.z, 1.0);
        gl_Position = gm_Matrices[MATRIX_WORLD_VIEW_PROJECTION] * place;
        v_vColour = in_Colour; v_vTexcoord = in_TextureCoord;
    }}"""
PASS_THROUGH = f"""{VARYINGS}
    void main() {{ gl_FragColor = v_vColour * texture2D(gm_BaseTexture, v_vTexcoord); }}"""


def near(pixels, expected):
    return np.abs(pixels - np.asarray(expected, float)).max() <= 1


def shadertoy(body, pixels=PICTURE, time=0, **given):
    code = f"void mainImage(out vec4 o, vec2 at) {{ vec2 uv = at / iResolution.xy; {body} }}"
    return shade("a.glsl", code, pixels, time, **given)


def isf(body, **header):
    return f"/*{json.dumps(header)}*/\nvoid main() {{ {body} }}"


def test_gamemaker_counts_from_the_top_left_and_takes_more_samplers():
    code = f"""{VARYINGS} uniform sampler2D texture; #region main
        void main() {{ gl_FragColor = vec4(v_vTexcoord, texture2D(texture, v_vTexcoord).b, 1.0); }}"""
    out = shade("a.fsh", code, PICTURE, texture=save("other.png", SPRITE))
    assert near(out, np.dstack([255 * ACROSS, 255 * DOWN, SPRITE[..., 2]]))


def test_gamemaker_runs_the_vertex_shader_beside_it_or_inside_it():
    assert np.array_equal(shade("a.fsh", PASS_THROUGH, SPRITE), SPRITE)
    written("a.vsh", VERTEX)
    joined = f"{VERTEX}\n//####_==_YOYO_SHADER_MARKER_==_####@~{PASS_THROUGH}"
    for out in (
        shade("a.fsh", PASS_THROUGH, SPRITE, lift=4),
        shade("b.shader", joined, SPRITE, lift=4),
    ):
        assert near(out[:-4], SPRITE[4:]) and not out[-4:, :, 3].any()


def test_shadertoy_counts_from_the_bottom_left_and_ignores_alpha():
    out = shadertoy("o = vec4(uv, iTime, 0.0);", time=1.5, start=1)
    assert near(out, 255 * np.dstack([ACROSS, 1 - DOWN, ACROSS * 0 + 0.5]))


def test_shadertoy_channels_are_upright():
    assert np.array_equal(shadertoy("o = texture(iChannel0, uv);", SPRITE), SPRITE)
    assert near(shadertoy("o = texture(iChannel0, uv + vec2(0, 2.0 / 16.0));")[2:], PICTURE[:-2])
    other = texture(24, 16, seed=1)
    assert near(shadertoy("o = texture(iChannel2, uv);", iChannel2=save("other.png", other)), other)


def test_shadertoy_gets_the_mouse_and_the_frame_number():
    body = "o = vec4(iMouse.xy / iResolution.xy, float(iFrame) * iTimeDelta, 1);"
    effect = vfx.Shader(
        written("a.frag", f"uniform int iFrame; void mainImage(out vec4 o, vec2 _) {{ {body} }}"),
        iMouse="0.25,0.25",
        start=1,
    )
    assert near(render(effect, PICTURE, 1.4, fps=10), (63.75, 191.25, 102))
    with pytest.raises(vfx.TimelineError, match="fps="):
        render(effect, PICTURE, 1.4)


def test_isf_inputs_have_their_types_and_the_origin_is_at_the_bottom():
    inputs = [
        {"NAME": "tint", "TYPE": "color", "DEFAULT": [1, 0.5, 0.2, 0]},
        {"NAME": "way", "TYPE": "long", "VALUES": [2, 5], "LABELS": ["Up", "Down"], "DEFAULT": 2},
        {"NAME": "on", "TYPE": "bool", "DEFAULT": True},
    ]
    body = "gl_FragColor = vec4(isf_FragNormCoord.y, on ? tint.g : 0.0, float(way) / 5.0, 1.0);"
    code = isf(body, INPUTS=inputs).replace("}]", "},]")
    assert near(
        shade("a.fs", code, PICTURE)[:, 0], [(255 * (1 - y), 127.5, 102) for y in DOWN[:, 0]]
    )
    assert near(shade("a.fs", code, PICTURE, way="down", on=False)[..., 1:], (0, 255))


def test_an_isf_generator_lies_over_the_picture_and_a_filter_replaces_it():
    assert near(shade("a.fs", isf("gl_FragColor = vec4(0, 0, 0, 0.5);"), PICTURE), PICTURE / 2)
    body = "gl_FragColor = IMG_PIXEL(inputImage, gl_FragCoord.xy) * vec4(1, 1, 1, 0.5);"
    out = shade("b.fs", isf(body, INPUTS=[{"NAME": "inputImage", "TYPE": "image"}]), SPRITE)
    assert near(out, SPRITE * (1, 1, 1, 0.5))


def test_isf_passes_have_their_own_sizes_and_imports_their_own_pictures():
    save("stamp.png", PICTURE)
    body = """if (PASSINDEX == 0) gl_FragColor = vec4(RENDERSIZE, -1.0, 1.0);
        else gl_FragColor = vec4(IMG_THIS_PIXEL(small).rg / 255.0,
            -IMG_THIS_PIXEL(small).b * IMG_THIS_PIXEL(stamp).b, 1.0);"""
    small = {"TARGET": "small", "WIDTH": "floor($WIDTH / 5.0)", "HEIGHT": 3, "FLOAT": True}
    code = isf(body, PASSES=[small, {}], IMPORTED={"stamp": {"PATH": "stamp.png"}})
    out = shade("a.fs", code, SPRITE)
    assert (out[..., :2] == (4, 3)).all() and near(out[..., 2], PICTURE[..., 2])


def test_isf_1_names_work_in_a_vertex_shader():
    written("a.vs", "varying vec2 up; void main() { vv_vertShaderInit(); up = vv_FragNormCoord; }")
    code = "/*{}*/ varying vec2 up; void main() { gl_FragColor = vec4(up, 0.0, 1.0); }"
    assert near(shade("a.fs", code, PICTURE)[..., :2], 255 * np.dstack([ACROSS, 1 - DOWN]))


TRAIL = isf(
    "gl_FragColor = mix(IMG_THIS_PIXEL(last), IMG_THIS_PIXEL(inputImage), FRAMEINDEX == 0 ? 1.0 : 0.25);",
    INPUTS=[{"NAME": "inputImage", "TYPE": "image"}],
    PASSES=[{"TARGET": "last", "PERSISTENT": True, "FLOAT": True}],
)
COUNT = isf(
    "gl_FragColor = vec4(IMG_THIS_PIXEL(sum).rgb + 1.0 / 255.0, 1.0);",
    PERSISTENT_BUFFERS=["sum"],
    PASSES=[{"TARGET": "sum"}],
)


def test_a_persistent_buffer_is_replayed_up_to_wherever_the_output_begins():
    source = clip("in.mkv", "-pix_fmt bgr0 -c:v ffv1")
    effect = vfx.Shader(written("trail.fs", TRAIL), start=0.2)
    frames = np.frombuffer(raw(source, "-pix_fmt rgb24"), np.uint8).reshape(10, 64, 96, 3)
    expected = frames[2].astype(float)
    for frame in frames[3:8]:
        expected += (frame - expected) / 4
    vfx.apply(source, "at.png", effect, time=0.75)
    assert near(load("at.png", "RGB"), expected)
    vfx.apply(source, "all.mkv", effect, quality="lossless")
    vfx.apply(source, "end.mkv", effect, quality="lossless", from_=0.7)
    assert raw("all.mkv").endswith(raw("end.mkv"))


def test_a_renderer_gives_state_the_same_in_any_order():
    with vfx.Renderer(vfx.Shader(written("count.fs", COUNT)), fps=10) as renderer:
        counts = [renderer.render(PICTURE, time)[0, 0, 0] for time in (0.5, 0.6, 0.6, 0.1, 12)]
    assert counts == [6, 7, 7, 2, 121]


def test_each_cell_keeps_a_state_of_its_own():
    vfx.apply(save("in.png", PICTURE), "out.png", written("count.fs", COUNT), cells="3x1", time=0.2)
    assert (load("out.png", "RGB") == 6).all()


SLIDE = """uniform vec2 by = vec2(0.125, 0.0);
    const float TAU = 1.0; float over(float x) { return x; }
    Warp warp(Slide e, vec2 p) { return moved(e.by * over(TAU) + by * e.t); }"""


def test_own_warps_fuse_with_each_other_and_with_built_in_ones():
    path = written("slide.glsl", SLIDE)
    assert near(render(path, PICTURE, 1)[:, :-4], PICTURE[:, 4:])
    halves = [
        vfx.Shader(path, by="0.03125,0"),
        vfx.Shader(path, by="0.03125,0", mask="rect(0,0,1,1)"),
    ]
    assert near(render([*halves, "zoom amount=0"], PICTURE)[:, :-1], PICTURE[:, 1:])


def test_an_own_paint_reads_the_source_and_its_textures():
    code = """uniform sampler2D mask; uniform int x = 2; uniform vec3 ink : source_color = vec3(1, 0, 0);
        vec4 paint(Mine e, vec2 p, vec4 under) {
            vec4 shown = source(vec2(e.aspect - p.x, p.y));
            return vec4(shown.rgb * ink * texture(mask, p).r / float(x), under.a);
        }"""
    out = shade("a.glsl", code, PICTURE, u_mask="white", ink="#00ff00")
    assert near(out, PICTURE[:, ::-1] * (0, 0.5, 0))


@pytest.mark.parametrize(
    ("given", "box"),
    [
        ({}, np.s_[6:10, 10:14]),
        ({"center": "0.25,4px", "size": "0.25"}, np.s_[0:8, 2:10]),
        ({"center": "16px,8px", "rect": "0.5,0.25,0.5,0.5"}, np.s_[6:10, 14:18]),
        ({"rect": "rect(0.5,0,0.5,0.5)"}, np.s_[2:6, 16:20]),
    ],
)
def test_own_points_and_lengths_take_the_units_of_built_in_effects(given, box):
    code = """uniform vec2 center : hint_point; uniform float size : hint_length = 2px;
        vec4 paint(Square e, vec2 p, vec4 under) {
            return max(abs(p - e.center).x, abs(p - e.center).y) < e.size ? vec4(1.0) : under;
        }"""
    expected = PICTURE.copy()
    expected[box] = 255
    assert np.array_equal(shade("a.glsl", code, PICTURE, **given), expected)


def test_an_own_center_that_is_not_given_is_the_middle_of_the_crop():
    code = """uniform vec2 center : hint_point = vec2(0.5, 0.5);
        vec4 paint(Dot e, vec2 p, vec4 under) { return vec4(vec3(distance(p, center) < 0.06), 1); }"""
    vfx.apply(PICTURE, "out.png", vfx.Shader(code=code), size="8x16", fit="cover", focus=(0, 0.5))
    assert np.argwhere(load("out.png", "L")).tolist() == [[7, 3], [7, 4], [8, 3], [8, 4]]


def test_a_shader_may_reuse_names_as_other_compilers_allow():
    body = "\n#define TIME 0.5 * TIME\ngl_FragColor = vec4(vec3(mix(0.0, TIME, mix)), 1.0);"
    code = isf(body, INPUTS=[{"NAME": "mix", "TYPE": "float", "DEFAULT": 0.5}])
    assert near(shade("a.fs", code, PICTURE, 0.8), 51)
