"""Godot's shaders and materials, on code whose results are known."""

from pathlib import Path

import numpy as np
import pytest
from kit import render, save, shade, texture, written

import vfx

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(24, 16)
SPRITE = texture(24, 16, channels=4)
ACROSS, DOWN = np.meshgrid((np.arange(24) + 0.5) / 24, (np.arange(16) + 0.5) / 16)
SCREEN = "uniform sampler2D screen : hint_screen_texture, filter_linear_mipmap;"


def godot(fragment, head="", pixels=PICTURE, version=4, time=0, **given):
    name = "a.gdshader" if version == 4 else "a.shader"
    code = f"shader_type canvas_item;\n{head}\nvoid fragment() {{ {fragment} }}"
    return shade(name, code, pixels, time, **given)


def near(pixels, expected, tolerance=1):
    return np.abs(pixels - np.asarray(expected, float)).max() <= tolerance


@pytest.mark.parametrize("version", [3, 4])
def test_uv_starts_at_the_top_left_and_screen_uv_where_its_version_has_it(version):
    out = godot("COLOR = vec4(UV, SCREEN_UV.y, 1.0);", version=version)
    screen = DOWN if version == 4 else 1 - DOWN
    assert near(out, 255 * np.dstack([ACROSS, DOWN, screen]))


@pytest.mark.parametrize(
    ("version", "head", "fragment"),
    [
        (4, "", ""),
        (3, "", ""),
        (3, "", "COLOR = texture(TEXTURE, UV);"),
        (3, "", "COLOR = texture(SCREEN_TEXTURE, SCREEN_UV);"),
        (4, SCREEN, "COLOR = textureLod(screen, SCREEN_UV, 0.0);"),
        (4, SCREEN, "COLOR.rgb = texture(screen, SCREEN_UV).rgb;"),
        (3, "", "COLOR.xyz = texture(SCREEN_TEXTURE, SCREEN_UV).rgb;"),
        (4, SCREEN, "COLOR *= texelFetch(screen, ivec2(FRAGCOORD.xy), 0);"),
    ],
)
@pytest.mark.parametrize("pixels", [PICTURE, SPRITE], ids=["opaque", "sprite"])
def test_a_shader_that_passes_the_picture_through_changes_nothing(version, head, fragment, pixels):
    assert np.array_equal(godot(fragment, head, pixels, version), pixels)


def test_color_enters_textured_in_godot_4_and_white_in_godot_3():
    assert near(godot("COLOR.rgb *= 0.5;"), PICTURE / 2)
    assert near(godot("COLOR.rgb *= 0.5;", version=3), 127.5)


def test_the_project_says_which_version_a_neutral_shader_is():
    written("project.godot", "config_version=4\n")
    assert near(godot("COLOR.rgb *= 0.5;"), 127.5)


@pytest.mark.parametrize(
    ("mode", "formula"),
    [
        ("mix", lambda under: under * 0.5 + 0.2),
        ("add", lambda under: under + 0.2),
        ("sub", lambda under: under - 0.2),
        ("mul", lambda under: under * 0.4),
        ("premul_alpha", lambda under: under * 0.5 + 0.4),
        ("disabled", lambda under: under * 0 + 0.4),
    ],
)
def test_blend_modes_lay_an_overlay_on_the_picture(mode, formula):
    out = godot("COLOR = vec4(vec3(0.4), 0.5);", f"render_mode unshaded, blend_{mode};")
    assert near(out, formula(PICTURE / 255).clip(0, 1) * 255)


def test_discard_shows_the_picture_under_an_overlay_and_nothing_under_a_sprite():
    overlay = godot("if (UV.x < 0.5) discard; COLOR = vec4(1.0);")
    assert np.array_equal(overlay[:, :12], PICTURE[:, :12]) and overlay[:, 12:].min() == 255
    sprite = godot("if (UV.y < 0.5) discard;", pixels=SPRITE)
    assert not sprite[:8, :, 3].any() and np.array_equal(sprite[8:], SPRITE[8:])
    assert np.array_equal(godot("if (UV.y < 0.5) discard;", onto="source"), PICTURE)


@pytest.mark.parametrize("version", [3, 4])
def test_vertex_moves_the_quad_in_pixels_and_hands_on_varyings(version):
    head = """varying float level; varying vec3 lit;
        float edge(float x) { return fwidth(x); }
        void vertex() { VERTEX += vec2(3.0, 2.0); level = 0.5; }
        void light() { LIGHT = vec4(lit, 1.0); }"""
    fragment = "lit = vec3(edge(UV.x)); COLOR = texture(TEXTURE, UV); COLOR.a = level;"
    out = godot(fragment, head, SPRITE, version)
    assert near(out[2:, 3:, :3], SPRITE[:-2, :-3, :3]) and near(out[2:, 3:, 3], 127.5)
    assert not out[:2, :, 3].any() and not out[:, :3, 3].any()


def test_the_top_level_of_the_screen_is_its_mean():
    out = godot("COLOR = textureLod(screen, SCREEN_UV, 9.0);", SCREEN)
    assert near(out, PICTURE.mean(axis=(0, 1)), 4)


def test_time_counts_from_the_start():
    assert near(godot("COLOR = vec4(vec3(TIME), 1.0);", time=2.25, start=2), 63.75)


def test_resolution_changes_what_it_believes_and_not_the_detail():
    fragment = "COLOR = texture(TEXTURE, UV + vec2(TEXTURE_PIXEL_SIZE.x, 0.0));"
    assert near(godot(fragment, resolution="8x")[:, :-3], PICTURE[:, 3:])


def test_words_that_only_glsl_reserves_and_godot_s_looser_syntax_work():
    head = """const float PI = 3.0; uniform float input = PI / 6.0f; group_uniforms look;
        instance uniform int sample : hint_enum("Off", "Half:2") = 0;"""
    fragment = """float output[2] = {input, 0.0};
        switch (sample) { case 0: float x = 1.0; break; case 2: float x = 0.5; output[0] *= x; }
        COLOR = vec4(vec3(output[0]), 1.0);"""
    assert near(godot(fragment, head), 127.5)
    assert near(godot(fragment, head, sample="half"), 63.75)


def test_includes_are_found_in_the_project_and_read_once():
    written("game/project.godot", "config_version=5")
    written("game/lib/a.gdshaderinc", "uniform float grey = 0.2;\nfloat f() { return grey; }")
    code = """shader_type canvas_item;
        #include "res://lib/a.gdshaderinc"
        #include "../lib/a.gdshaderinc"
        #ifdef NEVER
        #include "absent.gdshaderinc"
        #endif
        void fragment() { COLOR = vec4(vec3(f()), 1.0); }"""
    assert near(shade("game/fx/a.gdshader", code, PICTURE), 51)


@pytest.mark.parametrize("name", ["../secret.txt", "res://../secret.txt", "link.txt"])
def test_an_include_cannot_leave_the_project(name):
    written("secret.txt", "hunter2")
    path = written("game/a.gdshader", f'shader_type canvas_item;\n#include "{name}"')
    Path("game/link.txt").symlink_to("../secret.txt")
    with pytest.raises(vfx.TimelineError, match=r"a\.gdshader:2: .*outside") as caught:
        render(vfx.Shader(path), PICTURE)
    assert "hunter2" not in str(caught.value)


MATERIAL = """[gd_resource type="ShaderMaterial" format=3]
[ext_resource type="Shader" path="res://a.gdshader" id="1_a"]
[ext_resource type="Texture2D" path="res://blue.png" id="2_b"]
[sub_resource type="Gradient" id="G"]
offsets = PackedFloat32Array(0, 1)
colors = PackedColorArray(0, 0, 0, 1, 0, 1, 0, 1)
[sub_resource type="GradientTexture1D" id="T"]
gradient = SubResource("G")
[resource]
shader = ExtResource("1_a")
shader_parameter/tint = Color(0.2, 0, 0, 1)
shader_param/ramp = SubResource("T")
shader_parameter/flat_ = ExtResource("2_b")
"""


def test_a_material_gives_defaults_that_the_user_can_still_override():
    save("blue.png", np.full((2, 2, 3), (0, 0, 200), np.uint8))
    written("hit.tres", MATERIAL)
    head = "uniform vec3 tint : source_color = vec3(1.0); uniform sampler2D ramp, flat_;"
    fragment = "COLOR = vec4(tint + texture(ramp, UV).rgb + texture(flat_, UV).rgb, 1.0);"
    expected = np.dstack([ACROSS * 0 + 51, ACROSS * 255, ACROSS * 0 + 200])
    assert near(godot(fragment, head, material="hit.tres"), expected, 2)
    assert near(render("hit.tres", PICTURE), expected, 2)
    assert not godot(fragment, head, material="hit.tres", tint="black")[..., 0].any()


@pytest.mark.parametrize("hint", ["source_color", "hint_color"])
def test_a_colour_with_no_default_is_opaque_black(hint):
    code = f"shader_type canvas_item; uniform vec4 ink : {hint}; void fragment() {{ COLOR = ink; }}"
    assert (shade("a.gdshader", code, texture(8, 4)) == 0).all()
