"""The options that several commands share."""

import os
from collections.abc import Callable, Iterable
from enum import StrEnum
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

if TYPE_CHECKING:
    from vfx.timeline import Timeline


def effect_names(incomplete: str) -> list[str]:
    """Complete a word for the shell, with effects, shader files and folders."""
    from glob import escape, glob

    from vfx.effects import registry
    from vfx.effects.shader_names import is_shader

    names = [name for name in registry.effect_names() if name.startswith(incomplete)]
    paths = []
    for path in glob(escape(incomplete) + "*"):
        if os.path.isdir(path):
            paths.append(path + "/")
        elif is_shader(path):
            paths.append(path)
    return names + sorted(paths)


class ProgressStyle(StrEnum):
    bar = "bar"
    json = "json"
    none = "none"


EffectLines = Annotated[
    list[str] | None,
    Option(
        "--effect",
        "-e",
        metavar="EFFECT",
        autocompletion=effect_names,
        help='As in "shockwave start=1" or "my.gdshader speed=2". Repeat it to stack them.',
    ),
]
TimelineFile = Annotated[
    Path | None,
    Option("--timeline", metavar="FILE", help="Effects from a TOML or JSON file. They come first."),
]
Overwrite = Annotated[bool, Option("--overwrite", "-y", help="Replace an existing output.")]
# Text and not a Path, which would read the file ./- as the pipe -.
OutputName = Annotated[
    str, Argument(help="Its extension picks the format. - is the standard output.")
]
OutputFormat = Annotated[
    str | None,
    Option("--format", metavar="EXT", help="The format of a pipe, such as mkv. By default y4m."),
]
ShowProgress = Annotated[ProgressStyle, Option(help="json gives one line for each event.")]


def _text(flag: str, metavar: str, help: str, choices: str = "") -> Any:
    complete = (lambda: choices.split()) if choices else None
    option = Option(flag, metavar=metavar, help=help, autocompletion=complete)
    return Annotated[str | None, option], None


def _switch(flag: str, help: str) -> Any:
    return Annotated[bool, Option(flag, help=help)], False


# Each option's annotation and default. Values reach the API as they were typed, and it checks them.
JOB_OPTIONS = {
    "all": (
        Annotated[
            list[str] | None,
            Option(
                "--all",
                metavar="VALUES",
                help='As in "protect=hud.png": for each effect that does not set its own.',
            ),
        ],
        None,
    ),
    "quality": _text(
        "--quality",
        "LEVEL",
        "draft, small, good (the default), edit or lossless.",
        "draft small good edit lossless",
    ),
    "codec": _text("--codec", "NAME", "An FFmpeg encoder, such as libx265."),
    "crf": _text("--crf", "N", "The encoder's quality: lower is better."),
    "preset": _text("--preset", "NAME", "The encoder's speed, such as slow."),
    "pix_fmt": _text("--pix-fmt", "NAME", "An FFmpeg pixel format, such as yuv444p."),
    "encoder_option": (
        Annotated[list[str] | None, Option(metavar="K=V", help="Any other option of the encoder.")],
        None,
    ),
    "from_": _text("--from", "T", "Write from this time. Effects keep the source's clock."),
    "to": _text("--to", "T", "Write up to this time."),
    "duration": _text(
        "--duration", "T", "Animate a still, or repeat a sheet's cells, for this long."
    ),
    "fps": _text("--fps", "N", "A constant frame rate. By default a video keeps its own timing."),
    "time": _text("--time", "T", "The moment to write to a still output."),
    "start_timecode": _text(
        "--start-timecode", "TC", "The first frame's timecode, in place of the file's."
    ),
    "ping_pong": _switch("--ping-pong", "Play forward, then backward."),
    "audio": _text(
        "--audio", "FILE", "The sound to follow and to write. It sets a still's duration."
    ),
    "audio_from": _text("--audio-from", "T", "Where in --audio to begin."),
    "size": _text("--size", "WxH", "Scale before the effects. 480x keeps the shape."),
    "fit": _text(
        "--fit", "HOW", "contain (the default), cover or stretch.", "contain cover stretch"
    ),
    "focus": _text(
        "--focus", "WHAT", "What --fit cover keeps in view: X,Y, a track file or person.", "person"
    ),
    "upscale": _text("--upscale", "N", "Repeat each pixel N times after the effects."),
    "pad": _text("--pad", "PX", "A margin to draw in: one width, or TOP,RIGHT,BOTTOM,LEFT."),
    "cells": _text(
        "--cells",
        "GRID",
        "A sprite sheet's columns and rows, as 7x1, or a cell's size, as 24x24px.",
    ),
    "spacing": _text("--spacing", "PX", "The gap between a sheet's cells."),
    "margin": _text("--margin", "PX", "The gap around a sheet's cells."),
    "atlas": _text("--atlas", "FILE", "A sheet's cells, from Aseprite's or TexturePacker's JSON."),
    "animate": _switch("--animate", "A sheet's cells are frames in time."),
    "flipbook": _text(
        "--flipbook", "COLUMNS", "Write the frames as one sheet, with JSON beside it."
    ),
    "background": _text(
        "--background", "COLOR", "Fills margins, and transparency that the output cannot hold."
    ),
    "layer": _switch("--layer", "Write only what the effects add, on transparency."),
    "smart": _switch("--smart", "Encode only the stretches that effects touch, and copy the rest."),
    "overwrite": (Overwrite, False),
    "keep_location": _switch("--keep-location", "Keep GPS position and serial numbers."),
    "salvage": _switch("--salvage", "Keep what can be read of a damaged input."),
    "strict": _switch("--strict", "Make every warning a failure."),
    "device": _text("--device", "N", "Which GPU to use, from 0."),
    "require_gpu": _switch("--require-gpu", "Fail if there is no GPU."),
}
_Command = TypeVar("_Command", bound=Callable[..., None])


def with_options(names: Iterable[str]) -> Callable[[_Command], _Command]:
    """Give a command these job options, as its `**options`."""

    def decorate(command: _Command) -> _Command:
        *own, _ = signature(command).parameters.values()
        shared = []
        for name in names:
            annotation, default = JOB_OPTIONS[name]
            shared.append(
                Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            )
        command.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
        command.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
        return command

    return decorate


def load_timeline(path: Path | None, lines: list[str] | None) -> "Timeline":
    from vfx.timeline import Timeline
    from vfx.timeline.reading import read_inline

    timeline = Timeline.load(path) if path else Timeline()
    timeline += [read_inline(line, f"-e {number}") for number, line in enumerate(lines or (), 1)]
    return timeline
