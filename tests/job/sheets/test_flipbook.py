"""Frames in time, read from a sheet and written to one."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from kit import clip, files, load, render, run, save, shown, times, written
from sheets import grid, read_json, same, sprite, unpacked

import vfx
from vfx.job.batch import tasks
from vfx.job.batch.recipes import make_recipe

SPRITES = [sprite(seed=seed) for seed in range(5)]
FLASH = "flash duration=0.5"


def test_each_cell_is_its_frame_and_the_json_is_aseprites(path):
    options = {"duration": "5f", "fps": 30, "flipbook": 3, "spacing": 2, "margin": 1}
    vfx.apply(save("in.png", SPRITES[0]), "out.png", FLASH, **options)
    frames = [render(FLASH, SPRITES[0], number / 30) for number in range(5)]
    assert same(load("out.png"), grid(frames, 3, spacing=2, margin=1))
    document = read_json()
    assert list(unpacked()) == ["0", "1", "2", "3", "4"]
    assert all(map(same, unpacked().values(), frames))
    assert [entry["duration"] for entry in document["frames"].values()] == [33, 34, 33, 33, 34]
    meta = document["meta"]
    assert (meta["image"], meta["size"]) == ("out.png", {"w": 42, "h": 24})
    assert meta["frameTags"] == [{"name": "out", "from": 0, "to": 4, "direction": "forward"}]


def test_a_videos_cells_are_its_pictures_and_spare_cells_are_clear():
    clip("in.mp4", size="32x16", seconds=0.3)
    vfx.apply("in.mp4", "out.png", flipbook=2)
    vfx.apply("in.mp4", "%d.png")
    pictures = [load(f"{number}.png", "RGBA") for number in (1, 2, 3)]
    assert same(load("out.png"), grid(pictures, 2))


def test_a_pipe_is_baked_though_its_length_is_not_known():
    clip("in.y4m", size="32x16", seconds=0.3)
    with open("in.y4m") as stream:
        assert run("apply", "-", "out.png", "--flipbook", 2, stdin=stream).returncode == 0
    assert list(unpacked()) == ["0", "1", "2"]


def test_cells_play_at_the_rate_without_those_that_fill_the_last_row():
    vfx.apply(save("in.png", grid(SPRITES, 3)), "out.apng", cells="3x2", animate=True, fps=4)
    assert times("out.apng") == pytest.approx(np.arange(5) / 4)
    assert all(map(same, shown("out.apng", "rgba"), SPRITES))


@pytest.mark.parametrize(("duration", "count"), [(0.7, 7), (0.25, 3), ("200%", 10), ("6f", 6)])
def test_cells_repeat_for_a_duration(duration, count):
    options = {"cells": "5x1", "animate": True, "duration": duration, "flipbook": count}
    vfx.apply(save("in.png", grid(SPRITES, 5)), "out.png", **options)
    assert same(load("out.png"), grid((SPRITES * 2)[:count], count))


def test_a_still_output_gets_each_frame_back_in_its_own_cell():
    save("in.png", grid(SPRITES, 3, spacing=1))
    vfx.apply("in.png", "out.png", FLASH, cells="12x10px", spacing=1, animate=True)
    frames = [render(FLASH, each, number / 10) for number, each in enumerate(SPRITES)]
    assert same(load("out.png"), grid(frames, 3, spacing=1))
    assert files() == ["in.png", "out.png"]


def test_an_opaque_sheet_gains_the_transparency_that_its_frames_get():
    save("in.png", grid(SPRITES[:2], 2)[..., :3])
    vfx.apply("in.png", "out.png", "dissolve start=1f amount=1", cells="2x1", animate=True)
    alpha = load("out.png")[..., 3]
    assert alpha[:, :12].all() and not alpha[:, 12:].any()


def test_ping_pong_goes_into_the_sheet():
    save("in.png", grid(SPRITES[:3], 3))
    vfx.apply("in.png", "out.png", cells="3x1", animate=True, ping_pong=True, flipbook=4)
    assert same(load("out.png"), grid([*SPRITES[:3], SPRITES[1]], 4))


def test_json_that_is_in_the_way_stops_the_job():
    written("out.json", "mine")
    with pytest.raises(vfx.UsageError, match=r"out\.json exists"):
        vfx.generate("out.png", [], size="8x8", duration=1, flipbook=5)
    assert files() == ["out.json"] and Path("out.json").read_text() == "mine"


def test_a_failure_leaves_neither_file():
    failing = patch("vfx.media.image.writing.encode_picture", side_effect=OSError("full"))
    with failing, pytest.raises(vfx.MediaError):
        vfx.generate("out.png", [], size="8x8", duration=1, flipbook=5)
    assert files() == []


def test_a_batch_replaces_its_own_json_but_not_one_that_was_edited():
    def run_job():
        options = {"duration": "2f", "flipbook": 2}
        paths = Path(save("in.png", SPRITES[0])), Path("out.png"), Path("staged")
        job = tasks.FileJob(*paths, make_recipe([], options).pickled_effects, options, None)
        [result] = tasks.render([job])
        if isinstance(result, vfx.Report):
            job.staged.replace(job.output)
        return result

    assert isinstance(run_job(), vfx.Report) and isinstance(run_job(), vfx.Report)
    written("out.json", "mine")
    assert "out.json exists" in run_job().reason


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("out.mp4", {"flipbook": 2, "duration": 1}, "one picture"),
        ("out.png", {"flipbook": 2}, "--duration"),
        ("out.png", {"flipbook": 2, "cells": "5x1"}, "Add --animate"),
        ("out.png", {"flipbook": 1, "duration": 100}, "a sheet of 60x25000"),
        ("out.png", {"cells": "5x1", "animate": True, "to": 0.2}, "Add --flipbook"),
        ("out.png", {"cells": "5x1", "animate": True, "duration": 1}, "Add --flipbook"),
        ("out.gif", {"cells": "5x1", "animate": True, "duration": 10**6}, "frames in --duration"),
        ("out.png", {"cells": "5x1", "animate": True, "flipbook": 2, "spacing": 2}, "use --pad"),
    ],
)
def test_what_cannot_be_a_sheet_of_frames_is_refused(output, options, message):
    with pytest.raises(vfx.UsageError, match=message):
        vfx.apply(save("in.png", grid(SPRITES, 5)), output, **options)
