import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from kit import VFX, clip, ffmpeg, files, load, probe, raw, save, stream, texture, tone_starts

import vfx
from vfx.media.history import History

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs FIFOs")
EFFECTS = ["shockwave duration=1", "flash start=4f every=0.4"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A second of video with sound, at a rate that Matroska's milliseconds cannot hold."""
    return clip(tmp_path_factory.mktemp("pipes") / "in.mp4", rate=15, sound="aac")


@pytest.fixture(scope="module")
def y4m(source):
    return ffmpeg(f"-i {source} -f yuv4mpegpipe -")


def feeding(data, name="in", until=None):
    """Makes a FIFO that gives these bytes, and that stays open until an event is set."""

    def feed():
        with suppress(BrokenPipeError), open(name, "wb") as fifo:
            fifo.write(data)
            fifo.flush()
            if until:
                until.wait(30)

    os.mkfifo(name)
    threading.Thread(target=feed, daemon=True).start()
    return name


def through_fifo(input, name="out", limit=-1, **options):
    """Applies effects into a FIFO, and saves what comes out as `piped`."""

    def drain():
        with open(name, "rb") as fifo:
            Path("piped").write_bytes(fifo.read(limit))

    os.mkfifo(name)
    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    report = vfx.apply(input, name, **options)
    reader.join()
    return report


def lossless(input, effects=EFFECTS, **options):
    vfx.apply(input, "lossless.mkv", effects, quality="lossless", overwrite=True, **options)
    return raw("lossless.mkv")


def test_the_standard_streams_give_the_pixels_of_a_lossless_render_and_nothing_else(source, y4m):
    code = (
        "import vfx;"
        f"vfx.apply('-', '-', {EFFECTS}, on_progress=lambda now: print('total', now.total))"
    )
    python = str(Path(VFX).with_name("python"))
    result = subprocess.run([python, "-c", code], input=y4m, capture_output=True, check=True)
    Path("out.y4m").write_bytes(result.stdout)
    assert len(result.stdout) == len(y4m) + result.stdout.index(b"\n") - y4m.index(b"\n")
    assert raw("out.y4m") == lossless(source)
    assert set(result.stderr.decode().splitlines()) == {"total 0"}


def test_a_closed_pipe_ends_the_command_quietly():
    command = [VFX, "generate", "-", "--size", "640x360", "--duration", "10:00"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(9) == b"YUV4MPEG2"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_report_says_that_the_reader_stopped():
    report = through_fifo(save("in.png", texture(640, 360)), limit=10, duration=600)
    assert report.pipe_closed
    assert report.frames_read < 100


@pytest.mark.parametrize(
    "layout",
    [
        "-pix_fmt yuv422p10le",
        "-pix_fmt yuva444p",
        "-pix_fmt yuv411p",
        "-color_range pc -chroma_sample_location center -vf scale=95:63,setsar=4/3",
        "-vf setfield=bff -field_order bb",
    ],
)
def test_a_y4m_file_keeps_its_samples_and_its_header(source, layout):
    ffmpeg(f"-i {source} -frames:v 2 {layout} -strict -1 in.y4m")
    report = vfx.apply("in.y4m", "out.y4m")
    before, after = (Path(name).read_bytes().split(b"\n", 1) for name in ("in.y4m", "out.y4m"))
    assert after[1] == before[1]
    assert after[0].split()[:7] == before[0].split()[:7]  # the size, rate, fields, shape and layout
    assert (b"=FULL" in after[0]) == (b"=FULL" in before[0])
    assert not report.warnings


def test_rgb_becomes_the_yuv_that_players_assume_of_y4m():
    vfx.generate("red.y4m", [], size=(16, 16), background="red", duration="1f")
    assert set(raw("red.y4m")) == {81, 90, 240}  # BT.601, for a picture below HD


def test_y4m_keeps_a_variable_frame_rate_in_time(source):
    ffmpeg(f"-i {source} -an -vf select=not(between(n\\,5\\,7)) -fps_mode vfr -c:v ffv1 gap.mkv")
    report = vfx.apply(feeding(Path("gap.mkv").read_bytes()), "out.y4m")
    written, whole = (np.frombuffer(raw(n), np.uint8).reshape(15, -1) for n in ("out.y4m", source))
    assert np.array_equal(written, whole[[0, 1, 2, 3, 4, 4, 4, 4, *range(8, 15)]])
    assert report.warnings == ("Y4M has one frame rate, so some frames were repeated or dropped.",)


@pytest.mark.parametrize(
    ("muxer", "format"), [("matroska", "nut"), ("mpegts", "mkv"), ("nut", "mp4"), ("mp4", "avi")]
)
def test_sound_travels_through_pipes_in_step_with_the_picture(source, muxer, format):
    ffmpeg(f"-i {source} -c copy -f {muxer} remuxed")
    through_fifo(feeding(Path("remuxed").read_bytes()), format=format, from_=0.2, to=0.8)
    assert len(raw("piped", "-pix_fmt gray")) == 9 * 96 * 64
    assert tone_starts("piped") == pytest.approx(0.3, abs=0.003)
    assert 0.57 < len(ffmpeg("-i piped -f u8 -")) / 48000 < 0.75


def test_a_container_gives_the_same_frames_through_a_pipe_as_from_its_file(source):
    ffmpeg(f"-i {source} -c copy in.mkv")
    assert lossless(feeding(Path("in.mkv").read_bytes())) == lossless("in.mkv")


@pytest.mark.parametrize("options", [{"fps": 4}, {"fps": 25, "from_": "3f"}, {"ping_pong": True}])
def test_options_that_pick_frames_pick_the_same_ones(source, y4m, options):
    assert lossless(feeding(y4m), **options) == lossless(source, **options)


def test_a_picture_is_a_picture_and_a_run_of_them_a_video():
    picture = Path(save("in.png", texture())).read_bytes()
    through_fifo(feeding(picture), name="out.png")
    assert np.array_equal(load("piped"), texture())
    with pytest.raises(vfx.UsageError, match="Give --format png"):
        vfx.apply("in.png", "-")
    vfx.apply(feeding(picture * 3, "three"), "three.nut", fps=5)
    assert raw("three.nut", "-pix_fmt rgb24") == texture().tobytes() * 3
    assert stream("three.nut")["r_frame_rate"] == "5/1"


def test_repeats_go_on_for_as_long_as_the_stream():
    header = b"YUV4MPEG2 W2 H2 F1:10 C444\n"
    data = header + (b"FRAME\n" + bytes([16] * 4 + [128] * 8)) * 30
    assert vfx.apply(feeding(data), "out.y4m", "flash every=20 duration=1").frames_changed == 15


class Echo(vfx.Effect):
    glsl = "vec4 echo(Echo e, vec2 p, vec4 under) { return 0.5 * (under + e.before); }"

    def passes(self, info):
        return [vfx.Pass("echo", {"before": vfx.ClipAt(dt=-0.4)})]


@pytest.mark.parametrize(
    "effects",
    [
        [Echo(start=[0.5, 3], duration=0.4)],
        ["slowmo start=0.2 duration=0.8 every=2.5 between=blend", "freeze start=2.8 duration=0.3"],
        ["trail start=[0.5,3] duration=0.3 length=0.4"],
    ],
)
def test_effects_can_look_back_in_a_stream_again_and_again(y4m, effects):
    header, frames = y4m.split(b"\n", 1)
    Path("long.y4m").write_bytes(long := header + b"\n" + frames * 4)
    vfx.apply("long.y4m", "from_file.y4m", effects, from_=0.6)
    report = vfx.apply(feeding(long), "from_pipe.y4m", effects, from_=0.6)
    assert report.frames_changed > 5
    assert Path("from_pipe.y4m").read_bytes() == Path("from_file.y4m").read_bytes()


def test_only_a_few_frames_of_a_long_stream_are_held(y4m, monkeypatch):
    held, append = [], History.append

    def counting(history, frame):
        append(history, frame)
        held.append(history.count - history.first)

    monkeypatch.setattr(History, "append", counting)
    monkeypatch.setattr("vfx.job.run.job.queue_depth", lambda *_: 2)
    header, frames = y4m.split(b"\n", 1)
    vfx.apply(feeding(header + b"\n" + frames * 20), "out.y4m", "flash every=1", from_=5)
    assert len(held) == 300
    assert max(held) < 25


@pytest.mark.parametrize(
    ("effect", "options", "named"),
    [
        ("flash start=50%", {}, "start: a percentage needs"),
        ("water start=1 end=end-1", {}, "end: end needs"),
        ("water start=99 mix=0..1", {}, "mix: a ramp"),
        ("water", {"to": "90%"}, "--to: a percentage needs"),
        ("dissolve", {}, "A dissolve with no end"),
        ("water mask=person", {}, "person needs the whole clip"),
        ("zoom start=beats", {}, "beats.* needs the whole clip.*--audio"),
        ("flash start=1 mask={source}", {}, "mask_clock=auto, for in.mp4, needs the whole clip"),
    ],
)
def test_what_needs_the_whole_clip_is_refused_before_the_stream_ends(
    source, y4m, effect, options, named
):
    done = threading.Event()
    with pytest.raises(vfx.UsageError, match=named):
        vfx.apply(feeding(y4m, until=done), "out.y4m", effect.format(source=source), **options)
    done.set()
    assert files() == ["in"]


def test_a_job_on_a_stalled_pipe_can_be_cancelled(y4m):
    cancel, done = threading.Event(), threading.Event()

    def cancel_soon(progress):
        if progress.frames == 1:
            threading.Timer(0.2, cancel.set).start()

    with pytest.raises(vfx.Cancelled):
        vfx.apply(feeding(y4m, until=done), "out.y4m", on_progress=cancel_soon, cancel=cancel)
    done.set()
    assert files() == ["in"]


def test_a_stream_that_is_cut_inside_a_frame_is_refused_or_salvaged(y4m):
    Path("cut.y4m").write_bytes(y4m[:-100])
    for input in ("cut.y4m", feeding(y4m[:-100])):
        with pytest.raises(vfx.MediaError, match="its last frame is incomplete"):
            vfx.apply(input, "out.y4m")
    assert vfx.apply(feeding(y4m[:-100], "again"), "out.y4m", salvage=True).frames_read == 14


@pytest.mark.parametrize(("data", "why"), [(b"", "is empty"), (b"\x10" * 9999, "need a header")])
def test_a_pipe_with_no_video_in_it_is_refused(data, why):
    with pytest.raises(vfx.MediaError, match=why):
        vfx.apply(feeding(data), "out.y4m")


def test_positions_in_a_piped_subtitle_track_are_dropped(source):
    Path("log.srt").write_text(
        "1\n00:00:00,200 --> 00:00:00,600\n[latitude: 52.5163] [longitude: 13.3777]\n"
    )
    data = ffmpeg(f"-i {source} -i log.srt -c copy -f matroska -")
    report = vfx.apply(feeding(data), "out.mkv")
    assert b"52.5163" in data
    assert b"52.5163" not in Path("out.mkv").read_bytes()
    assert any("GPS" in note for note in report.notes)


def test_format_names_a_file_that_has_no_extension_and_never_contradicts_one(source):
    vfx.apply(source, "bare", format="matroska", to="1f")
    assert probe("bare")["format"]["format_name"].startswith("matroska")
    with pytest.raises(vfx.UsageError, match="named for another format"):
        vfx.apply(source, "out.mp4", format="mkv")
    with pytest.raises(vfx.UsageError, match="Y4M holds bare pixels"):
        vfx.apply(source, "out.y4m", crf=20)
