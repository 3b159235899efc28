"""Measurements that are not a row of the table. Each prints its own lines."""

import subprocess
import sys

from harness import HERE, VFX, WORK, measure, side_by_side, vfx
from rows import DENSE, KEYED, LENS, RING, SPOTS, encoded, transcode


def scaling(made, rounds):
    pairs = {
        "100 waves / 1": (
            "1080p.mp4",
            [RING.format(0.048, 0.015, 0.005, 0.001, spot) for spot in SPOTS],
            [RING.format(0.48, 0.15, 0.05, 0.01, "0.5,0.5")],
        ),
        "100 lenses / 1": (
            "1080p.mp4",
            [f"distort map=lens size=0.096 center={spot}" for spot in SPOTS],
            ["distort map=lens size=0.96"],
        ),
        "outline of 64 px / 2 px": ("green.mp4", [KEYED.format(64)], [KEYED.format(2)]),
    }
    for name, (source, *effects) in pairs.items():
        many, one = side_by_side([encoded(made(source), each) for each in effects], rounds)
        print(f"{name}: {many / one:.2f}", flush=True)


def stacking(made, rounds):
    above = []
    for effects in (["water"], [DENSE], [LENS], ["water", DENSE, LENS]):
        ours, least = side_by_side([encoded(made("1080p.mp4"), effects), transcode()], rounds)
        above.append(ours - least)
    print(f"above the limit: together {above[3]:.2f} s, apart {sum(above[:3]):.2f} s")


def starting(_, rounds):
    print(f"vfx --help: {side_by_side([[VFX, '--help']], 2 * rounds + 1)[0]:.2f} s")


def memory(made, _):
    for source, length in (("1080p.mp4", 10), ("long.mp4", 100)):
        megabytes = measure(encoded(made(source), [DENSE]))[1]
        print(f"memory for {length} s of the dense job: {megabytes:.0f} MB")


def preview(made, _):
    print("preview of ten minutes, with 60 frames between keyframes:", flush=True)
    command = [sys.executable, HERE / "preview.py", made("ten-minutes.mp4")]
    subprocess.run(command, cwd=WORK, check=True)


def following(made, rounds):
    """A frame's cost is the difference between a short job and a longer one, so loading drops out."""
    made("1080p.mp4")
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
    heard = ["shockwave start=beats", "zoom duration=100% amount=0.05*bass"]
    plain = ["shockwave start=0", "zoom duration=100% amount=0.05"]
    commands = [
        vfx("1080p.mp4", "out.mp4", each, "--to", "3f", "--audio", made("song.flac"))
        for each in (heard, plain)
    ]
    first = measure(commands[0])[0]
    cached, without = side_by_side(commands, 2 * rounds + 1)
    print(
        f"three minutes of sound: analysing adds {first - without:.1f} s, cached {cached - without:.2f} s"
    )


EXTRAS = {each.__name__: each for each in (scaling, stacking, starting, following, memory, preview)}
