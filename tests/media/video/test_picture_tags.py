"""What a container or a stream says about its picture is applied, kept, or named as lost."""

import struct
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import clip, ffmpeg, load, probe, raw, shown, split_420, stream
from mp4_boxes import SAMPLE_ENTRY, append_box, box, set_clean_aperture

import vfx
from vfx.core.color import ColorSpace
from vfx.core.frame import Frame, Geometry
from vfx.media import open_source
from vfx.media.planes import Packer
from vfx.media.video.cropping import cropped
from vfx.media.video.stream_header import Crop

CAPTION_SEI = b"\x06\x04\x0e\xb5\x00\x31GA94\x03\xc1\xff\xfc\xc8\xe9\xff\x80"


def add_sei(name, output, unit, frames):
    """Copy an H.264 file, with this NAL unit before the picture of some packets."""
    with av.open(name) as source, av.open(output, "w") as target:
        new = target.add_stream_from_template(source.streams.video[0])
        for number, old in enumerate(packet for packet in source.demux() if packet.size):
            added = len(unit).to_bytes(4) + unit if number in frames else b""
            packet = av.Packet(added + bytes(old))
            for field in ("pts", "dts", "duration", "time_base", "is_keyframe"):
                setattr(packet, field, getattr(old, field))
            packet.stream = new
            target.mux(packet)
    return output


def clean_aperture_of(name):
    data = Path(name).read_bytes()
    width, _, height = struct.unpack_from(">3I", data, data.rindex(b"clap") + 4)
    return width, height


def test_a_containers_crop_is_applied_to_video_and_to_pictures():
    set_clean_aperture(clip("in.mp4", seconds=0.2), 80, 40, shift_x=4, shift_y=-2)
    luma = split_420(raw("in.mp4"), 96, 64)[0]
    assert not vfx.apply("in.mp4", "out.mkv", quality="lossless").warnings
    assert np.array_equal(split_420(raw("out.mkv"), 80, 40)[0], luma[:, 10:50, 12:92])
    vfx.apply("in.mp4", "out.png")
    grey = (luma[0, 10:50, 12:92] - 16.0) * 255 / 219
    assert np.median(np.abs(load("out.png", "L") - grey)) < 3


@given(st.builds(Crop, *[st.integers(0, 5)] * 4), st.booleans())
def test_each_cropped_pixel_keeps_its_own_chroma(crop, interlaced):
    luma = np.arange(256, dtype=np.uint8).reshape(16, 16)
    chroma = luma[:8, :8]
    color = ColorSpace(matrix=1, subsampling=(2, 2))
    frame = Frame((luma, chroma, chroma), color, Geometry.of(1), interlaced=interlaced)

    def spread(frame):
        plane = frame.planes[1]
        if frame.color.subsampling == (1, 1):
            return plane
        rows = np.arange(frame.size[1])
        rows = rows // 4 * 2 + rows % 2 if interlaced else rows // 2
        return plane[rows].repeat(2, axis=1)[:, : frame.size[0]]

    window = np.s_[crop.top : 16 - crop.bottom, crop.left : 16 - crop.right]
    result = cropped(frame, crop)
    assert np.array_equal(result.planes[0], luma[window])
    assert np.array_equal(spread(result), spread(frame)[window])


def test_an_odd_crop_of_interlaced_video_keeps_its_size_and_its_field_order():
    stripes = "-vf geq=lum=50+150*mod(Y\\,2):cb=128:cr=128,setfield=tff -flags +ildct -top 1"
    set_clean_aperture(clip("in.mov", stripes, seconds=0.2), 88, 58)
    assert not vfx.apply("in.mov", "out.mp4", "zoom").warnings
    assert clean_aperture_of("out.mp4") == (88, 58)
    luma = split_420(raw("out.mp4"), 88, 60)[0]
    assert luma[:, 1::2].max() < 60 < 190 < luma[:, 0::2].min()
    # The first row is now the old fourth, so the earlier field is the lower one.
    assert probe("out.mp4", "-show_frames")["frames"][0]["top_field_first"] == 0


@pytest.mark.parametrize("size", [(80, 40), (78, 42)])
def test_smart_render_keeps_the_crop_and_draws_inside_it(size):
    set_clean_aperture(clip("in.mp4", "-g 5 -sc_threshold 0"), *size)
    report = vfx.apply("in.mp4", "out.mp4", "flash start=5f duration=1f strength=1", smart=True)
    assert report.frames_copied >= 5 and clean_aperture_of("out.mp4") == size
    before = split_420(raw("in.mp4"), 96, 64)[0][5].astype(int)
    after = split_420(raw("out.mp4"), 96, 64)[0][5]
    assert after[12:52, 10:86].min() > 220 and np.abs(after[:8] - before[:8]).mean() < 4
    assert np.abs(shown("out.mp4")[6] - shown("in.mp4")[6].astype(int)).mean() < 5


def spherical(name):
    equirectangular = box(b"proj", box(b"prhd", bytes(16)), box(b"equi", bytes(20)))
    top_and_bottom = box(b"st3d", b"\0\0\0\0\1")
    projection = box(b"sv3d", box(b"svhd", bytes(5)), equirectangular)
    return append_box(clip(name, "-g 5 -sc_threshold 0"), SAMPLE_ENTRY, top_and_bottom + projection)


def test_360_and_3d_tags_are_kept_where_they_stay_true_and_else_named():
    spherical("in.mp4")
    jobs = {"a.mp4": {"size": "48x"}, "b.mkv": {}, "c.webm": {}, "d.mp4": {"smart": True}}
    for output, options in jobs.items():
        report = vfx.apply("in.mp4", output, "flash duration=1f", **options)
        found = {each["side_data_type"]: each for each in stream(output)["side_data_list"]}
        assert found["Spherical Mapping"]["projection"] == "equirectangular"
        assert found["Stereo 3D"]["type"] == "top and bottom" and not report.warnings
    for output, options in {"e.avi": {}, "f.mp4": {"pad": 8}}.items():
        assert "360° projection" in vfx.apply("in.mp4", output, **options).warnings[0]
        assert b"sv3d" not in Path(output).read_bytes()


def test_side_data_that_no_muxer_is_given_is_named():
    viewing = box(b"amve", struct.pack(">I2H", 3_140_000, 15635, 16450))
    append_box(clip("in.mp4", seconds=0.2), SAMPLE_ENTRY, viewing)
    assert vfx.apply("in.mp4", "out.mkv").warnings == (
        "The output lacks the HDR viewing environment.",
    )


def test_captions_are_kept_or_named_even_when_they_begin_late():
    add_sei(clip("plain.mp4", "-bf 0"), "in.mp4", CAPTION_SEI, range(5, 10))
    for output, options in {"a.mp4": {"size": "48x"}, "b.mkv": {"codec": "hevc"}}.items():
        assert not vfx.apply("in.mp4", output, "flash duration=100%", **options).warnings
        assert Path(output).read_bytes().count(b"GA94\x03") == 5
    assert vfx.apply("in.mp4", "c.webm").warnings == ("The output lacks the closed captions.",)
    assert not vfx.apply("in.mp4", "d.webm", to="5f").warnings


def test_captions_run_on_under_a_freeze():
    add_sei(clip("plain.mp4", "-bf 0"), "in.mp4", CAPTION_SEI, (2, 4, 5))
    assert not vfx.apply("in.mp4", "out.mp4", "freeze start=2f duration=6f").warnings
    assert Path("out.mp4").read_bytes().count(b"GA94\x03") == 3


def test_a_captioned_frame_is_not_drawn_into_the_decoders_own_picture():
    source = open_source(Path(add_sei(clip("plain.mp4"), "in.mp4", CAPTION_SEI, [0])))
    luma = source.first.planes[0].copy()
    packed = Packer(keep_side_data=True)(source.first.with_planes(~p for p in source.first.planes))
    assert np.array_equal(packed.to_ndarray()[:64], ~luma)
    assert np.array_equal(source.first.planes[0], luma)


def test_smart_render_copies_no_camcorders_position_unless_asked_to():
    latitude = b"\xb2\x01\x30\x01\x01"
    message = b"0123456789abcdef" + b"MDPM\1" + latitude
    unit = b"\x06\x05" + bytes([len(message)]) + message + b"\x80"
    add_sei(clip("plain.mp4"), "in.mp4", unit, range(10))
    assert "GPS position" in vfx.apply("in.mp4", "a.mp4", smart=True).notes[0]
    vfx.apply("in.mp4", "b.mp4", smart=True, keep_location=True)
    assert [Path(name).read_bytes().count(latitude) for name in ("a.mp4", "b.mp4")] == [0, 10]


def test_damaged_metadata_inside_a_frame_does_not_cost_the_frame():
    too_long = b"\x06\x05\xf0" + b"x" * 20 + b"\x80"
    add_sei(clip("plain.mp4"), "in.mp4", too_long, (0, 4))
    report = vfx.apply("in.mp4", "out.mkv", quality="lossless")
    assert raw("out.mkv") == raw("plain.mp4") and "Damaged metadata" in report.warnings[0]


def test_a_crop_and_colour_tags_that_mean_nothing_are_ignored():
    reserved = "colour_primaries=3:transfer_characteristics=3:matrix_coefficients=3"
    clip("in.mp4", f"-bsf:v h264_metadata={reserved}", seconds=0.2)
    set_clean_aperture("in.mp4", 500, 500)
    for output in ("out.mp4", "out.png"):
        vfx.apply("in.mp4", output, size="96x")
        assert shown(output).shape[1:3] == (64, 96)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("bt470bg unknown unknown", ("smpte170m", None, None)),
        ("smpte170m smpte170m smpte170m", ("smpte170m", "smpte170m", "bt709")),
        ("smpte240m smpte240m iec61966-2-1", ("bt709", "smpte240m", "iec61966-2-1")),
    ],
)
def test_prores_gets_true_colour_tags(tags, expected):
    matrix, primaries, transfer = tags.split()
    options = f"-colorspace {matrix} -color_primaries {primaries} -color_trc {transfer}"
    vfx.apply(clip("in.mp4", options, seconds=0.1), "out.mov", quality="edit")
    (frame,) = probe("out.mov", "-show_frames")["frames"]
    found = frame.get("color_space"), frame.get("color_primaries"), frame.get("color_transfer")
    assert found == expected
    means = [shown(name).mean(axis=(0, 1, 2)) for name in ("in.mp4", "out.mov")]
    assert means[1] == pytest.approx(means[0], abs=2)


def test_drop_frame_timecode_stays_so_at_any_rate_that_has_it():
    ffmpeg("-f lavfi -i color=s=32x32:r=30:d=0.2 -timecode 16:37:59;28 in.mov")
    for options, expected in [
        ({}, "16:37:59;28"),
        ({"from_": "2f"}, "16:38:00;02"),
        ({"fps": 60}, "16:37:59;56"),
    ]:
        vfx.apply("in.mov", "out.mov", overwrite=True, **options)
        assert stream("out.mov")["tags"]["timecode"] == expected
    assert vfx.apply("in.mov", "out.avi").warnings == (
        "The output lacks the timecode 16:37:59;28.",
    )
