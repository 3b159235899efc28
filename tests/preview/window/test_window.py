"""The real window, on a virtual screen."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from kit import VFX, clip, ffmpeg, save, shown

import vfx

WHITE = "-vf lutyuv=235:128:128"


@pytest.fixture
def screen(monkeypatch):
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x800x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


def xdotool(arguments):
    return subprocess.run(
        ["xdotool", *arguments.split()], capture_output=True, text=True
    ).stdout.strip()


def screenshot():
    grab = f"-f x11grab -draw_mouse 0 -i {os.environ['DISPLAY']} -frames:v 1 -pix_fmt rgb24 -f rawvideo -"
    return np.frombuffer(ffmpeg(grab), np.uint8).reshape(800, 1400, 3)


def eventually(condition):
    deadline = time.monotonic() + 40
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def box_of(color):
    """Where a large patch of this colour is on the screen."""
    found = (np.abs(screenshot() - np.array(color)) < 4).all(axis=2)
    rows, columns = (np.flatnonzero(found.sum(axis) > 100) for axis in (1, 0))
    return len(rows) > 100 and (columns[0], rows[0], np.ptp(columns) + 1, np.ptp(rows) + 1)


@contextmanager
def preview(*arguments):
    with subprocess.Popen(
        [VFX, "preview", *arguments], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            xdotool(
                f"windowfocus {eventually(lambda: xdotool('search --onlyvisible --name ^vfx')).split()[-1]}"
            )
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_wave_is_saved_and_rendered_where_the_click_was(screen, rotation):
    ffmpeg(
        f"-i {clip('flat.mp4', WHITE, '320x180', seconds=2)} -c copy -metadata:s:v rotate={rotation} in.mp4"
    )
    with preview("in.mp4") as process:
        left, top, width, height = eventually(lambda: box_of((255, 255, 255)))
        assert (width < height) == bool(rotation)
        xdotool("key --delay 60 Right Right Right Right Left")
        xdotool(
            f"mousemove {left + int(0.3 * width)} {top + int(0.6 * height)} sleep 0.3 click 1 sleep 0.3 key s"
        )
        eventually(Path("in.toml").exists)
        (wave,) = vfx.Timeline.load("in.toml")
        assert wave.start == 0.3
        assert wave.center == pytest.approx([0.3, 0.6], abs=0.01)

        # On a flat picture only a dark ring can show, and this also proves the reload.
        before = screenshot()
        Path("in.toml").write_text(
            Path("in.toml").read_text() + "size = 0.15\nforce = 0\nlight = -1\n"
        )
        eventually(
            lambda: (screenshot() != before)[top : top + height, left : left + width].mean() > 0.01
        )
        xdotool("key r")
        eventually(Path("in-vfx.mp4").exists)
        time.sleep(0.3)
        xdotool("key q")
        assert (process.wait(20), process.stderr.read()) == (0, "")
    frames = shown("in-vfx.mp4")[..., 0]
    rows, columns = np.nonzero(frames[3] < 128)
    assert frames[2].min() > 250
    assert (columns.mean() / frames.shape[2], rows.mean() / frames.shape[1]) == pytest.approx(
        (0.3, 0.6), abs=0.015
    )


def test_a_changed_mask_shows_and_a_stop_keeps_the_edits(screen):
    save("mask.png", np.full((4, 4), 255, np.uint8))
    with preview(
        "--size", "300x200", "--background", "blue", "-e", "flash color=red mask=mask.png"
    ) as process:
        left, top, _, _ = eventually(lambda: box_of((255, 0, 0)))
        time.sleep(0.5)
        save("mask.png", np.zeros((4, 4), np.uint8))
        eventually(lambda: box_of((0, 0, 255)))
        before = screenshot()
        xdotool(f"mousemove {left + 50} {top + 50} click 1")
        eventually(lambda: (screenshot() != before)[top : top + 100].any())
        process.terminate()
        assert process.wait(20) == 130
        assert "scene-unsaved.toml" in process.stderr.read()
    assert [effect.name for effect in vfx.Timeline.load("scene-unsaved.toml")] == [
        "flash",
        "shockwave",
    ]


def test_on_top_is_bare_and_plays(screen):
    with preview("--size", "100x200", "-e", "lava", "--on-top") as process:
        first = eventually(lambda: (shot := screenshot()).any() and [shot])[0]
        eventually(lambda: (screenshot() != first).any())
        assert "180x360" in xdotool("getwindowfocus getwindowgeometry")
        xdotool("key Escape")
        assert process.wait(20) == 0
