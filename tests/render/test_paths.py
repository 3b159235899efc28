"""The GPU path and llvmpipe's short cuts draw the same picture."""

import os
import shutil
from itertools import cycle, product

import av
import numpy as np
import pytest
import reference as ref
from kit import BT709, ffmpeg, save, taking_path, texture, written

import vfx

WIDTH, HEIGHT = 640, 360  # large enough for every short cut
TOY = "void mainImage(out vec4 o, vec2 at) {{ vec2 uv = at / iResolution.xy; {} }}"
FILES = {
    "whole.glsl": TOY.format("o = texture(iChannel0, uv + 0.01 * sin(9.0 * uv.yx)).gbra * uv.y;"),
    "part.glsl": TOY.format("o = texture(iChannel0, uv); if (uv.x > 0.6) o.rgb = 1.0 - o.rgb;"),
    "warm.cube": "LUT_1D_SIZE 3\n0 0 0.1\n0.6 0.5 0.4\n1 1 0.9",
    "frosted.gdshader": """shader_type canvas_item;
        uniform sampler2D screen : hint_screen_texture, filter_linear_mipmap;
        void fragment() { COLOR = textureLod(screen, SCREEN_UV, 2.5); }""",
}
# Each stack, with the least PSNR in dB at which the two paths must agree.
STACKS = {
    "interpolated offsets": (["shockwave size=0.6 force=0.04"], 50),
    "aberration and light": (["shockwave size=0.6 force=0.04 aberration=0.3 light=0.4"], 46),
    "sharp and smooth waves": (["shockwave size=0.3..0.9 feather=0.002", "shockwave"], 50),
    "many waves": (["shockwave start=0 every=0.005 count=20 force=0.004 size=0.9 feather=0.3"], 50),
    "affine": (["zoom blur=0", "shake blur=0"], 50),
    "motion blur": (["shake strength=0.08"], 46),
    "a still map": (["distort map=lens size=0.7"], 50),
    "a moving map": (["distort map=ripple scroll=0.1,0 strength=0.01 tile=0.25"], 50),
    "water": (["water"], 50),
    "heat": (["distort map=heat"], 48),
    "lava": (["lava"], 46),
    "keyed lava": (["lava key=#3ca050 tolerance=0.1"], 40),
    "edges": (["outline source=edges width=2 glow=6 color=black"], 31),
    "a keyed outline": (["outline key=#00ff00 width=7 position=middle color=red"], 38),
    "a matte's outline": (["outline matte=disc.png width=9 glow=12 aura=60 shadow=14"], 40),
    "shapes": (["flash mask=ellipse(0.2,0.1,0.5,0.6),rect(0.8,0,0.1,1) mask_feather=0.1"], 50),
    "a picture as a mask": (
        ["zoom amount=0.3 mask=disc.png mask_invert=true mask_feather=0.2"],
        44,
    ),
    "protect": (["shake strength=0.03 blur=0 protect=rect(0.3,0.3,0.2,0.2)"], 44),
    "a narrow blur": (["blur size=0.004"], 48),
    "a wide blur": (["blur size=0.05 mix=0.8 mask=disc.png"], 48),
    "bloom": (["bloom threshold=0.4 color=#ffc080"], 48),
    "a glowing wave": (["shockwave size=0.6 glow=1 light=3"], 46),
    "a stack": (["water tilt=7", "shockwave", "flash"], 48),
    "rain": (["rain"], 42),
    "a crack": (["crack spread=0"], 44),
    "an impact frame": (["impact duration=1 color=#fc4"], 25),
    "a film look": (["grade", "vignette amount=0.9", "grain"], 46),
    "a masked LUT": (["grade lut=warm.cube exposure=0.3 mask=disc.png mix=0.8"], 46),
    "a dithered palette": (["palette"], 28),
    "a tube": (["crt lines=50"], 42),
    "split colours": (["rgbsplit amount=5.5px angle=30", "rgbsplit radial=true"], 42),
    "a glitch": (["glitch rate=0"], 40),
    "blocks": (["pixelate size=14px"], 44),
    "a spin": (["blur mode=spin size=0.02"], 46),
    "a burn": (["dissolve amount=0.4"], 38),
    "a whole shader": (["whole.glsl"], 46),
    "a shader that spares some": (["part.glsl"], 46),
    "a masked shader": (["whole.glsl mix=0.6 mask=disc.png"], 46),
    "mipmaps": (["frosted.gdshader"], 44),
}
LAYOUTS = {
    "yuv420p": "yuv420p",
    "turned": "yuv420p",
    "yuv422p10": "yuv422p10le",
    "rgb": "bgr0",
    "alpha": "yuva444p",
}


def distances():
    """How far each pixel is from the middle of the scene's disc."""
    x, y = ref.centers(WIDTH, HEIGHT)
    return np.hypot(x - 0.9, y - 0.5)


def scene():
    """Detail everywhere, with a green disc in a flat ring, and an alpha that fades to one side."""
    x, away = ref.centers(WIDTH, HEIGHT)[0], distances()
    pixels = texture(WIDTH, HEIGHT, blur=3) // np.uint8([1, 2, 1])
    pixels[away < 0.4], pixels[away < 0.3] = (200, 190, 220), (60, 160, 80)
    return np.dstack([pixels, np.uint8(np.clip(4 * x - 0.4, 0, 1) * 255)])


def cases():
    """Each stack on 4:2:0 and on one other layout. VFX_ALL_LAYOUTS=1 takes minutes more."""
    if os.environ.get("VFX_ALL_LAYOUTS"):
        return list(product(STACKS, LAYOUTS))
    usual, *others = LAYOUTS
    return [*product(STACKS, [usual]), *zip(STACKS, cycle(others))]


@pytest.fixture(scope="session")
def inputs(made_once):
    """A folder with the scene in each layout, and the files that the stacks name."""

    def fill(folder):
        for name, code in FILES.items():
            written(folder / name, code)
        save(folder / "disc.png", np.uint8(np.clip((0.25 - distances()) * HEIGHT / 2, 0, 1) * 255))
        source, pixels = f"-f rawvideo -pix_fmt rgba -s {WIDTH}x{HEIGHT} -i -", scene().tobytes()
        for layout, format in LAYOUTS.items():
            encode = f"-pix_fmt {format} -c:v ffv1 {'' if layout == 'rgb' else BT709}"
            ffmpeg(f"{source} {encode} {folder}/{layout}.mov", pixels)
        ffmpeg(f"-i {folder}/yuv420p.mov -c copy -metadata:s:v rotate=90 {folder}/turned.mov")

    return made_once("paths", fill)


def samples(name, dtype):
    """All the samples of a video's one frame."""
    with av.open(name) as container:
        [frame] = container.decode(video=0)
    packed = 4 if frame.format.is_rgb else 1
    planes = (
        np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width * packed]
        for plane in frame.planes
    )
    return np.concatenate([plane.ravel() for plane in planes])


@pytest.mark.parametrize(("stack", "layout"), cases())
def test_both_paths_agree(stack, layout, inputs):
    effects, least = STACKS[stack]
    dtype, peak = (np.uint16, 1023) if "10" in layout else (np.uint8, 255)
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    results = []
    for path in ("gpu", "software"):
        with taking_path(path):
            early = [f"{line} delay=-0.12" for line in effects]
            report = vfx.apply(f"{layout}.mov", f"{path}.mkv", early, quality="lossless")
        assert report.frames_changed == 1 and ("a GPU" in report.renderer) == (path == "gpu")
        results.append(samples(f"{path}.mkv", dtype))
    assert ref.psnr(*results, peak) > least
