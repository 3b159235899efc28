"""Times `vfx preview` from outside, by its pixels on a virtual screen: python bench/preview.py CLIP

It needs Xvfb, xdotool and, for a sound device that nobody hears, PulseAudio with its ALSA plug-in.
The clip should have sound, and a picture that changes on every frame.
"""

import ctypes
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil

WIDTH, HEIGHT = 1400, 800
EFFECTS = ["-e", "shockwave every=1", "-e", "water"]
PICTURE = np.s_[60:470:8, 60:860:8]  # some of its pixels, clear of any notice
WATER = np.s_[440:460:4, 60:860:4]
PLAY_BUTTON = np.s_[6:28, 8:120]
FORCE_SLIDER = (1140, 156)
RULER = (140, 1240, 516)  # left, right and y


def started(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))
    stack.callback(process.terminate)
    return process


class Screen:
    """A virtual screen. The mouse is moved from this process, as starting another takes time."""

    def __init__(self, stack, folder):
        command = (
            f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset -nocursor"
        )
        server = started(stack, [*command.split(), "-fbdir", folder], stdout=subprocess.PIPE)
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        pixels = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")[-4 * WIDTH * HEIGHT :]
        self.pixels = np.asarray(pixels).view(np.uint32).reshape(HEIGHT, WIDTH)
        self._xdo = ctypes.CDLL("libxdo.so.3")
        self._xdo.xdo_new.restype = ctypes.c_void_p
        self._hands = ctypes.c_void_p(self._xdo.xdo_new(None))
        stack.callback(self._xdo.xdo_free, self._hands)

    def move(self, x, y):
        self._xdo.xdo_move_mouse(self._hands, x, y, 0)

    def button(self, is_down):
        (self._xdo.xdo_mouse_down if is_down else self._xdo.xdo_mouse_up)(self._hands, None, 1)

    def click(self, x, y):
        self.move(x, y)
        self.button(True)
        self.button(False)

    def key(self, name):
        self._xdo.xdo_send_keysequence_window(self._hands, None, name.encode(), 0)

    def changes(self, seconds):
        """Return when new pictures came, in seconds from now."""
        began, times, last = time.perf_counter(), [], self.pixels[PICTURE].copy()
        while (elapsed := time.perf_counter() - began) < seconds:
            if not np.array_equal(now := self.pixels[PICTURE].copy(), last):
                if times and elapsed - times[-1] < 0.005:  # one picture, caught half painted
                    times.pop()
                times.append(elapsed)
                last = now
            time.sleep(0.002)
        return times


def start_sound_device(stack, folder):
    os.environ |= {"PULSE_SERVER": f"unix:{folder}/socket", "ALSA_CONFIG_PATH": f"{folder}/alsa"}
    (folder / "alsa").write_text("pcm.default { type pulse }\nctl.default { type pulse }\n")
    modules = [
        "module-null-sink norewinds=1",
        f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1",
    ]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={each}" for each in modules)]
    started(stack, command, env=os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)})
    time.sleep(1)


def is_sounding():
    return bool(
        subprocess.run(["pactl", "list", "short", "sink-inputs"], capture_output=True).stdout
    )


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


class Usage:
    """What the preview's processes use. Memory is the sum of the peaks of those alive at once."""

    def __init__(self, process):
        self._process = psutil.Process(process.pid)
        self.peak = 0

    def look(self):
        """Take note of the memory, and return how many processes there are."""
        family = self._family()
        with suppress(OSError, IndexError):  # one of them has just ended
            self.peak = max(self.peak, sum(map(peak_megabytes, family)))
        return len(family)

    def cpu_seconds(self):
        return sum(sum(each.cpu_times()[:4]) for each in self._family())

    def _family(self):
        return [self._process, *self._process.children()]


def launch(stack, screen, clip, folder):
    """Return the preview's process, and the seconds until its picture, effects and controls show."""
    while screen.pixels.any():
        time.sleep(0.1)
    command = [Path(sys.executable).with_name("vfx"), "preview", clip, *EFFECTS]
    began = time.perf_counter()
    process = started(stack, [*command, "--timeline", folder / "scene.toml"])

    def seconds_until(condition):
        while not condition():
            assert process.poll() is None, "the preview failed"
            time.sleep(0.005)
        return time.perf_counter() - began

    def is_drawn(part):
        return np.count_nonzero(np.diff(screen.pixels[part])) > 300

    picture = seconds_until(lambda: is_drawn(WATER))
    source = screen.pixels[WATER].copy()
    # If the source came and went unseen, the effects count as coming with the controls.
    effects = seconds_until(lambda: (screen.pixels[WATER] != source).any() or is_drawn(PLAY_BUTTON))
    return process, (picture, effects, seconds_until(lambda: is_drawn(PLAY_BUTTON)))


def report(name, screen, actions, patience):
    """Time each action until the last change that it makes to the picture."""
    times = []
    for action in actions:
        action()
        times.append(1000 * max(screen.changes(patience), default=float("inf")))
    print(f"  {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def time_playing(screen, usage):
    subprocess.run(
        ["xdotool", "search", "--onlyvisible", "--name", "^vfx", "windowfocus"], check=True
    )
    screen.key("space")
    while len(screen.changes(1)) < 10:  # a shader is being compiled
        usage.look()
    cpu_before = usage.cpu_seconds()
    count = len(screen.changes(5))
    cpu = 1000 * (usage.cpu_seconds() - cpu_before) / count
    sound = "with sound" if is_sounding() else "WITHOUT sound"
    print(f"  playing {sound}: {count / 5:.1f} frames a second, {cpu:.0f} CPU ms each")
    while usage.look() > 3:  # beside the preview, its window and its speaker, beats are being found
        time.sleep(0.1)
    screen.key("space")


def time_editing(screen):
    for key in ["Home", *["Page_Down"] * 6, *["Right"] * 10]:
        screen.key(key)
    time.sleep(1)
    x, y = FORCE_SLIDER
    screen.move(x, y)
    screen.button(True)
    time.sleep(0.3)
    report("a slider", screen, [partial(screen.move, x + 4 * n, y) for n in range(1, 21)], 0.2)
    screen.button(False)
    time.sleep(0.5)
    report("a step back", screen, [partial(screen.key, "Left")] * 40, 0.2)
    left, right, y = RULER
    places = random.Random(0).sample(range(left, right), 10)
    report("a jump", screen, [partial(screen.click, x, y) for x in places], 0.8)


def measure(stack, clip, folder):
    os.environ["XDG_CACHE_HOME"] = str(folder)
    screen = Screen(stack, folder)
    start_sound_device(stack, folder)
    for title, launches in (("the very first time, with no shader cached", 1), ("after that", 5)):
        print(f"{title}:")
        waits = []
        with ExitStack() as running:
            for _ in range(launches):
                running.close()
                shutil.rmtree(folder / "vfx", ignore_errors=True)  # so the beats have to be found
                process, seconds = launch(running, screen, clip, folder)
                waits.append(seconds)
            stages = "{:.2f} s; with its effects {:.2f} s; with the controls {:.2f} s"
            print("  first picture:", stages.format(*np.median(waits, axis=0)))
            usage = Usage(process)
            time_playing(screen, usage)
            time_editing(screen)
            usage.look()
            print(f"  memory, of all its processes: {usage.peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        measure(stack, sys.argv[1], Path(name))
