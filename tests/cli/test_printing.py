"""The progress bar, on a terminal."""

import io
import sys
import time

import pytest

from vfx.cli import printing
from vfx.cli.options import ProgressStyle
from vfx.job.report import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def shows(self, text):
        deadline = time.monotonic() + 10
        while text not in self.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        return text in self.getvalue()


@pytest.fixture
def bar_after(monkeypatch):
    """Gives a terminal, and the block in which its bar shows after so many seconds."""

    def make(seconds):
        terminal = Terminal()
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(sys, "stderr", terminal)
        monkeypatch.setattr(printing, "_BAR_DELAY", seconds)
        return terminal, printing.show_progress(ProgressStyle.bar)

    return make


def test_a_long_job_shows_each_stage_with_its_speed_and_time_left(bar_after):
    terminal, block = bar_after(0)
    with block as on_progress:
        on_progress(Progress(3, 8, 1.0, "people"))
        assert terminal.shows("Finding people")
        on_progress(Progress(40, 50, 2.0))
        assert terminal.shows("40/50")
        assert terminal.shows("frames, 20 a second")
        assert terminal.shows("left")


def test_a_job_that_ends_sooner_prints_no_bar(bar_after):
    terminal, block = bar_after(60)
    with block as on_progress:
        on_progress(Progress(1, 1, 0.1))
    assert terminal.getvalue() == ""
