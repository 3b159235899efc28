"""What vfx changes in a user's shader: its macros, loops, unset variables and newer syntax."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import shade, texture, written

import vfx
from vfx.effects.dialects.loading import ShaderSource, load

PICTURE = texture(8, 4)


def toy(body, before=""):
    return f"{before}\nvoid mainImage(out vec4 o, vec2 at) {{ {body} }}"


def rewritten(code, name="a.glsl"):
    """The code that the driver is given, once a strict compiler has taken it as GLSL 330."""
    result = unchecked(code, name)
    prelude = "#version 330\nuniform float iTime; bool vfx_spend() { return true; }\n"
    source = f"{prelude}{result}\nvoid main() {{}}"
    command = ["glslangValidator", "--stdin", "-S", "frag"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0 and "WARNING" not in done.stdout, done.stdout + source
    return result


def unchecked(code, name="a.glsl"):
    unique = f"{abs(hash(code))}/{name}"  # a file that is rewritten at once may look unchanged
    return load(ShaderSource(Path(written(unique, code)))).fragment.code


def squeezed(code):
    return "".join(code.split())


@pytest.mark.parametrize(
    ("before", "body", "condition"),
    [
        ("", "while (o.x < 1.) o.y++;", "while((o.x<1.)&&vfx_spend())"),
        ("", "do o.y++; while (o.x < 1.);", "while((o.x<1.)&&vfx_spend());"),
        ("", "for (;;) o++;", "for(;vfx_spend();)"),
        ("", "for (; o++, o.x > 0.;);", "(o++,o.x>0.)&&vfx_spend()"),
        ("", "while (bool b = o.x < 1.) o.y++;", "boolb=(o.x<1.)&&vfx_spend()"),
        ("#define L(c) \\\n wh\\\nile (c)", "L(true) o++;", "(true)&&vfx_spend()"),
        ("#define F for\n#define H (;;)", "F H o++;", "for(;vfx_spend();)"),
        ("#define J(a, b) a##b", "J(wh, ile) (true) o++;", "(true)&&vfx_spend()"),
        ("#define S ;true;", "for (S) o++;", "(true)&&vfx_spend()"),
        ('#include "lib.glsl"', "spin();", "(true)&&vfx_spend()"),
    ],
)
def test_every_form_of_loop_is_charged_to_the_budget(before, body, condition):
    code = toy(body, before)
    written(f"{abs(hash(code))}/lib.glsl", "void spin() { while (true); }")
    assert condition in squeezed(rewritten(code))


@pytest.mark.parametrize(
    ("before", "loop"),
    [
        ("", "for (int i = 0; i < 8; i++) o += float(i);"),
        ("#define N 4", "for (int i = -N; i <= N; ++i) for (int j = N; j > 0; j -= 2) o++;"),
        ("const float STEP = 1. / 8.;", "for (float x = 0.; x < 1.; x += STEP) o += sin(x);"),
        ("", "int n = 5, i; for (i = 0; i < n && o.x < 9.; i = i + 1) o[i % 4]++;"),
        ("void f(int k) {}", "for (int i = 0; i < 8; i++) { f(i); { int i = 2; i--; } }"),
    ],
)
def test_a_plainly_short_loop_is_left_for_the_compiler_to_unroll(before, loop):
    assert "vfx_spend" not in rewritten(toy(loop, before))


@pytest.mark.parametrize(
    ("before", "loop"),
    [
        ("", "for (int i = 0; i < 8; i++) i--;"),
        ("", "for (int i = 0; i < 8; i++) ((i)) = 0;"),
        ("", "for (int i = 0; i < 8; i++) if (o.x > 0.) o++; else i.x = 0;"),
        ("#define BACK i = 0", "for (int i = 0; i < 8; i++) { BACK; }"),
        ("void f(float a, inout int k) { k = 0; }", "for (int i = 0; i < 8; i++) f(1., i);"),
        ("", "for (float x = 0.; x < 8.; x++) modf(.5, x);"),
        ("int i; void f() { i = 0; }", "for (i = 0; i < 8; i++) f();"),
        ("", "for (int i = 0; i < 8; i--);"),
        ("", "for (int i = 0; i < 8 || true; i++);"),
        ("", "for (int i = 9; i < 8 == false; i++);"),
        ("", "for (int i = 0, j = 0; i < 8; j++);"),
        ("", "for (uint i = 8u; i >= 0u; i--);"),
        ("", "for (int i = 2147483640; i <= 2147483647; i++);"),
        ("", "for (float x = 0.; x < 1.; x += float(1 / 2));"),
        ("", "for (float x = 1e8; x < 1e8 + 64.; x++);"),
        ("", "for (float x = 0.; x < iTime; x++);"),
        ("", "int n = 8; for (int i = 0; i < n; i++) n++;"),
        ("const int N = 8;", "int N = int(at.x); for (int i = 0; i < N; i++);"),
        ("", "for (int i = 0; i < 5000; i++);"),
    ],
)
def test_a_loop_that_only_looks_short_is_charged(before, loop):
    assert unchecked(toy(loop, before)).count("vfx_spend()") == 1


def test_turns_are_multiplied_through_nesting_and_calls():
    inner = "void f() { for (int j = 0; j < 50; j++); } void g() { f(); f(); }"
    assert "vfx_spend" not in unchecked(toy("for (int i = 0; i < 30; i++) g();", inner))
    for outer in ("for (int i = 0; i < 50; i++) g();", "do g(); while (false);"):
        assert "(j<50)&&vfx_spend()" in squeezed(unchecked(toy(outer, inner)))


@given(
    st.sampled_from([int, np.float32]),
    st.integers(-5000, 5000),
    st.sampled_from(["<", "<=", ">", ">="]),
    st.integers(-5000, 5000),
    st.integers(-3, 3),
)
def test_a_loop_is_left_alone_only_if_running_it_ends_soon(kind, first, comparison, last, step):
    name, divisor = ("int", "1") if kind is int else ("float", "3.")
    loop = f"for ({name} i = {first}; i {comparison} {last}; i += {step} / {divisor});"
    compare = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
    stride = kind(step / float(divisor))
    values = np.cumsum([kind(first), *[stride] * 4010], dtype=kind)
    ends_soon = not compare[comparison](values, last).all()
    assert ends_soon or "vfx_spend" in unchecked(toy(loop))


def test_a_vertex_shader_and_vfx_s_own_dialect_are_rewritten_too():
    written("a.vsh", "void main() { float x; while (x < 1.); gl_Position = vec4(x); }")
    vertex = load(ShaderSource(Path(written("a.fsh", "void main() {}")))).vertex.code
    assert "floatx=0.0;while((x<1.)&&vfx_spend())" in squeezed(vertex)
    own = "Warp warp(P e, vec2 p) { Warp w; while (w.light < p.x * 0.) w.light++; return w; }"
    assert "vfx_spend()" in unchecked(own)
    assert np.array_equal(shade("own.glsl", own, PICTURE), PICTURE)


DOUBLING_MACROS = "#define A0 o++;\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
DOUBLING_CALLS = "void f0() {}" + "".join(
    f"void f{n + 1}() {{ f{n}(); f{n}(); }}" for n in range(40)
)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (toy("vfx_budget = 9;"), ":2: vfx keeps the name vfx_budget"),
        (toy("", "#define vfx_spend() true"), ":1: vfx keeps the name vfx_spend"),
        (toy("J(vf, x_budget)++;", "#define J(a, b) a##b"), ":2: vfx keeps the name vfx_budget"),
        (toy("vfx_user();"), ":2: vfx keeps the name vfx_user"),
        (toy("\nH define X\n", "#define H #"), ":3: GLSL does not allow #"),
        (toy("", "```glsl"), ":1: GLSL does not allow `"),
        (toy("float a" + "[1]" * 9 + ";"), ":2: an array has at most 8 dimensions"),
        (toy("J(/, /)", "#define J(a, b) a##b"), ":2: the macro J pastes //"),
        (toy("for varying (;;);"), ":2: this loop cannot be bounded"),
        (toy("A40", DOUBLING_MACROS), ":43: its macros expand to more than"),
        (toy("f40();", DOUBLING_CALLS), ":1: this leads to more than 100,000 calls"),
        (toy("while (true) " * 5000 + ";"), ": its code nests too deeply"),
        (toy("o = (1.];"), ":2: this ] matches no opening bracket"),
        (toy("", "#if 1"), ":1: this #if has no #endif"),
        (toy("", "#if 1 +\n#endif"), ":1: this condition cannot be worked out"),
        (toy("", "#ifndef X\n#error Set X first.\n#endif"), ":2: Set X first."),
        (toy("F(1, 2)", "#define F(a) a"), ":2: the macro F takes 1 arguments"),
    ],
    ids=lambda value: value if value.startswith(":") else "",
)
def test_what_cannot_be_bounded_is_refused_at_its_line(code, message, monkeypatch):
    monkeypatch.setattr("vfx.core.limits.SHADER_BYTES", 100_000)
    with pytest.raises(vfx.TimelineError, match=re.escape("a.glsl" + message)):
        unchecked(code)


def test_a_name_of_its_own_may_begin_with_vfx():
    code = toy("o = vec4(vfx_strength);", "uniform float vfx_strength = 0.2;")
    assert (shade("a.glsl", code, PICTURE) == 51).all()


MACROS = """#define TWICE(x) (x + x)
#define CALL TWICE
#define level level * 2.
#define JOIN(a, b) a ## b
#define NOTHING
#define MINUS -1.
#if defined(TWICE) && !defined OTHER && (1 << 2 | 1) == 5 && HW_PERFORMANCE && __VERSION__ > 300
#  ifdef GL_ES
#    error this is not GLSL ES
#  elif 7 / 2 == 3
#    define N 3
#  else
#    define N 9
#  endif
#else
#  unknown words, in a branch that's off
#endif
#undef level
const float level = 1., level2 = 5.;
#define level level * 2.
"""


def test_macros_expand_as_a_compiler_s_do():
    body = "o = vec4(CALL(TWICE(\nlevel)) NOTHING, JOIN(level, 2) + JOIN(, 1.), float(N)-MINUS, 0) / 255.;"
    assert (shade("a.glsl", toy(body, MACROS), PICTURE) == (8, 6, 4)).all()


def test_the_entry_point_may_be_a_macro():
    code = "#define mainImage(O, U) for (float i; i++ < 4.;) O.rgb += .05"
    assert "vfx_spend" in unchecked(code)
    assert (shade("a.glsl", code, PICTURE) == 51).all()


def test_every_line_stays_at_its_number():
    code = toy(
        "float a;\nF(1,\n2) int b[2] = {1,\n2,};\nnope;", "#define F(a, b) \\\n while (a > b);"
    )
    assert unchecked(code).split("\n")[6].strip() == "nope; }"


UNSET = """#define N 3
#define DECLARE(name) vec2 name;
struct Ray { vec3 from, to; int hits[2]; };
struct Scene { Ray rays[N]; bool lit; } scene;
const int MANY = 2000;
float total, table[N * 2], large[MANY], odd[max(N, 2)];
uniform float given;
void add(out float sum, out Ray ray, in float more);
void add(out float sum, out Ray ray, in float more) { sum += more + ray.to.x; }
void mainImage(out vec4 o, vec2 at) {
    float a, b = 0.2, c; mat2 m; uint u; float[2] pair; Ray ray; DECLARE(d)
    vec2 local[MANY];
    for (float i; i++ < 2.;) { float fresh; fresh += 0.1; c += fresh; }
    add(a, ray, b);
    int k = int(at.x);
    o += a + c + m[1].y + float(u) + pair[1] + d.x + total + table[k % 6] + large[k] + odd[k % 3]
        + local[k].y + scene.rays[k % N].from.z + float(ray.hits[1]) + given;
}
"""


def test_variables_with_no_initialiser_are_given_zeros():
    code = squeezed(rewritten(UNSET))
    for expected in (
        "floata=0.0,b=0.2,c=0.0;mat2m=mat2(0);uintu=0u;float[2]pair=float[](0.0,0.0);",
        "Rayray=Ray(vec3(0),vec3(0),int[](0,0));vec2d=vec2(0);",
        "for(floati=0.0;",
        "{sum=0.0;ray=Ray(",
        "{o=vec4(0);",
        "}scene=Scene(Ray[](Ray(",
        "large[vfx_i0]=0.0;",
        "odd[vfx_i0]=0.0;",
        "local[vfx_i0]=vec2(0);",
        "structRay{vec3from,to;inthits[2];};",
        "uniformfloatgiven;",
    ):
        assert expected in code


def test_the_zeros_do_not_depend_on_the_driver():
    script = (
        "import numpy, vfx\n"
        "with vfx.Renderer(vfx.Shader('a.glsl')) as renderer:\n"
        "    print(numpy.unique(renderer.render(numpy.zeros((4, 8, 3), 'uint8'), 0)))"
    )
    written("a.glsl", UNSET)
    environment = os.environ | {"glsl_zero_init": "false"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.strip() == b"[102]", done.stderr


NEWER = """struct Stop { float at; vec2 pair[2]; };
const float W[3] = {0.25, 0.5, 0.25,};
const Stop STOPS[] = {{0, {{1, 2}, vec2(3)}}, {1., {{4, 5}, {6, 7},},}};
const int COUNT = W.length() + int(sqrt(4.));
float half_of(const float x) { const float y = x / 2.; if (x < 0.) return -1; return y; }
void mainImage(out vec4 o, vec2 at) {
    const float t = iTime + 2., u = 1.;
    const float v = half_of(t) * u;
    mat2x3 m = {{1, 2, 3}, {4, 5, 6}};
    float sized[COUNT], w[2];
    w = {v.x, 8.};
    o.rgb = (v.xxx + vec3(W[1] * w[1], STOPS[1].pair[1].y, m[1].z)) / 255.;
}
"""


def test_newer_syntax_becomes_legal_glsl_330_with_the_same_values():
    assert "constfloatW[3]=float[](0.25,0.5,0.25);" in squeezed(rewritten(NEWER))
    assert (shade("a.glsl", NEWER, PICTURE) == (5, 8, 7)).all()


@pytest.mark.parametrize(
    "piece",
    [
        "for (int i = 0; i < 2; i++) o++;",
        "float a, b[2];",
        "if (true) o++; else ",
        "const ",
        "F(o) ",
    ],
)
def test_the_time_grows_in_step_with_the_code(piece):
    def seconds(count):
        code = toy(piece * count + ";", "#define F(x) x")
        start = time.process_time()
        unchecked(code)
        return time.process_time() - start

    assert seconds(1600) < 20 * seconds(200) + 0.1
