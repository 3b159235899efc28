"""Whole Shadertoys, from the site's JSON and from a folder of tabs."""

import json
from pathlib import Path

import numpy as np
import pytest
from kit import load, render, save, texture, written

import vfx
from vfx.effects.dialects import shadertoy_textures

PICTURE = texture(24, 16)
IDS = dict(zip("ABCD", ("4dXGR8", "XsXGR8", "4sXGR8", "XdfGR8"), strict=True))
SHOW = "o = texture(iChannel0, uv);"
COUNT = "o = texture(iChannel0, uv) + 1.0 / 255.0;"


def code(body):
    return f"void mainImage(out vec4 o, vec2 at) {{ vec2 uv = at / iResolution.xy;\n{body} }}"


def channel(shown, file="", filter="linear", wrap="clamp", vflip="true"):
    """`shown` is a buffer's letter, or a type of input."""
    sampler = {"filter": filter, "wrap": wrap, "vflip": vflip, "srgb": "false"}
    type = "buffer" if shown in IDS else shown
    return {"id": IDS.get(shown, "x"), "type": type, "filepath": file, "sampler": sampler}


def tab(name, body, *channels):
    type = "buffer" if name in IDS else name
    return {
        "type": type,
        "name": "",
        "code": body if name == "common" else code(body),
        "inputs": [each | {"channel": number} for number, each in enumerate(channels)],
        "outputs": [{"id": IDS.get(name, "4dfGRr"), "channel": 0}],
    }


def export(*tabs, name="toy.json"):
    return written(name, json.dumps({"ver": "0.1", "renderpass": tabs}))


def near(pixels, expected):
    return np.abs(pixels - np.asarray(expected, float)).max() <= 1


def test_a_buffer_sees_earlier_ones_of_this_frame_and_the_rest_of_the_last(path):
    toy = export(
        tab("image", "o = texture(iChannel0, uv) / scale();", channel("A")),
        tab(
            "A",
            "o = vec4(texture(iChannel0, uv).r + 1.0, texture(iChannel1, uv).rr, 0);",
            channel("A"),
            channel("B"),
        ),
        tab("common", "float scale() { return 255.0; }"),
        tab("B", "o = 10.0 * texture(iChannel0, uv);", channel("A")),
    )
    with vfx.Renderer(toy, fps=10) as renderer:
        found = [renderer.render(PICTURE, time)[0, 0].tolist() for time in (0, 0.1, 0.7, 0.2)]
    assert found == [[1, 0, 0], [2, 10, 10], [8, 70, 70], [3, 20, 20]]


def test_a_video_channel_is_the_frame_and_keeps_its_flip_and_wrap(path):
    def through_a_buffer(body, **settings):
        tabs = tab("image", SHOW, channel("A")), tab("A", body, channel("video", **settings))
        effect = vfx.Shader(export(*tabs, name=f"{len(list(Path().iterdir()))}.json"))
        assert not effect.stateful
        return render(effect, PICTURE)

    shift = "o = texture(iChannel0, uv + vec2(0.25, 0));"
    assert np.array_equal(through_a_buffer(SHOW), PICTURE)
    assert near(through_a_buffer(SHOW, vflip="false"), PICTURE[::-1])
    assert near(through_a_buffer(shift, wrap="repeat"), np.roll(PICTURE, -6, axis=1))
    assert near(through_a_buffer(shift)[:, 18:], PICTURE[:, 23:])


def test_each_channel_filters_a_buffer_in_its_own_way(path):
    stripes = "o = vec4(mod(floor(at.x), 2.0));"
    between = "uv + vec2(0.25 / iResolution.x, 0)"
    body = f"""o = vec4(texture(iChannel0, {between}).r, texture(iChannel1, {between}).r,
        textureLod(iChannel2, uv, 1.0).r, 1);"""
    channels = (channel("A", filter=filter) for filter in ("nearest", "linear", "mipmap"))
    out = render(export(tab("image", body, *channels), tab("A", stripes)), PICTURE)
    assert near(out[0, :2], [(0, 63.75, 127.5), (255, 191.25, 127.5)])


def test_a_discarded_pixel_keeps_what_it_had(path):
    once = "if (iFrame > 1) discard; o = vec4(iFrame * 50) / 255.0;"
    in_buffer = export(tab("image", SHOW, channel("A")), tab("A", once), name="a.json")
    skipping = "if (iFrame > 2) discard;" + SHOW
    in_image = export(tab("image", skipping, channel("A")), tab("A", COUNT, channel("A")))
    assert (render(in_buffer, PICTURE, 0.5, fps=10) == 50).all()
    assert (render(in_image, PICTURE, 0.5, fps=10) == 3).all()


def test_a_parameter_rewires_a_channel_and_buffers_that_are_not_read_are_not_run():
    toy = export(tab("image", SHOW, channel("A")), tab("A", SHOW, channel("A")), tab("B", "nope"))
    assert np.array_equal(render(f"{toy} a_iChannel0=source", PICTURE), PICTURE)
    assert vfx.Shader(toy).stateful and not vfx.Shader(toy, iChannel0="white").stateful
    with pytest.raises(vfx.TimelineError, match=r"toy\.json, Buffer B:2: .*syntax"):
        render(vfx.Shader(toy, iChannel0="Buffer B"), PICTURE)


def test_the_api_s_json_and_a_profile_s_read_as_the_export_button_s():
    image = {
        "type": "image",
        "code": code(SHOW),
        "inputs": [
            {"id": 258, "src": "/media/previz/buffer01.png", "ctype": "buffer", "channel": 0}
        ],
    }
    buffer = {"type": "buffer", "code": code("o = vec4(0.2);"), "outputs": [{"id": 258}]}
    grey = {"info": {"id": "abc", "name": "Grey one"}, "renderpass": [image, buffer]}
    white = {"info": {"id": "xyz", "name": "White"}, "renderpass": [tab("image", "o = vec4(1);")]}
    written("api.json", json.dumps({"Shader": grey}))
    written("all.json", json.dumps({"shaders": [white, grey]}))
    for line in ("api.json", 'all.json title="grey one"', "all.json title=abc"):
        assert (render(line, PICTURE) == 51).all()
    with pytest.raises(vfx.TimelineError, match=r'2 shaders.*title="White"'):
        vfx.Shader("all.json")


def test_the_site_s_picture_is_used_if_it_is_there_and_else_a_likeness_is_named():
    wood = channel("texture", "/media/a/1f7dca9c22.png")
    toy = export(tab("image", SHOW, wood, wood))
    report = vfx.apply(save("in.png", PICTURE), "out.png", toy)
    assert "iChannel0 is Shadertoy's wood texture" in report.notes[0]
    assert load("out.png").mean(axis=(0, 1))[:3] == pytest.approx((147, 80, 41), abs=5)
    other = texture(24, 16, seed=1)
    save("1f7dca9c22.png", other)
    assert near(render(toy, PICTURE), other)


def test_a_cube_map_is_a_panorama_and_a_volume_is_noise_that_tiles(path):
    look = "o = texture(iChannel0, vec3(0, uv.y < 0.5 ? -1 : 1, 0.3));"
    panorama = np.repeat([200, 40], 8).astype(np.uint8)[:, None, None] + np.zeros(
        (16, 32, 3), np.uint8
    )
    cube = vfx.Shader(
        export(tab("image", look, channel("cubemap"))), iChannel0=save("p.png", panorama)
    )
    assert near(render(cube, PICTURE), panorama[:, :24])
    body = """float a = texelFetch(iChannel0, ivec3(31, at.y, at.x), 0).g;
        float b = texelFetch(iChannel0, ivec3(0, at.y, at.x), 0).g;
        o = vec4((a + b) / 2.0, textureLod(iChannel0, vec3(2, at.yx / 32.0 - 1.0), 0.0).g, a, 1);"""
    out = render(export(tab("image", body, channel("volume")), name="volume.json"), PICTURE)
    assert near(out[..., 0], out[..., 1]) and out[..., 2].std() > 60


def test_the_font_has_each_character_in_its_cell_with_its_distance_field():
    cells = shadertoy_textures.pixels_of("font", 0).reshape(16, 64, 16, 64, 4)
    space, bar = cells[2, :, 0], cells[7, :, 12]
    assert not space[..., 0].any() and space[..., 3].min() == 255
    assert bar[32, 32, 0] > 200 and bar[32, 32, 3] < 128
    assert int(bar[32, 56, 3]) - int(bar[32, 46, 3]) == pytest.approx(40, abs=2)


def test_a_folder_is_wired_by_its_readme_or_by_comments():
    for folder, buffer_name in (("readme", "Buffer A.glsl"), ("comments", "bufA.frag")):
        comment = "// iChannel0 = Buffer A (nearest)\n" if folder == "comments" else ""
        written(f"{folder}/Common.glsl", "#define STEP 2.0")
        written(f"{folder}/{buffer_name}", comment + code(COUNT.replace("1.0", "STEP")))
        written(f"{folder}/Image.glsl", comment + code(SHOW))
    inputs = "#### Inputs\n\n * **iChannel0**: Buffer A _(linear, clamp, vflipped)_\n"
    sound = "### Sound\n * **iChannel0**: keyboard\n"
    written("readme/README.md", f"# A toy\n### Buffer A\n{inputs}### Image\n{inputs}{sound}")
    for name in ("readme", "comments/", "comments/Image.glsl"):
        assert (render(name, PICTURE, 0.3, fps=10) == 8).all()


@pytest.mark.parametrize(
    "comment", ["// iChannel0: Buffer A, nearest", "/* iChannel0 = BufA(nearest) */"]
)
def test_a_channel_s_line_may_be_written_loosely(comment):
    written("toy/Buffer A.glsl", code("o = vec4(0.2);"))
    written("toy/Image.glsl", f"{comment}\n{code(SHOW)}")
    assert vfx.Shader("toy").program.samplers["iChannel0"].nearest
    assert (render("toy", PICTURE) == 51).all()


def test_a_channel_s_line_that_is_not_understood_is_quoted():
    written("toy/Buffer A.glsl", code("o = vec4(0.2);"))
    written("toy/Image.glsl", "// iChannel0: Bufer A\n" + code(SHOW))
    with pytest.raises(vfx.TimelineError, match="described as Bufer A, which vfx does not know"):
        render("toy", PICTURE)


def test_a_channel_that_a_folder_does_not_describe_is_asked_for():
    written("toy/Buffer A.glsl", code("o = vec4(0.2);"))
    written("toy/Image.glsl", code(SHOW))
    with pytest.raises(vfx.TimelineError, match=r"iChannel0 is missing.*// iChannel0: Buffer A"):
        render("toy", PICTURE)
    assert (render("toy iChannel0=buffer_a", PICTURE) == 51).all()


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"effect": []}', "no Shadertoy export. For a timeline, use --timeline"),
        ('{"renderpass": [\n}', r"toy\.json:2: it is not valid JSON"),
        ('{"renderpass": [{"type": "image"}]}', "no 'code'"),
        ('{"renderpass": [3]}', "malformed"),
        ('{"renderpass": []}', "no Image tab"),
        (
            json.dumps(
                {
                    "renderpass": [
                        tab(
                            "image",
                            "o = texture(iChannel0, uv.xyx);",
                            channel("cubemap", "cubemap00.png"),
                        )
                    ]
                }
            ),
            "Cube A",
        ),
    ],
)
def test_an_export_that_cannot_be_run_is_refused_by_name(document, message):
    with pytest.raises(vfx.TimelineError, match=message):
        render(written("toy.json", document), PICTURE)
