import os
import socket
import struct
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from kit import clip, ffmpeg, files, probe, save, shown, texture

import vfx


def cut_off(name, fraction=0.6):
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: int(len(data) * fraction) | 1])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", "-movflags +faststart"),
        ("in.mp4", "-movflags frag_keyframe+empty_moov"),
        ("in.mkv", ""),
        ("in.webm", ""),
        ("in.avi", ""),
        ("in.ts", ""),
        ("in.h264", ""),
        ("in.gif", "-pix_fmt rgb8"),
        ("in.apng", "-pix_fmt rgb24"),
    ],
)
def test_a_cut_off_video_never_passes_as_whole(name, options):
    cut_off(clip(name, f"{options} -g 5", "160x120", seconds=3))
    with pytest.raises(vfx.MediaError, match="--salvage"):
        vfx.apply(name, "out.mp4")
    assert files() == [name]
    report = vfx.apply(name, "out.mp4", salvage=True)
    assert 10 <= report.frames_read == len(shown("out.mp4")) < 30
    assert "cut off" in report.warnings[0]


@pytest.mark.parametrize("layout", ["+faststart", "frag_keyframe+empty_moov"])
def test_an_mp4_that_lacks_only_the_end_of_its_sound_is_refused(layout):
    clip("in.mp4", f"-movflags {layout} -af apad=pad_dur=1", sound="aac")
    last = max(probe("in.mp4", "-show_packets")["packets"], key=lambda packet: int(packet["pos"]))
    assert last["codec_type"] == "audio"
    os.truncate("in.mp4", int(last["pos"]) + 1)
    with pytest.raises(vfx.MediaError, match="--salvage"):
        vfx.apply("in.mp4", "out.mp4")


def test_damage_in_the_middle_is_found():
    data = bytearray(Path(clip("in.mp4", "-g 5", "160x120", seconds=3)).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    Path("in.mp4").write_bytes(data)
    with pytest.raises(vfx.MediaError, match="damaged"):
        vfx.apply("in.mp4", "out.mp4")
    assert vfx.apply("in.mp4", "out.mp4", salvage=True).frames_read > 20


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tiff", "bmp", "avif", "gif", "tga"])
def test_a_cut_off_picture_is_refused(suffix):
    cut_off(save(f"in.{suffix}", texture(320, 200)))
    with pytest.raises(vfx.MediaError, match="cut off"):
        vfx.apply(f"in.{suffix}", "out.png")


def test_salvage_keeps_the_top_of_a_cut_off_picture():
    cut_off(save("in.png", texture(320, 200)))
    vfx.apply("in.png", "out.png", salvage=True)
    assert np.array_equal(shown("out.png")[0, :50], texture(320, 200)[:50])


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: Path("in.mp4").touch(), "empty"),
        (lambda: Path("in.mp4").write_text("notes\n" * 999), "not a video"),
        (lambda: cut_off(clip("in.mp4")), "cut off"),
        (lambda: ffmpeg("-f lavfi -i sine=d=1 in.mp4"), "no picture"),
        (lambda: Path("in.mp4").mkdir(), "folder"),
        (lambda: None, "does not exist"),
    ],
)
def test_what_is_no_video_is_named(make, says):
    make()
    with pytest.raises(vfx.VfxError, match=says):
        vfx.apply("in.mp4", "out.mp4")
    assert "out.mp4" not in files()


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_a_playlist_opens_no_other_file_and_no_connection(name):
    clip("secret.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for text in (
            hls.format("secret.ts"),
            hls.format(url),
            "ffconcat version 1.0\nfile secret.ts\n",
        ):
            Path(name).write_text(text)
            with pytest.raises(vfx.MediaError, match="Playlists"):
                vfx.apply(name, "out.mp4")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("size", [(20_000, 10), (16_000, 11_000), (60_000, 60_000)])
def test_a_picture_past_the_limit_is_refused_before_it_is_read(size):
    data = Path(save("in.png", texture())).read_bytes()
    header = b"IHDR" + struct.pack(">2I", *size) + data[24:29]
    Path("in.png").write_bytes(
        data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    )
    began = time.process_time()
    with pytest.raises(vfx.UsageError, match="limit"):
        vfx.apply("in.png", "out.png")
    assert time.process_time() - began < 1
