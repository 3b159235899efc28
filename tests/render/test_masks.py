"""The clock of a mask video, and `protect` with a matte that is not clean."""

import cv2
import numpy as np
import pytest
import reference as ref
from kit import ffmpeg, load, raw, render, save, written

import vfx
from vfx.effects.filters import Mix
from vfx.effects.passes import ClipAt


def counter(name, frames):
    """A grey clip in which frame n has the level 10 + 10n."""
    levels = np.arange(frames, dtype=np.uint8).repeat(16 * 16 * 3) * 10 + 10
    ffmpeg(f"-f rawvideo -pix_fmt rgb24 -s 16x16 -r 10 -i - -c:v ffv1 {name}", levels.tobytes())
    return name


@pytest.mark.parametrize(
    ("frames", "clock", "expected"),
    [
        (10, "auto", "source"),
        (8, "auto", "source"),
        (20, "auto", "source"),
        (7, "auto", "effect"),
        (10, "effect", "effect"),
        (7, "source", "source"),
    ],
)
def test_a_mask_as_long_as_the_source_keeps_in_step_with_it(frames, clock, expected):
    ffmpeg("-f lavfi -i color=black:16x16:10:1 -pix_fmt bgr0 -c:v ffv1 in.mkv")
    mask = counter("mask.mkv", frames)
    effect = vfx.Flash(start=0.4, duration=1, strength=1, mask=mask, mask_clock=clock)
    report = vfx.apply("in.mkv", "out.mkv", effect, quality="lossless")
    levels = np.frombuffer(raw("out.mkv", "-pix_fmt rgb24"), np.uint8).reshape(10, -1)[:, 0]
    first = 4 if expected == "source" else 0
    assert levels[4:].tolist() == [10 + 10 * min(first + n, frames - 1) for n in range(6)]
    assert any(f"mask_clock={expected}" in note for note in report.notes) == (clock == "auto")


def test_a_matte_keeps_in_step_too():
    ffmpeg("-f lavfi -i color=white:16x16:10:1 -pix_fmt bgr0 -c:v ffv1 in.mkv")
    moving = np.zeros((10, 16, 16), np.uint8)
    moving[np.arange(10), 8, np.arange(10) + 2] = 255
    ffmpeg(
        "-f rawvideo -pix_fmt gray -s 16x16 -r 10 -i - -pix_fmt bgr0 -c:v ffv1 m.mkv",
        moving.tobytes(),
    )
    vfx.apply("in.mkv", "out.png", "outline start=0.5 matte=m.mkv", time=0.7)
    assert np.flatnonzero(load("out.png")[7, :, 0] == 0).tolist() == [9]


def test_a_uniform_named_mask_clock_keeps_its_name():
    code = "uniform float mask_clock; void mainImage(out vec4 o, vec2 at) { o = vec4(mask_clock); }"
    line = f"{written('a.glsl', code)} mask_clock=0.2 vfx_mask_clock=source"
    assert (render(line, np.zeros((4, 4, 3), np.uint8)) == 51).all()


@pytest.mark.parametrize("matte", ["soft.png", "compressed.jpg"])
def test_a_soft_matte_leaves_every_pixel_within_the_colours_around_it(path, matte):
    x, y = ref.centers(160, 120)
    inside = np.clip((0.25 - np.hypot(x - 0.67, y - 0.5)) * 12 + 0.5, 0, 1)
    stripes = np.where((x * 120 // 5) % 2, 200, 60)
    picture = np.rint(stripes + (128 - stripes) * inside).astype(np.uint8)[..., None].repeat(3, 2)
    save("soft.png", np.uint8(inside * 255))
    save("compressed.jpg", np.uint8((inside > 0.5) * 255), quality=30)
    got = render(f"zoom amount=0.2 center=0,0 protect={matte}", picture)
    assert got.min() >= 60 and got.max() <= 200
    assert np.array_equal(got[50:70, 70:90], picture[50:70, 70:90])
    assert ref.psnr(got[:, :30], picture[:, :30]) < 20


@pytest.mark.parametrize("height", [60, 480])
@pytest.mark.parametrize("before", [[], ["flash strength=0.1 color=black", "zoom amount=-0.1"]])
def test_earlier_warps_move_a_matte_with_the_picture(path, height, before):
    x, y = ref.centers(height * 3 // 2, height)
    disc = np.uint8(np.clip((0.2 - np.hypot(x - 0.5, y - 0.4)) * height + 0.5, 0, 1) * 255)
    picture = np.dstack([disc, 0 * disc, 0 * disc])
    warps = [*before, "zoom amount=0.4 center=0,0", "shockwave size=0.7 force=0.05 light=0.3"]
    line = f"outline matte={save('disc.png', disc)} width=3 color=blue antialias=true"
    moved, got = render(warps, picture), render([*warps, line], picture)
    subject, ink = moved[..., 0] > 128, got[..., 2] > 128
    distance = cv2.distanceTransform(np.uint8(~subject), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    assert ink[(distance > 1.1) & (distance < 2.1)].all()
    assert not ink[(distance > 4.5) | (moved[..., 0] > 220)].any()


@pytest.mark.parametrize("height", [60, 480])
def test_a_sprite_s_matte_is_empty_where_a_warp_shows_what_lies_outside(path, height):
    sprite = np.full((height, height, 4), 255, np.uint8)
    sprite[0, 0] = 0
    whole = save("whole.png", np.full((8, 8), 255, np.uint8))
    got = render(["zoom amount=-0.5", f"outline matte={whole} width=4 color=blue"], sprite)
    left = height // 4
    assert got[height // 2, left - 2].tolist() == [0, 0, 255, 255]
    assert got[height // 2, left - 8, 3] == 0


def test_protect_does_not_write_into_a_frame_that_an_effect_mixes_in(path):
    class Replaced(vfx.Effect):
        picture: vfx.Picture = vfx.param(None, "What shows instead.")
        keeps_opaque = True

        def passes(self, info):
            return [vfx.Pass(Mix(), {"image": ClipAt(self.picture)})]

    black, white = (np.full((480, 480, 3), level, np.uint8) for level in (0, 255))
    effect = Replaced(picture=white, protect="rect(0..0.5,0,0.25,1)", duration=1)
    with vfx.Renderer(effect) as renderer:
        assert renderer.render(black, 0)[:, :100].max() == 0
        assert renderer.render(black, 0.9)[:, :100].min() == 255


def test_a_mask_s_file_stays_fixed_to_the_frame(path):
    left = np.zeros((8, 8), np.uint8)
    left[:, :4] = 255
    effects = ["zoom amount=1 center=0,0", f"flash mask={save('left.png', left)}"]
    assert np.array_equal(render(effects, np.zeros((8, 8, 3), np.uint8))[..., 0], left)
