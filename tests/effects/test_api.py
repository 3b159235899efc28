"""An effect's author who leaves something out gets the right picture, or an error."""

import numpy as np
import pytest
import reference as ref
from kit import clip, load, raw, render, save, texture

import vfx
from vfx.effects.base import Effect, Paint, Warp
from vfx.effects.filters import Gaussian
from vfx.effects.params import param
from vfx.effects.passes import Area, ClipAt, Pass, Previous
from vfx.values.kinds import Color, Length, Number, Point, Switch
from vfx.values.units import Rgba

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(24, 16)
GREY = np.full((16, 24, 3), 100, np.uint8)


def effect(base, glsl, **members):
    return type("Mine", (base,), {"glsl": glsl, **members})


def test_a_paint_that_reads_the_source_sees_the_effect_before_it():
    mirror = effect(
        Paint, "vec4 paint(Mine e, vec2 p, vec4 u) { return source(vec2(e.aspect - p.x, p.y)); }"
    )
    flash = "flash strength=0.5 color=red"
    got = render([flash, mirror()], PICTURE)
    assert np.array_equal(got, render(flash, PICTURE)[:, ::-1])


@pytest.mark.parametrize(
    "body",
    [
        "return Warp(vec2(0.0), 0.0, 0.5);",
        "return Warp(vec2(0.0), 0.0, e.zero * 2.0 + 0.5);",
        "return Warp(vec2(0.0), 0.0, max(e.zero, 0.5) * 1.0);",
        "Warp w = moved(vec2(0.0)); w.light = 0.5; return w;",
    ],
)
@pytest.mark.parametrize("side", [16, 480])
def test_light_needs_no_declaration(body, side):
    class Lit(Warp):
        zero: Number = param(0, "")
        glsl = f"Warp warp(Lit e, vec2 p) {{ {body} }}"

    assert (render(Lit(), np.full((side, side, 3), 100, np.uint8)) == 150).all()


def test_spread_needs_no_declaration():
    split = effect(
        Warp, "Warp warp(Mine e, vec2 p) { return Warp(vec2(1.0 / 16.0, 0.0), 1.0, 0.0); }"
    )
    got = render(split(), PICTURE)[:, :-2]
    assert np.array_equal(
        got, np.dstack([PICTURE[:, 2:, 0], PICTURE[:, 1:-1, 1], PICTURE[:, :-2, 2]])
    )


def test_comments_constants_structs_and_macros_survive_a_second_use():
    code = """// Brightens, e.g. by a tenth. /* source(p) is not called, nor e.nothing read. */
        #define TWICE(x) (2.0 * (x))
        const float STEP = 10.0 / 255.0;
        struct Gain { float amount; };
        float by(Mine own) { return Gain(TWICE(STEP) * own.span).amount; }
        vec4 paint(Mine e, vec2 p, vec4 under) { return under + vec4(vec3(by(e)), 0.0); }"""
    mine = effect(Paint, code, __annotations__={"span": Number}, span=param(1, ""))
    assert (render([mine(), mine(span=2)], GREY) == 160).all()


@pytest.mark.parametrize("name", ["span", "t", "stage", "notes", "textures", "input", "half"])
def test_a_parameter_may_have_any_plain_name(name):
    code = f"vec4 paint(Mine e, vec2 p, vec4 under) {{ return vec4(vec3(e.{name}), 1.0); }}"
    mine = effect(Paint, code, __annotations__={name: Number}, **{name: param(0.2, "")})
    assert (render(mine(), GREY) == 51).all()


def test_a_parameter_named_like_a_method_is_refused_when_it_is_declared():
    with pytest.raises(TypeError, match="already has a area"):
        effect(Paint, "", area=param(1, ""))


def test_parameters_reach_python_typed_and_cannot_be_changed():
    seen = []

    class Probe(Paint):
        center: Point = param("0.5,0.25", "")
        size: Length = param("4px..12px", "")
        color: Color = param("red", "")
        on: Switch = param("yes", "")

        def area(self, info):
            seen.append((self.center, self.size, self.color, self.on, info.t))
            with pytest.raises(AttributeError):
                self.size = 1

    render(Probe(start=1, duration=2), PICTURE, 2)
    assert set(seen) == {((0.75, 0.25), 0.5, Rgba(1, 0, 0, 1), True, 1)}


def test_a_paint_is_cut_off_at_its_area_to_the_pixel():
    code = "vec4 paint(Mine e, vec2 p, vec4 under) { return vec4(1.0); }"
    mine = effect(Paint, code, area=lambda self, info: Area(0.5, 0.5, 3 / 16, 1 / 16))
    expected = GREY.copy()
    expected[7:9, 5:11] = 255
    assert np.array_equal(render(mine(), GREY), expected)


def test_transparency_reaches_a_picture_with_no_declaration():
    fade = effect(Paint, "vec4 paint(Mine e, vec2 p, vec4 under) { return vec4(under.rgb, 0.4); }")
    vfx.apply(save("in.png", GREY), "out.png", fade())
    assert (load("out.png") == (100, 100, 100, 102)).all()


def test_a_result_is_clipped_between_effects_that_share_a_draw():
    def times(gain):
        return effect(
            Paint, f"vec4 paint(Mine e, vec2 p, vec4 u) {{ return vec4(u.rgb * {gain}, 1.0); }}"
        )()

    assert (render([times(4.0), times(0.2)], GREY) == 51).all()


def test_buffers_hold_floats_and_have_their_own_scale():
    code = """vec4 large(Mine e, vec2 p, vec4 under) { return under * 1000.0; }
        float column(Mine e, vec2 p) { return -gl_FragCoord.x; }
        vec4 paint(Mine e, vec2 p, vec4 under) {
            return vec4(e.large.r / 1000.0, -column_of(vec2(0.125, 0.5)).r * 0.4, under.b, 1.0);
        }"""
    passes = [
        Pass("large", target="a", scale=1 / 24),
        Pass("column", target="b", scale=0.25),
        Pass("paint", {"large": "a", "column_of": "b"}),
    ]
    got = render(effect(Effect, code, passes=lambda self, info: passes)(), PICTURE)
    assert np.abs(got[..., 0] - PICTURE[..., 0].mean()).max() <= 1
    assert (got[..., 1] == 51).all() and np.array_equal(got[..., 2], PICTURE[..., 2])


@pytest.mark.parametrize("format", ["bgr0", "yuv444p"])
def test_a_pass_reads_the_source_at_another_time(format):
    code = "vec4 paint(Mine e, vec2 p, vec4 under) { return p.x < 0.75 ? e.past : future(p); }"
    inputs = {"past": ClipAt(dt=-0.2), "future": ClipAt(dt=0.1)}
    mine = effect(
        Effect, code, passes=lambda self, info: [Pass("paint", inputs)], keeps_opaque=True
    )
    source = clip("in.mkv", f"-vf eq=contrast=0.4:saturation=0.4 -pix_fmt {format} -c:v ffv1")
    vfx.apply(source, "out.mkv", mine(), quality="lossless")
    before, after = (
        np.frombuffer(raw(name, "-pix_fmt rgb24"), np.uint8).reshape(10, 64, 96, 3)
        for name in (source, "out.mkv")
    )
    assert ref.psnr(after[:, :, :48], before[[0, 0, *range(8)], :, :48]) > 46
    assert ref.psnr(after[:, :, 48:], before[[*range(1, 10), 9], :, 48:]) > 46


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ([Pass("absent")], "no function absent"),
        ([Pass("paint", target="a")], "last pass must draw the picture"),
        ([Pass("paint", {"other": "typo"})], "buffer typo"),
        ([Pass("paint", {"other": Previous("a")})], "only a stateful effect"),
        ([Pass("paint")], r"reads e\.other"),
        ([Pass("paint", values={"other": None})], "which is None"),
        ([Pass(Gaussian(0.1), {"image": "typo"})], "buffer typo"),
    ],
)
def test_passes_that_do_not_fit_together_are_an_error(passes, message):
    code = "vec4 paint(Mine e, vec2 p, vec4 under) { return e.other; }"
    with pytest.raises(vfx.RenderError, match=rf"effect 1 \(mine\).*{message}"):
        render(effect(Effect, code, passes=lambda self, info: passes)(), PICTURE)
