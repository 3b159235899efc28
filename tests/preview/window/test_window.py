"""The real window, on a virtual screen."""

import os
import pty
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from kit import VFX, clip, ffmpeg, save, shown, until

import vfx

WHITE = "-vf lutyuv=235:128:128"
pytestmark = pytest.mark.xdist_group("preview-command")


def xdotool(screen, arguments):
    return screen.xdotool(*arguments.split())


def box_of(screen, color):
    """Where a large patch of this colour is on the screen."""
    found = cv2.inRange(screen.shot().copy(), np.subtract(color, 3), np.add(color, 3)) > 0
    rows, columns = (np.flatnonzero(found.sum(axis) > 100) for axis in (1, 0))
    return len(rows) > 100 and (columns[0], rows[0], np.ptp(columns) + 1, np.ptp(rows) + 1)


@contextmanager
def preview(screen, *arguments, stderr=subprocess.PIPE):
    until(lambda: not screen.shot().any())  # the last test's window has gone
    with subprocess.Popen(
        [VFX, "preview", *arguments],
        stderr=stderr,
        text=True,
        start_new_session=True,
        env=os.environ | {"DISPLAY": screen.display},
    ) as process:
        try:
            screen.focus()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_wave_is_saved_and_rendered_where_the_click_was(screen, rotation):
    ffmpeg(
        f"-i {clip('flat.mp4', WHITE, '320x180', seconds=2)} -c copy -metadata:s:v rotate={rotation} in.mp4"
    )
    with preview(screen, "in.mp4") as process:
        left, top, width, height = until(lambda: box_of(screen, (255, 255, 255)))
        assert (width < height) == bool(rotation)
        xdotool(screen, "key --delay 60 Right Right Right Right Left")
        x, y = left + int(0.3 * width), top + int(0.6 * height)
        xdotool(screen, f"mousemove {x} {y} sleep 0.3 click 1 sleep 0.3 key s")
        until(Path("in.toml").exists)
        (wave,) = vfx.Timeline.load("in.toml")
        assert wave.start == 0.3
        assert wave.center == pytest.approx([0.3, 0.6], abs=0.01)

        # On a flat picture only a dark ring can show, and this also proves the reload.
        before = screen.shot()
        Path("in.toml").write_text(
            Path("in.toml").read_text() + "size = 0.15\nforce = 0\nlight = -1\n"
        )
        until(
            lambda: (screen.shot() != before)[top : top + height, left : left + width].mean() > 0.01
        )
        xdotool(screen, "key r")
        until(Path("in-vfx.mp4").exists)
        time.sleep(0.3)
        xdotool(screen, "key q")
        assert (process.wait(20), process.stderr.read()) == (0, "")
    frames = shown("in-vfx.mp4")[..., 0]
    rows, columns = np.nonzero(frames[3] < 240)
    assert frames[2].min() > 250
    middle = (columns.min() + columns.max()) / 2, (rows.min() + rows.max()) / 2
    assert np.divide(middle, frames.shape[:0:-1]) == pytest.approx((0.3, 0.6), abs=0.015)


def test_a_changed_mask_shows_and_a_stop_keeps_the_edits(screen):
    save("mask.png", np.full((4, 4), 255, np.uint8))
    with preview(
        screen, "--size", "300x200", "--background", "blue", "-e", "flash color=red mask=mask.png"
    ) as process:
        left, top, _, _ = until(lambda: box_of(screen, (255, 0, 0)))
        save("mask.png", np.zeros((4, 4), np.uint8))
        until(lambda: box_of(screen, (0, 0, 255)))
        before = screen.shot()
        xdotool(screen, f"mousemove {left + 50} {top + 50} click 1")
        until(lambda: (screen.shot() != before)[top + 45 : top + 55, left + 45 : left + 55].any())
        process.terminate()
        assert process.wait(20) == 130
        assert "scene-unsaved.toml" in process.stderr.read()
    assert [effect.name for effect in vfx.Timeline.load("scene-unsaved.toml")] == [
        "flash",
        "shockwave",
    ]


def test_a_dragged_edit_is_kept_when_the_terminal_hangs_up(screen):
    terminal, stderr = pty.openpty()
    scene = ("--size", "300x200", "--background", "blue", "-e", "shockwave center=0.5,0.5")
    with preview(screen, *scene, stderr=stderr) as process:
        left, top, width, height = until(lambda: box_of(screen, (0, 0, 255)))
        xdotool(screen, f"mousemove {left + width // 2} {top + height // 2} sleep 0.2 mousedown 1")
        for x in (width // 3, width // 4):
            xdotool(screen, f"sleep 0.2 mousemove {left + x} {top + height // 2}")
        xdotool(screen, "sleep 0.2 mouseup 1")
        grip = np.s_[top + height // 2, left + width // 4]
        until(lambda: screen.shot()[grip][0] > 200)
        os.close(terminal)
        os.close(stderr)
        os.killpg(process.pid, signal.SIGHUP)  # as a shell does, so the window gets it too
        process.wait(20)
    (wave,) = vfx.Timeline.load("scene-unsaved.toml")
    assert wave.center == pytest.approx([0.25, 0.5], abs=0.01)


def test_on_top_is_bare_and_plays(screen):
    with preview(screen, "--size", "100x200", "-e", "lava", "--on-top") as process:
        until(lambda: screen.shot().any())
        first = screen.shot()
        until(lambda: (screen.shot() != first).any())
        assert "180x360" in xdotool(screen, "getwindowfocus getwindowgeometry")
        xdotool(screen, "key Escape")
        assert process.wait(20) == 0
