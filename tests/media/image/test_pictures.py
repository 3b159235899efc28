from pathlib import Path

import cv2
import numpy as np
import pytest
import reference as ref
from kit import RING, clip, ffmpeg, files, load, raw, render, save, shown, texture
from PIL import Image, ImageCms, ImageOps, ImageSequence
from pillow_heif import register_heif_opener

import vfx

register_heif_opener()
WAVE = RING.replace("100%", "1")
ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# The same profile with red and green exchanged, so that ignoring it is obvious.
SWAPPED = ICC.replace(b"rXYZ", b"xXYZ").replace(b"gXYZ", b"rXYZ").replace(b"xXYZ", b"gXYZ")


def exif(orientation=1):
    tags = Image.Exif()
    tags[274], tags[272] = orientation, "Pinhole"
    return tags


@pytest.mark.parametrize("suffix", ["png", "tiff", "tga", "webp", "bmp"])
@pytest.mark.parametrize("channels", [3, 4])
def test_exact_formats_change_only_by_the_effect(suffix, channels):
    pixels = texture(channels=channels)
    source = save(
        "in.png" if suffix == "bmp" else f"in.{suffix}", pixels, lossless=True, exact=True
    )
    vfx.apply(source, f"out.{suffix}", WAVE)
    assert np.array_equal(load(f"out.{suffix}"), render(WAVE, pixels))


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tiff", "avif", "heic"])
def test_the_profile_and_exif_survive(suffix):
    save(f"in.{suffix}", texture(blur=4), icc_profile=SWAPPED, exif=exif().tobytes())
    vfx.apply(f"in.{suffix}", f"out.{suffix}", "flash strength=1 color=red mask=rect(0,0,0.5,1)")
    with Image.open(f"out.{suffix}") as got:
        assert (got.info["icc_profile"], got.getexif()[272]) == (SWAPPED, "Pinhole")
    assert np.abs(load(f"out.{suffix}")[32, 20] - (0, 255, 0)).max() < 6  # red, in that profile
    assert ref.psnr(load(f"out.{suffix}")[:, 64:], load(f"in.{suffix}")[:, 64:]) > 35


def test_a_format_with_no_profile_gets_srgb():
    vfx.apply(
        save("in.png", np.full((8, 8, 3), (0, 255, 0), np.uint8), icc_profile=SWAPPED), "out.bmp"
    )
    assert np.abs(load("out.bmp") - (255, 0, 0)).max() < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("output", ["out.jpg", "out.png"])
def test_effects_are_drawn_upright_in_every_exif_orientation(orientation, output):
    def upright(name):
        with Image.open(name) as image:
            return np.array(ImageOps.exif_transpose(image))

    save("in.jpg", texture(blur=3), exif=exif(orientation), quality=98, subsampling=0)
    lines = [WAVE, "water"]
    vfx.apply("in.jpg", output, lines)
    assert ref.psnr(upright(output), render(lines, upright("in.jpg"), 0.5)) > 41


def test_a_jpeg_keeps_its_quality():
    save("in.jpg", texture(320, 200, blur=4), quality=60)
    vfx.apply("in.jpg", "out.jpg", WAVE)
    with Image.open("in.jpg") as before, Image.open("out.jpg") as after:
        assert (after.quantization, after.layer) == (before.quantization, before.layer)
    assert ref.psnr(load("out.jpg")[:, 160:], load("in.jpg")[:, 160:]) > 42


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "png"), ("LA", "png"), ("L", "jpg"), ("CMYK", "jpg"), ("CMYK", "tiff"), ("RGBA", "png")],
)
def test_the_mode_survives(mode, suffix):
    Image.fromarray(texture(blur=3)).convert(mode).save(f"in.{suffix}")
    vfx.apply(f"in.{suffix}", f"out.{suffix}", WAVE)
    with Image.open(f"out.{suffix}") as got:
        assert got.mode == mode
    assert ref.psnr(load(f"out.{suffix}", "RGB"), render(WAVE, load(f"in.{suffix}", "RGB"))) > 35


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_survive(suffix, channels):
    pixels = np.random.default_rng(0).integers(1, 65536, (64, 96, channels), np.uint16)
    cv2.imwrite(f"in.{suffix}", pixels)
    vfx.apply(f"in.{suffix}", f"out.{suffix}", WAVE)
    got = cv2.imread(f"out.{suffix}", cv2.IMREAD_UNCHANGED).reshape(pixels.shape)
    assert np.array_equal(got[:, 48:], pixels[:, 48:])
    assert not np.array_equal(got, pixels)


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_deep_lossy_pictures_stay_deep(suffix):
    ramp = np.tile(np.linspace(20000, 22000, 256).astype(np.uint16)[:, None], (64, 1, 3))
    cv2.imwrite("in.png", ramp)
    vfx.apply("in.png", f"deep.{suffix}")
    vfx.apply(f"deep.{suffix}", "out.png")
    got = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    assert len(np.unique(got)) > 20  # 8 bits would give 9
    assert ref.psnr(got, ramp, 65535) > 55


@pytest.mark.parametrize("kind", ["half", "float"])
def test_exr_keeps_light_above_white(kind):
    light = (np.random.default_rng(0).random((3, 64, 96)) * 8).astype(np.float16).astype("<f4")
    ffmpeg(f"-f rawvideo -pix_fmt gbrpf32le -s 96x64 -i - -format {kind} in.exr", light.tobytes())
    vfx.apply("in.exr", "out.exr", "flash strength=1 color=#808080 mask=rect(0,0,0.5,1)")
    got = np.frombuffer(raw("out.exr"), "<f4").reshape(light.shape)
    assert got[..., 48:] == pytest.approx(light[..., 48:], rel=1e-5)
    assert got[..., :48] == pytest.approx(0.2159, abs=1e-3)
    assert "tone-mapped" in vfx.apply("in.exr", "out.png").warnings[0]


def test_highlights_are_rolled_off_in_their_own_hue_and_the_rest_is_kept():
    reds = np.array([0.2, 0.6, 1, 2, 3, 1000 / 203])
    light = np.float32(reds[None, :, None] * (1, 0.5, 0.25))
    vfx.apply(1.055 * light ** (1 / 2.4) - 0.055, "out.png")
    signal = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)[0, :, ::-1] / 65535
    mapped = ((signal + 0.055) / 1.055) ** 2.4
    assert mapped[[0, 1, -1], 0] == pytest.approx([0.2, 0.6, 1], abs=0.002)
    assert np.diff(mapped[:, 0]).min() > 0.01
    assert np.allclose(mapped / mapped[:, :1], (1, 0.5, 0.25), atol=0.002)


def played(name):
    """Return an animation's premultiplied frames, its delays and its loop count."""
    frames = []
    delays = []
    with Image.open(name) as image:
        loop = image.info.get("loop")
        for frame in ImageSequence.Iterator(image):
            frames.append(ref.premultiplied(np.array(frame.convert("RGBA")), 255))
            delays.append(frame.info["duration"])
    return np.array(frames), delays, loop


@pytest.mark.parametrize("source", ["gif", "apng", "webp"])
@pytest.mark.parametrize("target", ["gif", "apng", "webp"])
def test_an_animation_keeps_its_pixels_delays_and_plays(source, target):
    frames = np.zeros((4, 20, 30, 4), np.uint8)
    frames[0] = (10, 200, 10, 255)
    if source == "gif":
        frames[0, 0] = 0  # Pillow cannot clear a wholly opaque frame
    loop_count = {"gif": 2, "apng": 3, "webp": 3}  # a GIF counts repeats, and the others plays
    for number, frame in enumerate(frames):
        frame[5:12, 5 * number : 5 * number + 6] = (255, 60 * number, 0, 255)
    first, *rest = map(Image.fromarray, frames[[1, 0, 2, 3]])
    options = {"disposal": 2} if source == "gif" else {"lossless": True}
    first.save(
        f"in.{source}",
        save_all=True,
        append_images=rest,
        duration=[100, 30, 500, 2000],
        loop=loop_count[source],
        **options,
    )
    vfx.apply(f"in.{source}", f"out.{target}")
    pixels, delays, loop = played(f"out.{target}")
    assert np.array_equal(pixels, frames[[1, 0, 2, 3]])
    assert (delays, loop) == ([100, 30, 500, 2000], loop_count[target])
    if target != "webp":  # which this FFmpeg cannot read
        assert np.array_equal(shown(f"out.{target}", "rgba")[..., 3], pixels[..., 3])


@pytest.mark.parametrize("target", ["gif", "apng", "webp"])
def test_an_animation_keeps_a_change_at_an_odd_place(target):
    frames = np.full((3, 12, 16, 3), 40, np.uint8)
    frames[1:, 3:6, 5:8] = 200
    frames[2, 7, 15] = 255
    for number, frame in enumerate(frames):
        save(f"{number}.png", frame)
    vfx.apply("%d.png", f"out.{target}")
    assert np.array_equal(played(f"out.{target}")[0][..., :3], frames)


def test_a_gif_drops_frames_that_players_would_slow_down_and_keeps_its_length():
    report = vfx.apply(texture(16, 16), "out.gif", duration=0.1, fps=100)
    assert played("out.gif")[1] == [20] * 5
    assert "50 frames a second" in report.warnings[0]


def test_a_gif_has_a_fitted_palette_that_does_not_flicker():
    pixels = texture(160, 120, blur=8)
    vfx.apply(save("in.png", pixels), "out.gif", "water", duration=1)
    frames, delays, loop = played("out.gif")
    assert (sum(delays), loop) == (1000, 0)
    assert not np.ptp(frames[:, :75], axis=0).any()
    assert np.ptp(frames[:, 90:], axis=0).any()
    assert ref.psnr(frames[0, :75, :, :3], pixels[:75]) > 29


def test_a_sequence_goes_out_and_comes_back():
    clip("in.mp4", "-pix_fmt yuv444p")
    vfx.apply("in.mp4", "frames/%04d.png")
    assert sorted(path.name for path in Path("frames").iterdir()) == [
        f"{n:04}.png" for n in range(1, 11)
    ]
    vfx.apply("frames/%04d.png", "out.mkv", fps=10, quality="lossless")
    assert np.array_equal(shown("out.mkv")[4], load("frames/0005.png"))
    assert ref.psnr(shown("out.mkv"), shown("in.mp4")) > 50
    with pytest.raises(vfx.UsageError, match="is an input"):
        vfx.apply("frames/%04d.png", "frames/%04d.png", overwrite=True)
    Path("frames/0005.png").unlink()
    with pytest.raises(vfx.MediaError, match=r"0005\.png is missing"):
        vfx.apply("frames/%04d.png", "gap.mp4")
    assert files() == ["frames", "in.mp4", "out.mkv"]


@pytest.mark.parametrize("name", ["a b", "http:x", "50%done", "100%", "[1]", "片段 é", "-x"])
@pytest.mark.parametrize("suffix", [".mp4", ".png"])
def test_any_file_name_works(name, suffix):
    Path(clip("in.mp4") if suffix == ".mp4" else save("in.png", texture())).rename(name + suffix)
    assert vfx.apply(name + suffix, f"{name} 2{suffix}", WAVE).frames_changed
    assert files() == sorted([name + suffix, f"{name} 2{suffix}"])


def test_a_file_is_read_by_its_content():
    Path(clip("in.mp4")).rename("video.gif")
    Path(save("in.png", texture())).rename("picture.mp4")
    assert vfx.apply("video.gif", "a.mp4").frames_read == 10
    vfx.apply("picture.mp4", "b.png")
    assert np.array_equal(load("b.png"), texture())


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "heic"])
def test_a_small_picture_is_smaller_and_still_close(suffix):
    save("in.png", texture(160, 120, blur=4))
    vfx.apply("in.png", f"good.{suffix}")
    vfx.apply("in.png", f"small.{suffix}", quality="small")
    assert Path(f"small.{suffix}").stat().st_size < 0.6 * Path(f"good.{suffix}").stat().st_size
    assert ref.psnr(load(f"small.{suffix}"), load("in.png")) > 28


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_a_small_animation_is_smaller_and_still_close(suffix):
    noise = np.random.default_rng(0).integers(-2, 3, (4, 64, 96, 3))
    frames = (texture(blur=8) + noise).clip(0, 255).astype(np.uint8)
    for number, frame in enumerate(frames):
        save(f"{number}.png", frame)
    vfx.apply("%d.png", f"good.{suffix}")
    vfx.apply("%d.png", f"small.{suffix}", quality="small")
    assert Path(f"small.{suffix}").stat().st_size < 0.6 * Path(f"good.{suffix}").stat().st_size
    assert ref.psnr(played(f"small.{suffix}")[0][..., :3], frames) > 27


def test_small_never_raises_a_jpeg_s_quality_or_blurs_flat_artwork():
    vfx.apply(save("in.jpg", texture(), quality=30), "out.jpg", quality="small")
    with Image.open("in.jpg") as before, Image.open("out.jpg") as after:
        assert after.quantization == before.quantization
    artwork = texture(blur=3) // 128 * np.uint8(255)
    vfx.apply(save("in.png", artwork), "out.webp", quality="small")
    assert np.array_equal(load("out.webp"), artwork)
