"""A user's loops share one budget for each pixel. vfx bounds these, so they are safe on a GPU."""

import pytest
from kit import clip, files, render, shade, texture, written

import vfx

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(12, 8)
TOY = "uniform float by; void mainImage(out vec4 o, vec2 at) {{ {} }}"
ENDLESS = {
    "toy.glsl": TOY.format("for (float x = 0.0; x < 1.0; x += by) o.r = sin(o.r + x);"),
    "discarded.glsl": TOY.format("while (o.r < 1.0) o.r += by; if (by == 0.0) discard;"),
    "vertex.gdshader": """shader_type canvas_item; uniform float by;
        void vertex() { while (VERTEX.x < 1e6) VERTEX.x += by; VERTEX *= 0.0; }""",
    "buffer.fs": """/*{"PASSES": [{"TARGET": "a", "WIDTH": 2, "HEIGHT": 2}, {}]}*/ uniform float by;
        void main() { float x; while (PASSINDEX == 0 && x < 1.0) x += by; gl_FragColor = vec4(x); }""",
    "warp.glsl": """uniform float by;
        Warp warp(W e, vec2 p) { float x; do x += e.by; while (x < 1.0); return moved(vec2(x)); }""",
    "paint.glsl": """uniform float by;
        vec4 paint(P e, vec2 p, vec4 under) { for (;;) if ((under.r += e.by) > 2.0) return under;
        return under; }""",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_loop_that_never_ends_is_refused_and_its_uniform_named(name):
    with pytest.raises(vfx.TimelineError, match=r"50,000 turns.*give them values: by"):
        shade(name, ENDLESS[name], PICTURE)


def counting(outer, inner):
    body = f"""float count = 0.0;
        for (float y = 0.0; y < {outer}.0 + by; y++) for (float x = 0.0; x < {inner}.0 + by; x++) count++;
        o = vec4(count == {outer * inner}.0);"""
    return TOY.format(body)


def test_nested_loops_share_the_budget():
    assert shade("a.glsl", counting(200, 240), PICTURE, by=0).min() == 255
    with pytest.raises(vfx.TimelineError, match="does not seem to end"):
        shade("b.glsl", counting(200, 260), PICTURE, by=0)


def test_a_loop_that_stops_ending_on_one_pixel_of_a_later_frame_fails_the_job():
    code = TOY.format("while (iTime > 0.45 && at == vec2(70.5, 40.5) && o.r < 1.0) o.r += by;")
    effect = vfx.Shader(written("a.glsl", code), by=0)
    with pytest.raises(vfx.TimelineError, match=r"a\.glsl\): one of its loops"):
        vfx.apply(clip("in.mkv"), "out.mkv", effect)
    assert files() == ["a.glsl", "in.mkv"]
    assert render("flash", PICTURE).min() == 255  # and the context still draws
