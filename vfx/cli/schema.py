import json

import typer

EXAMPLE = "vfx schema > timeline.schema.json"


def schema() -> None:
    """Print the JSON Schema of timeline files, for editors."""
    from vfx.timeline.schema import schema

    typer.echo(json.dumps(schema(), indent=1))
