"""Time effects in whole jobs: what goes with the picture, and the same frames by every route."""

import pickle
import random
import subprocess
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from figures import Figure, stand_in
from figures import film as film_of_people
from films import HEIGHT, SIDE, WIDTH, applied, counter, film, frames_of, pan, square_at
from kit import VFX, load, shown, written

import vfx
from vfx.core.errors import Diagnostics
from vfx.job.batch import tasks
from vfx.job.commands.check import check
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind
from vfx.job.plan.footage import Footage
from vfx.media import open_source

ALL_THREE = [
    "slowmo start=0.5 duration=1.2",
    "freeze start=0.9",
    "trail start=0.4 end=2 length=0.6",
]
RED = "flash duration=100% color=red strength=1 exposure=0"
SLIDE = [square_at(4 * n, 60) for n in range(20)]


def busy(name="in.mkv", variable=False):
    """Thirty frames of a square that crosses a panning texture, in groups of six."""
    frames = [np.maximum(each, square_at(3 * n)) for n, each in enumerate(pan(range(30)))]
    return film(frames, name, "yuv420p", variable, "libx264", g="6", sc_threshold="0")


def red_columns(frames):
    """The middle of what is red on each frame's middle row."""
    redness = frames[:, HEIGHT // 2, :, 0] - frames[:, HEIGHT // 2, :, 1]
    return (redness * (np.arange(WIDTH) + 0.5)).sum(axis=1) / redness.sum(axis=1)


def sliding_track():
    return written("square.csv", f"time,x,y\n0,4px,0.5\n2,{4 + 80}px,0.5\n")


@pytest.mark.parametrize("variable", [False, True], ids=["steady", "variable"])
def test_from_one_picture_and_a_clusters_pieces_give_the_frames_of_a_whole_render(variable):
    whole = applied(ALL_THREE, busy(variable=variable))
    Path("out.mkv").rename("whole.mkv")
    assert np.array_equal(applied(ALL_THREE, from_="11f"), whole[11:])
    assert np.array_equal(whole[22:], frames_of("in.mkv")[22:])
    vfx.apply("in.mkv", "one.png", ALL_THREE, time="12f")
    vfx.apply("whole.mkv", "same.png", time="12f")
    assert np.array_equal(load("one.png"), load("same.png"))

    paths = (Path(name).absolute() for name in ("in.mkv", "joined.mkv", "staged"))
    job = tasks.FileJob(*paths, pickle.dumps(vfx.Timeline(ALL_THREE)), {"crf": 0}, None)
    pieces = [range(12), range(12, 30)]
    tasks.join(job, pieces, [tasks.render_piece(job, frames) for frames in pieces])
    assert np.array_equal(frames_of("staged"), whole)


def test_frames_are_the_same_in_any_order():
    source, settings, assets = open_source(Path(busy())), Settings(), Assets()
    audio = AudioInputs.of(source, settings, Diagnostics())
    _, plan = bind(source, vfx.Timeline(ALL_THREE), settings, audio, assets, Diagnostics())
    footage = Footage(plan, partial(assets.reader, source))
    in_order = {n: footage.frame(Fraction(n, 10)).planes for n in range(22)}
    for n in random.Random(1).sample(range(22), 22):
        assert all(map(np.array_equal, footage.frame(Fraction(n, 10)).planes, in_order[n]))
    assets.close()


def test_a_pipe_gives_the_frames_of_a_file():
    effects = [
        word for effect in [*ALL_THREE, "freeze start=2 every=0.4"] for word in ("-e", effect)
    ]
    command = [VFX, "apply", "-", "piped.mkv", "--quality", "lossless", "--from", "1", *effects]
    subprocess.run(command, input=Path(busy()).read_bytes(), check=True, capture_output=True)
    assert np.array_equal(frames_of("piped.mkv"), applied(effects[1::2], from_=1))


def test_smart_copies_the_groups_that_no_time_effect_touches():
    report = vfx.apply(busy("in.mp4"), "out.mp4", "freeze start=10f duration=4f", smart=True)
    assert report.frames_copied >= 18 and report.frames_changed == 3
    before, after = frames_of("in.mp4"), frames_of("out.mp4")
    assert np.array_equal(np.delete(after, range(6, 18), 0), np.delete(before, range(6, 18), 0))
    assert np.abs(after[13] - before[10]).mean() < np.abs(after[13] - before[13]).mean() / 3


@pytest.mark.parametrize("between", ["nearest", "blend", "flow"])
@pytest.mark.parametrize("follower", ["track", "matte"])
def test_tracks_and_mattes_stay_on_a_frozen_or_slowed_picture(between, follower):
    film(SLIDE)
    film([square_at(4 * n) for n in range(20)], "matte.mkv")
    mask = "matte.mkv"
    if follower == "track":
        mask = f"rect(track.x-{SIDE / 2 / WIDTH},0,{SIDE}px,1) track={sliding_track()}"
    retimes = [f"slowmo start=0.2 duration=1 speed=0.4 between={between}", "freeze start=1.4"]
    square = applied(retimes)[:, HEIGHT // 2, :, 0] - 60
    square_columns = (square * (np.arange(WIDTH) + 0.5)).sum(axis=1) / square.sum(axis=1)
    marked = applied([f"{RED} mask={mask}", *retimes])
    assert red_columns(marked) == pytest.approx(square_columns, abs=0.6)
    assert square_columns[15] == square_columns[14]


@pytest.mark.parametrize(("mix", "column"), [(0.4, 44), (0.6, 24)])
def test_under_a_partial_freeze_a_track_goes_with_the_stronger_picture(mix, column):
    mask = f"rect(track.x-{SIDE / 2 / WIDTH},0,{SIDE}px,1) track={sliding_track()}"
    marked = applied([f"{RED} mask={mask}", f"freeze start=0.5 duration=1 mix={mix}"], film(SLIDE))
    assert red_columns(marked)[10] == pytest.approx(column, abs=0.6)


def test_a_mask_video_that_starts_with_its_effect_runs_on():
    film(SLIDE[:6])
    film([square_at(8 * n) for n in range(6)], "matte.mkv")
    marked = applied([f"{RED} mask=matte.mkv mask_clock=effect", "freeze duration=1"])
    assert red_columns(marked) == pytest.approx(4 + 8 * np.arange(6))


def test_a_person_stays_marked_through_a_freeze_that_began_before_the_mark(monkeypatch):
    stand_in(monkeypatch)
    film_of_people("in.mkv", [[Figure(0.2 + 0.08 * n)] for n in range(8)])
    mark = "flash start=3f duration=1 strength=1 color=lime mask=person(0.28,0.5)"
    vfx.apply("in.mkv", "out.mkv", ["freeze start=1f duration=5f", mark], quality="lossless")
    is_marked = shown("out.mkv")[5][..., 1] > 240
    truth = Figure(0.28).covers()
    assert (is_marked & truth).sum() / (is_marked | truth).sum() > 0.8


def test_an_impact_starts_when_the_slowed_picture_reaches_it():
    written("ball.csv", "time,x,y\n0,0.2,0.1\n0.6,0.5,0.9\n1.2,0.8,0.3\n")
    effects = ["flash start=impacts track=ball.csv", "slowmo speed=0.5 duration=2 between=nearest"]
    events = check(vfx.Timeline(effects), Path(counter())).events
    assert [(event.effect, event.start) for event in events][1] == ("flash", "1.200")


def test_a_shader_that_keeps_state_replays_the_frozen_picture():
    code = """/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}],
    "PASSES": [{"TARGET": "sum", "PERSISTENT": true}]}*/
    void main() { gl_FragColor = mix(IMG_THIS_PIXEL(sum), IMG_THIS_PIXEL(inputImage), 0.5); }"""
    effects = [written("lag.fs", code), "freeze start=1f duration=5f"]
    counter(8)
    assert np.array_equal(applied(effects, from_="5f"), applied(effects)[5:])


def test_a_layer_laid_over_the_source_gives_the_result():
    film(SLIDE[:6])
    effects = ["freeze start=1f duration=3f", "trail", "flash start=2f strength=0.5 exposure=0"]
    result, layer = applied(effects), applied(effects, format="rgba", layer=True)
    alpha = layer[..., 3:] / 255
    assert np.abs(layer[..., :3] * alpha + np.array(SLIDE[:6]) * (1 - alpha) - result).max() < 2
    assert not layer[0].any()
