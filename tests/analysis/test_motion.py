import csv
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from kit import ffmpeg, run, shown, texture

import vfx
from vfx.preview.app import Preview

W, H, COUNT = 480, 270, 90


def place(frame):
    """Up to a ball's width in one frame."""
    return 240 + 170 * np.sin(frame / 7), 135 + 80 * np.sin(frame / 4.3 + 1)


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    """A spinning, blurred ball, which is out of sight for frames 50 to 59."""
    field = texture(W, H, blur=3) // np.uint8([3, 2, 3]) + np.uint8([20, 50, 10])
    frames = []
    for frame in range(COUNT):
        exposures = []
        for moment in frame + np.linspace(-0.25, 0.25, 5):
            image, at = field.copy(), np.array(place(moment))
            spots = [
                (at + 8 * np.array([np.cos(moment + a), np.sin(moment + a)]), 4, (200, 40, 40))
                for a in (0, 2, 4)
            ]
            for center, radius, color in [(at, 14, (235, 235, 240)), *spots] * (
                not 50 <= frame < 60
            ):
                cv2.circle(
                    image,
                    np.rint((center - 0.5) * 16).astype(int),
                    radius * 16,
                    color,
                    -1,
                    cv2.LINE_AA,
                    4,
                )
            exposures.append(image)
        frames.append(np.mean(exposures, axis=0).astype(np.uint8))
    path = tmp_path_factory.mktemp("match") / "match.mp4"
    ffmpeg(
        f"-f rawvideo -pix_fmt rgb24 -s {W}x{H} -r 30 -i - -pix_fmt yuv420p -g 20 {path}",
        np.array(frames).tobytes(),
    )
    return path


def box_at(frame):
    x, y = place(frame)
    return f"{x - 15:.0f}px,{y - 15:.0f}px,30px,30px"


@pytest.mark.parametrize("start", [0, 77])
def test_a_ball_is_held_both_ways_lost_honestly_and_found_again(match, start):
    done = run(
        "track",
        match,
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
    assert times == pytest.approx(np.arange(COUNT) / 30, abs=1e-6)
    assert list(np.flatnonzero(~seen)) == list(range(50, 60))
    assert np.hypot(*(np.array([x * W, y * H]) - place(np.arange(COUNT))))[seen].max() < 5
    assert size[seen] == pytest.approx(30 / H, rel=0.3)
    marked = np.abs(shown("seen.mp4")[10].astype(int) - shown(match)[10]).max(axis=2) > 60
    assert np.argwhere(marked).mean(axis=0)[::-1] == pytest.approx(place(10), abs=5)


def test_a_rotated_clip_is_tracked_as_it_is_shown(match):
    ffmpeg(f"-i {match} -frames:v 20 -c copy -metadata:s:v rotate=90 turned.mp4")
    white = [
        np.argwhere(frame.min(axis=2) > 190).mean(axis=0)[::-1] for frame in shown("turned.mp4")
    ]
    found = vfx.track("turned.mp4", box=[f"{n}px" for n in (*(white[0] - 15), 30, 30)])
    assert np.c_[found.columns["x"], found.columns["y"]] * (H, W) == pytest.approx(
        np.array(white), abs=6
    )
    assert vfx.apply(
        "turned.mp4", "out.mp4", vfx.Distort(size=0.2, center=found)
    ).frames_changed == len(white)


@pytest.mark.parametrize(
    ("box", "says"),
    [("0.1,0.1,0.2", "left,top"), ("200,100,30,30", "200px"), ("0.5,0.5,0,0.1", "3 pixels")],
)
def test_a_wrong_box_is_named(match, box, says):
    with pytest.raises(vfx.UsageError, match=says):
        vfx.track(match, box=box)


def test_a_box_dragged_in_the_preview_is_tracked_and_followed(match):
    Path("match.mp4").write_bytes(match.read_bytes())
    preview = Preview(Path("match.mp4"), None, [], {})
    with preview.desk() as desk:
        desk.draw((1260, 678))  # the picture is then twice its size, under a bar of 28 pixels
        x, y = 2 * np.array(place(0)) + (0, 29)
        desk.press(x - 30, y - 30)
        desk.move(x + 30, y + 30)
        desk.release()
        while desk.task:
            desk.draw((1260, 678))
            desk.tick()
            time.sleep(0.02)
        desk.key("s")
    assert vfx.Timeline.load("match.toml")[0].center == "match-track.csv"
    assert vfx.track("match-track.csv").at("x", 1) == pytest.approx(place(30)[0] / W, abs=0.012)
