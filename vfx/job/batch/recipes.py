"""The effects and options that a batch applies, in the forms that workers and the record need."""

import hashlib
import os
import pickle
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vfx.core.errors import TimelineError, VfxError
from vfx.core.files import stamp_of
from vfx.effects.base import Effect
from vfx.effects.glsl_files import is_users
from vfx.effects.named import files_of, people_of
from vfx.job.options import Settings
from vfx.timeline import Timeline
from vfx.values import text
from vfx.values.tracks import Track, table_named

_SAME_RESULT = ("overwrite", "device", "require_gpu")  # options that do not change the output


class Recipe(NamedTuple):
    """What is done to each input that has one timeline."""

    pickled_effects: bytes
    digest: str  # of everything but the input that shapes the output
    files_read: list[Path]
    names_people: bool


def make_recipe(effects: list[Effect], options: Mapping[str, Any]) -> Recipe:
    described: list[object] = []
    files_read = []
    for effect in effects:
        described += [effect.name, _describe_parameters(effect), *_describe_code(effect)]
        files_read += sorted(set(_files_read_by(effect)))
    settings = Settings.read(options)
    files_read += settings.files.values()
    described += map(stamp_of, files_read)
    for name, raw in sorted(options.items()):
        if name not in _SAME_RESULT and raw is not None:
            described.append(
                (name, (raw.times, raw.columns) if isinstance(raw, Track) else str(raw))
            )
    digest = hashlib.sha256(repr(described).encode()).hexdigest()[:20]
    pickled = _pickled(Timeline(each.rooted() for each in effects))
    names_people = settings.focuses_on_people or any(any(people_of(each)) for each in effects)
    return Recipe(pickled, digest, files_read, names_people)


def _pickled(effects: Timeline) -> bytes:
    if not any(is_users(type(effect)) for effect in effects):
        return pickle.dumps(effects)
    import cloudpickle  # which also sends a class that a worker could not import, as a script's

    try:
        pickled: bytes = cloudpickle.dumps(effects)
    except (pickle.PicklingError, TypeError) as error:
        raise TimelineError(
            f"An effect's class cannot be sent to a worker: {error}. "
            "Define it in a module that can be imported."
        ) from error
    return pickled


def _describe_code(effect: Effect) -> Iterator[object]:
    """Yield what changes when a user edits their own class, or its shader."""
    kind = type(effect)
    if not is_users(kind):
        return
    yield stamp_of(kind._defined_in) or _pickled(Timeline(effect))  # a notebook has no file
    with suppress(VfxError):  # it may need no shader, and else each job says that it is missing
        yield effect.glsl


def _describe_parameters(effect: Effect) -> dict[str, object]:
    described = {}
    for name, raw in sorted(effect.given.items()):
        if callable(raw):
            raise TimelineError(
                f"{effect.name}: {name} is a Python function, which cannot be sent to a worker. "
                "Use an expression, vfx.ramp or vfx.keys."
            )
        described[name] = (raw.times, raw.columns) if isinstance(raw, Track) else raw
    return described


def _files_read_by(effect: Effect) -> Iterator[Path]:
    yield from files_of(effect)
    for raw in effect.given.values():
        if isinstance(raw, Track) and raw.path:
            yield raw.path
    if cue_list := table_named(effect.given.get("start")):
        with suppress(VfxError):  # each job reports a cue list that cannot be read
            yield from _files_named_in(effect.origin.folder / cue_list.name, effect)


def _files_named_in(cue_list: Path, effect: Effect) -> Iterator[Path]:
    """A cue list's rows may each give a parameter a file, such as a mask."""
    from vfx.analysis.tables import read_rows

    parameters = set(map(text.canonical, effect.params))
    _, rows = read_rows(cue_list)
    values = {value for row in rows for name, value in row.cells.items() if name in parameters}
    yield from filter(os.path.isfile, (cue_list.parent / value for value in values))
