import json

import typer

EXAMPLE = "vfx schema > timeline.schema.json"


def schema() -> None:
    """Print the JSON Schema of timeline files, for editors."""
    from vfx.cli.printing import print_diagnostics
    from vfx.timeline.schema import schema

    warnings: list[str] = []
    typer.echo(json.dumps(schema(warnings.append), indent=1))
    print_diagnostics((), warnings)
