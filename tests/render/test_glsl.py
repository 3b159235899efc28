"""Every shader that vfx writes is legal GLSL 330, by Khronos's own compiler."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from kit import DRAWN, ROOT, ffmpeg, save, texture, written

import vfx
from vfx.render.gl.programs import Programs

CUBE = "LUT_1D_SIZE 2\n0.1 0 0\n1 1 0.9"
SHADERS = {
    "sprite.gdshader": """shader_type canvas_item; uniform float weights[2] = {0.5, 0.5};
        uniform sampler2D screen : hint_screen_texture, filter_linear_mipmap; varying float level;
        void vertex() { float n; while (n < TIME) n += 1.0; level = n; }
        void fragment() {
            float parts[2] = {weights[0], level};
            if (UV.x < 0.1) discard;
            COLOR = texture(TEXTURE, UV) * parts[0] + textureLod(screen, SCREEN_UV, 2.0) * 0.5;
        }""",
    "maker.fsh": """varying vec2 v_vTexcoord; varying vec4 v_vColour;
        void main() { gl_FragColor = v_vColour.bgra * texture2D(gm_BaseTexture, v_vTexcoord).gbra; }""",
    "toy.glsl": """void mainImage(out vec4 o, vec2 at) {
        float x; o += texture(iChannel0, at / iResolution.xy + x).bgra; }""",
    "whole/Image.glsl": """// iChannel0: Buffer A
        // iChannel1: cubemap
        // iChannel2: volume
        vec4 sky(samplerCube cube, vec3 way) { return textureLod(cube, way, 1.0); }
        void mainImage(out vec4 o, vec2 at) {
            o = texture(iChannel0, at) + sky(iChannel1, at.xyx) * texture(iChannel2, at.xyx); }""",
    "whole/Buffer A.glsl": "void mainImage(out vec4 o, vec2 at) { o = vec4(at, 0, 1); }",
    "kept.fs": """/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}],
        "PASSES": [{"TARGET": "last", "PERSISTENT": true, "FLOAT": true, "WIDTH": "$WIDTH/2"}]}*/
        void main() { gl_FragColor = 0.5 * (IMG_THIS_PIXEL(last) + IMG_THIS_PIXEL(inputImage)); }""",
    "own.glsl": """uniform float turns = 2.0; uniform sampler2D ramp : hint_default_white;
        vec4 paint(Own e, vec2 p, vec4 under) {
            for (float i = 0.0; i < e.turns; i++) under = 0.9 * source(p + i * 0.01) * texture(ramp, p);
            return under;
        }""",
}
EFFECTS = [
    *DRAWN,
    "shockwave start=-0.1,-0.2 aberration=0.2 light=0.2 mask=matte.png,matte.png mask_feather=0.1",
    "outline matte=matte.png antialias=true width=3 glow=3 position=middle color=under",
    "outline key=green antialias=false protect=ellipse(0,0,0.5,0.5)",
    "outline source=alpha aura=6 shadow=2",
    "water tilt=5",
    "grade lut=warm.cube exposure=1",
    "blur mode=spin",
    "dissolve map=matte.png amount=0.5",
    "outline source=edges",
    "shockwave aberration=2 force=0.3 glow=1",
    "flash blend=screen",
    "own.glsl blend=multiply",
    "lava key=white mask=rect(0,0,0.5,1)",
    "own.glsl rect=0,0,0.5,0.5",
    "sprite.gdshader rect=0,0,0.5,0.5 resolution=64x64",
    *(name for name in SHADERS if "Buffer" not in name),
]


@pytest.fixture
def sources(monkeypatch):
    """Each stage that is asked for, with its file's extension."""
    found, get = set(), Programs.get

    def recorded(programs, key, make, *rest):
        found.update(zip(("vert", "frag"), make(), strict=True))
        return get(programs, key, make, *rest)

    monkeypatch.setattr(Programs, "get", recorded)
    # llvmpipe makes a shader's machine code at its first draw, which would be most of the time here.
    # The target is cleared instead, since one from the pool holds what an earlier test drew.
    monkeypatch.setattr("moderngl.VertexArray.render", lambda array, *_, **__: array.ctx.clear())
    return found


def test_all_generated_glsl_is_valid_without_extensions(path, sources):
    written("warm.cube", CUBE)
    for name, code in SHADERS.items():
        written(name, code)
    save("matte.png", np.eye(8, dtype=np.uint8) * 255)
    ffmpeg("-f lavfi -i testsrc2=s=640x360 -frames:v 1 -pix_fmt yuv420p -c:v ffv1 in.mkv")
    early = [f"{line} delay=-0.1" for line in EFFECTS]
    vfx.apply(save("in.png", texture(24, 16, 4)), "out.png", early, time=0, duration=1)
    vfx.apply("in.png", "layer.png", early[:12], time=0, duration=1, layer=True)
    vfx.apply("in.png", "cells.png", early[:8], time=0, duration=1, cells="2x2")
    large = early if path == "software" else early[:4]  # only the short cuts depend on the size
    vfx.apply("in.mkv", "out.mkv", large)

    names = []
    for number, (stage, source) in enumerate(sorted(sources)):
        names.append(f"{number}.{stage}")
        Path(names[-1]).write_text(re.sub(r"#extension.*", "", source))
    done = subprocess.run(["glslangValidator", *names], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    everything = "".join(source for _, source in sources)
    if path == "gpu":
        for kernels in (ROOT / "shaders" / "kernels").glob("*.glsl"):
            assert kernels.read_text() in everything
