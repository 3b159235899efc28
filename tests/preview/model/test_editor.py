"""The editor's state and commands, with no window."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import reference as ref
from films import applied, film, square_at
from kit import clip, files, load, render, run, save, shown, texture, until, written

import vfx
from vfx.preview.app import Preview
from vfx.preview.model import commands, time_edits
from vfx.preview.view.controls import slider_range
from vfx.preview.window.client import Event

SCENE = """# Mine.
[[effect]]
type = "shockwave"
start = "2f"  # the hit
force = 0.05

[[effect]]
type = "water"
"""


@pytest.fixture
def preview():
    Path("scene.toml").write_text(SCENE)
    return Preview(
        Path(clip("in.mkv", "-c:v ffv1", rate=30, seconds=2)), Path("scene.toml"), [], {}
    )


@pytest.fixture
def editor(preview):
    return preview.editor


def edit_on_disk(editor, old, new):
    Path("scene.toml").write_text(Path("scene.toml").read_text().replace(old, new))
    editor.files_changed([Path("scene.toml").resolve()])


def test_an_added_wave_starts_on_the_frame_where_it_was_added(editor):
    for frame in (1, 2, 29, 59):
        editor.seek(frame)
        commands.add_at(editor, (0.25, 0.75))
        assert editor.frames_of(editor.selection().span)[0] == frame
    assert editor.effects[-1].center == [0.25, 0.75]


def test_a_slider_replaces_a_constant_and_scales_a_ramp(editor):
    editor.seek(17)  # half way, where out-quad is at three quarters
    commands.set_value(editor, "force", (0.02,))
    commands.set_value(editor, "size", (0.3,))
    assert (editor.effects[0].force, editor.effects[0].size) == (0.02, "0..0.4@out-quad")
    assert editor.selection().values["size"] == pytest.approx((0.3,), abs=1e-3)


def test_once_keyed_a_value_gets_a_key_wherever_it_is_changed(editor):
    editor.seek(2)
    commands.set_key(editor)
    editor.seek(22)
    commands.set_value(editor, "center", (0.9, 0.1))
    commands.set_value(editor, "center", (0.7, 0.1))
    editor.seek(12)
    assert len(editor.effects[0].center) == 2
    assert editor.selection().values["center"] == pytest.approx((0.6, 0.3), abs=1e-3)


def test_moving_in_time_keeps_the_spelling_and_undo_takes_it_back(editor):
    editor.edit(partial(time_edits.move, frames=5))
    editor.save()
    assert Path("scene.toml").read_text() == SCENE.replace("2f", "7f")
    commands.delete(editor)
    editor.undo()
    editor.undo()
    assert (editor.effects[0].start, editor.document.unsaved) == ("2f", True)
    editor.redo()
    assert (editor.effects[0].start, editor.document.unsaved) == ("7f", False)


def test_edits_on_both_sides_are_merged(editor):
    commands.set_value(editor, "force", (0.02,))
    commands.add_at(editor, (0.1, 0.1))
    edit_on_disk(editor, '"2f"  # the hit', '"4f"  # later')
    edit_on_disk(editor, "# Mine.\n", '# Mine.\n[[effect]]\ntype = "flash"\n')
    editor.save()
    saved = vfx.Timeline.load("scene.toml")
    assert [effect.name for effect in saved] == ["flash", "shockwave", "water", "shockwave"]
    assert saved[1] == vfx.Shockwave(start="4f", force=0.02)
    assert "# later" in Path("scene.toml").read_text()


def test_an_edited_effect_that_was_deleted_on_disk_is_kept_through_later_reloads(editor):
    commands.set_value(editor, "force", (0.02,))
    for water in ("", "level = 0.5\n"):
        Path("scene.toml").write_text(f'[[effect]]\ntype = "water"\n{water}')
        editor.files_changed([Path("scene.toml").resolve()])
    editor.save()
    expected = [vfx.Water(level=0.5), vfx.Shockwave(start="2f", force=0.02)]
    assert vfx.Timeline.load("scene.toml") == expected


def test_the_tint_of_a_mask_follows_the_track_that_is_the_centre():
    written("ball.csv", "time,x,y\n0,0.5,0.5\n")
    effects = vfx.Timeline("zoom amount=0 center=ball.csv mask=rect(track.x,0,1,1)")
    preview = Preview(Path(save("in.png", np.zeros((8, 8, 3), np.uint8))), None, effects, {})
    preview.editor.shows_masks = True
    with preview.open_player() as view:
        assert (view.draw((8, 8))[4, :, 2] > 50).tolist() == [False] * 4 + [True] * 4


def test_a_conflict_keeps_both_sides(editor):
    commands.set_value(editor, "force", (0.02,))
    Path("scene.toml").write_text(SCENE.replace("0.05", "0.09"))
    editor.save()  # before the change has been noticed
    assert vfx.Timeline.load("scene.toml")[0].force == 0.09
    assert vfx.Timeline.load("scene-unsaved.toml")[0].force == 0.02
    assert "scene-unsaved.toml" in editor.message


@pytest.mark.parametrize("broken", ["force = = 1", "forse = 1", 'mask = "none.png"'])
def test_a_broken_file_leaves_the_last_good_version_and_is_not_overwritten(editor, broken):
    edit_on_disk(editor, "force = 0.05", broken)
    assert editor.error
    assert editor.effects[0].force == 0.05
    editor.save()
    assert broken in Path("scene.toml").read_text()
    edit_on_disk(editor, broken, "force = 0.01")
    assert (editor.error, editor.effects[0].force) == ("", 0.01)


def test_quitting_asks_and_closing_rescues(preview):
    with preview.open_view() as view:
        commands.add_at(preview.editor, (0.5, 0.5))
        view.draw((800, 600))
        view.handle(Event("q"))
        view.handle(Event("escape"))
        assert view.open
    assert len(vfx.Timeline.load("scene-unsaved.toml")) == 3
    assert "scene-unsaved.toml" in preview.diagnostics.warnings[0]
    with preview.open_view() as view:
        commands.add_at(preview.editor, (0.5, 0.5))
        view.handle(Event("q"))
        view.handle(Event("q"))
        assert not view.open
    assert files() == ["in.mkv", "scene-unsaved.toml", "scene.toml"]


def test_a_signal_that_lands_during_the_rescue_does_not_lose_the_edits(preview, monkeypatch):
    def interrupt_once(descriptor):
        monkeypatch.setattr(os, "fsync", real_fsync)
        raise KeyboardInterrupt

    real_fsync = os.fsync
    with pytest.raises(KeyboardInterrupt), preview.open_view():
        commands.add_at(preview.editor, (0.5, 0.5))
        monkeypatch.setattr(os, "fsync", interrupt_once)
    assert files() == ["in.mkv", "scene-unsaved.toml", "scene.toml"]
    assert len(vfx.Timeline.load("scene-unsaved.toml")) == 3


def test_edits_go_to_the_home_folder_when_their_own_is_gone(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("card").mkdir()
    preview = Preview(Path(save("in.png", texture())), Path("card/scene.toml"), [], {})
    with preview.open_view():
        commands.add_at(preview.editor, (0.5, 0.5))
        Path("card").rmdir()
    assert len(vfx.Timeline.load("scene-unsaved.toml")) == 1
    assert str(tmp_path / "scene-unsaved.toml") in preview.diagnostics.warnings[0]


def test_a_track_on_another_drive_is_named_by_its_full_path(editor, monkeypatch):
    def relpath_across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    track = Path(written("ball.csv", "time,x,y\n0,0.2,0.3\n"))
    monkeypatch.setattr(os.path, "relpath", relpath_across_drives)
    commands.follow(editor, track)
    assert editor.effects[0].center == track.absolute().as_posix()


def test_with_no_timeline_it_saves_beside_the_input_under_a_free_name():
    Path("in.toml").write_text("taken")
    Preview(Path(save("in.png", texture())), None, [vfx.Water()], {}).editor.save()
    assert vfx.Timeline.load("in-2.toml") == [vfx.Water()]


def test_what_it_shows_is_what_gets_written():
    preview = Preview(Path(save("in.png", texture())), None, [vfx.Shockwave(), vfx.Water()], {})
    with preview.open_player() as view:
        view.handle(Event("home"))
        preview.editor.seek(9)
        assert np.array_equal(
            view.draw((96, 64))[..., 2::-1], render(["shockwave", "water loop=8"], texture(), 0.3)
        )
        view.handle(Event("b"))
        assert np.array_equal(view.draw((96, 64))[..., 2::-1], texture())


def test_a_frozen_slowed_and_trailing_source_shows_as_a_job_writes_it():
    source = film([square_at(4 * n) for n in range(20)])
    effects = [
        "freeze start=0.2 duration=0.3",
        "slowmo start=0.8 duration=1 between=blend",
        "trail",
    ]
    expected = applied(effects)
    preview = Preview(Path(source), None, vfx.Timeline(effects), {})
    with preview.open_player() as view:
        for frame in (13, 4, 19, 9, 10, 0):
            preview.editor.seek(frame)
            until(lambda: view.draw((96, 48)) is not None and view.viewport.exact)
            assert np.array_equal(view.draw((96, 48))[..., 2::-1], expected[frame])


def test_a_new_order_survives_an_edit_on_disk(editor):
    commands.add_at(editor, (0.1, 0.1))
    commands.reorder(editor, 0)
    editor.select(2)
    commands.reorder(editor, 1)
    edit_on_disk(editor, "0.05", "0.09")
    assert [effect.name for effect in editor.effects] == ["shockwave", "water", "shockwave"]
    assert (editor.effects[0].center, editor.effects[2].force) == ([0.1, 0.1], 0.09)


def test_a_muted_effect_keeps_its_span_and_can_still_be_edited(editor):
    commands.toggle_mute(editor)
    assert [each.params.name for each in editor.plan.active(0.5)] == ["water"]
    assert editor.frames_of(editor.selection().span) == range(2, 32)
    commands.set_value(editor, "force", (0.02,))
    commands.toggle_mute(editor)
    assert editor.effects[0] == vfx.Shockwave(start="2f", force=0.02)


def test_values_for_all_effects_are_shown_and_rendered_but_not_copied_into_one():
    written("scene.toml", '[all]\nmix = "0..0.5"\n\n[[effect]]\ntype = "flash"\nstrength = 1\n')
    options = {"duration": 0.25, "all": "exposure=0"}
    black = np.zeros((16, 16, 3), np.uint8)
    preview = Preview(Path(save("in.png", black)), Path("scene.toml"), [], options)
    preview.editor.seek(3)
    with preview.open_view(Path("out.png")) as view:
        assert preview.editor.selection().values["mix"] == pytest.approx((0.2,))
        commands.set_value(preview.editor, "color", (0, 1, 0, 1))
        view.handle(Event("r"))
        until(lambda: view.tick() or not view.task)
        preview.editor.save()
    assert load("out.png")[8, 8] == pytest.approx([0, 51, 0], abs=1)
    assert vfx.Timeline.load("scene.toml")[0].given == {"strength": 1, "color": "#00ff00"}


def test_with_no_display_it_points_to_the_sheet():
    done = run("preview", clip("in.mp4"))
    assert (done.returncode, "--sheet" in done.stderr) == (1, True)
    flashes = "flash exposure=0 start=0,0.5 duration=0.5 strength=1..0"
    assert run("preview", "in.mp4", "-e", flashes, "--sheet", "s.png").returncode == 0
    sheet = load("s.png")
    assert sheet.shape == (2 * (213 + 52), 5 * 326 + 6, 3)
    assert sheet[26:239, 6:326].min() == 255
    last = sheet[26:239, -326:-6].mean(axis=(0, 1))
    assert ref.psnr(last, 0.8 * shown("in.mp4")[4].mean(axis=(0, 1)) + 51) > 38


def test_a_shader_gets_sliders_and_reloads_while_its_last_good_version_shows():
    code = "shader_type canvas_item; uniform float size : hint_range(0, 2) = 0.2;\n"
    code += "void fragment() {{ COLOR = vec4(vec3({}), 1.0); }}"
    path = Path(written("a.gdshader", code.format("size")))
    preview = Preview(Path(save("in.png", texture())), None, [vfx.Shader(path)], {})
    editor = preview.editor
    with preview.open_view() as view:

        def level():
            return view.draw((1000, 600))[200, 300, 0]

        assert level() == 51 and path.resolve() in editor.watched()
        assert slider_range(editor.effects[0].params["size"], 0.2) == (0, 2)
        commands.set_value(editor, "size", (0.4,))
        for formula, error in (("size * 2.0", ""), ("sise", "a.gdshader:2"), ("size + 0.4", "")):
            path.write_text(code.format(formula))
            editor.files_changed([path.resolve()])
            assert error in editor.error and bool(error) == bool(editor.error)
            assert error or level() == 204
        editor.save()


def test_a_shader_that_keeps_state_replays_after_a_seek():
    header = '/*{"PASSES": [{"TARGET": "sum", "PERSISTENT": true}]}*/'
    body = "void main() { gl_FragColor = vec4(IMG_THIS_PIXEL(sum).rgb + 1.0 / 255.0, 1.0); }"
    effect = vfx.Shader(written("count.fs", header + body))
    preview = Preview(Path(save("in.png", texture())), None, [effect], {})
    with preview.open_player() as view:
        view.handle(Event("home"))
        for frame in (50, 51, 7):
            preview.editor.seek(frame)
            view.dirty = True
            while view.dirty:
                image = view.draw((96, 64))
            assert (image[..., :3] == frame + 1).all()
