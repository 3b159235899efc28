"""What each `--quality` writes."""

from pathlib import Path

import pytest
from kit import clip, save, stream, texture

import vfx


def test_good_is_high_profile_420_even_from_rgb_or_at_an_odd_size():
    for number in (1, 2):
        save(f"{number:04}.png", texture(seed=number))
    vfx.apply("%04d.png", "a.mov")
    vfx.apply("a.mov", "b.mov", size="50x")
    for name in ("a.mov", "b.mov"):
        video = stream(name)
        assert (video["profile"], video["pix_fmt"]) == ("High", "yuv420p")
    assert (video["width"], video["height"]) == (50, 34)


def test_a_crop_to_fit_is_not_taken_for_a_reduction():
    clip("in.mp4", seconds=0.2)
    assert not vfx.apply("in.mp4", "out.mp4", size="54x96", fit="cover").warnings
    vfx.apply("in.mp4", "out.mov", size="54x96", fit="cover", quality="edit")
    assert stream("out.mov")["profile"] == "HQ"


def test_a_deep_picture_too_small_for_hevc_is_written_with_8_bits():
    clip("in.mkv", "-c:v ffv1 -pix_fmt yuv420p10le", "8x8", seconds=0.2)
    assert vfx.apply("in.mkv", "out.mp4").warnings == ("10-bit colour was reduced to 8-bit.",)


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1", "prores", "vp8", "mpeg4"])
def test_small_is_smaller_than_good(codec):
    clip("in.mkv", "-c:v ffv1", "160x120", seconds=0.3)
    for quality in ("good", "small"):
        vfx.apply("in.mkv", f"{quality}.mkv", codec=codec, quality=quality)
    assert Path("small.mkv").stat().st_size < 0.9 * Path("good.mkv").stat().st_size


def test_an_mp4_plays_while_it_downloads():
    vfx.apply(texture(), "out.mp4", duration="2f")
    data = Path("out.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
