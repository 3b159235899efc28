"""Tags and tracks are kept or named as lost, and positions and serial numbers are dropped."""

from pathlib import Path

import av
import pytest
from kit import clip, ffmpeg, probe, save, texture, times
from mp4_boxes import append_box, box, replace_bytes
from PIL import ExifTags, Image

import vfx
from vfx.media.video.location import is_in_camera_data, is_private_tag

POSITION = "+48.8577+002.2950/"
SECRETS = (b"48.8577", b"C3441325", b"loci", b"\xa9xyz")


def titles(name):
    with av.open(name) as container:  # older FFmpegs do not read the names of MP4 tracks
        tags = [stream.metadata for stream in container.streams.audio]
    return [each.get("title") or each.get("name") for each in tags]


def test_track_names_pass_between_any_two_containers():
    names = "-metadata:s:a:0 title=Game -metadata:s:a:1 title=Mic"
    source = clip("0.mp4", f"-map 0 -map 1 -map 1 {names}", "32x32", seconds=0.2, sound="aac")
    for output in ("1.mp4", "2.mov", "3.mkv", "4.webm", "5.avi", "6.mp4"):
        report = vfx.apply(source, output)
        assert titles(output) == ["Game", "Mic"] and "lacks" not in " ".join(report.warnings)
        source = output
    assert vfx.apply(source, "out.ts").warnings == (
        "The output lacks the tag title of the audio track 1 (aac).",
        "The output lacks the tag title of the audio track 2 (aac).",
    )


def test_tags_that_vfx_has_never_heard_of_are_kept_or_named():
    tags = "-metadata reel=B7 -metadata:s:a mixer=Ana -metadata:s:a language=fre"
    clip("in.mkv", tags, seconds=0.2, sound="aac")
    assert not vfx.apply("in.mkv", "out.mkv").warnings
    assert vfx.apply("in.mkv", "out.mov").warnings == (
        "The output lacks the tag MIXER of the audio track 1 (aac, fre).",
    )
    assert "The output lacks the tag REEL." in vfx.apply("in.mkv", "out.avi").warnings
    with pytest.raises(vfx.VfxError, match="MIXER"):
        vfx.apply("in.mkv", "strict.mp4", strict=True)
    assert not Path("strict.mp4").exists()

    append_box(clip("in.mp4", seconds=0.2), (b"moov", b"udta"), box(b"ZZZZ", b"unheard of"))
    assert vfx.apply("in.mp4", "out.mp4").warnings == ("The output lacks the tag ZZZZ.",)


def test_damaged_cover_art_and_subtitles_do_not_cost_the_picture():
    Path("a.srt").write_text("1\n00:00:00,100 --> 00:00:00,200\nBonjour\n")
    save("cover.png", texture())
    options = "-map 0 -map 1 -c:s copy -attach cover.png -metadata:s:t mimetype=image/png"
    clip("in.mkv", options, seconds=0.3, inputs="-i a.srt")
    replace_bytes("in.mkv", b"Bonjour", b"Bon\xff\xfeur")
    replace_bytes("in.mkv", b"IHDR", b"????")
    cover, subtitles = vfx.apply("in.mkv", "out.mp4").warnings
    assert "cover art" in cover and "subtitle track 1 (subrip) is damaged" in subtitles
    assert len(times("out.mp4")) == 3


@pytest.fixture
def drone_clip():
    log = "F/2.8, ISO 100, GPS (2.2950, 48.8577, 19), H 12.0m"
    Path("log.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,900\n{log}\n")
    tags = {
        "location": POSITION,
        "com.apple.quicktime.location.ISO6709": POSITION,
        "CameraSerialNumber": "C3441325",
        "title": "Paris",
    }
    options = " ".join(f"-metadata {name}={value}" for name, value in tags.items())
    options += " -movflags use_metadata_tags -c:s mov_text -g 5 -sc_threshold 0"
    return clip("in.mp4", options, inputs="-i log.srt")


def test_positions_and_serial_numbers_are_dropped_unless_asked_for(drone_clip):
    for suffix, smart in ((".mp4", False), (".mkv", False), (".mov", True)):
        report = vfx.apply(drone_clip, f"out{suffix}", "flash duration=1f", smart=smart)
        data = Path(f"out{suffix}").read_bytes()
        assert b"Paris" in data and not any(secret in data for secret in SECRETS)
        assert "--keep-location" in report.notes[0] and not report.warnings
        assert bool(report.frames_copied) == smart

        report = vfx.apply(drone_clip, f"kept{suffix}", smart=smart, keep_location=True)
        found = probe(f"kept{suffix}")
        tags = {name.lower(): value for name, value in found["format"]["tags"].items()}
        assert tags["location"] == tags["com.apple.quicktime.location.iso6709"] == POSITION
        assert tags["cameraserialnumber"] == "C3441325" and len(found["streams"]) == 2
        assert "--keep-location" not in " ".join(report.notes) and not report.warnings


def test_positions_in_a_tracks_tags_and_in_attachments_are_dropped():
    Path("ride.gpx").write_text('<trkpt lat="48.8577" lon="2.2950"/>')
    options = f"-metadata:s:v note={POSITION} -attach ride.gpx -metadata:s:t mimetype=text/xml"
    vfx.apply(clip("in.mkv", options, seconds=0.2), "out.mkv", strict=True)
    assert b"48.8577" not in Path("out.mkv").read_bytes()


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_a_serial_number_in_the_cover_art_is_dropped(output):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.BodySerialNumber: "C3441325"}
    save("cover.jpg", texture(), exif=exif)
    clip("in.mp4", "-map 0 -map 1 -c:v:1 copy -disposition:1 attached_pic", inputs="-i cover.jpg")
    assert b"C3441325" in Path("in.mp4").read_bytes()
    assert "--keep-location" in vfx.apply("in.mp4", output, strict=True).notes[0]
    data = Path(output).read_bytes()
    assert b"C3441325" not in data and Path("cover.jpg").read_bytes()[-500:] in data


def test_a_gopro_telemetry_track_is_dropped_unless_asked_for():
    with av.open(clip("plain.mp4", seconds=0.2)) as source, av.open("in.ts", "w") as target:
        video = target.add_stream_from_template(source.streams.video[0])
        telemetry = target.add_data_stream("bin_data")
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                target.mux(packet)
        for time in (0, 9000, 18000):
            packet = av.Packet(b"DEVC....GPS5....")
            packet.stream = telemetry
            packet.pts = packet.dts = time
            target.mux(packet)
    ffmpeg("-i in.ts -map 0 -c copy -tag:d gpmd in.mp4")
    assert b"GoPro MET" in Path("in.mp4").read_bytes()
    assert "GPS" in vfx.apply("in.mp4", "out.mp4", strict=True).notes[0]
    assert b"GPS5" not in Path("out.mp4").read_bytes()
    vfx.apply("in.mp4", "kept.mp4", keep_location=True, strict=True)
    assert b"GPS5" in Path("kept.mp4").read_bytes()


@pytest.mark.parametrize(
    ("name", "value", "is_private"),
    [
        ("location-eng", "Home", True),
        ("RECORDING_LOCATION", "Home", True),
        ("com.apple.proapps.serialno", "12", True),
        ("drone-dji:GpsLongitude", "2", True),
        ("com.panasonic.Semi-Pro.metadata.xml", "<SerialNo.>WJ7JB001</SerialNo.>", True),
        ("comment", "[latitude: 48.857700] [longitude: 2.295000]", True),
        ("place", "48.85770, 2.29500", True),
        ("title", "Serial Experiments", False),
        ("comment", "On location, with no GPS", False),
        ("bit_allocation", "3", False),
        ("com.apple.quicktime.creationdate", "2023-05-09T12:41:46+0100", False),
        ("com.android.version", "14", False),
    ],
)
def test_only_positions_and_serial_numbers_count_as_private(name, value, is_private):
    assert is_private_tag(name, value) == is_private


def test_a_camcorders_position_is_told_from_its_date():
    date = b"\x18\x02\x20\x24\x05"
    assert is_in_camera_data(bytes(16) + b"MDPM\2" + date + b"\xb2\0\x30\0\1")
    assert not is_in_camera_data(bytes(16) + b"MDPM\1" + date)
