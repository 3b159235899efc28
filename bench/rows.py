"""The table's rows. Each gives the commands for vfx, its limit and its peers, or else their times."""

import shutil
import subprocess
import sys
from functools import partial

import cv2
import numpy as np
from harness import FFMPEG, HERE, PEER, VFX, WORK, X264, X265, encoding, vfx

DENSE = "shockwave every=1 duration=1 size=0..1 force=0.03 thickness=0.1 feather=0.05 aberration=0"
LENS = "distort map=lens size=0.5"
SPOTS = [f"{0.05 + 0.1 * x:.2f},{0.05 + 0.1 * y:.2f}" for x in range(10) for y in range(10)]
RING = "shockwave duration=100% size={0} thickness={0} feather={1} force={2}..{3} center={4}"
KEYED = "outline key=#00ff00 color=white width={}"

DEFAULTS = {
    "shockwave": "shockwave every=1",
    **{name: name for name in ("water", "outline", "distort", "lava")},
    "shake": "shake every=0.45",
    "zoom": "zoom every=0.4",
    "flash": "flash every=0.25",
}
# FFmpeg's own filters, as near as they come to the effects' defaults at 1080p.
GRAPHS = {
    "blur": "gblur=sigma=13",
    "bloom": "format=gbrp,split[a][b];[b]scale=iw/4:-2,lutrgb=r='max(val-178,0)*3.3':"
    "g='max(val-178,0)*3.3':b='max(val-178,0)*3.3',gblur=sigma=10,scale=iw*4:-2[g];"
    "[a][g]blend=all_mode=screen,format=yuv420p",
    "rgbsplit": "rgbashift=rh=8:bh=-8,format=yuv420p",
    "pixelate": "pixelize=18:18",
    "vignette": "vignette",
    "grain": "noise=c0s=10:c0f=t",
    "flow": "setpts=4*PTS,minterpolate=fps=30000/1001,trim=duration=10",
    "lut": "lut3d=look.cube,format=yuv420p",
}
TWO_WAVES = "shockwave start=10.5,40.5"


def peer(name, source, output="peer.mp4"):
    if name in ("glshader", "libplacebo"):
        return [sys.executable, "-S", str(HERE / "shader_peer.py"), name, source, output]
    return [*PEER, name, source, output]


def encoded(source, effects, encoder=X264, *options):
    codec, preset, crf = encoder
    return vfx(
        source, "out.mp4", effects, "--codec", codec, "--preset", preset, "--crf", crf, *options
    )


def transcode(encoder=X264):
    if encoder == X265:
        return [sys.executable, str(HERE / "transcode.py"), "out.mp4", "limit.mp4", *encoder]
    return [*FFMPEG, "-noautorotate", "-i", "out.mp4", *encoding(encoder), "limit.mp4"]


def video(effects, peers=(), source="1080p.mp4", encoder=X264):
    return lambda made: [
        encoded(made(source), effects, encoder),
        transcode(encoder),
        *(peer(name, source) for name in peers),
    ]


def beside_ffmpeg(effect, made, graph=None):
    graph = ["-filter_complex", GRAPHS[graph or effect]]
    return [
        encoded(made("1080p.mp4"), [effect]),
        transcode(),
        [*FFMPEG, "-i", "1080p.mp4", *graph, *encoding(X264), "peer.mp4"],
    ]


def lut(made):
    """A cube of the usual 33 a side, in which each channel depends on the others."""
    blue, green, red = np.mgrid[:33, :33, :33].reshape(3, -1) / 32
    rows = np.c_[
        0.9 * red**0.9 + 0.1 * green * blue,
        green - 0.1 * red * green,
        0.1 * green + 0.85 * blue**1.2,
    ]
    np.savetxt(WORK / "look.cube", rows, "%.6f", header="LUT_3D_SIZE 33", comments="")
    return beside_ffmpeg("grade lut=look.cube", made, "lut")


def generate(made):
    blank = ["--size", "1920x1080", "--duration", "10", "--fps", "29.97"]
    command = [VFX, "generate", *encoded("", ["lava"])[3:], *blank]
    return [command, transcode(), peer("generate", made("1080p.mp4"))]


def python_apply(made):
    call = f"vfx.apply('1080p.mp4', 'out.mp4', '{DEFAULTS['shockwave']}', preset='veryfast', overwrite=True)"
    return [
        [sys.executable, "-c", f"import vfx; {call}"],
        transcode(),
        peer("shockwave", made("1080p.mp4")),
    ]


def alpha(made):
    prores = ["-c:v", "prores_aw", "-profile:v", "4", "-pix_fmt", "yuva444p10le"]
    return [
        vfx(made("alpha.mov"), "out.mov", [DEFAULTS["shockwave"]]),
        [*FFMPEG, "-i", "out.mov", *prores, "limit.mov"],
    ]


def gif(made):
    palette = "split[a][b];[a]palettegen[p];[b][p]paletteuse"
    return [
        vfx(made("480.gif"), "out.gif", [DEFAULTS["shockwave"]]),
        [*FFMPEG, "-i", "out.gif", "-filter_complex", palette, "limit.gif"],
        peer("shockwave", "480.gif", "peer.gif"),
    ]


def photo(name, made):
    pillow = "from PIL import Image; Image.open('out.jpg').save('limit.jpg', quality='keep')"
    return [
        vfx(made(name), "out.jpg", ["shockwave"]),
        [sys.executable, "-c", pillow],
        peer("shockwave", name, "peer.jpg"),
    ]


# Paints the transparent pixels black and grows the alpha by one: the same result as `outline`.
DILATE = [
    "-background",
    "black",
    "-alpha",
    "background",
    "-channel",
    "A",
    "-morphology",
    "Dilate",
    "Diamond:1",
]


def sprite(made):
    return [
        vfx(made("sprite.png"), "out.png", ["outline"]),
        ["convert", "out.png", "limit.png"],
        ["convert", "sprite.png", *DILATE, "peer.png"],
    ]


def sprites(side, count, _):
    dice, folder = np.random.default_rng(0), WORK / f"sprites-{side}-{count}"
    for each in (folder, WORK / "mogrified"):
        each.mkdir(exist_ok=True)
    for number in range(count):
        shape = cv2.GaussianBlur(dice.normal(size=(side - 4,) * 2), (0, 0), side / 10) > 0
        blocks = dice.integers(0, 256, (8, 3))[dice.integers(0, 8, (16, 16))].astype(np.uint8)
        colors = cv2.resize(blocks, (side, side), interpolation=cv2.INTER_NEAREST)
        pixels = np.dstack([colors, np.full((side, side), 255)]) * np.pad(shape, 2)[..., None]
        cv2.imwrite(str(folder / f"{number}.png"), pixels.astype(np.uint8))
    shutil.rmtree(WORK / "batched", ignore_errors=True)
    # A new folder for each round, or it would find everything up to date.
    fresh = f"{VFX} batch {folder.name} --out-dir batched/$$ -e outline"
    mogrify = "mogrify -path mogrified {} {}/*.png"
    lines = fresh, mogrify.format("", folder.name), mogrify.format(" ".join(DILATE), folder.name)
    return [["sh", "-c", line] for line in lines]


def smart(source, peers, made):
    remux = [*FFMPEG, "-i", "out.mp4", "-c", "copy", "-movflags", "+faststart", "limit.mp4"]
    command = encoded(made(source), [TWO_WAVES], X264, "--smart")
    return [command, remux, *(peer(name, source) for name in peers)]


def track(made):
    box = "0.45,0.4,0.1,0.15"
    return [
        [VFX, "track", made("1080p.mp4"), "out.csv", "-y", "--box", box],
        [*FFMPEG, "-i", "1080p.mp4", "-an", "-f", "null", "-"],
        [PEER[0], str(HERE / "track_peer.py"), "1080p.mp4", box],
    ]


def arrays(made):
    command = [sys.executable, str(HERE / "arrays.py"), made("1080p.jpg")]
    return tuple(map(float, subprocess.check_output(command, cwd=WORK).split()))


ROWS = {
    **{
        f"{name}-{size}": video([effect], [name], f"{size}.mp4")
        for size in ("480p", "1080p", "4k")
        for name, effect in DEFAULTS.items()
    },
    "blur-1080p": partial(beside_ffmpeg, "blur"),
    "blur-narrow": video(["blur size=2.2px"]),
    "blur-wide": video(["blur size=0.2"]),
    "bloom-1080p": partial(beside_ffmpeg, "bloom"),
    "bloom-narrow": video(["bloom size=0.01"]),
    "bloom-wide": video(["bloom size=0.5"]),
    "rain-1080p": video(["rain"]),
    "crack-1080p": video(["crack"]),
    "impact-1080p": video(["impact duration=100%"]),
    **{
        f"rainmap-{size}": video(["distort map=rain"], [], f"{size}.mp4")
        for size in ("480p", "1080p", "4k")
    },
    "heat-1080p": video(["distort map=heat"]),
    **{
        f"{name}-1080p": partial(beside_ffmpeg, name)
        for name in ("rgbsplit", "pixelate", "vignette", "grain")
    },
    **{
        f"{name}-1080p": video([name]) for name in ("glitch", "crt", "palette", "grade", "dissolve")
    },
    "lut-1080p": lut,
    "trailer-1080p": video(["grade", "vignette", "grain"]),
    "freeze-1080p": video(["freeze every=1"]),
    "trail-1080p": video(["trail"]),
    "trail-long": video(["trail length=3"]),
    "flow-1080p": partial(beside_ffmpeg, "slowmo recover=0 duration=100%", graph="flow"),
    "sparse": video(["shockwave start=4"], ["sparse", "sparse-box"]),
    "dense": video([DENSE], ["dense", "dense-box"]),
    "aberration": video(["shockwave every=1 aberration=0.25"], ["aberration-box"]),
    "ultrafast": video([DEFAULTS["shockwave"]], [], "1080p.mp4", ["libx264", "ultrafast", "18"]),
    "portrait": video([DEFAULTS["shockwave"]], ["shockwave"], "portrait.mp4"),
    "rotated": video(["shockwave start=4"], [], "rotated.mp4"),
    "10-bit": video(["shockwave start=1"], [], "10-bit.mp4", X265),
    "alpha": alpha,
    "gif": gif,
    "generate": generate,
    "vfx.apply": python_apply,
    "Renderer.render": arrays,
    "shadertoy": video([str(HERE / "filter.glsl")], ["glshader"]),
    "sprite": sprite,
    "photo-1080p": partial(photo, "1080p.jpg"),
    "photo-24mp": partial(photo, "24mp.jpg"),
    "batch-32px": partial(sprites, 32, 1000),
    "batch-32px-10k": partial(sprites, 32, 10_000),
    "batch-256px": partial(sprites, 256, 1000),
    "smart-minute": partial(smart, "minute.mp4", ["two-waves"]),
    "smart-ten-minutes": partial(smart, "ten-minutes.mp4", []),
    "track": track,
}
# Only when named: the peer that is far slower than glshader here.
ASKED_FOR = {"libplacebo": video([str(HERE / "filter.glsl")], ["libplacebo"])}
