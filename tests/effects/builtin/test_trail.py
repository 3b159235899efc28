"""Echoes of a square that slides right by its own width on each frame."""

import numpy as np
import pytest
from figures import Figure, stand_in
from figures import film as film_of_people
from films import HEIGHT, SIDE, WIDTH, applied, film, frames_of, pan, square_at
from kit import raw, shown, split_420, texture, times, written

import vfx

SLIDE = [square_at(SIDE * n, background=40) for n in range(12)]
ON_TRACK = f"track=square.csv mask=rect(track.x,20px,{SIDE}px,{SIDE}px) filter=nearest"


@pytest.fixture(autouse=True)
def track(in_an_empty_folder):
    written("square.csv", f"time,x,y\n0,0,0\n1.2,{12 * SIDE}px,0\n")


def opacities(frame):
    """How much white shows at each of the square's places."""
    return (frame[HEIGHT // 2, SIDE // 2 :: SIDE, 0] - 40) / 215


@pytest.mark.parametrize(
    "subject", ["", ON_TRACK, "mask=matte.mkv"], ids=["bare", "track", "matte"]
)
@pytest.mark.parametrize("decay", [0, 2])
def test_echoes_fade_with_their_age(subject, decay):
    film([square_at(SIDE * n) for n in range(12)], "matte.mkv")
    result = applied(f"trail length=0.5 strength=0.8 decay={decay} {subject}", film(SLIDE))
    ages = np.array([4, 3, 2, 1]) / 5
    expected = [0] * 5 + [*(0.8 * (1 - ages) ** decay), 1, 0, 0]
    assert opacities(result[9]) == pytest.approx(expected, abs=0.01)
    assert np.array_equal(result[:, :16], np.array(SLIDE)[:, :16])


def test_a_long_trail_has_no_more_echoes_and_they_stay_put():
    result = applied(f"trail length=1 echoes=4 decay=0 {ON_TRACK}", film(SLIDE))
    assert np.flatnonzero(opacities(result[10])).tolist() == [3, 6, 9, 10]
    assert np.flatnonzero(opacities(result[11])).tolist() == [3, 6, 9, 11]


def test_at_a_variable_rate_length_is_a_time():
    when = times(film(SLIDE, variable=True))
    result = applied("trail length=0.33 decay=0")
    for frame in (4, 11):
        found = when[np.flatnonzero(opacities(result[frame]) > 0.5)]
        assert len(found) > 2 and 0.2 < when[frame] - found[0] < 0.33


def test_a_track_and_a_person_each_have_defaults_of_their_own():
    effects = vfx.Timeline(["trail", f"trail {ON_TRACK}", "trail mask=person echoes=3"])
    found = [(each.parsed.echoes, float(each.parsed.length.amount)) for each in effects]
    assert found == [(6, 0.6), (12, 0.4), (3, 0.8)]
    tint = effects[2].parsed.color
    assert tint != effects[0].parsed.color == effects[2].replace(color="clear").parsed.color


def test_color_tints_only_the_echoes():
    row = applied(f"trail color=red strength=1 decay=0 {ON_TRACK}", film(SLIDE))[3, HEIGHT // 2]
    assert row[[20, 28, 36]].tolist() == [[255, 0, 0], [255] * 3, [40] * 3]


def test_protect_keeps_echoes_off_every_sample_of_its_region():
    film(SLIDE, stored="yuv420p")
    applied("trail length=1 color=red protect=rect(0,0,25px,1)")
    before, after = (split_420(raw(name), WIDTH, HEIGHT) for name in ("in.mkv", "out.mkv"))
    for old, new, edge in zip(before, after, (25, 13, 13), strict=True):
        assert np.array_equal(old[..., :edge], new[..., :edge])
        assert not np.array_equal(old, new)


def test_a_mask_that_holds_still_keeps_to_what_moves_inside_it():
    result = applied("trail length=1 echoes=12 decay=0 mask=rect(0.25,0,0.25,1)", film(SLIDE))
    assert np.flatnonzero(opacities(result[8])).tolist() == [3, 4, 5, 8]


@pytest.mark.parametrize(
    "frames", [pan([0] * 8), pan(range(0, 16, 2))], ids=["still scene", "moving camera"]
)
def test_where_nothing_moves_in_the_scene_there_is_next_to_no_trail(frames):
    assert np.abs(applied("trail", film(frames)) - frames).mean() < 0.1


def test_a_frozen_picture_keeps_its_trail():
    result = applied(["trail", "freeze start=5f duration=4f"], film(SLIDE))
    assert np.array_equal(result[8], result[5]) and opacities(result[8])[4] > 0.5


def test_a_sprite_leaves_see_through_echoes_behind_itself():
    film(
        [
            np.dstack([square_at(4 * n, color=(50 * n, 0, 0)), square_at(4 * n)[..., 0]])
            for n in range(3)
        ]
    )
    row = applied("trail length=0.4 strength=0.6 decay=0", format="rgba")[2, HEIGHT // 2]
    assert row[[1, 5, 9]].tolist() == [[0, 0, 0, 153], [36, 0, 0, 214], [100, 0, 0, 255]]
    assert row[20, 3] == 0


def test_a_person_leaves_after_images_and_stays_as_they_are(monkeypatch):
    stand_in(monkeypatch)
    walk = [Figure(0.2 + 0.06 * n) for n in range(6)]
    film_of_people("in.mkv", [[figure] for figure in walk])
    vfx.apply("in.mkv", "out.mkv", "trail mask=person length=0.4 color=lime", quality="lossless")
    is_changed = np.abs(shown("out.mkv")[5].astype(int) - shown("in.mkv")[5]).max(axis=2) > 20
    behind = np.any([figure.covers() for figure in walk[2:5]], axis=0) & ~walk[5].covers()
    assert (is_changed & behind).sum() / (is_changed | behind).sum() > 0.8


def test_a_large_frames_echoes_are_in_place_and_the_rest_is_exact():
    frames = np.tile(texture(40, 40, 1)[..., 0] // 8, (3, 25, 25))
    for n, frame in enumerate(frames):
        frame[400:500, 200 * n : 200 * n + 100] = 255
    vfx.apply(film(frames), "out.mkv", "trail length=0.4 strength=1 decay=0", quality="lossless")
    last = frames_of("out.mkv")[2]
    assert last[425:475, 225:275].min() == 255
    last = last[..., 0].copy()
    last[375:525, :325] = frames[2, 375:525, :325]
    assert np.array_equal(last, frames[2])


@pytest.mark.parametrize("length", ["0", "10.5", "-1"])
def test_a_length_past_the_limit_is_refused(length):
    with pytest.raises(vfx.TimelineError, match=r"\(trail\): length: .* limit of 10 s"):
        vfx.apply(film(SLIDE[:2]), "out.mkv", f"trail length={length}")
