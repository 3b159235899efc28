import json

import typer

EXAMPLE = "vfx schema > timeline.schema.json"


def schema() -> None:
    """Print a JSON Schema, with which an editor completes timeline files."""
    from vfx.timeline.schema import schema

    typer.echo(json.dumps(schema(), indent=1))
