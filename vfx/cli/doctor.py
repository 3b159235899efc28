import typer

from vfx.cli.printing import table

EXAMPLE = "vfx doctor"


def doctor() -> None:
    """Show the renderer and the encoders, and how to fix what is missing."""
    from vfx.job.doctor import examine

    findings = examine()
    table(("", "", ""), (("ok" if x.ok else "MISSING", x.part, x.detail) for x in findings))
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
