import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from kit import ffmpeg, run, shown, texture
from preview.driving import using

import vfx
from vfx.preview.app import Preview

WIDTH, HEIGHT = 480, 270
FRAMES = 90


def ball_position(frame):
    """The ball moves by up to its own width in one frame."""
    return 240 + 170 * np.sin(frame / 7), 135 + 80 * np.sin(frame / 4.3 + 1)


def draw_ball(image, moment):
    position = np.array(ball_position(moment))
    circles = [(position, 14, (235, 235, 240))]
    for angle in moment + np.array([0, 2, 4]):
        circles.append((position + 8 * np.array([np.cos(angle), np.sin(angle)]), 4, (200, 40, 40)))
    for center, radius, color in circles:
        sixteenths = np.rint((center - 0.5) * 16).astype(int)
        cv2.circle(image, sixteenths, radius * 16, color, -1, cv2.LINE_AA, shift=4)


@pytest.fixture(scope="module")
def ball_clip(tmp_path_factory):
    """A spinning, blurred ball, which is out of sight for frames 50 to 59."""
    field = texture(WIDTH, HEIGHT, blur=3) // np.uint8([3, 2, 3]) + np.uint8([20, 50, 10])
    frames = []
    for frame in range(FRAMES):
        exposures = []
        for moment in frame + np.linspace(-0.25, 0.25, 5):
            image = field.copy()
            if not 50 <= frame < 60:
                draw_ball(image, moment)
            exposures.append(image)
        frames.append(np.mean(exposures, axis=0).astype(np.uint8))
    path = tmp_path_factory.mktemp("match") / "match.mp4"
    ffmpeg(
        f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r 30 -i - -pix_fmt yuv420p -g 20 {path}",
        np.array(frames).tobytes(),
    )
    return path


def box_at(frame):
    x, y = ball_position(frame)
    return f"{x - 15:.0f}px,{y - 15:.0f}px,30px,30px"


@pytest.mark.parametrize("start", [0, 77])
def test_a_ball_is_held_both_ways_lost_honestly_and_found_again(ball_clip, start):
    done = run(
        "track",
        ball_clip,
        "ball.csv",
        "--box",
        box_at(start),
        "--time",
        f"{start}f",
        "--show",
        "seen.mp4",
    )
    assert "lost from 1.67 s to 1.97 s" in done.stderr
    heading, *rows = csv.reader(Path("ball.csv").read_text().splitlines())
    assert heading == ["time", "x", "y", "size", "confidence"]
    times, x, y, size, confidence = np.array(rows, float).T
    seen = confidence > 0
    assert times == pytest.approx(np.arange(FRAMES) / 30, abs=1e-6)
    assert list(np.flatnonzero(~seen)) == list(range(50, 60))
    assert (
        np.hypot(*(np.array([x * WIDTH, y * HEIGHT]) - ball_position(np.arange(FRAMES))))[
            seen
        ].max()
        < 5
    )
    assert size[seen] == pytest.approx(30 / HEIGHT, rel=0.3)
    marked = np.abs(shown("seen.mp4")[10].astype(int) - shown(ball_clip)[10]).max(axis=2) > 60
    assert np.argwhere(marked).mean(axis=0)[::-1] == pytest.approx(ball_position(10), abs=5)


def test_a_rotated_clip_is_tracked_as_it_is_shown(ball_clip):
    ffmpeg(f"-i {ball_clip} -frames:v 20 -c copy -metadata:s:v rotate=90 turned.mp4")
    white = [
        np.argwhere(frame.min(axis=2) > 190).mean(axis=0)[::-1] for frame in shown("turned.mp4")
    ]
    found = vfx.track("turned.mp4", box=[f"{n}px" for n in (*(white[0] - 15), 30, 30)])
    assert np.c_[found.columns["x"], found.columns["y"]] * (HEIGHT, WIDTH) == pytest.approx(
        np.array(white), abs=6
    )
    assert vfx.apply(
        "turned.mp4", "out.mp4", vfx.Distort(size=0.2, center=found)
    ).frames_changed == len(white)


@pytest.mark.parametrize(
    ("box", "says"),
    [("0.1,0.1,0.2", "left,top"), ("200,100,30,30", "200px"), ("0.5,0.5,0,0.1", "3 pixels")],
)
def test_a_wrong_box_is_named(ball_clip, box, says):
    with pytest.raises(vfx.UsageError, match=says):
        vfx.track(ball_clip, box=box)


def test_a_box_dragged_in_the_preview_is_tracked_and_followed(ball_clip, monkeypatch):
    Path("match.mp4").write_bytes(ball_clip.read_bytes())
    preview = Preview(Path("match.mp4"), None, [], {})
    with using(preview, monkeypatch) as user:
        middle = np.array(ball_position(0))
        corners = [user.on_picture(*(middle + offset) / (WIDTH, HEIGHT)) for offset in (-15, 15)]
        user.drag(*corners)
        user.wait_until(lambda: not user.view.task)
        user.keys("s")
    assert vfx.Timeline.load("match.toml")[0].center == "match-track.csv"
    assert vfx.track("match-track.csv").at("x", 1) == pytest.approx(
        ball_position(30)[0] / WIDTH, abs=0.012
    )
