from pathlib import Path

import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import ffmpeg, load, planes_clip, raw, render, save, split_420, texture, written

import vfx

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
LUMA = ref.TO_YUV[0]


def rows(values):
    return "".join("{:.6f} {:.6f} {:.6f}\n".format(*row) for row in np.reshape(values, (-1, 3)))


def nodes(size):
    blue, green, red = np.mgrid[:size, :size, :size] / (size - 1)
    return np.stack([red, green, blue], -1)


def rough_cube(size=5):
    """Random enough that only tetrahedral interpolation gives its values."""
    noise = np.random.default_rng(1).random((size, size, size, 3))
    return f"LUT_3D_SIZE {size}\n{rows(0.6 * nodes(size) + 0.4 * noise)}"


def light(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def encoded(linear):
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


@given(st.floats(-3, 3), st.floats(-1, 1), st.floats(0.3, 3), st.floats(0, 2))
def test_it_matches_the_formulas(exposure, temperature, contrast, saturation):
    gains = 2 ** (temperature * np.array([0.55, 0, -0.75]))
    x = encoded(light(PICTURE / 255) * 2**exposure * gains / (gains @ LUMA)).clip(0, 1)
    x = x**contrast / (x**contrast + (1 - x) ** contrast)
    luma = (x @ LUMA)[..., None]
    expected = (luma + saturation * (x - luma)).clip(0, 1) * 255
    grade = vfx.Grade(
        exposure=exposure, temperature=temperature, contrast=contrast, saturation=saturation
    )
    assert ref.psnr(render(grade, PICTURE), expected) > 52


def test_only_the_bare_name_has_the_look(path):
    assert np.array_equal(render("grade", PICTURE), render("grade look=1", PICTURE))
    assert ref.psnr(render("grade", PICTURE), PICTURE) < 35
    assert np.array_equal(render("grade exposure=0", PICTURE), PICTURE)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_a_stop_doubles_the_light_of_hdr(transfer, path):
    def light_of(codes):
        signal = (codes - 64) / 876
        if transfer == "smpte2084":
            root = signal ** (32 / 2523)
            return ((root - 107 / 128) / (2413 / 128 - 2392 / 128 * root)) ** (16384 / 2610)
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper)

    luma = np.tile(np.linspace(250, 780, 64).astype("<u2"), (16, 1))
    tags = f"-color_trc {transfer} -colorspace bt2020nc -color_primaries bt2020 -color_range tv"
    data = luma.tobytes() + np.full(luma.size // 2, 512, "<u2").tobytes()
    ffmpeg(f"-f rawvideo -pix_fmt yuv420p10le -s 64x16 -i - -c:v ffv1 {tags} in.mkv", data)
    vfx.apply("in.mkv", "out.mkv", "grade exposure=1", quality="lossless")
    got = np.frombuffer(raw("out.mkv"), "<u2")[:64].astype(float)
    assert light_of(got) / light_of(luma[0].astype(float)) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("size", [2, 5, 17])
def test_a_cube_matches_ffmpeg(size, path):
    written("a.cube", rough_cube(size))
    ffmpeg(f"-i {save('in.png', PICTURE)} -vf lut3d=a.cube -pix_fmt rgb24 ref.png")
    assert ref.psnr(render("grade lut=a.cube", PICTURE), load("ref.png")) > 46


def test_a_large_video_is_looked_up_as_a_small_one_is_drawn():
    written("a.cube", rough_cube())
    colors = texture(40, 26, blur=0) // 2 + 64
    results = []
    for side in (2, 16):  # of the flat blocks, at whose chroma samples the two must agree
        planes = [
            np.kron(colors[..., c], np.ones((side >> bool(c),) * 2, np.uint8)) for c in range(3)
        ]
        planes_clip(f"{side}.mkv", planes, "-chroma_sample_location center")
        vfx.apply(f"{side}.mkv", f"out{side}.mkv", "grade lut=a.cube", quality="lossless")
        _, blue, red = split_420(raw(f"out{side}.mkv"), 40 * side, 26 * side)
        results.append(np.stack([blue, red])[..., :: side // 2, :: side // 2].astype(int))
    assert np.abs(results[0] - results[1]).max() <= 1 < np.abs(results[0] - colors[..., 1]).mean()


CURVE = rows(np.linspace(0, 1, 3)[:, None] ** [2, 1, 3])


def through_curve(x):
    return np.stack(
        [np.interp(x[..., c], [0, 0.5, 1], [0, m, 1]) for c, m in enumerate([0.25, 0.5, 0.125])], -1
    )


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        (f"LUT_1D_SIZE 3\n{CURVE}", through_curve),
        (f"LUT_1D_SIZE 3\nLUT_1D_INPUT_RANGE -1 1\n{CURVE}", lambda x: through_curve(x / 2 + 0.5)),
        (f"LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n{rows(nodes(2))}", lambda x: x / 2),
        (
            f"DOMAIN_MIN 0 0.5 0\nDOMAIN_MAX 1 1 4\nLUT_3D_SIZE 2\n{rows(nodes(2))}",
            lambda x: ((x - [0, 0.5, 0]) / [1, 0.5, 4]).clip(0, 1),
        ),
        (
            f"LUT_1D_SIZE 3\nLUT_3D_SIZE 2\n{CURVE}\n{rows(nodes(2)[..., ::-1])}",
            lambda x: through_curve(x)[..., ::-1],
        ),
    ],
)
def test_curves_domains_and_shapers(text, formula):
    got = render(vfx.Grade(lut=written("a.cube", text)), PICTURE)
    assert np.abs(got - formula(PICTURE / 255) * 255).max() < 0.6


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_cube_as_programs_save_it(line_end, encoding):
    head, _, body = rough_cube().partition("\n")
    text = f'# © 2020\n\nTITLE "Café #2"\n {head} \nLUT_IN_VIDEO_RANGE\n\n# data\n{body}\n# end'
    Path("b.CUBE").write_bytes(text.replace(" ", "\t").replace("\n", line_end).encode(encoding))
    written("a.cube", rough_cube())
    assert np.array_equal(render("grade lut=b.CUBE", PICTURE), render("grade lut=a.cube", PICTURE))


EIGHT = rows(nodes(2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file ends with no table"),
        (EIGHT, "line 1: no LUT_3D_SIZE"),
        (
            f"LUT_3D_SIZE 3\n{EIGHT}",
            "line 9: the table ends after 8 rows, and its size calls for 27",
        ),
        (f"LUT_3D_SIZE 999\n{EIGHT}", "line 1: LUT_3D_SIZE is 999"),
        (f"#\nLUT_3D_SIZ 2\n{EIGHT}", "line 2: .*not a keyword.*LUT_3D_SIZE"),
        (f"LUT_3D_SIZE 2\n{EIGHT.replace('.', ',')}", "line 2: it has a comma"),
        (f"LUT_3D_SIZE 2\n0 0 0\n1 0\n{EIGHT}", "line 3: it has 2 values"),
        (f"LUT_3D_SIZE 2\n0 0 0\n1 nan 0\n{EIGHT}", "line 3: .*nan.* is not a number"),
        (f"LUT_3D_SIZE 2\nDOMAIN_MAX 1 0 1\n{EIGHT}", "line 2: the input range is empty"),
        (f"LUT_3D_SIZE 2\n{EIGHT}DOMAIN_MAX 1 1 1", "line 10: DOMAIN_MAX must come before"),
    ],
)
def test_a_bad_cube_gets_its_line_and_the_cause(text, message):
    with pytest.raises(vfx.TimelineError, match=f"a.cube, {message}"):
        render(vfx.Grade(lut=written("a.cube", text)), PICTURE)


def test_a_changed_cube_is_read_again():
    written("a.cube", f"LUT_3D_SIZE 2\n{EIGHT}")
    assert np.array_equal(render("grade lut=a.cube", PICTURE), PICTURE)
    written("a.cube", f"LUT_3D_SIZE 2\n\n{rows(1 - nodes(2))}")
    assert np.array_equal(render("grade lut=a.cube", PICTURE), 255 - PICTURE)


def test_a_cue_lists_row_that_corrects_the_picture_has_no_film_look_either():
    written("cues.csv", "time,exposure\n0,0.5\n1,\n")
    assert np.array_equal(
        render("grade start=cues.csv", PICTURE), render("grade exposure=0.5", PICTURE)
    )
    assert np.array_equal(render("grade start=cues.csv", PICTURE, 1), render("grade", PICTURE))
