"""When effects are live, read from a flash on a black picture."""

import gc
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kit import clip, render, save, texture

import vfx

BLACK = np.zeros((2, 2, 3), np.float32)


def levels(line, times, **settings):
    with vfx.Renderer(f"flash strength=1 {line}", **settings) as renderer:
        return [round(float(renderer.render(BLACK, t)[0, 0, 0]), 4) for t in times]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("start=1 duration=0.5", {0.999: 0, 1: 1, 1.499: 1, 1.5: 0}),
        ("start=0.1 duration=0.2", {0.1: 1, 0.3: 0}),
        ("start=1 end=3", {2.9: 1, 3: 0}),
        ("start=4,1", {1.1: 1, 2: 0, 4.1: 1}),
        ("every=2", {0.1: 1, 1: 0, 8.1: 1, 10.1: 0}),
        ("every=2 count=2", {2.1: 1, 4.1: 0}),
        ("start=end-1s duration=10%", {8.9: 0, 9.9: 1}),
        ("start=5f duration=2f", {"4f": 0, "5f": 1, "6f": 1, "7f": 0}),
        ("duration=4 fade_in=1 fade_out=50% mix=0.8", {0: 0, 0.5: 0.4, 1.5: 0.8, 3.5: 0.2}),
        ("mix=[{t=0,value=1},{t=2,value=0}]", {1: 0.5}),
        ("mix=[{t=0,value=1},{t=2,value=0}] duration=0.25", {1: 0}),
    ],
)
def test_when_an_effect_is_live(line, expected):
    assert levels(line, expected, fps=30, duration=10) == list(expected.values())


def test_an_effect_with_no_duration_lasts_to_its_next_start():
    line = "lava start=0,2 mix=0..1 blob_size=0 background_center=white background_edge=white"
    with vfx.Renderer(line, duration=6) as renderer:
        assert [renderer.render(BLACK, t)[0, 0, 0] for t in (1, 3)] == pytest.approx([0.5, 0.25])


def test_a_renderer_asks_only_for_what_a_value_needs():
    assert levels("every=2", [0.1, 1, 500.1]) == [1, 0, 1]
    with pytest.raises(vfx.TimelineError, match="fps="):
        levels("start=5f", [0])
    with pytest.raises(vfx.TimelineError, match="duration="):
        levels("start=50%", [0])


@pytest.mark.parametrize(
    ("effect", "says"),
    [
        (vfx.Flash(duration=0), "more than 0"),
        (vfx.Flash(start=2, end=1), "not after start"),
        (vfx.Flash(mix=vfx.keys((1, 0), (0, 1))), "order"),
        (vfx.Flash(every=1e-6), "100,000 instances"),
        (vfx.Flash(mask="missing.png"), "missing.png does not exist"),
        (vfx.Distort(map="lense"), "Did you mean lens?"),
        (vfx.Flash(mix=lambda t: float("nan")), "mix: at 0.000 s"),
        (vfx.Flash(mix=lambda t: 1 / t), "ZeroDivisionError"),
    ],
)
def test_what_cannot_be_planned_is_named(effect, says):
    with pytest.raises(vfx.TimelineError, match=says):
        render(effect, BLACK, duration=10)


def test_ten_thousand_instances_are_within_the_limits():
    began = time.process_time()
    waves = vfx.Shockwave(start=[i / 10 for i in range(10_000)])
    assert not np.array_equal(render(waves, texture(), 500), texture())
    assert time.process_time() - began < 5


@pytest.mark.parametrize(
    "frame", [np.zeros((4, 4)), np.zeros((4, 4, 3)), np.zeros((0, 4, 3), np.uint8), [[0]]]
)
def test_a_wrong_array_is_refused(frame):
    with pytest.raises(vfx.UsageError):
        render("flash", frame)


def test_the_callers_array_is_neither_changed_nor_remembered():
    pixels = texture(channels=4)
    with vfx.Renderer("zoom") as renderer:
        first = renderer.render(pixels)
        assert np.array_equal(pixels, texture(channels=4))
        pixels[:] = texture(channels=4, seed=1)
        assert not np.array_equal(renderer.render(pixels), first)


def test_renderers_work_in_several_threads():
    expected = [render("shockwave", texture(), t / 10) for t in range(8)]
    with vfx.Renderer("shockwave") as shared, ThreadPoolExecutor(4) as pool:
        own = pool.map(lambda t: render("shockwave", texture(), t / 10), range(8))
        together = pool.map(lambda t: shared.render(texture(), t / 10), range(8))
        assert np.array_equal(list(own), expected)
        assert np.array_equal(list(together), expected)


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="reads /proc")
def test_hundreds_of_renders_leak_nothing():
    save("in.png", texture())
    clip("in.mp4", seconds=0.3, sound="aac")

    pictures = [texture(240 + more, 128) for more in range(7)]

    def usage(rounds):
        for number in range(rounds):
            line = ["water", f"shockwave size=0.3 center={number / 1000},0.5"]
            render(line, pictures[number % 7])
            if number % 10 == 0:
                vfx.apply("in.mp4", "out.mp4", line, overwrite=True)
                vfx.apply("in.png", "out.png", line, overwrite=True)
        gc.collect()
        with open("/proc/self/statm") as file:
            megabytes = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        return (
            megabytes,
            len(os.listdir("/proc/self/fd")),
            threading.active_count(),
            len(os.listdir("/proc/self/task")),
        )

    before, after = usage(100), usage(300)
    assert after[0] - before[0] < 25
    assert all(now <= then for now, then in zip(after[1:], before[1:], strict=True))
