"""Each kind of video goes in, and nothing but the effect changes."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
import reference as ref
from kit import (
    BT709,
    RING,
    clip,
    ffmpeg,
    probe,
    raw,
    shown,
    split_420,
    stream,
    texture,
    times,
    tone_starts,
)

import vfx

DOT = "flash strength=1 duration=100% color=white mask=ellipse(0.1,0.1,{},0.2)"
HDR = (
    "-pix_fmt yuv420p10le -c:v libx265 -colorspace bt2020nc -color_primaries bt2020 "
    "-color_trc {} -x265-params log-level=none"
)
MASTERING = (
    "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    ":max-cll=900,300"
)


def set_display_matrix(name, a, b, c, d):
    data = Path(name).read_bytes()
    at = data.index(b"tkhd") + 44
    matrix = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
    Path(name).write_bytes(data[:at] + matrix + data[at + 36 :])


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.webm", "out.gif"])
@pytest.mark.parametrize(
    ("matrix", "sar"),
    [
        ((0, 1, -1, 0), 1),
        ((0, -1, 1, 0), 1),
        ((-1, 0, 0, -1), 1),
        ((-1, 0, 0, 1), 1),
        ((0, 1, 1, 0), 1),
        ((1, 0, 0, 1), 2),
        ((0, 1, -1, 0), 2),
    ],
)
def test_effects_land_where_a_player_shows_them(matrix, sar, output):
    clip("in.mp4", f"-vf lutyuv=val/2:128:128,setsar={sar}", seconds=0.2)
    set_display_matrix("in.mp4", *matrix)
    before = shown("in.mp4")[0]
    height, width = before.shape[:2]
    vfx.apply("in.mp4", output, DOT.format(f"{0.2 * height}px"))
    after = shown(output)[0]
    assert after.shape == before.shape
    rows, columns = np.nonzero(after[..., 1] > 200)
    assert (columns.min(), rows.min()) == pytest.approx((0.1 * width, 0.1 * height), abs=2)
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)
    assert ref.psnr(after[height // 2 :], before[height // 2 :]) > 27


@pytest.mark.parametrize(
    "format",
    [
        "yuv420p",
        "yuvj420p",
        "yuv422p10le",
        "yuv444p12le",
        "yuva420p",
        "yuv411p",
        "bgra",
        "gbrp16le",
    ],
)
def test_lossless_keeps_any_layout_and_an_odd_size(format):
    codec = "mjpeg" if format == "yuvj420p" else "ffv1"
    clip("in.mkv", f"-pix_fmt {format} -c:v {codec}", "97x65", seconds=0.3)
    report = vfx.apply(
        "in.mkv", "out.mkv", RING.replace("100%", "1f") + " start=1f", quality="lossless"
    )
    same = "" if "yuv" in format else f"-pix_fmt {format}"
    before, after = (
        np.frombuffer(raw(name, same), np.uint8).reshape(3, -1) for name in ("in.mkv", "out.mkv")
    )
    changed = (before != after).mean(axis=1)
    assert not report.warnings
    assert changed[0] == changed[2] == 0
    assert 0 < changed[1] < 0.08


@pytest.mark.parametrize(
    ("source", "output", "codec", "format", "warns"),
    [
        (
            "-c:v ffv1 -pix_fmt yuv444p",
            "out.mp4",
            "h264",
            "yuv420p",
            "4:4:4 colour was reduced to 4:2:0",
        ),
        ("-c:v ffv1 -pix_fmt yuv444p", "out.mkv", "h264", "yuv420p", "4:4:4 colour"),
        (
            "-c:v ffv1 -pix_fmt yuv420p12le",
            "out.mp4",
            "hevc",
            "yuv420p10le",
            "12-bit colour was reduced",
        ),
        ("-c:v ffv1 -pix_fmt yuv422p12le", "out.mov", "hevc", "yuv420p10le", "12-bit colour"),
        ("-c:v ffv1 -pix_fmt yuv420p10le", "out.webm", "av1", "yuv420p10le", ""),
        ("-c:v ffv1 -pix_fmt gray", "out.mp4", "h264", "yuvj420p", ""),
        ("-c:v prores_ks -pix_fmt yuv422p10le", "out.mov", "prores", "yuv422p10le", ""),
        ("-c:v rawvideo -pix_fmt uyvy422", "out.avi", "h264", "yuv420p", "4:2:2 colour"),
        ("-c:v libx264 -vf scale=97:65 -pix_fmt yuv444p", "out.ts", "h264", "yuv420p", "4:4:4"),
    ],
)
def test_each_container_keeps_what_ordinary_players_decode(source, output, codec, format, warns):
    report = vfx.apply(clip("in.mkv", source, seconds=0.3), output)
    video = stream(output)
    assert (video["codec_name"], video["pix_fmt"]) == (codec, format)
    if warns:
        assert warns in report.warnings[0]
    else:
        assert not report.warnings
    if codec == "hevc":
        assert video["codec_tag_string"] == "hvc1"
    assert (
        np.abs(shown(output).mean(axis=(0, 1, 2)) - shown("in.mkv").mean(axis=(0, 1, 2))).max() < 2
    )


@pytest.mark.parametrize("channels", [3, 4])
def test_prores_keeps_an_odd_width(channels):
    pixels = np.dstack([texture(33, 21, blur=4), np.full((21, 33), 200, np.uint8)])[..., :channels]
    vfx.apply(pixels, "out.mov", duration="2f", quality="edit")
    assert stream("out.mov")["codec_name"] == "prores"
    assert np.abs(shown("out.mov", "rgba")[0, ..., :channels].astype(int) - pixels).mean() < 4


def test_an_odd_mp4_grows_to_an_even_size():
    report = vfx.apply(clip("in.webm", size="97x65", seconds=0.2), "out.mp4", RING)
    assert shown("out.mp4").shape[1:3] == (66, 98)
    assert "98x66" in report.warnings[0]


@pytest.mark.parametrize(
    ("tags", "size", "expected"),
    [
        (BT709, "96x64", (63, 102, 240)),
        ("-colorspace smpte170m", "96x64", (81, 90, 240)),
        ("-colorspace bt470bg -color_range pc", "96x64", (76, 85, 255)),
        ("", "96x64", (81, 90, 240)),
        ("", "1280x720", (63, 102, 240)),
    ],
)
def test_red_is_red_in_the_videos_own_matrix_and_range(tags, size, expected):
    clip("in.mkv", f"-c:v ffv1 {tags}", size, seconds=0.1)
    vfx.apply("in.mkv", "out.mkv", "flash color=red", quality="lossless")
    planes = split_420(raw("out.mkv"), *map(int, size.split("x")))
    assert [(plane.min(), plane.max()) for plane in planes] == [
        (level, level) for level in expected
    ]
    for tag in ("color_space", "color_range", "color_transfer", "color_primaries"):
        assert stream("out.mkv").get(tag) == stream("in.mkv").get(tag)


@pytest.mark.parametrize(("transfer", "signal"), [("smpte2084", 0.5807), ("arib-std-b67", 0.75)])
def test_hdr_stays_hdr_and_white_is_reference_white(transfer, signal):
    clip("in.mkv", HDR.format(transfer) + ":" + MASTERING, seconds=0.2)
    vfx.apply("in.mkv", "out.mp4", "flash")
    assert stream("out.mp4")["color_transfer"] == transfer
    assert np.frombuffer(raw("out.mp4"), "<u2")[:6144].mean() == pytest.approx(
        64 + 876 * signal, abs=1.5
    )
    side = {
        k: v
        for item in probe("out.mp4", "-show_frames")["frames"][0]["side_data_list"]
        for k, v in item.items()
    }
    assert (side["red_x"], side["max_luminance"], side["max_content"]) == (
        "34000/50000",
        "10000000/10000",
        900,
    )

    report = vfx.apply("in.mkv", "grey.png", "flash color=#808080", time=0)
    assert "tone-mapped" in report.warnings[0]
    assert shown("grey.png").mean() == pytest.approx(128 if transfer == "smpte2084" else 111, abs=3)


def test_alpha_is_kept_or_laid_over_the_background():
    clip(
        "in.webm",
        "-vf format=yuva420p,geq=lum=235:cb=128:cr=128:a=255*lt(X\\,48) -pix_fmt yuva420p",
        seconds=0.2,
    )
    for output, decoder in (("out.webm", "-c:v libvpx-vp9"), ("out.mov", ""), ("out.apng", "")):
        assert not vfx.apply("in.webm", output, RING).warnings
        alpha = shown(output, "rgba", decoder)[..., 3]
        assert alpha[..., :44].min() > 250 > 5 > alpha[..., 52:].max()
    report = vfx.apply("in.webm", "out.mp4", RING, background="blue")
    assert "#0000ff" in report.warnings[0]
    assert np.abs(shown("out.mp4")[0, 32, [20, 80]] - [(255, 255, 255), (0, 0, 255)]).max() < 5


@pytest.mark.parametrize("top", [0, 1])
def test_interlaced_fields_are_never_mixed(top):
    order = "tff" if top else "bff"
    stripes = f"-vf geq=lum=50+150*mod(Y\\,2):cb=128:cr=128,setfield={order}"
    clip(
        "in.mov",
        f"{stripes} -c:v mpeg2video -q:v 1 -flags +ildct+ilme -top {top}",
        rate=25,
        seconds=0.2,
    )
    vfx.apply("in.mov", "out.mp4", [RING, "zoom", "water tint=clear foam=0"], size="144x96")
    luma = split_420(raw("out.mp4"), 144, 96)[0]
    assert luma[:, 0::2].max() < 60 < 190 < luma[:, 1::2].min()
    frame = probe("out.mp4", "-show_frames")["frames"][0]
    assert (frame["interlaced_frame"], frame["top_field_first"]) == (1, top)


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.webm", "out.ts"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("varying.mp4", "-vf select=lt(mod(n*n\\,7)\\,2)+eq(n\\,29) -fps_mode vfr"),
        ("late.mkv", "-output_ts_offset 3"),
        ("broadcast.ts", "-x264-params open-gop=1:keyint=8"),
        ("delayed.mp4", "-vf setpts=PTS+0.3/TB -fps_mode passthrough"),
        ("live.webm", "-live 1"),
    ],
)
def test_the_same_frames_come_at_the_same_times_with_the_sound_in_step(name, options, output):
    clip(name, options, rate=30, sound="libopus" if "webm" in name else "aac")
    vfx.apply(name, output, RING)
    before, after = times(name), times(output)
    assert after - after[0] == pytest.approx(before - before[0], abs=0.0011)
    assert tone_starts(output) == pytest.approx(tone_starts(name), abs=0.008)
    if name.endswith("mp4") and output.endswith("mp4"):
        assert after[0] == pytest.approx(before[0], abs=1e-4)
        assert float(stream(output)["duration"]) == pytest.approx(
            float(stream(name)["duration"]), abs=0.04
        )


def test_frames_that_an_edit_list_hides_stay_hidden():
    clip("whole.mp4", "-g 20", seconds=2, sound="aac")
    ffmpeg("-ss 0.3 -i whole.mp4 -c copy in.mp4")
    vfx.apply("in.mp4", "out.mkv", quality="lossless")
    assert raw("out.mkv") == raw("in.mp4")
    assert tone_starts("out.mkv") == pytest.approx(0.2, abs=0.003)


def test_avi_keeps_its_order_and_its_sound_in_step():
    vfx.apply(clip("in.mp4", sound="aac"), "out.avi")
    assert tone_starts("out.avi") == pytest.approx(0.5, abs=0.003)
    vfx.apply(clip("in.avi", "-c:v libx264 -bf 2"), "out.mkv", quality="lossless")
    assert raw("out.mkv") == raw("in.avi")
    assert times("out.mkv") == pytest.approx(np.arange(10) / 10)


@pytest.mark.parametrize("suffix", ["h264", "ts"])
def test_joined_streams_that_change_size_become_one_video(suffix):
    parts = [
        clip(f"{n}.{suffix}", size=size, seconds=2)
        for n, size in enumerate(("96x64", "48x32", "32x64"))
    ]
    Path(f"in.{suffix}").write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    vfx.apply(f"in.{suffix}", "out.mp4", RING)
    assert len(times("out.mp4")) == len(probe(f"in.{suffix}", "-show_frames")["frames"])
    assert times("out.mp4")[[0, 25, -1]] == pytest.approx([0, 2.5, 5.9], abs=0.11)
    assert shown("out.mp4")[-1, :, :24].max() < 12  # the narrow part is not stretched


def test_edit_quality_is_prores_with_pcm():
    vfx.apply(clip("in.mp4", sound="aac"), "out.mov", RING, quality="edit")
    assert [s["codec_name"] for s in probe("out.mov")["streams"]] == ["prores", "pcm_s24le"]
    assert tone_starts("out.mov") == pytest.approx(0.5, abs=0.002)


def test_good_quality_looks_like_the_source():
    vfx.apply(clip("in.mp4", "-vf gblur=1", "640x360", rate=30), "out.mp4")
    ffmpeg("-i out.mp4 -i in.mp4 -lavfi ssim=f=ssim.txt -f null -")
    assert (
        np.mean([float(x) for x in re.findall(r"All:(\S+)", Path("ssim.txt").read_text())]) > 0.98
    )
