from itertools import permutations

import numpy as np
import pytest
import reference as ref
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import DRAWN, clip, load, render, save, shown, texture

import vfx
from vfx.effects.base import Paint

pytestmark = pytest.mark.usefixtures("path")
LINES = [
    "shockwave size=0.5 force=0.05",
    "water",
    "flash strength=0.3",
    "lava mix=0.4",
    "outline source=edges",
]


@pytest.mark.parametrize("order", list(permutations(LINES, 3))[::3])
def test_a_stack_agrees_with_its_effects_one_at_a_time(order):
    apart = pixels = texture(blur=4)
    for line in order:
        apart = render(line, apart, 0.1)
    assert ref.psnr(render(order, pixels, 0.1), apart) > 48


@settings(max_examples=12)
@given(st.integers(2, 200), st.integers(0, 99))
def test_neighbouring_warps_add_up(count, seed):
    pixels, spots = texture(120, 80), np.random.default_rng(seed).random((count, 3)).tolist()
    waves = [
        vfx.Shockwave(center=(x, y), size=0.3 * s, force=0.01, thickness=0.05, feather=0.05)
        for x, y, s in spots
    ]
    offsets = [ref.wave((1.5 * x, y), 0.3 * s, 0.01, 0.05, 0.05) for x, y, s in spots]
    expected = ref.warped(ref.of_array(pixels), ref.zoom((0.75, 0.5), 0.1), *offsets)(
        *ref.centers(120, 80)
    )
    got = render([*waves[:1], vfx.Zoom(amount=0.1), *waves[1:]], pixels)
    assert np.abs(got - expected[..., :3] * 255).max() < 1.5


def test_warps_with_different_edges_apply_in_turn():
    first, second = "zoom amount=-0.3 edge=wrap", "zoom amount=-0.2 edge=clamp"
    assert np.array_equal(
        render([first, second], texture()), render(second, render(first, texture()))
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["zoom amount=0.3", "zoom amount=0.2 center=0,0 filter=nearest"],
        ["zoom amount=0.3", "flash strength=0.5 protect=rect(0,0,0.5,1)"],
    ],
    ids=["filter", "protect"],
)
def test_an_effect_does_not_take_on_what_its_neighbour_was_given(lines):
    apart = render(lines[1], render(lines[0], texture()))
    assert np.abs(render(lines, texture()).astype(int) - apart).max() <= 1


def test_two_of_one_warp_each_keep_to_their_own_mask():
    left, right = "zoom amount=0.3 mask=rect(0,0,0.5,1)", "zoom amount=0.1 mask=rect(0.5,0,0.5,1)"
    both, *alone = (render(lines, texture()) for lines in ([left, right], left, right))
    assert np.abs(both.astype(int) - np.hstack([alone[0][:, :48], alone[1][:, 48:]])).max() <= 1


WAVE = "shockwave size=0.3 thickness=0.1 feather=0.1 force=0.08"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{WAVE} center=0.2,0.5 light=2 hard=true", f"{WAVE} center=0.8,0.5 light=2"),
        (f"{WAVE} center=0.2,0.5 light=2 hard=true", f"{WAVE} center=0.8,0.5"),
        (f"{WAVE} center=0.2,0.5 aberration=2 hard=true", f"{WAVE} center=0.8,0.5 aberration=2"),
    ],
)
def test_a_hard_wave_stays_hard_beside_a_soft_one(first, second):
    both, alone = (render(lines, texture()).astype(int) for lines in ([first, second], first))
    assert np.abs(both - alone)[:, :48].max() <= 1


class Disc(Paint):
    glsl = "vec4 paint(Disc e, vec2 p) { return vec4(vec3(cover(0.3 - length(p))), 1.0); }"


def test_a_paint_keeps_its_own_filter_after_a_warp():
    crisp = render([vfx.Zoom(amount=0.1), Disc(filter="nearest")], texture())
    smooth = render([vfx.Zoom(amount=0.1, filter="nearest"), Disc()], texture())
    assert len(np.unique(crisp)) == 2 < len(np.unique(smooth))


@pytest.mark.parametrize("name", DRAWN)
@pytest.mark.parametrize("off", ["mix=0", "mask=black.png", "protect=rect(0,0,1,1)", "start=5"])
@pytest.mark.parametrize("channels", [3, 4])
def test_an_effect_that_is_off_changes_no_bit(name, off, channels):
    save("black.png", np.zeros((5, 5), np.uint8))
    pixels = texture(channels=channels, blur=0)
    assert np.array_equal(render(f"{name} {off}", pixels, 0.1), pixels)


@pytest.mark.parametrize("name", DRAWN)
def test_every_number_can_be_keyed(name):
    kind, pixels = DRAWN[name], texture()
    numbers = {
        n: p.default
        for n, p in kind.params.items()
        if hasattr(p.read_default, "keys") and isinstance(p.default, int | float)
    }
    others = {n: max(0.8 * v or 0.1, kind.params[n].bounds[0]) for n, v in numbers.items()}
    # They change at once, so that a speed adds up to the same distance as the constant one.
    keyed = {n: vfx.keys((0, numbers[n]), (1e-6, others[n])) for n in numbers}
    got, changed, usual = (render(kind(duration=1, **v), pixels, 0.1) for v in (keyed, others, {}))
    assert ref.psnr(got, changed) > 50 > ref.psnr(got, usual)


def test_a_mask_scales_a_warp_and_does_not_double_it():
    save("half.png", np.full((4, 4), 102, np.uint8))
    masked, mixed = (
        render(f"zoom amount=0.5 {how}", texture()) for how in ("mask=half.png", "mix=0.4")
    )
    assert ref.psnr(masked, mixed) > 60


def coverage(mask):
    return render(f"flash strength=1 {mask}", np.zeros((100, 200, 3), np.uint8))[..., 0] / 255


def test_mask_shapes():
    box = np.zeros((100, 200))
    box[20:50, 20:120] = 1
    assert np.array_equal(coverage("mask=rect(0.1,0.2,0.5,0.3)"), box)
    assert np.array_equal(coverage("mask=rect(20px,20px,100px,30px) mask_invert=true"), 1 - box)
    both = coverage("mask=ellipse(0.1,0.2,0.5,0.3),rect(0.9,0,0.1,1)")
    assert both.sum() == pytest.approx(np.pi * 50 * 15 + 2000, rel=0.005)
    soft = coverage("mask=rect(0.5,-1,2,3) mask_feather=0.2")[50]
    assert soft == pytest.approx(ref.smoothstep(90, 110, np.arange(200) + 0.5), abs=0.005)


def test_a_picture_masks_by_alpha_or_else_by_brightness():
    ramp = np.tile(np.arange(200, dtype=np.uint8), (100, 1))
    save("grey.png", ramp)
    save("alpha.png", np.dstack([0 * ramp, ramp]))
    for name in ("grey.png", "alpha.png"):
        assert np.array_equal(np.rint(coverage(f"mask={name}") * 255), ramp)


def test_a_video_mask_starts_with_its_instance_and_holds_its_last_frame():
    brightness = shown(clip("m.mp4", "-vf hue=s=0", "200x100"))[..., 1]
    with vfx.Renderer("flash start=2 duration=5 strength=1 mask=m.mp4") as renderer:
        for time, frame in ((2.5, 5), (2, 0), (6, 9)):
            assert (
                ref.psnr(
                    renderer.render(np.zeros((100, 200, 3), np.uint8), time)[..., 0],
                    brightness[frame],
                )
                > 44
            )


@pytest.mark.parametrize("output", ["out.png", "out.mkv"])
def test_protected_pixels_stay_and_leave_no_ghost(output):
    pixels = texture(160, 100) // np.uint8([4, 1, 1])
    pixels[10:30, 16:80] = (255, 0, 0)
    hit = [
        f"{line} protect=rect(0.1,0.1,0.4,0.2)"
        for line in ("shockwave size=0.6 force=0.2", "shake strength=0.2", "water level=0.5")
    ]
    vfx.apply(save("in.png", pixels), output, hit, duration=0.1, quality="lossless")
    got = (load(output) if output == "out.png" else shown(output)[1]).copy()
    assert np.array_equal(got[10:30, 16:80], pixels[10:30, 16:80])
    assert ref.psnr(got, pixels) < 25
    got[10:30, 16:80] = 0
    assert got[..., 0].max() < 160


class Swap(Paint):
    """Treats the channels differently, so it needs true RGB."""

    glsl = "vec4 paint(Swap e, vec2 p, vec4 under) { return vec4(source(p).bg, under.r, under.a); }"


def test_a_paint_sees_rgb_whatever_the_video_holds():
    vfx.apply(
        clip("in.mkv", "-pix_fmt yuv444p10le -vf eq=saturation=0.5 -c:v ffv1"),
        "out.mkv",
        Swap(),
        quality="lossless",
    )
    assert ref.psnr(shown("out.mkv"), shown("in.mkv")[..., ::-1]) > 40


def test_a_shader_that_does_not_compile_is_an_error():
    class Broken(Paint):
        glsl = "vec4 paint(Broken e, vec2 p, vec4 under) { return nothing; }"

    with pytest.raises(vfx.TimelineError, match=r"broken.*nothing"):
        render(Broken(), texture())


def test_a_function_of_the_wrong_type_is_named_as_that():
    class Rgb(Paint):
        glsl = "vec3 paint(Rgb e, vec2 p, vec4 under) { return under.rgb; }"

    with pytest.raises(vfx.RenderError, match="paint returns vec3"):
        render(Rgb(), texture())


def test_water_on_a_large_picture_has_no_seam_below_its_surface():
    pixels = texture(1700, 960, blur=0)
    still = (
        "water level=0.5 intensity=0 wave_amplitude=0 foam=0 depth_fade=0 perspective=0 tint=clear"
    )
    assert np.array_equal(render(still, pixels), np.vstack([pixels[:480], pixels[479::-1]]))


def test_a_warp_on_a_sprite_pulls_in_transparency_and_no_mirror_image():
    sprite = np.zeros((16, 16, 4), np.uint8)
    sprite[:, :3] = 255
    zoom = "zoom amount=-0.5 center=1,0.5 filter=nearest"
    assert not render(zoom, sprite)[:, :8, 3].any()
    assert render(f"{zoom} edge=mirror", sprite)[:, :8, 3].any()


def test_a_warp_on_a_padded_or_opaque_picture_still_mirrors():
    opaque = np.dstack([texture(), np.full((64, 96), 255, np.uint8)])
    assert render("zoom amount=-0.5", opaque)[..., 3].min() == 255
    vfx.apply(save("in.png", opaque), "out.png", "zoom amount=-0.5", pad="0,0,8,0", time=0)
    assert load("out.png")[:8, :, 3].min() == 255
