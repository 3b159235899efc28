import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest
from preview.driving import SCREEN_SIZE, Screen
from preview.sound_device import ServerThread, SoundDevice


@pytest.fixture(autouse=True)
def sound_device(monkeypatch):
    """No test is ever heard. There is no device until a test says that it `exists`."""
    device = SoundDevice()
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    pipes = SimpleNamespace(Popen=ServerThread, PIPE=None, DEVNULL=None)
    monkeypatch.setattr("vfx.preview.model.speaker.subprocess", pipes)
    return device


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screen")
    size = "{}x{}x24".format(*SCREEN_SIZE)
    command = shlex.split(f"Xvfb -displayfd 1 -screen 0 {size} -nolisten tcp -noreset -nocursor")
    with subprocess.Popen(
        [*command, "-fbdir", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        yield Screen(f":{int(server.stdout.readline())}", folder / "Xvfb_screen0")
        server.terminate()
