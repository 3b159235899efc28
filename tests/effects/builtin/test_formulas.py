"""Each effect against its formula, on pictures that are not square."""

import numpy as np
import pytest
import reference as ref
from kit import planes_clip, raw, render, save, split_420, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")
W, H = 150, 88
MIDDLE = (0.4 * W / H, 0.55)
WAVE = "shockwave center=0.4,0.55 size={} force={} thickness={} feather={}"
MAP = np.dstack([texture(24, 16, 3, seed=3), texture(24, 16, 1, seed=4) // 2 + 128])


def waved(*shape, aberration=0.0, mix=1.0):
    return lambda source: ref.warped(source, ref.wave(MIDDLE, *shape, mix), aberration=aberration)


CASES = {
    WAVE.format(0.5, 0.06, 0.15, 0.1): waved(0.5, 0.06, 0.15, 0.1),
    WAVE.format(0.7, -0.12, 0.05, 0.12): waved(0.7, -0.12, 0.05, 0.12),
    WAVE.format(0.2, 0.3, 0.3, 0.05): waved(0.2, 0.3, 0.3, 0.05),
    WAVE.format(0.45, 0.04, 0.1, 0): waved(0.45, 0.04, 0.1, 0),
    WAVE.format(0.5, 0.06, 0.15, 0.1) + " mix=0.4": waved(0.5, 0.06, 0.15, 0.1, mix=0.4),
    WAVE.format(0.5, 0.06, 0.15, 0.1) + " aberration=0.5": waved(
        0.5, 0.06, 0.15, 0.1, aberration=0.5
    ),
    "zoom amount=0.3 center=0.4,0.55": lambda source: ref.warped(source, ref.zoom(MIDDLE, 0.3)),
    "zoom amount=-0.3 center=0.4,0.55": lambda source: ref.warped(source, ref.zoom(MIDDLE, -0.3)),
    "flash color=#ff800080 strength=0.8 exposure=0": lambda source: ref.tinted(
        source, (1, 128 / 255, 0), 0.8 * 128 / 255
    ),
    "distort map=map.png strength=0.2": lambda source: ref.warped(
        source, ref.normal_map(MAP, 0.2, (W / H / 2, 0.5, W / H, 1))
    ),
    "distort map=map.png strength=0.2 size=0.5 center=0.4,0.55 rotation=30": lambda source: (
        ref.warped(source, ref.normal_map(MAP, 0.2, (*MIDDLE, 0.75, 0.5), 30))
    ),
    "water start=-0.5 level=0.6 tint=#0040c040 wave_amplitude=0.03 wave_length=0.5 wave_speed=3 "
    "intensity=0 foam=0 depth_fade=0 perspective=0": lambda source: ref.water(
        source, 0.6, 0.03, 0.5, 1.5, np.array([0, 64, 192, 64]) / 255, 1 / H
    ),
}


@pytest.fixture(autouse=True)
def a_map(in_an_empty_folder):
    save("map.png", MAP)


@pytest.mark.parametrize("line", CASES)
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_rgb_matches_the_formula(line, channels, dtype):
    peak = 1 if dtype is np.float32 else np.iinfo(dtype).max
    pixels = ((texture(W, H, channels) | 1) * (peak / 255)).astype(dtype)
    got = render(line if "edge=" in line else f"{line} edge=mirror", pixels)
    assert (got.shape, got.dtype) == (pixels.shape, dtype)
    expected = CASES[line](ref.of_array(pixels))(*ref.centers(W, H))
    assert ref.psnr(got / peak, expected[..., :channels], 1) > (55 if dtype is np.uint8 else 65)


@pytest.mark.parametrize("line", CASES)
@pytest.mark.parametrize(
    ("location", "site"), [("left", (0, 0.5)), ("center", (0.5, 0.5)), ("topleft", (0, 0))]
)
def test_video_matches_the_formula_at_its_own_chroma_sites(line, location, site):
    planes = [texture(W, H, 1)[..., 0], *np.moveaxis(texture(W // 2, H // 2, 2, 1) // 2 + 64, 2, 0)]
    planes_clip("in.mkv", planes, f"-chroma_sample_location {location}")
    vfx.apply("in.mkv", "out.mkv", line, quality="lossless")
    expected = ref.to_planes(CASES[line](ref.of_planes(planes, site)), W, H, site)
    for got, wanted in zip(split_420(raw("out.mkv"), W, H), expected, strict=True):
        assert ref.psnr(got[0], wanted) > 54


@pytest.mark.parametrize("edge", ["mirror", "clamp", "wrap", "transparent"])
@pytest.mark.parametrize("size", [(W, H), (610, 370)])  # the larger is resampled by OpenCV
def test_what_lies_past_the_edge(edge, size):
    pixels = texture(*size)
    offset = ref.zoom((size[0] / size[1] / 2, 0.5), -0.4)
    expected = ref.premultiplied(
        ref.warped(ref.of_array(pixels, edge), offset)(*ref.centers(*size))
    )
    assert ref.psnr(render(f"zoom amount=-0.4 edge={edge}", pixels), expected[..., :3] * 255) > 49


@pytest.mark.parametrize("size", [(1280, 720), (642, 1000)])
def test_large_video_matches_the_formula_too(size):
    width, height = size
    planes = [
        texture(*size, 1, 3)[..., 0],
        *np.moveaxis(texture(width // 2, height // 2, 2, 3) // 2 + 64, 2, 0),
    ]
    planes_clip("in.mkv", planes)
    aspect, source = width / height, ref.of_planes(planes)
    lake = next(line for line in CASES if line.startswith("water"))
    cases = {
        "distort map=map.png strength=0.05": ref.warped(
            source, ref.normal_map(MAP, 0.05, (aspect / 2, 0.5, aspect, 1))
        ),
        "zoom amount=0.2": ref.warped(source, ref.zoom((aspect / 2, 0.5), 0.2)),
        lake: ref.water(source, 0.6, 0.03, 0.5, 1.5, np.array([0, 64, 192, 64]) / 255, 1 / height),
    }
    for line, picture in cases.items():
        vfx.apply("in.mkv", "out.mkv", line, quality="lossless", overwrite=True)
        for got, wanted in zip(
            split_420(raw("out.mkv"), *size), ref.to_planes(picture, *size), strict=True
        ):
            assert ref.psnr(got[0], wanted) > 50, line


@pytest.mark.parametrize("channels", [3, 4])
def test_one_lava_blob_is_a_disc_that_follows_its_formula(channels):
    line = (
        "lava blobs=1 blob_size=0.2 threshold=1.5 top=0.5 bottom=0.5 glow=1 color_top=white "
        "color_bottom=white background_center=black background_edge=black"
    )
    got = render(line, texture(300, 240, channels))[..., 0] / 255
    x, y = ref.centers(300, 240)
    inside = got == 1
    center = x[inside].mean(), y[inside].mean()
    d = np.hypot(x - center[0], y - center[1])
    edge = (got > 0.5).sum()  # the glow falls to a half at 2^(1/7) of the radius
    radius = np.sqrt(edge / np.pi) / 240 / 2 ** (1 / 7)
    assert center[1] == pytest.approx(0.5, abs=0.002)
    assert 0.6 * 0.2 / 1.5 <= radius <= 1.4 * 0.2 / 1.5
    assert ref.psnr(got, np.minimum(radius / d, 1) ** 7, 1) > 45


def test_shake_moves_the_whole_picture_by_at_most_its_strength():
    x, y = ref.centers(W, H)
    places = np.dstack([x, y, x]).astype(np.float32)
    with vfx.Renderer(
        "shake strength=0.05,0.02 duration=2 blur=0 rotation=0 overscan=false"
    ) as renderer:
        shifts = np.array(
            [(renderer.render(places, t / 20) - places)[20:-20, 20:-20, :2] for t in range(40)]
        )
    assert np.ptp(shifts, axis=(1, 2)).max() < 1e-4
    assert np.all(np.abs(shifts).max(axis=(0, 1, 2)) <= (0.05, 0.02))
    assert np.all(np.abs(shifts).max(axis=(0, 1, 2)) > (0.035, 0.014))
