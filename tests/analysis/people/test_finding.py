"""Finding, following and matting people, with stand-in networks and known mattes."""

from pathlib import Path

import numpy as np
import pytest
from figures import BLUE, CHUNK, GREEN, Figure, StandIn, drawn, film, iou, stand_in
from kit import texture

from vfx.analysis.people import networks, store
from vfx.analysis.people.edges import mattes
from vfx.analysis.people.following import Follower
from vfx.analysis.people.people import People
from vfx.analysis.people.pictures import Crop, UprightFrame
from vfx.analysis.people.tracking import shots
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.media import open_source
from vfx.media.convert import Converter

ASPECT = 16 / 9


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    stand_in(monkeypatch)


def people_in(frames=None, name="in.mkv"):
    return People(open_source(Path(film(name, frames) if frames else name), Diagnostics()))


def found(people, sightings):
    return people.matte(sightings).planes[0] > 127


def picture_of(pixels):
    return UprightFrame.of(Frame.of(pixels), Converter())


def test_everyone_is_found_however_small_and_a_pet_is_not():
    tall, small = Figure(0.2, height=0.8), Figure(0.85, 0.7, height=0.33, color=BLUE)
    people = people_in([[tall, small, Figure(0.55, color=GREEN)]] * 4)
    for frame in range(4):
        assert len(people.on(frame)) == 2
        for sighting, figure in zip(people.on(frame), (tall, small), strict=True):
            assert iou(found(people, [sighting]), figure.covers()) > 0.85


def test_someone_is_found_from_the_frame_where_they_come_to_the_one_where_they_go():
    people = people_in([[Figure(0.4 + 0.01 * n)] if 3 <= n < 15 else [] for n in range(18)])
    assert [len(people.on(frame)) for frame in range(18)] == [0] * 3 + [1] * 12 + [0] * 3


def test_a_follower_keeps_to_one_of_two_who_cross():
    walk = np.linspace(0.25, 0.75, 18)
    frames = [[Figure(x), Figure(1 - x, height=0.7, color=BLUE)] for x in walk]
    people = people_in(frames)
    for point, which in (((0.25 * ASPECT, 0.5), 0), ((0.75 * ASPECT, 0.5), 1), (None, 1)):
        follower = Follower(people, 0, point)
        for frame in (0, 4, 13, 17):
            matte = found(people, [follower.sighting(frame)])
            assert iou(matte, frames[frame][which].covers()) > 0.85


def test_someone_who_comes_back_is_known_again_and_a_stranger_is_not_taken_for_them():
    frames = [[Figure(0.3)]] * 5 + [[Figure(0.3, color=BLUE)]] * 7 + [[Figure(0.8)]] * 5
    people = people_in(frames)
    chosen, largest = Follower(people, 0, (0.3 * ASPECT, 0.5)), Follower(people, 0, None)
    assert [bool(chosen.sighting(n)) for n in range(17)] == [True] * 5 + [False] * 7 + [True] * 5
    assert all(largest.sighting(n) for n in range(17))


def test_a_point_with_nobody_near_it_picks_nobody():
    assert Follower(people_in([[Figure(0.2)]] * 4), 0, (1.5, 0.5)).sighting(3) is None


def test_a_body_point_is_steady_at_rest_and_does_not_lag_a_sudden_move():
    people = people_in([[Figure(0.5)]] * 4)
    seen = people.on(0)[0]
    random = np.random.default_rng(1)
    truth = np.r_[np.zeros(20), 0.08 * np.arange(1, 4), np.full(20, 0.24)]
    noisy = truth + random.normal(0, 0.002, len(truth))
    people.count, people.steadying_frames = len(truth), 4
    people.on = lambda frame: [seen._replace(points=seen.points + np.array([noisy[frame], 0, 0]))]
    track = Follower(people, 0, None).track("left_hand")
    error = np.array(track.columns["x"]) * ASPECT - seen.points[3, 0] - truth
    assert np.std(np.diff(error[:18])) < np.std(np.diff(noisy[:18])) / 3
    assert np.abs(error).max() < 0.005
    assert seen.points[3, :2] == pytest.approx((ASPECT / 2 + 0.06, 0.5), abs=0.01)


def test_a_matte_does_not_depend_on_where_analysis_began():
    frames = [[Figure(0.3 + 0.02 * n)] for n in range(3 * CHUNK)]
    whole, late = people_in(frames, "a.mkv"), people_in(frames, "b.mkv")
    whole.prepare([range(len(frames))])
    for frame in (2 * CHUNK, CHUNK + 1):
        assert [each.png for each in late.on(frame)] == [each.png for each in whole.on(frame)] != []
    assert late.missing([range(len(frames))]) == [0]


def test_results_are_cached_until_the_file_changes_or_the_cache_is_damaged(monkeypatch):
    first = people_in([[Figure(0.3)]] * 4)
    png = first.on(0)[0].png
    with monkeypatch.context() as patch:
        patch.setattr(StandIn, "pose", None)
        assert people_in().on(0)[0].png == png
    [saved] = first._store._paths(0)
    saved.write_bytes(saved.read_bytes()[:200])
    assert people_in().on(0)[0].png == png
    assert people_in([[Figure(0.7)]] * 4).on(0)[0].corner[0] > 80


def test_a_cache_that_cannot_be_written_is_no_failure(monkeypatch):
    Path("file").touch()
    monkeypatch.setattr(store, "cache_folder", lambda: Path("file/cache"))
    assert len(people_in([[Figure(0.3)]] * 4).on(3)) == 1


def test_the_cache_forgets_other_sources_once_it_is_full(monkeypatch):
    monkeypatch.setattr(store, "cache_folder", lambda: Path("cache"))
    monkeypatch.setattr(store, "_MOST_BYTES", 100)
    for name in ("a.mkv", "b.mkv"):
        people_in([[Figure(0.3)]] * 4, name).on(0)
    assert people_in(name="a.mkv").missing([range(4)]) == [0]
    assert people_in(name="b.mkv").missing([range(4)]) == []


def restless_poses(figure, count):
    """Poses of a figure that stands still, whose masks each miss it by about a pixel."""
    random = np.random.default_rng(0)
    picture = picture_of(drawn([figure]))
    crop = Crop(figure.x * ASPECT, figure.y, 1.25 * figure.height)
    pose = StandIn({}).pose(picture.cropped(crop, 256), crop)
    shifts = [np.c_[np.zeros((3, 2)), [*random.normal(0, 0.012, 2), 0]] for _ in range(count)]
    return {n: pose._replace(grid=pose.grid + shifts[n]) for n in range(count)}, picture


def test_the_edge_of_someone_at_rest_does_not_boil():
    poses, picture = restless_poses(Figure(0.5), 12)

    def flips(tracklets):
        frames = np.zeros((12, 90, 160), bool)
        for tracklet in tracklets:
            for n, (left, top, levels) in mattes(tracklet, [picture] * 12, (160, 90), lambda: None):
                frames[n, top : top + len(levels), left : left + levels.shape[1]] = levels > 127
        return np.count_nonzero(frames[1:] != frames[:-1])

    assert flips([poses]) < flips([{n: pose} for n, pose in poses.items()]) / 4


def test_an_enlarged_edge_is_smooth_and_about_two_pixels_soft():
    poses, picture = restless_poses(Figure(0.5), 1)
    [(_, patch)] = mattes(poses, [picture], (1280, 720), lambda: None)
    middle = patch.levels[len(patch.levels) // 3 : -len(patch.levels) // 3] / 255
    left_edge = (1 - middle[:, : middle.shape[1] // 2]).sum(axis=1)
    assert np.abs(np.diff(left_edge, 2)).max() < 1  # a step would be 8 pixels
    assert 1 <= np.count_nonzero((middle > 0.02) & (middle < 0.98)) / len(middle) / 2 <= 3


def test_a_cut_divides_shots_and_a_pan_does_not():
    wide = texture(400, 90, blur=12)
    frames = [wide[:, at : at + 160].copy() for at in (0, 4, 8, 220, 224)]
    assert shots(list(map(picture_of, frames))) == [range(3), range(3, 5)]


def test_the_networks_outputs_are_placed_in_the_picture(monkeypatch):
    monkeypatch.setattr(networks, "_load", lambda path, cores: path)
    files = {name: name for name in (networks.DETECTOR, networks.POSE_MODEL, networks.SELFIE_MODEL)}
    boxes, logits = np.zeros((2254, 12)), np.full((2254, 1), -9.0)
    row = 2 * 28 * 28 + 2 * (14 * 3 + 10)  # the 14 x 14 layer's cell at row 3, column 10
    boxes[row], logits[row] = (0, 0, 20, 20, 0, 56, 0, -14, 0, 0, 0, 0), 2
    numbers = np.zeros((39, 5))
    numbers[0, :2], numbers[33, :2], numbers[34, :2] = (128, 0), (128, 128), (128, 64)
    outputs = {
        networks.DETECTOR: [boxes, logits],
        networks.POSE_MODEL: [numbers.ravel(), np.ones(1), np.zeros((256, 256, 1))],
    }
    monkeypatch.setattr(networks, "_run", lambda network, image: outputs[network])
    real = networks.Networks(files)
    [detection] = real.detect(picture_of(drawn([])), Crop(1, 0.5, 1))
    assert detection.face == pytest.approx((1.25, 0.25))
    assert detection.crop == pytest.approx((1.25, 0.5, 2.5 * 70 / 224, 0))
    lying = Crop(1, 0.5, 0.8, np.pi / 2)  # with its head to the right
    pose = real.pose(np.zeros((256, 256, 3), np.uint8), lying)
    assert pose.landmarks[0, :2] == pytest.approx((1.4, 0.5))
    assert pose.next_crop == pytest.approx((1, 0.5, 0.5, np.pi / 2))
