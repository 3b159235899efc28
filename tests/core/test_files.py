"""Outputs take their names safely, and a path that cannot be used gets a clear error."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from kit import files, load, save, texture

import vfx
from vfx.core.files import free_name

LONG = "n" * 300


@pytest.fixture(autouse=True)
def a_picture(in_an_empty_folder):
    save("in.png", texture(16, 12))


@pytest.fixture(params=["hard links", "no hard links"])
def file_system(request, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse)


def hold_open(monkeypatch, *names):
    """Imitates Windows, which cannot replace a file that a program has open."""
    replace = os.replace

    def refuse(source, target):
        if Path(target).name in names:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)


def take_name_at_the_last_moment(monkeypatch, name):
    """Writes a rival's file after every check, just before vfx gives its own that name."""
    put_in_place = vfx.core.files.put_in_place

    def after_a_rival(finished, final, overwrite):
        if final.name == name:
            final.write_text("rival")
        put_in_place(finished, final, overwrite)

    monkeypatch.setattr(vfx.core.files, "put_in_place", after_a_rival)


def test_a_new_output_leaves_no_other_file(file_system):
    vfx.apply("in.png", "out.png")
    assert files() == ["in.png", "out.png"]
    assert np.array_equal(load("out.png"), load("in.png"))
    assert os.stat("out.png").st_nlink == 1


def test_a_file_that_appears_after_the_last_check_is_not_replaced(file_system, monkeypatch):
    take_name_at_the_last_moment(monkeypatch, "out.png")
    with pytest.raises(vfx.UsageError, match=r"out\.png exists"):
        vfx.apply("in.png", "out.png")
    assert Path("out.png").read_text() == "rival"
    assert files() == ["in.png", "out.png"]


@pytest.mark.parametrize("folder_exists", [False, True])
def test_of_two_jobs_that_write_one_sequence_the_later_is_refused(folder_exists):
    def run_a_rival(_):
        if not Path("frames/1.png").exists():
            vfx.apply("in.png", "frames/%d.png", duration=2, fps=1, size="4x4")

    if folder_exists:
        Path("frames").mkdir()
    with pytest.raises(vfx.UsageError, match="exists"):
        vfx.apply("in.png", "frames/%d.png", duration=3, fps=1, on_progress=run_a_rival)
    assert sorted(os.listdir("frames")) == ["1.png", "2.png"]
    assert load("frames/2.png").shape[:2] == (4, 4)
    assert files() == ["frames", "in.png"]


def test_a_sequence_that_loses_one_name_takes_none(file_system, monkeypatch):
    take_name_at_the_last_moment(monkeypatch, "2.png")
    with pytest.raises(vfx.UsageError, match=r"2\.png exists"):
        vfx.apply("in.png", "%d.png", duration=3, fps=1)
    assert files() == ["2.png", "in.png"]
    assert Path("2.png").read_text() == "rival"


def test_an_output_that_cannot_take_its_name_is_kept_under_a_free_one(file_system, monkeypatch):
    Path("out.png").write_text("old")
    Path("out-2.png").write_text("older")
    hold_open(monkeypatch, "out.png")
    with pytest.raises(vfx.MediaError, match=r"kept as .*out-3\.png"):
        vfx.apply("in.png", "out.png", overwrite=True)
    assert (Path("out.png").read_text(), Path("out-2.png").read_text()) == ("old", "older")
    assert np.array_equal(load("out-3.png"), load("in.png"))
    assert len(files()) == 4


def test_held_pictures_do_not_cost_the_rest_of_a_sequence(monkeypatch):
    vfx.apply("in.png", "%d.png", duration=3, fps=1, size="4x4")
    hold_open(monkeypatch, "1.png", "2.png")
    with pytest.raises(vfx.MediaError, match=r"kept as 1-2\.png.*1 more"):
        vfx.apply("in.png", "%d.png", duration=3, fps=1, overwrite=True)
    widths = {name: load(name).shape[1] for name in files() if name != "in.png"}
    assert widths == {"1.png": 4, "2.png": 4, "1-2.png": 16, "2-2.png": 16, "3.png": 16}


def test_the_longest_name_can_be_written_and_has_a_free_neighbour():
    name = "n" * 251 + ".png"
    vfx.apply("in.png", name)
    assert free_name(Path(name)).name == "n" * 249 + "-2.png"


@pytest.mark.parametrize("name", [f"{LONG}.png", f"{LONG}%04d.png", f"{LONG}/%04d.png"], ids=len)
def test_a_name_that_is_too_long_is_named_as_such(name):
    for source, output in ((name, "out.gif"), ("in.png", name)):
        with pytest.raises(vfx.UsageError, match=r"too long|No files match"):
            vfx.apply(source, output, duration=1)
    assert files() == ["in.png"]


@pytest.mark.parametrize(
    ("call", "source", "mask"),
    [
        ("stat", "locked.png", "in.png"),
        ("stat", "in.png", "locked.png"),
        ("open", "locked.png", "in.png"),
        ("open", "in.png", "locked.png"),
        ("stat", "locked/%d.png", "in.png"),
        ("listdir", "locked/%d.png", "in.png"),
    ],
)
def test_what_may_not_be_read_is_named(monkeypatch, call, source, mask):
    """The refusal is imitated, since the system refuses nothing to root."""
    owner = Path if call == "open" else os
    allowed = getattr(owner, call)

    def refuse(path, *arguments, **options):
        if os.path.basename(str(path)).startswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return allowed(path, *arguments, **options)

    save("locked.png", texture(16, 12))
    Path("locked").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(owner, call, refuse)
        with pytest.raises(vfx.VfxError, match=r"locked.*Permission denied"):
            vfx.apply(source, "out.png", vfx.Flash(mask=mask))
