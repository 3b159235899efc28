import typer

from vfx.cli.printing import print_table

EXAMPLE = "vfx doctor"


def doctor() -> None:
    """Show what works here, and how to fix what does not."""
    from vfx.job.commands.doctor import examine

    findings = examine()
    print_table(
        ("", "", ""),
        (("ok" if each.ok else "MISSING", each.part, each.detail) for each in findings),
    )
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
