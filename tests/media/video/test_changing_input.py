"""An input that changes during a run gives an error, and no output."""

import os
from pathlib import Path

import pytest
from kit import clip, files

import vfx
from vfx.job.run.pieces import SplitJob
from vfx.media.splice import joining
from vfx.media.video.reading import VideoSource


def cut_short(name):
    os.truncate(name, os.path.getsize(name) // 2)


def rewrite(name):
    Path(name).write_bytes(bytes(os.path.getsize(name) + 1))


def change_before(monkeypatch, owner, method, change, name):
    real = getattr(owner, method)

    def changed_first(*arguments):
        monkeypatch.setattr(owner, method, real)
        change(name)
        return real(*arguments)

    monkeypatch.setattr(owner, method, changed_first)


@pytest.mark.parametrize("change", [cut_short, rewrite, os.remove])
@pytest.mark.parametrize(
    ("owner", "method", "output", "smart"),
    [
        (VideoSource, "_like_the_first", "out.mp4", False),
        (VideoSource, "_frames_from", "out.gif", False),
        (SplitJob, "render", "out.mp4", True),
        (joining.Splice, "_timed_packets", "out.mp4", True),
    ],
)
def test_a_changed_input_stops_the_job(monkeypatch, change, owner, method, output, smart):
    clip("in.mkv", "-g 5 -sc_threshold 0")
    change_before(monkeypatch, owner, method, change, "in.mkv")
    with pytest.raises(vfx.MediaError, match=r"in\.mkv (changed|was removed) while"):
        vfx.apply("in.mkv", output, "flash duration=1f", smart=smart, salvage=True)
    assert set(files()) <= {"in.mkv"}


def test_pieces_of_another_version_of_the_input_are_not_joined(monkeypatch):
    # A cluster's join opens the input anew, so only the pieces know what they were made from.
    monkeypatch.setattr(joining, "source_version", lambda source: "a later version")
    with pytest.raises(vfx.MediaError, match="changed while"):
        vfx.apply(clip("in.mp4", "-g 5"), "out.mp4", "flash duration=1f", smart=True)
    assert files() == ["in.mp4"]
