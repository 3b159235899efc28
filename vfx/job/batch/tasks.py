"""What a worker does. Each function takes and returns only what can be pickled.

The heavy modules are imported inside them, since the batch's own process needs none.
"""

import os
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from vfx.core.errors import Cancelled, Diagnostics, Unsafe, VfxError
from vfx.job.report import Meter, Report

if TYPE_CHECKING:
    from vfx.job.run.job import Job
    from vfx.media.splice.joining import Piece

_T = TypeVar("_T")


class Order(NamedTuple):
    """One file's job. Its paths are absolute, since a worker may be in any folder."""

    input: Path
    output: Path
    staged: Path
    effects: bytes  # pickled once for the whole batch
    options: Mapping[str, Any]
    timeout: float | None


class Tally(NamedTuple):
    """What a worker found while it drew a piece."""

    report: Report
    drawn: set[str]


class Failure(NamedTuple):
    why: str
    unsafe: bool = False  # only its splitting failed, so it can still be rendered whole


@lru_cache(maxsize=8)
def _effects(pickled: bytes, stage: Path) -> Any:
    """`stage` is new with each batch, which reads the shaders again."""
    return pickle.loads(pickled)  # from the batch that this worker already takes its code from


def _guarded(order: Order, work: Callable[["Job", Meter], _T]) -> _T | Failure:
    from vfx.job.options import Settings
    from vfx.job.run.job import Job
    from vfx.media import open_source
    from vfx.media.output import Output
    from vfx.render.gl.context import share_of_gpus

    deadline = time.monotonic() + (order.timeout or float("inf"))
    meter = Meter(None, lambda: time.monotonic() > deadline)
    try:
        settings = Settings.read(order.options)
        if settings.device is None:
            settings = replace(
                settings, device=share_of_gpus(int(os.environ.get("VFX_WORKER", os.getpid())))
            )
        diagnostics = Diagnostics(settings.strict)
        output = replace(Output.at(order.output, overwrite=True), staged=order.staged)
        source = open_source(order.input, diagnostics, salvage=settings.salvage, rate=settings.fps)
        effects = _effects(order.effects, order.staged.parent)
        return work(Job(source, output, effects, settings, diagnostics), meter)
    except Cancelled:
        return Failure(late(order.timeout))
    except VfxError as error:
        return Failure(str(error))
    except Unsafe as why:
        return Failure(str(why), unsafe=True)
    except Exception as error:  # one file's surprise must not stop the others
        return Failure(repr(error))


def late(timeout: float | None) -> str:
    return f"It ran past the --timeout of {timeout:g} s."


def render(orders: Sequence[Order]) -> list[Report | Failure]:
    from vfx.job.commands.apply import run

    return [_guarded(order, run) for order in orders]


def divide(order: Order, wanted: int) -> list[range] | Failure:
    """The frames of each piece."""
    from vfx.job.run.pieces import Split

    def work(job: "Job", _: Meter) -> list[range]:
        split = Split(job, job.settings.smart)
        return split.touched() if job.settings.smart else split.shares(wanted)

    return _guarded(order, work)


def _piece(order: Order, frames: range) -> "Piece":
    from vfx.media.splice.joining import Piece

    return Piece(frames, order.staged.with_suffix(f".{frames.start}"))


def render_piece(order: Order, frames: range) -> Tally | Failure:
    from vfx.core import files
    from vfx.job.run.pieces import Split

    def work(job: "Job", meter: Meter) -> Tally:
        piece = _piece(order, frames)
        # A worker that was given up for dead may yet be writing the same piece.
        with files.replacing(piece.path, known_as=order.output) as partial:
            Split(job, job.settings.smart).render(piece._replace(path=partial), meter)
        return Tally(job.report(meter.seconds), job.drawn)

    return _guarded(order, work)


def join(order: Order, pieces: Sequence[range], tallies: Sequence[Tally]) -> Report | Failure:
    from vfx.job.run.pieces import Split

    def work(job: "Job", meter: Meter) -> Report:
        for report, drawn in tallies:
            job.changed, job.renderer = job.changed + report.frames_changed, report.renderer
            job.drawn |= drawn
            for note in report.notes:
                job.diagnostics.note(note)
            for warning in report.warnings:
                job.diagnostics.warn(warning)
        job.diagnostics.note(f"It was rendered in {len(pieces)} pieces.")
        Split(job, job.settings.smart).join([_piece(order, each) for each in pieces], meter)
        return job.report(meter.seconds + sum(report.seconds for report, _ in tallies))

    result = _guarded(order, work)
    for frames in pieces:
        _piece(order, frames).path.unlink(missing_ok=True)
    return result
