"""Times whole processes side by side: python bench/run.py FOOTAGE [--rounds N] [--only ROW,...]

A row's limit is a plain FFmpeg transcode of vfx's own result, which is what a free effect would
cost. Within a round every contender of a row runs once, in turn; the figures are medians.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE / "work"
VFX = str(Path(sys.executable).with_name("vfx"))
PEER = [str(HERE.parent / ".venv-bench" / "bin" / "python"), str(HERE / "peer.py")]
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
X264 = ["libx264", "veryfast", "18"]
X265 = ["libx265", "ultrafast", "18"]
DENSE = "shockwave every=1 duration=1 size=0..1 force=0.03 thickness=0.1 feather=0.05 aberration=0"
LENS = "distort map=lens size=0.5"
SPOTS = [f"{0.05 + 0.1 * x:.2f},{0.05 + 0.1 * y:.2f}" for x in range(10) for y in range(10)]
RING = "shockwave duration=100% size={0} thickness={0} feather={1} force={2}..{3} center={4}"
KEYED = "outline key=#00ff00 color=white width={}"


@dataclass
class Row:
    effects: list[str]
    peers: list[str] = field(default_factory=list)
    source: str = "1080p.mp4"
    encoder: list[str] = field(default_factory=lambda: X264)
    generated: bool = False


ROWS = {
    "sparse": Row(["shockwave start=4"], ["sparse", "sparse-box"]),
    "dense": Row([DENSE], ["dense", "dense-box"]),
    "aberration": Row(["shockwave every=1 aberration=0.25"], ["aberration", "aberration-box"]),
    "water": Row(["water"], ["water"]),
    "distort": Row(["distort"], ["distort"]),
    "lava": Row(["lava"], ["lava"]),
    "generate": Row(["lava"], ["generate"], generated=True),
    "outline": Row(["outline"], ["outline"]),
    "shake": Row(["shake every=0.45"], ["shake"]),
    "zoom": Row(["zoom every=0.4"], ["zoom"]),
    "flash": Row(["flash every=0.25"], ["flash"]),
    "1-wave": Row([RING.format(0.48, 0.15, 0.05, 0.01, "0.5,0.5")]),
    "100-waves": Row([RING.format(0.048, 0.015, 0.005, 0.001, spot) for spot in SPOTS]),
    "1-lens": Row(["distort map=lens size=0.96"]),
    "100-lenses": Row([f"distort map=lens size=0.096 center={spot}" for spot in SPOTS]),
    "outline-2px": Row([KEYED.format(2)], source="green.mp4"),
    "outline-64px": Row([KEYED.format(64)], source="green.mp4"),
    "lens": Row([LENS]),
    "together": Row(["water", DENSE, LENS]),
    "shadertoy": Row([str(HERE / "filter.glsl")], ["glshader", "libplacebo"]),
    "4k-10-bit": Row(["shockwave start=1"], source="4k.mp4", encoder=X265),
    "rotated": Row(["shockwave start=4"], source="rotated.mp4"),
}
RATIOS = [("100-waves", "1-wave"), ("100-lenses", "1-lens"), ("outline-64px", "outline-2px")]


def measure(command):
    """Seconds, and the peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen(
        command, cwd=WORK, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{said}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def side_by_side(commands, rounds):
    times = [[measure(command)[0] for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def encoding(encoder):
    return ["-c:v", encoder[0], "-preset", encoder[1], "-crf", encoder[2], "-c:a", "copy"]


def vfx(source, output, effects, *options):
    return [VFX, "apply", source, output, "-y", *(x for e in effects for x in ("-e", e)), *options]


def job(row, output="out.mp4"):
    codec, preset, crf = row.encoder
    command = vfx(
        row.source, output, row.effects, "--codec", codec, "--preset", preset, "--crf", crf
    )
    blank = ["--size", "1920x1080", "--duration", "10", "--fps", "29.97"]
    return [VFX, "generate", *command[3:], *blank] if row.generated else command


def prepare(name, footage):
    """Make an input from the footage, once for each run."""
    looped = ["-stream_loop", "-1", "-i", str(footage), "-map", "0:v:0", "-map", "0:a:0?"]
    looped += ["-write_tmcd", "0"]  # MoviePy cannot read a file with a timecode track
    oval = "color=black:1920x1080,format=gray,geq='255*lt(hypot((X-960)/1.3,Y-540),380)',loop=-1:1"
    recipes = {
        "1080p.mp4": [
            *looped,
            "-t",
            "10",
            "-vf",
            "scale=1920:1080,setsar=1",
            "-pix_fmt",
            "yuv420p",
            *encoding(X264),
        ],
        "long.mp4": ["-stream_loop", "9", "-i", "1080p.mp4", "-c", "copy"],
        "rotated.mp4": ["-i", "1080p.mp4", "-c", "copy", "-metadata:s:v", "rotate=90"],
        "4k.mp4": [
            *looped,
            "-t",
            "2",
            "-vf",
            "scale=3840:2160",
            "-pix_fmt",
            "yuv420p10le",
            *encoding(X265),
        ],
        "green.mp4": [
            *("-i", "1080p.mp4", "-filter_complex"),
            f"{oval}[m];[0:v][m]alphamerge[s];color=0x35b04a:1920x1080:30[g];[g][s]overlay",
            *("-t", "10", *encoding(X264)),
        ],
        "1080p.jpg": ["-i", "1080p.mp4", "-frames:v", "1", "-q:v", "2"],
        "24mp.jpg": [
            "-i",
            "1080p.mp4",
            "-frames:v",
            "1",
            "-vf",
            "scale=6000:4000,setsar=1,noise=alls=6",
            "-q:v",
            "2",
        ],
    }
    if name not in prepare.made:
        if "1080p.mp4" in recipes[name]:
            prepare("1080p.mp4", footage)
        measure([*FFMPEG, *recipes[name], name])
        prepare.made.add(name)


prepare.made = set()


def peer_command(name, source):
    if name in ("glshader", "libplacebo"):
        return [sys.executable, "-S", str(HERE / "shader_peer.py"), name, source, "peer.mp4"]
    return [*PEER, name, source, "peer.mp4"]


def video_rows(names, footage, rounds):
    print("| job | limit | vfx | vfx / limit | peer | peer / vfx | share of the peer's overhead |")
    print("|---|---|---|---|---|---|---|")
    found = {}
    for name in names:
        row = ROWS[name]
        prepare(row.source, footage)
        limit = [*FFMPEG, "-noautorotate", "-i", "out.mp4", *encoding(row.encoder), "limit.mp4"]
        if row.encoder != X264:
            limit = [
                sys.executable,
                str(HERE / "transcode.py"),
                "out.mp4",
                "limit.mp4",
                *row.encoder,
            ]
        peers = [peer_command(peer, row.source) for peer in row.peers]
        ours, least, *others = found[name] = side_by_side([job(row), limit, *peers], rounds)
        cells = [
            " / ".join(f"{other:.2f}" for other in others),
            " / ".join(f"{other / ours:.2f}" for other in others),
            f"{(ours - least) / (min(others) - least):.2f}" if others else "",
        ]
        print(
            f"| {name} | {least:.2f} | {ours:.2f} | {ours / least:.2f} | {' | '.join(cells)} |",
            flush=True,
        )
    print()
    for many, one in RATIOS:
        if many in found and one in found:
            print(f"{many} / {one}: {found[many][0] / found[one][0]:.2f}")
    if {"water", "dense", "lens", "together"} <= found.keys():
        above = {name: times[0] - times[1] for name, times in found.items()}
        apart = above["water"] + above["dense"] + above["lens"]
        print(f"above the limit: together {above['together']:.2f} s, apart {apart:.2f} s")


def starting(footage, rounds):
    for name in ("1080p.jpg", "24mp.jpg"):
        prepare(name, footage)
    pillow = "from PIL import Image; Image.open('24mp.jpg').save('pillow.jpg', quality='keep')"
    commands = {
        "vfx --help": [VFX, "--help"],
        "1080p JPEG": vfx("1080p.jpg", "out.jpg", ["shockwave"]),
        "24-megapixel JPEG": vfx("24mp.jpg", "out.jpg", ["shockwave"]),
        "the same, opened and saved by Pillow": [sys.executable, "-c", pillow],
    }
    for name, seconds in zip(
        commands, side_by_side(commands.values(), 2 * rounds + 1), strict=True
    ):
        print(f"{name}: {seconds:.2f} s")


def memory(footage, _):
    for source, length in (("1080p.mp4", 10), ("long.mp4", 100)):
        prepare(source, footage)
        print(
            f"memory for {length} s of the dense job: {measure(job(Row([DENSE], source=source)))[1]:.0f} MB"
        )


def preview(footage, _):
    prepare("1080p.mp4", footage)
    measure([*FFMPEG, "-i", "1080p.mp4", *encoding(X264), "-g", "60", "short-groups.mp4"])
    for name, groups in (("short-groups.mp4", "60"), ("1080p.mp4", "up to 250")):
        measure([*FFMPEG, "-stream_loop", "59", "-i", name, "-c", "copy", "ten-minutes.mp4"])
        print(f"preview of ten minutes, with {groups} frames between keyframes:", flush=True)
        script = f"{sys.executable} {HERE / 'preview.py'} ten-minutes.mp4 $(date +%s.%N)"
        subprocess.run(["xvfb-run", "-a", "sh", "-c", script], cwd=WORK, check=True)


def following(footage, rounds):
    """A frame's cost is the difference between a short job and a longer one, so loading drops out."""
    prepare("1080p.mp4", footage)
    commands = []
    for count in (10, 10_000):  # the first ten are the same, and the rest come after the clip
        rows = "".join(f"{second},0.5,0.5\n" for second in range(count))
        (WORK / f"{count}.csv").write_text("time,x,y\n" + rows)
        effects = [f"shockwave start={count}.csv"]
        commands += [vfx("1080p.mp4", "out.mp4", effects, "--to", end) for end in ("1f", "300f")]
    few_short, few, many_short, many = side_by_side(commands, rounds)
    each = (f"{1000 * seconds / 299:.1f} ms" for seconds in (few - few_short, many - many_short))
    print("a frame with 10 cues: {}; with 10,000: {}".format(*each))
    print(f"loading the 10,000 adds {many_short - few_short:.2f} s")
    measure(
        [
            *FFMPEG,
            "-f",
            "lavfi",
            "-i",
            "aevalsrc=sin(400*t)*exp(-12*mod(t\\,0.5)):d=180",
            "song.flac",
        ]
    )
    heard = ["shockwave start=beats", "zoom duration=100% amount=0.05*bass"]
    plain = ["shockwave start=0", "zoom duration=100% amount=0.05"]
    commands = [
        vfx("1080p.mp4", "out.mp4", each, "--to", "3f", "--audio", "song.flac")
        for each in (heard, plain)
    ]
    first = measure(commands[0])[0]
    cached, without = side_by_side(commands, 2 * rounds + 1)
    print(
        f"three minutes of sound: analysing adds {first - without:.1f} s, cached {cached - without:.2f} s"
    )


EXTRAS = {"starting": starting, "following": following, "memory": memory, "preview": preview}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", help=f"some of: {', '.join([*ROWS, *EXTRAS])}")
    arguments = parser.parse_args()
    names = arguments.only.split(",") if arguments.only else [*ROWS, *EXTRAS]
    WORK.mkdir(exist_ok=True)
    footage = arguments.footage.resolve()
    if rows := [name for name in names if name not in EXTRAS]:
        video_rows(rows, footage, arguments.rounds)
    for name in filter(EXTRAS.__contains__, names):
        EXTRAS[name](footage, arguments.rounds)


if __name__ == "__main__":
    main()
