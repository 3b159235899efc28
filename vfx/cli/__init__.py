"""The command line. Each command parses its arguments, calls the API and prints.

This module imports next to nothing, so that Ctrl-C is handled from the first milliseconds.
"""

import gc
import os
import signal
import sys
from contextlib import suppress

_INTERRUPTED = b"Error: Interrupted. Nothing unfinished was kept.\n"
_INTERRUPTED_STATUS = 130


class _Stopped(BaseException):
    """Unlike KeyboardInterrupt, typer lets this through."""


class _StopSignals:
    """Turns the first signal that asks the program to stop into `_Stopped`."""

    def __init__(self) -> None:
        self.received = False
        self._numbers = [signal.SIGINT, signal.SIGTERM]
        # Windows has no SIGHUP, and nohup has it ignored.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            self._numbers.append(signal.SIGHUP)

    def install(self) -> None:
        sys.unraisablehook = self._on_unraisable
        for number in self._numbers:
            signal.signal(number, self._on_signal)

    def uninstall(self) -> None:
        for number in self._numbers:
            signal.signal(number, signal.SIG_DFL)

    def _on_signal(self, *_: object) -> None:
        if not self.received:  # a second one must not break the clean-up
            self.received = True
            raise _Stopped

    def _on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finalizer or a C callback, so the stop is sent again."""
        if not isinstance(unraisable.exc_value, _Stopped):
            sys.__unraisablehook__(unraisable)
            return
        from threading import Timer

        Timer(0.01, self._send_again).start()

    def _send_again(self) -> None:
        from threading import main_thread

        self.received = False
        if hasattr(signal, "pthread_kill"):  # which also wakes the main thread from a wait
            signal.pthread_kill(main_thread().ident or 0, signal.SIGINT)
        else:
            signal.raise_signal(signal.SIGINT)


def main() -> None:
    signals = _StopSignals()
    try:
        signals.install()
        try:
            _run()
        finally:
            if not signals.received:
                signals.uninstall()
    except (_Stopped, Exception):
        # A library that is interrupted, above all while it loads, may raise an error of its own.
        if not signals.received:
            raise
        with suppress(OSError):  # after SIGHUP the terminal may be gone
            os.write(2, _INTERRUPTED)
        sys.exit(_INTERRUPTED_STATUS)
    finally:
        gc.freeze()  # collecting on the way out costs a tenth of the start-up


def _run() -> None:
    gc.set_threshold(150_000)  # collecting while modules load costs as much again
    from vfx.core.process import tune

    tune()
    if sys.argv[1:2] == ["batch"] and not {"-h", "--help", "--scheduler"} & set(sys.argv):
        from vfx.job.batch import fork_server

        fork_server.start()
    from vfx.cli.app import run

    run()
