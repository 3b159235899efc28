"""The command line. Each command parses its arguments, calls the API and prints."""

import gc
import signal
import sys
from typing import NoReturn

import typer

from vfx.cli import (
    apply,
    batch,
    check,
    demo,
    doctor,
    effects,
    generate,
    normalmap,
    preview,
    schema,
    track,
)
from vfx.core.errors import Cancelled, VfxError
from vfx.core.process import tune

app = typer.Typer(
    name="vfx",
    help="Game-style shader effects on video and pictures.",
    epilog='Example: vfx apply in.mp4 out.mp4 -e "shockwave start=1.2 center=0.3,0.6"',
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = (
    apply,
    preview,
    generate,
    batch,
    track,
    effects,
    check,
    schema,
    normalmap,
    demo,
    doctor,
)
for _module in _COMMANDS:
    # Each module has a function of its own name. The \b keeps the example from being wrapped.
    _name = _module.__name__.rpartition(".")[2]
    app.command(epilog=f"\b\nExample:\n  {_module.EXAMPLE}")(getattr(_module, _name))


class _Stopped(BaseException):
    """Unlike KeyboardInterrupt, typer lets this through."""


def _stop(*_: object) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a second one must not break the clean-up
    raise _Stopped


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    tune()
    gc.set_threshold(50_000)  # collecting while modules load costs a tenth of the start-up
    try:
        app()
    except _Stopped:
        _fail("Interrupted. Nothing unfinished was kept.", Cancelled.status)
    except MemoryError:
        _fail("There is not enough memory for this job. Try a smaller --size.", 1)
    except VfxError as error:
        _fail(str(error), error.status)
    finally:
        gc.freeze()  # and as much again on the way out


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(status)
