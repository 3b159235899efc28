import json
import os
import resource
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from kit import RING, ROOT, VFX, clip, files, load, run, run_in_process, save, texture

import vfx
from vfx.cli.app import COMMANDS
from vfx.cli.options import JOB_OPTIONS
from vfx.effects import BUILT_IN
from vfx.job.options import Options, OutputOptions, Settings


def test_the_command_gives_the_apis_pixels_with_the_timeline_first():
    Path("a.toml").write_text('[[effect]]\ntype = "water"\n')
    done = run(
        "apply",
        save("in.png", texture()),
        "cli.png",
        "-e",
        "flash",
        "--timeline",
        "a.toml",
        "--pad",
        3,
    )
    vfx.apply("in.png", "api.png", [vfx.Water(), vfx.Flash()], pad=3)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.startswith("cli.png: 1 of 1 frame changed")
    assert np.array_equal(load("cli.png"), load("api.png"))


def test_the_command_and_the_api_have_the_same_options():
    assert JOB_OPTIONS.keys() == Options.__annotations__.keys()
    assert {*OutputOptions.__annotations__, "given"} == Settings.__annotations__.keys()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["in.png", "out.png", "-e", "shockwave forse=1"],
            2,
            "-e 1 (shockwave): it has no parameter forse",
        ),
        (["no.png", "out.png"], 2, "no.png does not exist"),
        (["in.png", "old.png"], 2, "--overwrite"),
        (["in.png", "out.mp4"], 2, "--duration"),
        (["in.png", "out.png", "--device", "99"], 2, "no device 99"),
        (["old.png", "out.png"], 1, "empty"),
    ],
)
def test_a_failure_is_one_line_and_a_status(arguments, status, message):
    save("in.png", texture())
    Path("old.png").touch()
    done = run("apply", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)
    assert message in done.stderr
    assert files() == ["in.png", "old.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="hides EGL")
def test_missing_opengl_is_named_with_its_fix():
    hidden = os.environ | {"GLCONTEXT_LINUX_LIBEGL": "libMissing.so"}
    done = run("apply", clip("in.mp4"), "out.mp4", "-e", "shockwave", env=hidden)
    assert (done.returncode, files()) == (1, ["in.mp4"])
    assert "apt-get install libegl1" in done.stderr
    doctor = run("doctor", env=hidden)
    assert doctor.returncode == 1
    assert "apt-get install libegl1" in doctor.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_job_leaves_the_older_output(number):
    save("in.png", texture(320, 180))
    Path("out.mp4").write_text("older")
    command = [
        VFX,
        "apply",
        "in.png",
        "out.mp4",
        "-y",
        "-e",
        "water",
        "--duration",
        "600",
        "--progress",
        "json",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        while json.loads(job.stderr.readline())["frames"] < 30:
            pass
        job.send_signal(number)
        stderr = job.communicate(timeout=30)[1]
    assert Path("out.mp4").read_text() == "older"
    if number != signal.SIGKILL:
        assert (job.returncode, files()) == (130, ["in.png", "out.mp4"])
        assert "Interrupted" in stderr


@pytest.mark.parametrize("output", ["out.mp4", "out.gif", "out.png", "out.webp", "out/%d.png"])
def test_a_full_disk_is_one_message(output):
    clip("in.mp4", size="320x240", seconds=2)
    done = run(
        "apply",
        "in.mp4",
        output,
        "-e",
        RING,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (done.returncode, done.stderr.count("\n"), files()) == (1, 1, ["in.mp4"])
    assert "could not be written" in done.stderr


def test_json_progress_ends_with_the_report():
    done = run("apply", clip("in.mp4"), "out.mp4", "-e", RING, "--progress", "json")
    *progress, last = map(json.loads, done.stderr.splitlines())
    assert [line["frames"] for line in progress] == list(range(11))
    assert (last["event"], last["frames_changed"]) == ("done", 10)


def test_check_lists_what_happens_when():
    Path("a.toml").write_text(
        '[[effect]]\ntype = "shockwave"\nstart = ["5f", 9]\n[[effect]]\ntype = "flash"\nstart = 7'
    )
    done = run_in_process("check", "a.toml", "--input", clip("in.mp4", seconds=2))
    assert done.stdout.splitlines()[1].split() == ["0.500", "1.500", "5-14", "shockwave"]
    assert "effect 2 (flash) would change no frame" in done.stderr
    assert "Add --input" in run_in_process("check", "a.toml").stderr
    assert run_in_process("check", "-e", "flash duration=0").returncode == 2


def test_effects_lists_each_effect_and_each_parameter():
    assert set(run_in_process("effects").stdout.split()) >= BUILT_IN.keys()
    lines = run_in_process("effects", "water").stdout.splitlines()
    assert {line.split()[0] for line in lines if line.strip()} >= vfx.Water.params.keys()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_loads_nothing_heavy(command):
    done = run(command, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"Example:\n    vfx {command}" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {
        "numpy",
        "av",
        "cv2",
        "moderngl",
        "PIL",
    }


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("vfx ba", ["batch"]),
        ("vfx apply a b --sm", ["--smart"]),
        ("vfx apply a b --quality l", ["lossless"]),
        ("vfx apply a b -e s", ["shake", "shockwave", "slowmo", "sway.gdshader"]),
        ("vfx effects w", ["water"]),
    ],
)
def test_bash_completes(typed, offered):
    Path("sway.gdshader").touch()
    path = f"{Path(VFX).parent}:{os.environ['PATH']}"
    script = f"""eval "$(_VFX_COMPLETE=source_bash vfx)"
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}
        _vfx_completion vfx; echo "${{COMPREPLY[@]}}" """
    done = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.stdout.split() == offered


def test_a_hardware_encoder_that_is_absent_or_has_no_device_is_named():
    for codec in ("h264_nvenc", "hevc_videotoolbox"):
        done = run("apply", clip("in.mp4", size="320x240"), "out.mp4", "-y", "--codec", codec)
        assert done.returncode == 0 or (codec in done.stderr and "hardware" in done.stderr)


def test_the_version_is_the_projects():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (run("--version").stdout, vfx.__version__) == (f"vfx {version}\n", version)


def test_a_name_that_a_cp1252_pipe_cannot_spell_is_escaped():
    Path("命中.csv").write_text("time,x,y\n0,0.5,0.5\n")
    cp1252 = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = run("check", "-e", "shockwave center=命中.csv", env=cp1252)
    assert (done.returncode, r"\u547d\u4e2d.csv" in done.stdout) == (0, True)
    done = run("batch", "命中.png", "--out-dir", "out", env=cp1252)
    assert r"\u547d\u4e2d.png does not exist" in done.stderr


LONG = "n" * 300


@pytest.mark.parametrize(
    "command",
    [
        f"apply in.png {LONG}/%04d.png --duration 1",
        f"apply {LONG}/%04d.png out.png",
        f"batch {LONG} --out-dir out",
        f"batch in.png --out-dir {LONG}",
        f"batch {LONG}.csv",
        f"check {LONG}.toml",
        f"demo {LONG}",
        f"effects {LONG}.glsl",
        f"normalmap in.png {LONG}.png",
        f"preview in.png --timeline {LONG}.toml --sheet sheet.png",
        f"track {LONG}/%04d.png out.csv --box 0,0,1,1 --progress json",
    ],
    ids=lambda command: command.replace(LONG, "LONG"),
)
def test_a_very_long_name_is_named_with_no_traceback(command):
    save("in.png", texture(16, 12))
    done = run_in_process(*command.split())
    assert done.returncode in (1, 2)
    assert LONG[:40] in done.stderr
