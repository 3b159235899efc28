"""Each way of editing, with real keys and a real mouse. The tests share one window."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from figures import BLUE, CHUNK, Figure, film, stand_in
from kit import save, shown, texture, until, written
from music import make_song, write_wav
from preview.driving import WindowUser, record_widgets

import vfx
from vfx.preview.app import WINDOW_SIZE, Preview
from vfx.preview.view import colors
from vfx.preview.view.geometry import Rect
from vfx.preview.window.client import Window

pytestmark = pytest.mark.xdist_group("preview-window")
GREY = np.full((90, 160, 3), 100, np.uint8)


@pytest.fixture(scope="module")
def window(screen):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", screen.display)
        window = Window("vfx")
        window.open(WINDOW_SIZE)
    with closing(window):
        screen.focus()
        yield window


@pytest.fixture
def start(window, screen, monkeypatch):
    """Opens an editor in the window. A still lasts 4 s, at 30 frames a second."""
    with ExitStack() as stack:

        def start(*effects, source=GREY, **options):
            if not isinstance(source, str):
                source = save("in.png", source)
                options = {"duration": 4} | options
            preview = Preview(Path(source), Path("scene.toml"), vfx.Timeline(effects), options)
            view = stack.enter_context(preview.open_view())
            return WindowUser(view, record_widgets(monkeypatch), window, screen)

        yield start


def count_of(color, pixels):
    return np.count_nonzero((pixels == colors.bgra(color)[2::-1]).all(axis=-1))


def test_buttons_play_undo_save_and_render(start):
    user = start("flash start=3", duration=0.4)
    user.click(user.on_picture(0.3, 0.6))
    user.click("button z")
    assert len(user.editor.effects) == 1
    user.click("button y")
    user.click("button s")
    assert vfx.Timeline.load("scene.toml")[1].center == pytest.approx([0.3, 0.6], abs=0.003)
    user.keys("home")
    user.click("button space")
    user.wait_until(lambda: user.editor.frame > 0)
    user.click("button space")
    assert not user.editor.playing
    user.click("button r")
    user.wait_until(lambda: "Wrote in-vfx.mp4" in user.editor.message)
    assert len(shown("in-vfx.mp4")) == 12


def test_ctrl_s_and_ctrl_z_arrive(start):
    user = start("water", "flash start=1")
    user.keys("x", "x", "ctrl+z", "ctrl+shift+z", "ctrl+s")
    assert vfx.Timeline.load("scene.toml") == [vfx.Flash(start="1")]


def test_a_new_wave_shows_and_a_new_flash_does_not_hide_the_picture(start):
    user = start(source=texture(160, 90))
    plain = user.picture().astype(int)[:-30]
    user.keys("right", "right", "right", "a")
    user.type("wav")
    user.keys("enter")
    assert (np.abs(user.picture()[:-30] - plain) > 20).mean() > 0.05
    user.keys("a")
    user.type("fl")
    user.keys("enter")
    assert plain.mean() + 10 < user.picture()[:-30].mean() < 235
    assert [(effect.name, effect.start) for effect in user.editor.effects] == [
        ("shockwave", 0.1),
        ("flash", 0.1),
    ]


def test_the_list_narrows_to_a_shader_beside_the_timeline(start):
    written(
        "Tint.glsl", "vec4 paint(Tint e, vec2 p, vec4 under) { return vec4(0.0, 1.0, 0.0, 1.0); }"
    )
    user = start()
    user.click("button a")
    assert "10" in user.places  # an entry goes by its place in the list
    user.type("tint")
    assert "0" in user.places and "3" not in user.places
    user.keys("enter")
    assert user.editor.effects[0].name == "Tint.glsl"
    assert (user.picture()[50:-30] == (0, 255, 0)).all()


def test_typing_replaces_the_old_value_and_an_error_shows_in_place(start):
    save("Mask.PNG", GREY)
    user = start("shockwave force=0.05")
    user.click("force/label")
    user.keys("enter")
    user.type("1..0@oot")
    user.keys("enter")
    row = user.places["force/label"]
    under_row = Rect(row.x, row.bottom, 320, 40).crop(user.shot()).astype(int)
    assert (under_row[..., 0] - under_row[..., 1] > 60).sum() > 100  # red letters
    assert user.editor.effects[0].force == "0.05"
    user.keys("backspace", "backspace", "backspace")
    user.type("hold mask=Mask.PNG")
    user.keys("enter")
    assert user.editor.effects[0].given == {"force": "1..0@hold", "mask": "Mask.PNG"}


def test_a_click_on_a_slider_changes_nothing_and_a_drag_goes_from_where_it_was(start):
    user = start("flash exposure=4")
    slider = user.places["exposure/slider 0"]
    x, y = slider.right - 20, slider.y + 8
    user.click((x, y))
    assert not user.editor.document.unsaved
    user.drag((x - 10, y), (x - 30, y), (x - 10 - slider.width // 8, y))
    assert user.editor.effects[0].exposure == pytest.approx(4 - 16 / 8, abs=0.11)
    user.keys("z")
    assert not user.editor.document.unsaved


def test_a_colour_comes_from_the_picker_and_a_key_from_the_eyedropper(start):
    screen_and_subject = np.full_like(GREY, (30, 200, 60))
    screen_and_subject[30:60, 60:100] = 200, 100, 50
    user = start("outline color=white width=3", source=screen_and_subject)
    user.click("color/swatch")
    square = user.places["color/picker"]
    user.drag((square.x + 50, square.y + 50), (square.x + 200, square.y - 20))  # past its top right
    user.keys("escape")
    assert user.editor.effects[0].color == "#ff0000"
    user.wheel("color/label", -10)
    user.click("key/color")
    user.click(user.on_picture(0.1, 0.1))
    assert user.editor.effects[0].key == "#1ec83c"
    x, y = user.pixel_of(user.on_picture(58.5 / 160, 0.5))
    assert tuple(user.shot()[y, x]) == (255, 0, 0)


def test_a_key_is_dragged_eased_and_deleted_and_the_effect_stays(start):
    user = start("water start=1 mix=[{t=0,value=0},{t=1,value=1},{t=2,value=0.5}]")

    def keys():
        return [(float(key["t"]), key.get("ease")) for key in user.editor.effects[0].mix]

    user.drag(user.on_strip("keys of mix", 60), user.on_strip("keys of mix", 45))
    assert keys() == [(0, None), (0.5, None), (2, None)]
    user.right_click(user.on_strip("keys of mix", 30))
    user.click("in-quad")
    user.click(user.on_strip("keys of mix", 90))
    user.keys("delete")
    assert keys() == [(0, "in-quad"), (0.5, None)]
    assert user.editor.effects[0].start == "1"
    user.editor.seek(36)
    assert user.editor.selection().values["mix"] == pytest.approx(((6 / 15) ** 2,))


def test_spans_are_moved_and_trimmed_and_effects_reordered_and_muted(start):
    user = start("flash start=1 duration=1 strength=1 color=red", "shake start=3")

    def drag(first, last):
        user.drag(user.on_strip("0/spans", first), user.on_strip("0/spans", last))
        effect = user.editor.effects[0]
        return float(effect.start), float(effect.duration)

    assert drag(45, 60) == (1.5, 1)
    assert drag(75, 90) == (1.5, 1.5)
    assert drag(45, 0) == (0, 3)
    assert (user.picture()[..., 0] == 255).all()
    user.drag("0/name", "1/name")
    user.click("1/eye")
    assert (user.picture() == 100).all()
    user.keys("s")
    saved = vfx.Timeline.load("scene.toml")
    assert [(effect.name, effect.mute) for effect in saved] == [("shake", False), ("flash", True)]


def test_the_ring_is_squashed_as_the_wave_is_and_its_grips_set_both(start):
    user = start("shockwave size=0.4 squash=0.5")
    scale = user.view.placement.scale
    x, y = user.pixel_of(user.on_picture(0.5, 0.5))
    rows, columns = np.nonzero(user.picture()[..., 0] > 170)
    # The grips stand out by 5 pixels, at the top and at the right.
    assert np.ptp(columns) - 5 == pytest.approx(0.8 * scale, abs=3)
    assert np.ptp(rows) - 5 == pytest.approx(0.4 * scale, abs=3)
    user.drag("grip size", (x + 0.2 * scale, y))
    user.drag("grip squash", (x, y - 0.15 * scale))
    wave = user.editor.effects[0]
    assert (wave.size, wave.squash) == pytest.approx((0.2, 0.25), abs=0.02)


def test_shapes_are_dragged_into_a_mask_that_shows_as_a_tint(start):
    user = start("blur")

    def tinted():
        picture = user.picture().astype(int)
        return picture[..., 0] - picture[..., 1] > 50

    user.click("Mask")
    user.click("mask/rect")
    user.drag(user.on_picture(0.4, 0.6), user.on_picture(0.1, 0.2))
    assert tinted().mean() == pytest.approx(0.3 * 0.4, abs=0.01)
    user.click("mask/ellipse")
    user.drag(user.on_picture(0.5, 0.1), user.on_picture(0.8, 0.5), shift=True)
    user.drag("grip mask: corner##1 opposite", user.on_picture(0.9, 0.9))
    assert tinted().mean() == pytest.approx(0.3 * 0.4 + np.pi / 4 * 0.4 * 0.8, abs=0.015)
    user.keys("m")
    assert not tinted().any()


def test_a_clicked_person_is_found_while_the_window_goes_on(start, monkeypatch):
    stand_in(monkeypatch)
    people = Figure(0.25), Figure(0.7, color=BLUE)
    user = start("blur size=0", source=film("in.mkv", [people] * CHUNK))
    plain = user.picture().astype(int)
    user.click("Mask")
    user.click("protect/person")
    user.click(user.on_picture(0.25, 0.5))
    assert user.editor.effects[0].protect.startswith("person(0.25")
    people_found = user.editor.source_people.people
    user.wait_until(
        lambda: not (people_found.missing([range(CHUNK)]) or user.view.people_finder.task)
    )
    changed = np.abs(user.picture() - plain).max(axis=2) > 40
    _, columns = np.nonzero(changed[30:])
    assert columns.mean() / plain.shape[1] == pytest.approx(0.25, abs=0.02)


def test_the_strip_shows_beats_snaps_to_them_and_is_all_that_the_wheel_zooms(start, sound_device):
    beats = np.arange(0.4, 3.5, 0.5)
    song = write_wav("song.wav", make_song({"kick": beats}, 4, backing=0))
    user = start("flash start=0.1", audio=Path(song))
    user.wait_until(lambda: not user.editor.marks.finding)
    axis, ruler = user.view.strip.axis, user.places["ruler"]
    lane = user.shot()[ruler.bottom - 30 : ruler.bottom - 8]
    marked = np.flatnonzero((lane[0] == colors.bgra(colors.ACCENT)[2::-1]).all(axis=1))
    assert axis.frame_at(marked) == pytest.approx(beats * 30, abs=0.1)
    x = round(axis.x_of(42))
    assert count_of(colors.WAVE, lane[:, x + 1 : x + 9]) > 5 * count_of(
        colors.WAVE, lane[:, x - 9 : x - 1]
    )

    user.keys(".", ".")
    assert user.editor.frame == 27
    user.keys("-")
    user.click(user.on_strip("ruler", 56.3))
    assert user.editor.frame == 57
    user.drag(user.on_strip("0/spans", 6), user.on_strip("0/spans", 74.3))
    assert user.editor.effects[0].start == 2.4

    above_strip = np.s_[: ruler.y]
    before = user.shot()
    user.wheel(user.on_strip("ruler", 60), 4)
    assert axis.visible == pytest.approx(120 / 1.3**4)
    assert axis.frame_at(user.places["ruler"].x + user.places["ruler"].width / 2) == pytest.approx(
        60, abs=0.2
    )
    assert np.array_equal(user.shot()[above_strip], before[above_strip])

    user.keys("space")
    user.wait_until(lambda: "no sound device" in user.editor.message)
    user.keys("space", "home", "space")
    user.wait_until(lambda: user.editor.frame > 2)
    assert user.editor.message == ""


def test_space_plays_the_sound_from_the_playhead(start, sound_device):
    sound_device.exists = True
    ramp = np.linspace(0, 1, 4 * 44_100)
    user = start(audio=Path(write_wav("ramp.wav", ramp)))
    user.editor.seek(30)
    user.keys("space")
    stream = until(
        lambda: (
            sound_device.streams and not sound_device.streams[0].stopped and sound_device.streams[0]
        )
    )
    stream.take_block()
    assert stream.samples[512] == pytest.approx([(1 + 512 / 48_000) / 4] * 2, abs=1e-3)
    user.wait_until(lambda: user.editor.frame != 30)
