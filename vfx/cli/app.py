"""The commands, gathered into one program."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import vfx
from vfx.core.errors import VfxError, explaining_system_errors

# Each is a module of this package, with a function of the same name.
COMMANDS = (
    "apply", "preview", "generate", "batch", "track", "matte",
    "effects", "check", "schema", "normalmap", "demo", "doctor",
)  # fmt: skip


def _make_app(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        name="vfx",
        help="Game-style shader effects on video and pictures.",
        epilog='Example: vfx apply in.mp4 out.mp4 -e "shockwave start=1.2 center=0.3,0.6"',
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_program_options)
    for name in commands:
        module = import_module(f"vfx.cli.{name}")
        # The \b keeps the example from being wrapped.
        app.command(epilog=f"\b\nExample:\n  {module.EXAMPLE}")(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"vfx {vfx.__version__}")
        raise typer.Exit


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
    # Declaring the commands that were not asked for would slow the start.
    app = _make_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)
    try:
        with explaining_system_errors():
            app()
    except VfxError as error:
        _fail(str(error), error.status)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(status)
