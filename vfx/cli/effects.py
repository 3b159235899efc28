from typing import Annotated

import typer

from vfx.cli.options import effect_names
from vfx.cli.printing import print_diagnostics, print_table

EXAMPLE = "vfx effects shockwave"
_HEADINGS = ("parameter", "takes", "default", "meaning")


def effects(
    name: Annotated[
        str | None, typer.Argument(help="An effect, or a shader file.", autocompletion=effect_names)
    ] = None,
) -> None:
    """List the effects, or the parameters of one."""
    from vfx.effects.base import Effect
    from vfx.effects.declared import Origin
    from vfx.timeline.reading import read_effect

    if name is None:
        _list_all()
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


def _list_all() -> None:
    from vfx.effects import BUILT_IN, by_purpose
    from vfx.effects.registry import effect_classes

    warnings: list[str] = []
    kinds = effect_classes(warnings.append)
    groups = by_purpose() | {"From plug-ins": [name for name in kinds if name not in BUILT_IN]}
    width = max(map(len, kinds))
    for title, names in groups.items():
        if names:
            typer.secho(title, bold=True)
            for name in names:
                summary = (kinds[name].__doc__ or "").strip().partition("\n")[0]
                typer.echo(f"  {name:{width}}  {summary}")
            typer.echo()
    typer.echo("`vfx effects NAME` lists an effect's parameters, or a shader file's.")
    print_diagnostics((), warnings)
