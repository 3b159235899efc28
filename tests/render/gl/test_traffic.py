"""What the GPU path asks of OpenGL on each frame, as apitrace records it."""

import os
import re
import subprocess
from collections import Counter

import pytest
from kit import VFX, clip, written

WIDTH, HEIGHT, FRAMES, WARM_UP = 96, 64, 24, 8
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
TABLES = 1024  # bytes
BYTES = {"GL_UNSIGNED_BYTE": 1, "GL_UNSIGNED_SHORT": 2, "GL_FLOAT": 4, "GL_INT": 4}
CHANNELS = {"GL_RED": 1, "GL_RG": 2, "GL_RG_INTEGER": 2, "GL_RGBA": 4}
FEEDBACK = """/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}],
    "PASSES": [{"TARGET": "last", "PERSISTENT": true}]}*/
    void main() { gl_FragColor = mix(IMG_THIS_PIXEL(last), IMG_THIS_PIXEL(inputImage), 0.5); }"""
LOOPING = """void mainImage(out vec4 o, vec2 at) {
    for (float x = 0.0; x < 2.0 + iTime; x++) o += 0.3 * textureLod(iChannel0, at / iResolution.xy, x);
}"""
# Each job's effects, and the bytes of one frame of all its moving inputs.
JOBS = {
    "built-in effects": (
        [
            "water",
            "shockwave start=-0.5,-0.2 duration=9 aberration=0.2",
            "flash duration=9",
            "outline width=3 glow=4",
            "distort map=water",
            "lava key=white tolerance=0.5",
            "blur size=0.01",
            "bloom",
        ],
        FRAME_BYTES,
    ),
    "post-processing": (
        [
            *("grade lut=warm.cube", "vignette", "grain", "palette", "pixelate"),
            *("rgbsplit", "glitch rate=0", "crt", "blur mode=zoom"),
        ],
        FRAME_BYTES,
    ),
    "masks and shaders": (
        [
            "shake duration=9 protect=matte.mkv",
            "zoom duration=9 mask=ellipse(0..0.5,0,0.5,1) mask_feather=0.1",
            "feedback.fs mix=0.5",
            "looping.glsl protect=rect(0,0,0.2,0.2)",
        ],
        FRAME_BYTES + WIDTH * HEIGHT,
    ),
}


def traced(effects):
    """For each frame, a count of what it did; and the threads that drew."""
    job = [VFX, "apply", "in.mkv", "out.mkv", *(word for line in effects for word in ("-e", line))]
    subprocess.run(
        ["apitrace", "trace", "--api", "egl", "--output", "job.trace", *job],
        env=os.environ | {"force_gl_renderer": "A GPU"},
        check=True,
        capture_output=True,
    )
    dump = ["apitrace", "dump", "--thread-ids", "--multiline=no", "job.trace"]
    calls = re.findall(r"@(\w+) (gl\w+)\((.*)\)", subprocess.check_output(dump, text=True))
    frames, threads, into_buffer = [Counter()], set(), False
    for thread, name, text in calls:
        given, frame = dict(re.findall(r"(\w+) = (\w+)", text)), frames[-1]
        if name in ("glTexSubImage2D", "glReadPixels"):
            pixels = int(given["width"]) * int(given["height"])
            frame[name] += pixels * CHANNELS[given["format"]] * BYTES[given["type"]]
        if name == "glBindBuffer" and given["target"] == "GL_PIXEL_PACK_BUFFER":
            into_buffer = given["buffer"] != "0"
        frame["stalls"] += name == "glFinish" or (name == "glReadPixels" and not into_buffer)
        frame["objects"] += name.startswith(("glGen", "glCreate", "glBufferData", "glTexImage"))
        if name.startswith("glDrawArrays"):
            threads.add(thread)
        if name == "glFenceSync":  # which ends a frame
            frames.append(Counter())
    return frames[:-1], threads


@pytest.mark.parametrize("job", JOBS)
def test_a_frame_goes_up_once_and_comes_down_once_with_no_stall(job):
    effects, moving_bytes = JOBS[job]
    clip("in.mkv", f"-frames:v {FRAMES}", seconds=9)
    clip("matte.mkv", f"-frames:v {FRAMES} -vf hue=s=0,eq=contrast=5", seconds=9)
    written("warm.cube", "LUT_1D_SIZE 2\n0.1 0 0\n1 1 0.9")
    written("feedback.fs", FEEDBACK)
    written("looping.glsl", LOOPING)
    frames, threads = traced(effects)
    assert len(threads) == 1 and len(frames) >= FRAMES
    assert not any(frame["stalls"] for frame in frames)
    for frame in frames[WARM_UP - FRAMES :]:
        assert moving_bytes <= frame["glTexSubImage2D"] <= moving_bytes + TABLES
        assert FRAME_BYTES <= frame["glReadPixels"] <= FRAME_BYTES + TABLES
        assert frame["objects"] == 0
