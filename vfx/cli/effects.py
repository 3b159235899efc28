from typing import Annotated

import typer

from vfx.cli.options import effect_names
from vfx.cli.printing import print_table

EXAMPLE = "vfx effects shockwave"
_HEADINGS = ("parameter", "takes", "default", "meaning")


def effects(
    name: Annotated[
        str | None, typer.Argument(help="An effect, or a shader file.", autocompletion=effect_names)
    ] = None,
) -> None:
    """List the effects, or the parameters of one."""
    from vfx.effects import BUILT_IN
    from vfx.effects.base import Effect
    from vfx.effects.declared import Origin
    from vfx.timeline.reading import read_effect

    if name is None:
        print_table(("", ""), ((name, kind.__doc__ or "") for name, kind in BUILT_IN.items()))
        typer.echo("\n`vfx effects NAME` lists an effect's parameters, or a shader file's.")
        return
    effect = read_effect(name, {}, Origin())
    typer.echo(f"{effect.name}: {effect.about}\n")
    own = effect.own_params()
    print_table(_HEADINGS, (param.row() for param in own.values()))
    typer.echo("\nLike every effect, it also has:\n")
    print_table(
        _HEADINGS, (param.row() for name, param in Effect.params.items() if name not in own)
    )
    typer.echo("\nA length is a fraction of the picture's height, or pixels as in 24px.")
