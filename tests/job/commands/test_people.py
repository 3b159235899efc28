"""People in whole jobs, with stand-in networks."""

import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from figures import BLUE, CHUNK, HEIGHT, RATE, WIDTH, Figure, drawn, film, iou, stand_in
from kit import ffmpeg, files, load, raw, render, save, shown, texture, times, until, written

import vfx
from vfx.analysis.people import models
from vfx.cli.app import run as run_in_process
from vfx.job.batch import tasks
from vfx.job.commands.check import check
from vfx.preview.app import Preview

WHITE = "outline matte=person color=white width=3"
MARK = "flash duration=100% mask=person"
WALK = [[Figure(0.3 + 0.02 * n)] for n in range(3 * CHUNK)]


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    stand_in(monkeypatch)


def changed(name, source="in.mkv"):
    return np.abs(shown(name).astype(int) - shown(source)).max(axis=3) > 24


def white(pixels):
    return pixels.min(axis=-1) > 225


def ring(covered, width):
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2)
    return (cv2.dilate(covered.astype(np.uint8), disc) > 0) & ~covered


def centers(effects, at, source="in.mkv"):
    """Where each active effect's centre is, as fractions of the picture."""
    plan = Preview(Path(source), None, vfx.Timeline(effects), {}).editor.plan
    return [np.divide(each.params.center, (WIDTH / HEIGHT, 1)) for each in plan.active(at)]


def test_a_photo_is_outlined_round_its_person(path):
    figure = Figure(0.4)
    vfx.apply(save("in.png", drawn([figure])), "out.png", WHITE)
    assert iou(white(load("out.png")), ring(figure.covers(), 3)) > 0.7


def test_the_line_stays_on_the_person_through_a_zoom():
    zoom = "zoom amount=0.3 duration=1 center=0.5,0.5"
    vfx.apply(save("in.png", drawn([Figure(0.35)])), "out.png", [zoom, WHITE])
    vfx.apply("in.png", "zoomed.png", zoom)
    red = load("zoomed.png")[..., 0] > load("zoomed.png")[..., 1].astype(int) + 95
    assert iou(red, Figure(0.35).covers()) < 0.6
    assert iou(white(load("out.png")), ring(red, 3)) > 0.65


def test_a_protected_person_is_untouched_and_leaves_no_ghost(path):
    figure = Figure(0.5)
    wave = "shockwave center=0.5,0.9 size=0.5 force=0.1 thickness=0.4 aberration=0 protect=person"
    vfx.apply(save("in.png", drawn([figure])), "out.png", wave)
    before, after = load("in.png").astype(int), load("out.png").astype(int)
    assert (before != after).any()
    assert np.array_equal(after[figure.covers()], before[figure.covers()])
    assert np.abs(after[..., 0] - after[..., 1])[~figure.covers()].max() < 10


def test_with_nobody_there_nothing_is_drawn_and_the_summary_counts_the_frames():
    film("in.mkv", [[Figure(0.5)]] * 5 + [[]] * 3)
    report = vfx.apply("in.mkv", "out.mkv", [WHITE, MARK, "zoom duration=1 center=person.head"])
    assert report.frames_changed == 5
    assert sum("nobody was found in 3 of 8 frames" in note for note in report.notes) == 3
    report = vfx.apply(save("empty.png", drawn([])), "out.png", WHITE)
    assert "changed no frame: nobody was found" in report.warnings[0]


def test_a_point_keeps_a_mask_to_one_person_for_every_instance():
    frames = [[Figure(0.15 + 0.04 * n), Figure(0.85, color=BLUE)] for n in range(10)]
    effect = "flash every=0.5 duration=0.5 color=lime mask=person(0.15,0.5)"
    vfx.apply(film("in.mkv", frames), "out.mkv", effect, quality="lossless")
    for frame in (0, 5):
        assert iou(changed("out.mkv")[frame], frames[frame][0].covers()) > 0.8


def test_only_the_stretches_that_effects_need_are_analysed_and_only_once():
    def analysed(effect, **options):
        seen = []
        vfx.apply("in.mkv", "out.mkv", effect, overwrite=True, on_progress=seen.append, **options)
        assert seen[-1].stage == "render"
        return max((each.frames for each in seen if each.stage == "people"), default=0)

    film("in.mkv", WALK)
    assert analysed(f"{WHITE} start={CHUNK}f duration={CHUNK}f") == CHUNK
    assert analysed(WHITE, from_=f"{CHUNK}f") == CHUNK
    assert analysed(WHITE, from_=f"{CHUNK}f") == 0


def test_from_and_a_clusters_pieces_give_the_frames_of_a_whole_render():
    effects = ["outline matte=person(0.3,0.5)", "zoom duration=100% center=person.head"]
    for name in "abc":
        film(f"{name}.mkv", WALK, "-c:v libx264 -g 3 -pix_fmt yuv420p")
    vfx.apply("a.mkv", "whole.mkv", effects, quality="lossless")
    vfx.apply("b.mkv", "late.mkv", effects, quality="lossless", from_="13f")
    assert np.array_equal(shown("late.mkv"), shown("whole.mkv")[13:])

    paths = (Path(name).absolute() for name in ("c.mkv", "joined.mkv", "staged"))
    job = tasks.FileJob(*paths, pickle.dumps(vfx.Timeline(effects)), {"crf": 0}, None)
    pieces = [range(9), range(9, 18)]
    results = [tasks.render_piece(job, frames) for frames in reversed(pieces)]
    assert tasks.join(job, pieces, results[::-1]).frames_changed == 18
    assert raw("staged") == raw("whole.mkv")


def test_a_body_point_is_moved_by_earlier_warps_and_a_files_point_is_not():
    film("in.mkv", [[Figure(0.3)]] * 4)
    written("hand.csv", "time,x,y\n0,0.3,0.26\n")
    zoom, lens = "zoom duration=1 amount=0.25 center=0.5,0.5", "distort map=lens size=0.2"
    [plain] = centers([f"{lens} center=person.head"], 0.1)
    assert plain == pytest.approx((0.3, 0.26), abs=0.01)
    for written_as in ("center=person.head", "track=person.head center=track.x,track.y"):
        _, moved = centers([zoom, f"{lens} {written_as}"], 0.1)
        assert moved == pytest.approx(0.5 + (plain - 0.5) * 1.25)
    _, halfway = centers([f"{zoom} mix=0.5", f"{lens} center=person.head"], 0.1)
    assert halfway == pytest.approx(0.5 + (plain - 0.5) / 0.9)
    _, spared = centers([f"{zoom} protect=person", f"{lens} center=person.head"], 0.1)
    assert spared == pytest.approx(plain)
    assert centers([zoom, f"{lens} center=hand.csv"], 0.1)[1] == pytest.approx((0.3, 0.26))


@pytest.mark.parametrize(("edge", "scale"), [("mirror", 1 / 0.6), ("clamp", 1.25**2)])
def test_a_body_point_follows_warps_whether_they_add_up_or_apply_in_turn(edge, scale):
    film("in.mkv", [[Figure(0.3)]] * 4)
    zoom, lens = "zoom duration=1 amount=0.25", "distort map=lens center=person.head"
    [plain] = centers([lens], 0.1)
    *_, moved = centers([zoom, f"{zoom} edge={edge}", lens], 0.1)
    assert moved == pytest.approx(0.5 + (plain - 0.5) * scale)


def test_a_warp_between_two_effects_on_a_person_moves_the_second_one_s_mask():
    film("in.mkv", [[Figure(0.3)]] * 2)
    rest = ["zoom duration=1 amount=0.4", "flash duration=1 strength=1 color=red mask=person"]
    faint = "shockwave size=0.5 force=0.00001 mask=person"
    vfx.apply("in.mkv", "three.mkv", [faint, *rest], quality="lossless")
    vfx.apply("in.mkv", "two.mkv", rest, quality="lossless")
    assert np.abs(shown("three.mkv").astype(int) - shown("two.mkv")).max() < 8


def test_impacts_start_on_the_frame_of_a_landing_and_at_the_feet():
    heights = [0, 0, 0.15, 0.24, 0.27, 0.24, 0.15, 0, 0, 0, 0]
    film("in.mkv", [[Figure(0.5, 0.7 - height, 0.5)] for height in heights])
    wave = "shockwave start=impacts track=person.feet"
    assert [event.start for event in check(vfx.Timeline(wave), Path("in.mkv")).events] == ["0.700"]
    assert centers([wave], 0.9)[0] == pytest.approx((0.5, 0.925), abs=0.01)
    assert [event.start for event in check(vfx.Timeline(wave), None).events] == ["impacts"]


def test_a_shader_on_a_body_point_is_checked_with_no_input():
    shader = written("dot.gdshader", "shader_type canvas_item; uniform vec2 at; void fragment() {}")
    [event] = check(vfx.Timeline(f"{shader} at=person.head"), None).events
    assert event.values == "at=person.head"


def test_impacts_from_a_file_snap_to_frames_and_need_a_track():
    written("ball.csv", "time,x,y\n0,0.1,0.1\n1.02,0.5,0.9\n2,0.9,0.1\n")
    checked = check(vfx.Timeline("flash start=impacts track=ball.csv"), None, fps=RATE)
    assert [event.start for event in checked.events] == ["1.000"]
    with pytest.raises(vfx.TimelineError, match="impacts needs a track"):
        check(vfx.Timeline("flash start=impacts"), None)


def test_matte_writes_people_as_white_on_black_frame_for_frame_and_upright(monkeypatch, capsys):
    pair = [Figure(0.25), Figure(0.75, color=BLUE)]
    film("even.mkv", [pair] * 5 + [[]] * 2)
    uneven = "-vf transpose=1,setpts=(N+gte(N\\,3)*2)/10/TB -fps_mode passthrough -crf 5"
    ffmpeg(f"-i even.mkv {uneven} sideways.mp4")
    ffmpeg("-i sideways.mp4 -c copy -metadata:s:v rotate=90 in.mp4")
    monkeypatch.setattr("sys.argv", ["vfx", "matte", "in.mp4", "all.mkv"])
    with pytest.raises(SystemExit, match="0"):
        run_in_process()
    assert "5 of 7 frames with people" in capsys.readouterr().err
    assert times("all.mkv") == pytest.approx(times("in.mp4"), abs=1e-3)
    matte = shown("all.mkv")[..., 0]
    assert iou(matte[4] > 127, pair[0].covers() | pair[1].covers()) > 0.85
    assert np.median(matte[4][pair[0].covers()]) == 255 and matte[6].max() < 3
    vfx.matte(save("in.png", drawn(pair)), "one.png", point=(0.75, 0.5))
    assert iou(load("one.png", "L") > 127, pair[1].covers()) > 0.85


def test_a_cancelled_analysis_leaves_no_output():
    film("in.mkv", WALK)
    with pytest.raises(vfx.Cancelled):
        vfx.matte("in.mkv", "out.mkv", cancel=lambda: True)
    with pytest.raises(vfx.UsageError, match="is an input"):
        vfx.matte("in.mkv", "in.mkv", overwrite=True)
    assert files() == ["in.mkv"]


def test_a_renderer_and_a_sprite_sheet_refuse_person_by_name():
    with pytest.raises(vfx.TimelineError, match=r"person needs .* Renderer"):
        render(WHITE, texture())
    with pytest.raises(vfx.UsageError, match="person cannot be used with --cells"):
        vfx.apply(save("in.png", texture()), "out.png", WHITE, cells="2x2")


def test_a_batch_with_no_models_fails_once_before_any_work(monkeypatch):
    monkeypatch.setattr(models, "HASHES", {models.DETECTOR: ""})
    monkeypatch.setenv("VFX_MODELS", "nowhere")
    with pytest.raises(vfx.VfxError, match="VFX_MODELS is nowhere"):
        vfx.batch(save("in.png", texture()), "out", WHITE)


def test_the_preview_opens_at_once_and_shows_people_when_they_are_found():
    preview = Preview(Path(film("in.mkv", WALK)), None, vfx.Timeline(WHITE), {})
    editor = preview.editor
    editor.seek(14)
    with preview.open_view() as view:
        assert editor.plan.active(editor.time) == []

        def is_done():
            view.tick()
            view.draw((640, 400))
            return (
                not editor.source_people.people.missing([range(18)]) and not view.people_finder.task
            )

        until(is_done)
        assert len(editor.plan.active(editor.time)) == 1
