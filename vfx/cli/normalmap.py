from pathlib import Path
from typing import Annotated

import typer

import vfx
from vfx.cli.options import Overwrite

EXAMPLE = "vfx normalmap height.png normal.png"


def normalmap(
    input: Annotated[Path, typer.Argument(help="A height map, or a sprite with transparency.")],
    output: Annotated[Path, typer.Argument(help="A .png or .tif.")],
    strength: Annotated[float, typer.Option(help="1 tilts the steep parts by 45 degrees.")] = 1,
    blur: Annotated[float, typer.Option(help="Smooth the heights over this many pixels.")] = 1,
    tile: Annotated[bool, typer.Option("--tile", help="The picture wraps at its borders.")] = False,
    flip_y: Annotated[
        bool, typer.Option("--flip-y", help="Green points down, for DirectX.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Make a normal map from a height map or a sprite's alpha."""
    vfx.normalmap(
        input, output, strength=strength, blur=blur, tile=tile, flip_y=flip_y, overwrite=overwrite
    )
    typer.echo(f"{output}: a 16-bit normal map", err=True)
