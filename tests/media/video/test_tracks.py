from pathlib import Path

import pytest
from kit import RING, clip, ffmpeg, probe, save, texture

import vfx

CHAPTERS = ";FFMETADATA1\ntitle=Café\ncamera=B\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/10\nSTART={5 * n}\nEND={5 * n + 5}\ntitle=Part {n}\n" for n in range(2)
)


@pytest.fixture
def film():
    Path("a.srt").write_text("1\n00:00:00,200 --> 00:00:00,800\nBonjour, été\n")
    Path("meta.txt").write_text(CHAPTERS)
    Path("font.ttf").write_bytes(b"not really a font")
    return clip(
        "in.mkv",
        "-map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a:1 libvorbis -c:s copy -metadata:s:a:0 language=eng "
        "-metadata:s:a:1 language=jpn -disposition:a:0 0 -disposition:a:1 default "
        "-metadata:s:s language=fre -disposition:s forced -attach font.ttf -metadata:s:t mimetype=font/ttf",
        sound="aac",
        inputs="-i a.srt -i meta.txt",
    )


def packet_hashes(name, which):
    lines = ffmpeg(f"-i {name} -map 0:{which} -c copy -f framemd5 -").decode().splitlines()
    return [line.split(",")[5] for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("output", "codecs", "lost"),
    [
        ("out.mkv", ["aac", "vorbis", "subrip"], []),
        ("out.mp4", ["aac", "aac", "mov_text"], ["vorbis", "font.ttf"]),
        ("out.webm", ["opus", "vorbis", "webvtt"], ["aac", "font.ttf"]),
    ],
)
def test_every_track_is_copied_converted_or_named(film, output, codecs, lost):
    report = vfx.apply(film, output, RING)
    found = probe(output)
    tracks = [s for s in found["streams"] if s["codec_type"] in ("audio", "subtitle")]
    assert [s["codec_name"] for s in tracks] == codecs
    assert [s["tags"]["language"] for s in tracks] == ["eng", "jpn", "fre"]
    assert [s["disposition"]["default"] for s in tracks[:2]] == [0, 1]
    if output != "out.mp4":
        assert tracks[2]["disposition"]["forced"]
    assert [c["tags"]["title"] for c in found["chapters"]] == ["Part 0", "Part 1"]
    tags = {name.lower(): value for name, value in found["format"]["tags"].items()}
    assert (tags["title"], tags["camera"]) == ("Café", "B")
    assert "Bonjour, été" in ffmpeg(f"-i {output} -f srt -").decode()
    assert len(report.warnings) == len(lost)
    assert all(word in warning for word, warning in zip(lost, report.warnings, strict=True))
    copied = "a:1" if output == "out.webm" else "a:0"
    assert packet_hashes(output, copied) == packet_hashes(film, copied)
    assert (b"not really a font" in Path(output).read_bytes()) == (not lost)


def test_what_an_animation_cannot_hold_is_named(film):
    assert "left out: subtitles, chapters." in " ".join(vfx.apply(film, "out.gif").notes)


def test_a_cut_clips_chapters_and_subtitles(film):
    vfx.apply(film, "out.mkv", from_=0.6)
    (chapter,) = probe("out.mkv")["chapters"]
    assert (chapter["tags"]["title"], float(chapter["start_time"])) == ("Part 1", 0)
    assert "00:00:00,000 --> 00:00:00,200" in ffmpeg("-i out.mkv -f srt -").decode()


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_cover_art_is_kept_and_is_not_taken_for_the_video(output):
    save("cover.jpg", texture(200, 200))
    clip("plain.mp4")
    ffmpeg("-i cover.jpg -i plain.mp4 -map 0 -map 1 -c copy -disposition:0 attached_pic in.mp4")
    assert vfx.apply("in.mp4", output, RING).frames_read == 10
    assert Path("cover.jpg").read_bytes() in Path(output).read_bytes()
    assert [s["disposition"]["attached_pic"] for s in probe(output)["streams"]] == [0, 1]
