"""The commands, gathered into one program."""

import io
import sys
from typing import Annotated, NoReturn

import typer

import vfx
from vfx.cli import (
    apply,
    batch,
    check,
    demo,
    doctor,
    effects,
    generate,
    matte,
    normalmap,
    preview,
    schema,
    track,
)
from vfx.core.errors import VfxError, explaining_system_errors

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
    matte,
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


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"vfx {vfx.__version__}")
        raise typer.Exit


@app.callback()
def _program_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def run() -> None:
    """Run the command that the arguments name, and print any failure as one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows may be cp1252, which cannot spell every name. stderr already does this.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with explaining_system_errors():
            app()
    except VfxError as error:
        _fail(str(error), error.status)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(status)
