"""The entry point's handling of signals, with a few lines of Python standing in for a command."""

import subprocess
import sys

import pytest

INTERRUPTED = (130, "Error: Interrupted. Nothing unfinished was kept.\n")


def run_main(command, setup=""):
    script = "\n".join(
        [
            "import signal, sys, time, vfx.cli",
            setup,
            f"vfx.cli._run = lambda: exec({command!r}, globals())" if command else "",
            "vfx.cli.main()",
        ]
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=30
    )
    return done.returncode, done.stderr


def test_ctrl_c_while_typer_loads_gives_no_traceback():
    setup = """
assert "typer" not in sys.modules
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "typer":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
"""
    assert run_main("", setup) == INTERRUPTED


@pytest.mark.parametrize(
    "command",
    [
        "try: signal.raise_signal(signal.SIGINT)\nexcept BaseException: raise ImportError",
        "class A:\n def __del__(self): signal.raise_signal(signal.SIGINT)\nA()\ntime.sleep(60)",
    ],
)
def test_ctrl_c_still_stops_when_a_library_changes_or_drops_the_exception(command):
    assert run_main(command) == INTERRUPTED


def test_a_second_signal_does_not_break_the_clean_up():
    command = """
try: signal.raise_signal(signal.SIGHUP)
finally:
    signal.raise_signal(signal.SIGTERM)
    print("cleaned", file=sys.stderr)
"""
    assert run_main(command) == (130, "cleaned\n" + INTERRUPTED[1])


def test_sighup_stays_ignored_under_nohup():
    nohup = "signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    assert run_main("signal.raise_signal(signal.SIGHUP)", nohup) == (0, "")


def test_a_system_with_no_sighup_still_stops_on_ctrl_c():
    assert run_main("signal.raise_signal(signal.SIGINT)", "del signal.SIGHUP") == INTERRUPTED
