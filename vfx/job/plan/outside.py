"""Telling the user when a timeline, which may be a stranger's, reads beyond its own folder."""

import os
from pathlib import Path

from vfx.core.errors import Diagnostics
from vfx.core.files import shipped
from vfx.effects.named import files_of
from vfx.job.plan.plan import Plan


def note_outside_files(plan: Plan, diagnostics: Diagnostics) -> None:
    """Name each file that an effect from a timeline file reads from outside that file's folder."""
    for bound in plan.effects:
        origin = bound.effect.origin
        if origin.table is None:
            continue
        for path in sorted(set(map(_real, {*files_of(bound.effect), *bound.pictures}))):
            allowed = _real(origin.folder), _real(shipped("normalmaps", ""))
            if os.path.exists(path) and not any(map(path.is_relative_to, allowed)):
                diagnostics.note(f"{bound.label}: it reads {path}, outside the timeline's folder.")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
