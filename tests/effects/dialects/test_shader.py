"""What holds for a user's shader in any dialect."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import (
    BT709,
    clip,
    ffmpeg,
    files,
    load,
    raw,
    render,
    run,
    save,
    shade,
    shown,
    split_420,
    stream,
    texture,
    written,
)

import vfx
from vfx.effects.dialects.constants import evaluate

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(24, 16)
GREY = """shader_type canvas_item;
uniform float greyLevel : hint_range(0.0, 1.0) = 0.2; // How bright.
uniform float seed;
void fragment() { COLOR = vec4(vec3(greyLevel + seed), 1.0); }
"""
TOY = "void mainImage(out vec4 o, vec2 at) {{ vec2 uv = at / iResolution.xy; {} }}"
HALF = TOY.format("o = texture(iChannel0, uv); if (uv.x > 0.5 && uv.y > 0.5) o = vec4(1, 0, 0, 1);")


@pytest.mark.parametrize(
    ("given", "level"),
    [
        ("", 51),
        ("greylevel=1", 255),
        ("greyLevel=0..0.8 duration=2", 102),
        ("greyLevel=0.1*4*t", 102),
        ("greyLevel=[{t=0, value=0}, {t=4, value=0.8}]", 51),
        ("u_seed=0.2 seed=7", 102),
    ],
)
def test_uniforms_take_every_form_of_value(given, level):
    written("my fx/grey one.gdshader", GREY)
    assert (render(f"my fx/grey one.gdshader {given}", PICTURE, 1) == level).all()


def test_vectors_matrices_and_arrays():
    code = """#define N 2
        uniform mat2 turn = mat2(0.5); uniform vec3 inks[N * 2], more; uniform ivec2 steps;
        """ + TOY.format("o.rgb = inks[1] + more + vec3(turn * vec2(steps) / 255.0, 0.0);")
    out = shade("a.glsl", code, PICTURE, inks=["red", "#000066"], more=0.2, steps=(20, 39.6))
    assert (out == (61, 71, 153)).all()


def test_mix_and_mask_leave_the_rest_exact():
    out = shade("a.gdshader", GREY, PICTURE, mix=0.5, mask="rect(0,0,0.5,1)")
    assert np.array_equal(out[:, 12:], PICTURE[:, 12:])
    assert np.abs(out[:, :12] - (PICTURE[:, :12] / 2 + 25.5)).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_pixels_keep_their_depth(dtype):
    peak = 65535 if dtype == np.uint16 else 3
    pixels = (np.random.default_rng(0).random((16, 32, 3)) * peak).astype(dtype)
    out = shade("a.glsl", TOY.format("o = 0.5 * texture(iChannel0, uv);"), pixels)
    assert np.abs(out - pixels / 2).max() <= peak * 1e-5


@pytest.mark.parametrize(
    ("size", "format", "turn"),
    [
        ("96x64", "yuv420p", 0),
        ("640x360", "yuv420p", 0),
        ("640x360", "yuv420p", 180),
        ("642x360", "yuv420p", 90),
        ("96x64", "yuv422p10le", 270),
    ],
)
def test_video_is_upright_to_the_shader_and_exact_where_it_changes_nothing(size, format, turn):
    clip("flat.mov", f"-pix_fmt {format} {BT709} -frames:v 2", size)
    ffmpeg(f"-i flat.mov -c copy -metadata:s:v rotate={turn} in.mov")
    vfx.apply("in.mov", "plain.mkv", quality="lossless")
    vfx.apply("in.mov", "out.mkv", written("a.glsl", HALF), quality="lossless")
    before, after = shown("plain.mkv").astype(int), shown("out.mkv")
    y, x = before.shape[1] // 2, before.shape[2] // 2
    assert np.percentile(np.abs(after[:, : y - 4, x + 4 :] - (255, 0, 0)), 99.9) <= 3
    assert np.array_equal(after[:, y + 6 :], before[:, y + 6 :])
    assert np.array_equal(after[:, :, : x - 6], before[:, :, : x - 6])


def test_the_fast_path_for_large_video_agrees_with_the_plain_one():
    clip("in.mkv", f"-c:v ffv1 {BT709} -frames:v 1", "640x360")
    body = "o = texture(iChannel0, uv + 0.01 * sin(9.0 * uv.yx)).gbra * uv.y;"
    results = []
    for name, more in (("fast", ""), ("plain", "if (uv.x < -1.0) discard;")):
        effect = written(f"{name}.glsl", TOY.format(body + more))
        vfx.apply("in.mkv", f"{name}.mkv", effect, quality="lossless")
        results.append(split_420(raw(f"{name}.mkv"), 640, 360))
    for fast, plain in zip(*results, strict=True):
        assert np.abs(fast.astype(int) - plain).max() <= 1


def test_a_shader_s_transparency_reaches_a_picture_but_changes_no_video_s_codec():
    fade = written("a.gdshader", "shader_type canvas_item; void fragment() { COLOR.a = 0.4; }")
    vfx.apply(save("in.png", PICTURE), "out.png", fade)
    assert np.array_equal(load("out.png"), np.dstack([PICTURE, np.full((16, 24), 102)]))
    vfx.apply(clip("in.mov"), "out.mov", fade)
    assert stream("out.mov")["codec_name"] == "h264"


def test_it_generates_and_plays_a_video_texture():
    effect = vfx.Shader(
        written("a.glsl", TOY.format("o = texture(iChannel1, uv);")),
        iChannel1=clip("v.mkv", "-pix_fmt bgr0 -c:v ffv1"),
    )
    vfx.generate("out.png", effect, size="96x64", time=0.5)
    assert np.abs(load("out.png", "RGB").astype(int) - shown("v.mkv")[5]).max() <= 1


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("a.gdshader", "shader_type spatial;", r"a\.gdshader:1: .*spatial"),
        ("a.fsh", "\nfloat4 main(float2 uv : TEXCOORD0) : SV_TARGET {}", r"a\.fsh:2: .*HLSL"),
        ("a.glsl", TOY.format("o = texture(iChannel1, uv);"), "texture iChannel1 is missing"),
        ("a.glsl", TOY.format("\n/* two\nlines */ o = nope;"), r"a\.glsl:3: `nope' undeclared"),
        ("a.glsl", TOY.format("o = texture(iChannel0, uv.xyx);"), "cube map"),
        ("a.glsl", TOY.format("{"), "ends too soon"),
        ("a.glsl", "\nWarp warp(A e, vec2 p) {\n return moved(q); }", r"a\.glsl:3: `q' undeclared"),
        ("a.glsl", "Warp warp(A e, vec2 p) { return moved(e.by); }", r"a\.glsl:1: e\.by"),
        ("a.glsl", "void main() {}", "no dialect"),
        ("a.glsl", "vec4 transition(vec2 uv) { return getToColor(uv); }", "gl-transitions"),
        ("a.glsl", "#if defined(VERTEX)\n#elif defined(FRAGMENT)\n#endif", "libretro"),
        ("a.slang", "#version 450", "libretro"),
        ("a.glsl", "//!HOOK MAIN\n//!BIND HOOKED\nvec4 hook() {}", "mpv"),
        ("a.shader", "float4 mainImage(VertData v_in) : TARGET {}", "OBS"),
        ("a.glsl", "uniform float x : hint_point; Warp warp(A e, vec2 p) {}", "is for a vec2"),
        ("a.fs", '/*{\n"INPUTS": [}*/', r"a\.fs:2: .*JSON"),
        ("a.fs", '/*{"INPUTS": [{"NAME": "x; int y", "TYPE": "float"}]}*/', "not a name"),
        ("a.fs", '/*{"IMPORTED": {"x": {"PATH": "../x.png"}}}*/', "outside"),
        ("a.fs", '/*{"IMPORTED": {"x": {"PATH": "x.png"}}}*/', r"x\.png does not exist"),
        ("a.fsh", "varying vec2 far;\nvoid main() { gl_FragColor = far.xyxy; }", r"a\.vsh"),
        (
            "a.glsl",
            "uniform float by;"
            + TOY.format(
                "for (float x = 0.; x < 1.; x += by) o += texture(iChannel0, uv + sin(o.xy));"
            ),
            "does not seem to end",
        ),
    ],
)
def test_what_cannot_work_is_refused_by_name_before_anything_is_written(name, code, message):
    save("in.png", PICTURE)
    with pytest.raises(vfx.TimelineError, match=message):
        vfx.apply("in.png", "out.png", f"{written(name, code)} start=100", time=0)
    assert files() == sorted([name, "in.png"])


def test_an_error_in_an_include_or_a_vertex_shader_names_that_file():
    written("lib.gdshaderinc", "\nfloat f() { return nope; }")
    code = (
        'shader_type canvas_item;\n#include "lib.gdshaderinc"\nvoid fragment() { COLOR.r = f(); }'
    )
    with pytest.raises(vfx.TimelineError, match=r"lib\.gdshaderinc:2: `nope'"):
        shade("a.gdshader", code, PICTURE)
    written("a.vsh", "\n\nvoid main() { nope; }")
    with pytest.raises(vfx.TimelineError, match=r"a\.vsh:3: `nope'"):
        shade("a.fsh", "void main() {}", PICTURE)


def test_the_command_line_lists_uniforms_and_reports_those_with_no_value():
    written("a.gdshader", GREY)
    listed = " ".join(run("effects", "a.gdshader").stdout.split())
    assert "Godot 4" in listed and "greyLevel number, 0 to 1 0.2 How bright." in listed
    done = run("check", "-e", "a.gdshader")
    assert done.returncode == 0 and "given no value, and so 0: u_seed." in done.stderr
    assert "out of range" in run("check", "-e", "a.gdshader greyLevel=2").stderr


def test_a_shader_survives_saving_elsewhere_and_pickling():
    effect = vfx.Shader(written("fx/a.gdshader", GREY), greyLevel=0.4)
    Path("scenes").mkdir()
    vfx.Timeline([effect]).save("scenes/s.toml")
    assert 'type = "../fx/a.gdshader"' in Path("scenes/s.toml").read_text()
    assert pickle.loads(pickle.dumps(effect)) == effect
    assert (render(vfx.Timeline.load("scenes/s.toml"), PICTURE) == 102).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    Path("a.gdshader").write_bytes(("// café\n" + GREY).replace("\n", "\r\n").encode(encoding))
    assert (render("a.gdshader", PICTURE) == 51).all()


@given(st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3), st.integers(1, 99))
def test_constant_expressions_are_worked_out_as_glsl_would(numbers, by):
    x, y, z = numbers
    found = evaluate(f"vec3(vec2({x!r}, {y!r}f), Z) / float({by}u)", {"Z": repr(z)})
    assert found == pytest.approx([each / by for each in numbers])


def test_a_godot_sprite_read_between_pixels_keeps_its_colour_at_the_edge():
    sprite = np.zeros((8, 8, 4), np.uint8)
    sprite[2:6, 2:6] = 255
    code = """shader_type canvas_item;
        void fragment() { COLOR = texture(TEXTURE, UV + vec2(0.5 * TEXTURE_PIXEL_SIZE.x, 0.0)); }"""
    got = shade("a.gdshader", code, sprite)
    assert got[3, 1, :3].tolist() == got[3, 5, :3].tolist() == [255] * 3
    assert abs(got[3, 1, 3] - 127.5) <= 1
    assert np.array_equal(shade("b.gdshader", "shader_type canvas_item;", sprite), sprite)


@pytest.mark.parametrize(
    ("line", "uniform"),
    [("count=3", "u_count"), ("seed=0.5", "u_seed"), ("mask=clouds", "u_mask")],
)
def test_an_error_about_a_parameter_that_hides_a_uniform_points_to_that(line, uniform):
    written("a.gdshader", GREY + "uniform int count; uniform sampler2D mask;")
    with pytest.raises(vfx.TimelineError, match=f"The uniform is {uniform}"):
        render(f"a.gdshader {line}", PICTURE)


def test_a_shader_may_be_given_as_code():
    effect = vfx.Shader(code=GREY, greyLevel=0.4)
    copy = pickle.loads(pickle.dumps(effect.replace(greyLevel=0.8)))
    assert (render(effect, PICTURE) == 102).all() and (render(copy, PICTURE) == 204).all()
    assert effect != vfx.Shader(code=GREY + " ", greyLevel=0.4)
    with pytest.raises(vfx.TimelineError, match="<code>:2: `nope'"):
        render(vfx.Shader(code=TOY.format("\no = nope;")), PICTURE)
    with pytest.raises(vfx.TimelineError, match=r"as Shader\(code="):
        vfx.Shader("void mainImage(out vec4 o, vec2 at) {}")
    with pytest.raises(vfx.TimelineError, match="cannot be saved"):
        vfx.Timeline([effect]).save("s.toml")
    assert (shade("a.gdshader", GREY.replace("seed", "code"), PICTURE) == 51).all()
    assert (render(vfx.Shader("a.gdshader", code=0.2), PICTURE) == 102).all()


@pytest.mark.parametrize("side", [24, 90])  # which llvmpipe draws by sample, and in packed runs
def test_a_pixel_that_a_paint_discards_stays_as_it_was(path, side):
    code = """vec4 paint(Own e, vec2 p, vec4 under) {
        if (under.r > 0.5) discard;
        return vec4(0.0, 0.0, 1.0, 1.0);
    }"""
    for seed in (0, 1):  # the second is drawn on a target that holds the first
        pixels = np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)
        wanted = np.where(pixels[..., :1] > 127, pixels, (0, 0, 255))
        assert np.array_equal(shade("own.glsl", code, pixels), wanted)
