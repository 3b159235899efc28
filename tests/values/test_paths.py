"""Files on another drive, to which Windows has no relative path."""

import ntpath
import os
import tomllib
from pathlib import Path

import pytest
from kit import render, texture, written

import vfx
from vfx.values.tracks import Track


@pytest.fixture(autouse=True)
def drive_d(monkeypatch):
    """The folder D stands for drive D:, under Windows's own rule, and all else is on C:."""
    Path("D").mkdir()
    drive = Path("D").resolve()
    posix_relpath = os.path.relpath

    def on_windows(path):
        full = Path(os.path.abspath(path))
        return f"{'D' if full.is_relative_to(drive) else 'C'}:{full}"

    def relpath(path, start=os.curdir):
        ntpath.relpath(on_windows(path), on_windows(start))
        return posix_relpath(path, start)

    monkeypatch.setattr(os.path, "relpath", relpath)
    return drive


def saved_effect(path):
    return tomllib.loads(Path(path).read_text())["effect"][0]


def test_a_timeline_saved_to_another_drive_names_its_files_in_full():
    vfx.Timeline("distort map=bumps.png mask=D/mask.png").save("D/scene.toml")
    saved = saved_effect("D/scene.toml")
    assert (saved["map"], saved["mask"]) == (Path("bumps.png").resolve().as_posix(), "mask.png")


def test_a_track_on_another_drive_is_saved_by_its_full_path(drive_d):
    track = Track([0.0], {"x": [0.5], "y": [0.5]}, drive_d / "ball.csv")
    vfx.Timeline([vfx.Shockwave(center=track)]).save("scene.toml")
    assert saved_effect("scene.toml")["center"] == (drive_d / "ball.csv").as_posix()


def test_a_shader_on_another_drive_finds_its_includes():
    written("D/grey.glsl", "const float GREY = 0.2;")
    code = '#include "grey.glsl"\nvoid mainImage(out vec4 o, vec2 at) { o = vec4(GREY); }'
    assert (render(written("D/a.glsl", code), texture(8, 4)) == 51).all()
