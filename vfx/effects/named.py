"""The files and the people that an effect's parameters name."""

from collections.abc import Iterator
from pathlib import Path

from vfx.core.files import shipped
from vfx.effects.base import Effect
from vfx.effects.params import Param
from vfx.values.people import BodyPoint, Person
from vfx.values.tracks import File


def path_of(effect: Effect, value: File | str) -> Path:
    """A file that an effect names, or the file of a built-in map."""
    if isinstance(value, File):
        return effect.origin.folder / value.name
    return shipped("normalmaps", f"{value}.png")


def is_picture(param: Param, value: object) -> bool:
    """Whether a parameter's value names a picture, a video or a built-in map."""
    if isinstance(value, File):
        return not value.table
    return isinstance(value, str) and param.names_files


def pictures_of(effect: Effect) -> Iterator[tuple[str, Path]]:
    """The pictures and videos that an effect reads, each with its parameter's name."""
    for name, part in effect.named_parts:
        if isinstance(part, File | str) and is_picture(effect.params[name], part):
            yield name, path_of(effect, part)


def files_of(effect: Effect) -> Iterator[Path]:
    """Every file that an effect reads: shaders, pictures, tracks, cue lists and materials."""
    yield from effect.source_files
    yield from (path for _, path in pictures_of(effect))
    for _, part in effect.named_parts:
        if isinstance(part, File) and part.table:
            yield path_of(effect, part)


def people_of(effect: Effect) -> Iterator[Person | BodyPoint]:
    """Each person and body point that an effect names."""
    return (part for _, part in effect.named_parts if isinstance(part, Person | BodyPoint))
