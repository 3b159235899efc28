import typer

from vfx.cli.printing import table

EXAMPLE = "vfx doctor"


def doctor() -> None:
    """Show what works here, and how to fix what does not."""
    from vfx.job.commands.doctor import examine

    findings = examine()
    table(("", "", ""), (("ok" if x.ok else "MISSING", x.part, x.detail) for x in findings))
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
