import os
import threading
from pathlib import Path

import numpy as np
import pytest
import reference as ref
from kit import (
    RING,
    clip,
    ffmpeg,
    files,
    load,
    probe,
    raw,
    render,
    save,
    shown,
    split_420,
    stream,
    texture,
    times,
    tone_starts,
    written,
)

import vfx


def test_lossless_keeps_idle_frames_and_all_outside_the_ring_bit_exact():
    clip("in.mp4", size="160x96")
    report = vfx.apply(
        "in.mp4", "out.mkv", RING.replace("100%", "0.3") + " start=0.4", quality="lossless"
    )
    assert (report.frames_changed, report.frames_read) == (3, 10)
    x, y = ref.centers(160, 96)
    d = np.hypot(x - 40 / 96, y - 0.25)
    sited = np.hypot(x[::2, ::2] - 40 / 96, y[::2, ::2] + 0.5 / 96 - 0.25)
    planes = (split_420(raw(name), 160, 96) for name in ("in.mp4", "out.mkv"))
    for before, after, distance in zip(*planes, (d, sited, sited), strict=True):
        changed = before != after
        assert list(np.flatnonzero(changed.any(axis=(1, 2)))) == [4, 5, 6]
        assert not changed[:, (distance > 0.2) | (distance < 0.1)].any()


def test_a_file_and_an_array_get_the_same_pixels():
    lines = ["shockwave", "water"]
    vfx.apply(save("in.png", texture()), "out.png", lines)
    assert np.array_equal(load("out.png"), render(lines, texture(), 0.5))


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("shockwave start=5", "starts at 5 s"),
        ("shockwave start=0.51 duration=10ms", "between frames"),
        ("shockwave center=3,3", "outside the picture"),
        ("shockwave duration=0.5 force=[{t=0,value=0.1},{t=2,value=0}]", "never reached"),
    ],
)
def test_what_does_nothing_is_reported_and_fails_when_strict(line, says):
    assert says in vfx.apply(clip("in.mp4"), "out.mp4", line).warnings[0]
    with pytest.raises(vfx.VfxError, match=says):
        vfx.apply("in.mp4", "strict.mp4", line, strict=True)
    assert files() == ["in.mp4", "out.mp4"]


def test_progress_is_reported_and_nothing_is_printed(capfd):
    seen = []
    vfx.apply(
        clip("in.mkv", "-pix_fmt yuv420p10le -c:v ffv1"), "out.mp4", RING, on_progress=seen.append
    )
    assert [(now.frames, now.total) for now in seen] == [(n, 10) for n in range(11)]
    assert capfd.readouterr() == ("", "")


def test_cancelling_leaves_the_older_output():
    stop = threading.Event()
    Path("out.mp4").write_text("older")
    with pytest.raises(vfx.Cancelled):
        vfx.apply(
            clip("in.mp4"),
            "out.mp4",
            RING,
            overwrite=True,
            cancel=stop,
            on_progress=lambda now: now.frames == 3 and stop.set(),
        )
    assert Path("out.mp4").read_text() == "older"
    assert files() == ["in.mp4", "out.mp4"]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("victim", ["in.png", "mask.png"])
def test_an_input_is_never_the_output(link, victim):
    save("in.png", texture())
    save("mask.png", texture())
    if link:
        link(victim, "link.png")
    with pytest.raises(vfx.UsageError, match="is an input"):
        vfx.apply("in.png", "link.png" if link else victim, "flash mask=mask.png", overwrite=True)
    assert np.array_equal(load(victim), texture())


def test_the_file_that_gives_the_sound_is_never_the_output():
    song = Path(clip("song.mp4", sound="aac")).read_bytes()
    with pytest.raises(vfx.UsageError, match="is an input"):
        vfx.apply(save("in.png", texture()), "song.mp4", audio="song.mp4", overwrite=True)
    assert Path("song.mp4").read_bytes() == song


@pytest.mark.parametrize(
    ("output", "options", "says"),
    [
        ("out.mp5", {}, "Did you mean .mp4?"),
        ("none/out.mp4", {}, "does not exist"),
        ("out.mp4", {"quality": "lossless"}, ".mkv"),
        ("out.png", {"quality": "lossless"}, "refused"),
        ("out.mp4", {"quality": "edit"}, ".mov"),
        ("out.mp4", {"codec": "x265"}, "libx265"),
        ("out.webm", {"codec": "libx264"}, "cannot hold"),
        ("out.mp4", {"preset": "quick"}, "--preset"),
        ("out.mp4", {"pix_fmt": "yuv420"}, "yuv420p"),
        ("out.mp4", {"encoder_option": {"tuen": "film"}}, "Did you mean tune?"),
        ("out.mp4", {"from_": 5}, "past the end"),
        ("out.mp4", {"from_": 0.5, "to": 0.2}, "no frame between"),
        ("out.mp4", {"duration": 3}, "--to"),
        ("out.mp4", {"size": "99999x"}, "16,384"),
        ("out.mp4", {"cells": "5x1"}, "whole cells"),
        ("out.mp4", {"layer": True}, "transparency"),
        ("out.mp4", {"qualty": "good"}, "Did you mean quality?"),
    ],
)
def test_a_wrong_option_is_named_and_leaves_nothing(output, options, says):
    with pytest.raises(vfx.UsageError, match=says):
        vfx.apply(clip("in.mp4"), output, RING, **options)
    assert files() == ["in.mp4"]


def test_encoder_options_override_the_quality():
    vfx.apply(
        clip("in.mp4"),
        "out.mp4",
        RING,
        crf=31,
        preset="slow",
        pix_fmt="yuv444p",
        encoder_option=["g=4"],
    )
    assert stream("out.mp4")["pix_fmt"] == "yuv444p"
    assert all(
        word in Path("out.mp4").read_bytes() for word in (b"crf=31.0", b"keyint=4", b"ref=5")
    )


@pytest.mark.parametrize(
    ("options", "shape", "box"),
    [
        ({"size": "48x"}, (32, 48), (12, 8, 24, 16)),
        ({"size": "96x96"}, (96, 96), (24, 32, 48, 48)),
        ({"size": "64x64", "fit": "cover"}, (64, 64), (8, 16, 32, 32)),
        ({"size": "48x64", "fit": "stretch"}, (64, 48), (12, 16, 24, 32)),
        ({"pad": "1,2,3,5"}, (68, 103), (29, 17, 53, 33)),
        ({"upscale": 3}, (192, 288), (72, 48, 144, 96)),
    ],
)
def test_size_and_padding_move_nothing(options, shape, box):
    save("in.png", np.zeros((64, 96, 3), np.uint8))
    vfx.apply("in.png", "out.png", "flash strength=1 mask=rect(24px,0.25,0.25,16px)", **options)
    expected = np.zeros(shape, np.uint8)
    expected[box[1] : box[3], box[0] : box[2]] = 255
    assert np.array_equal(load("out.png")[..., 0], expected)


def test_scaling_keeps_the_colour_of_transparent_pixels_out():
    logo = np.zeros((64, 64, 4), np.uint8)
    logo[11:50, 11:50] = 255
    vfx.apply(save("in.png", logo), "out.png", size="24x")
    got = load("out.png")
    assert got[got[..., 3] > 0, :3].min() == 255


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.webm", "out.ts"])
@pytest.mark.parametrize("source", ["in.mp4", "in.ts"])
def test_a_cut_keeps_picture_and_sound_together(source, output):
    clip(source, "-g 3", seconds=2, sound="aac")
    report = vfx.apply(source, output, "flash start=0.7 duration=1f strength=1", from_=0.4, to=1.5)
    frames = shown(output)
    assert (len(frames), report.frames_changed, frames.mean(axis=(1, 2, 3)).argmax()) == (11, 1, 3)
    assert ref.psnr(frames[0], shown(source)[4]) > 25
    assert tone_starts(output) == pytest.approx(tone_starts(source) - 0.4, abs=0.008)
    assert float(probe(output)["format"]["duration"]) == pytest.approx(1.1, abs=0.05)


def test_a_cut_moves_the_timecode_and_effects_may_use_it():
    clip("in.mov", "-timecode 01:00:59;20", rate="30000/1001")
    vfx.apply(
        "in.mov", "out.mov", "flash start=01:01:00;04 duration=1f strength=1", from_="01:01:00;02"
    )
    assert stream("out.mov")["tags"]["timecode"] == "01:01:00;02"
    assert shown("out.mov").mean(axis=(1, 2, 3)).argmax() == 2


def test_fps_makes_no_frame_of_a_sliver_of_time():
    vfx.apply(clip("in.mkv"), "out.mkv", fps=5.1)
    assert len(times("out.mkv")) == 5


def test_fps_gives_a_constant_rate_from_the_frame_showing_at_each_time():
    vfx.apply(clip("in.mkv", "-c:v ffv1"), "out.mkv", fps=25, quality="lossless")
    assert times("out.mkv") == pytest.approx(np.arange(25) / 25)
    assert np.array_equal(shown("out.mkv"), shown("in.mkv")[np.arange(25) * 10 // 25])


def test_ping_pong_plays_back_without_repeating_its_ends():
    vfx.apply(
        clip("in.mkv", "-c:v ffv1", seconds=0.4), "out.mkv", ping_pong=True, quality="lossless"
    )
    assert np.array_equal(shown("out.mkv"), shown("in.mkv")[[0, 1, 2, 3, 2, 1]])
    assert times("out.mkv") == pytest.approx(np.arange(6) / 10)


def test_a_layer_over_the_source_is_the_whole_result():
    clip("in.mp4")
    line = RING.replace("100%", "0.5")
    vfx.apply("in.mp4", "whole.mkv", line, quality="lossless")
    vfx.apply("in.mp4", "layer.mkv", line, quality="lossless", layer=True)
    alpha = shown("layer.mkv", "rgba")[..., 3]
    assert 0 < alpha[0].mean() < 40
    assert not alpha[5:].any()
    laid = ffmpeg("-i in.mp4 -i layer.mkv -filter_complex overlay -f rawvideo -")
    assert ref.psnr(list(laid), list(raw("whole.mkv"))) > 50


def test_a_still_becomes_a_video_in_its_own_colours():
    flat = np.full((64, 96, 3), (200, 60, 30), np.uint8)
    vfx.apply(save("in.png", flat), "out.mp4", duration=1, fps="29.97")
    video = stream("out.mp4")
    assert (video["r_frame_rate"], video["nb_frames"], video["pix_fmt"]) == (
        "30000/1001",
        "30",
        "yuv420p",
    )
    assert np.abs(shown("out.mp4") - flat.astype(int)).max() <= 2


def test_a_generated_lamp_loops():
    vfx.generate("out.mkv", "lava", size="64x128", duration=2, quality="lossless")
    frames = shown("out.mkv").astype(float)
    steps = np.abs(frames - np.roll(frames, 1, axis=0)).mean(axis=(1, 2, 3))
    assert 0 < steps[0] <= 1.1 * steps[1:].max()


@pytest.mark.parametrize(
    ("color", "rgba"), [("clear", (0, 0, 0, 0)), ("#ff000080", (255, 0, 0, 128))]
)
def test_generate_keeps_the_background_s_alpha(color, rgba):
    vfx.generate("out.png", "lava mask=rect(0,0,0.5,1)", size="16x16", background=color)
    got = load("out.png", "RGBA")
    assert (got[:, 8:] == rgba).all() and got[:, :8, 3].min() == 255
    vfx.generate("out.bmp", [], size="16x16", background=color)
    flat = load("out.bmp", "RGBA")[0, 0].astype(int)
    assert abs(flat[0] * flat[3] / 255 - rgba[3]) <= 1


def test_a_clear_background_leaves_margins_transparent_in_a_video():
    vfx.apply(clip("in.mkv"), "out.mov", pad=8, background="clear")
    alpha = shown("out.mov", "rgba")[0, ..., 3]
    assert alpha[:8].max() == 0 and alpha[8:-8, 8:-8].min() == 255


def test_a_duration_that_gives_only_a_still_says_how_to_animate():
    [note] = vfx.apply(save("in.png", texture()), "out.png", "water", duration=2).notes
    assert "one picture" in note and ".apng" in note
    assert not vfx.apply("in.png", "at.png", "water", duration=2, time=1).notes


def test_the_summary_names_what_a_timeline_reads_from_outside_its_folder():
    scene = '[[effect]]\ntype = "distort"\nmask = ["own.png", "../other.png", "link.png"]'
    written("scenes/a.toml", scene)
    for name in ("in.png", "other.png", "private.png", "scenes/own.png"):
        save(name, texture())
    Path("scenes/link.png").symlink_to("../private.png")
    notes = vfx.apply("in.png", "out.png", vfx.Timeline.load("scenes/a.toml")).notes
    assert [Path(note.split("reads ")[1].split(",")[0]).name for note in notes] == [
        "other.png",
        "private.png",
    ]
    assert not vfx.apply("in.png", "typed.png", "distort mask=scenes/link.png").notes
