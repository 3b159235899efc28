"""The Interactive Shader Format, versions 1 and 2: GLSL under a JSON comment."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vfx.core import limits
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects.dialects.declarations import read_inputs
from vfx.effects.dialects.listing import Listing, file_in_project, project_of, text_of
from vfx.effects.dialects.program import Program, ProgramPass, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.values.curves import UNBOUNDED
from vfx.values.text import items, number
from vfx.values.tracks import File

HEADER = re.compile(r"(?s)\s*(?://[^\n]*\n\s*)*/\*\s*(\{.*?)\*/")
_TYPES = {
    "float": "float",
    "long": "int",
    "bool": "bool",
    "event": "bool",
    "point2D": "vec2",
    "color": "vec4",
}
_IMAGES = ("image", "cube")
_SOUNDS = {"audio": "waveform", "audioFFT": "spectrum"}


def read(path: Path, text: str, header: re.Match[str]) -> Program:
    description = _parse_header(path, text, header)
    try:
        with located(str(path)):
            uniforms, samplers = _inputs(description)
            samplers |= _imports(description, path)
            passes = _passes(description)
    except KeyError as error:
        raise TimelineError(f"{path}: in its header, an entry has no {error}.") from None
    except (TypeError, AttributeError, ValueError):
        raise TimelineError(f"{path}: in its header, an entry is malformed.") from None

    vertex_paths = [path.with_suffix(suffix) for suffix in (".vs", ".vert")]
    vertex_path = next(filter(Path.is_file, vertex_paths), None)
    fragment, code_uniforms, code_samplers = read_inputs(Listing.of(path, text))
    images = dict.fromkeys([*samplers, *(each.target for each in passes if each.target)])
    macros = _host_macros(uniforms, list(images))
    if passes[-1].target:  # A pass is added, to show what the last one drew into its buffer.
        macros |= {"VFX_SHOWN": passes[-1].target, "VFX_SHOWING": len(passes)}
        passes.append(ProgramPass())
    return Program(
        "ISF 2" if "ISFVSN" in description else "ISF 1",
        "isf",
        fragment,
        code_uniforms | uniforms,
        {name: replace(each, y_up=True) for name, each in (code_samplers | samplers).items()},
        Listing.of(vertex_path, text_of(vertex_path)) if vertex_path else None,
        macros,
        tuple(passes),
        y_up=True,
        about=" ".join(str(description.get("DESCRIPTION") or "").split()),
        other_files=frozenset([vertex_paths[0]]),
    )


def _parse_header(path: Path, text: str, header: re.Match[str]) -> Any:
    # Hosts forgive a comma before a closing bracket, so published files have them.
    string_or_comma = r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])'
    cleaned = re.sub(string_or_comma, lambda found: found[1] or " ", header[1])
    try:
        return json.JSONDecoder(strict=False).raw_decode(cleaned)[0]
    except json.JSONDecodeError as error:
        line = text.count("\n", 0, header.start(1)) + error.lineno
        raise TimelineError(f"{path}:{line}: its header is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise TimelineError(f"{path}: its header nests too deeply.") from None


def _host_macros(uniforms: Mapping[str, Uniform], images: list[str]) -> dict[str, object]:
    """What an ISF host declares for a shader. Old shaders use its names for each image."""
    declarations = [f"uniform {each.type} {name};" for name, each in uniforms.items()]
    declarations += [f"uniform sampler2D {name};" for name in images]
    macros: dict[str, object] = {"VFX_DECLARED": " ".join(declarations)}
    for name in images:
        macros[f"_{name}_imgSize"] = f"IMG_SIZE({name})"
        macros[f"_{name}_flip"] = "false"
        macros[f"_{name}_imgRect"] = f"vec4(0.0, 0.0, IMG_SIZE({name}))"
    return macros


def _name(raw: object) -> str:
    """Check a name from the header. It goes into the code, so it must be nothing more."""
    if not (isinstance(raw, str) and re.fullmatch(r"[A-Za-z_]\w*", raw.strip(), re.ASCII)):
        raise TimelineError(f"{brief(raw)} in its header is not a name that GLSL allows.")
    return raw.strip()


def _numbers(raw: Any) -> tuple[float, ...]:
    return tuple(float(each) if isinstance(each, bool) else number(each) for each in items(raw))


def _inputs(description: Mapping[str, Any]) -> tuple[dict[str, Uniform], dict[str, Sampler]]:
    entries = description.get("INPUTS") or []
    limits.check_count(len(entries), limits.UNIFORMS, "inputs")
    images = [entry["NAME"] for entry in entries if entry["TYPE"] == "image"]
    by_preference = ("inputImage", "startImage", *images)
    source_name = next((name for name in by_preference if name in images), "")
    uniforms = {}
    samplers = {}
    for entry in entries:
        name = _name(entry["NAME"])
        type = entry["TYPE"]
        help = str(entry.get("LABEL") or "")
        with located(name):
            if type in _IMAGES:
                kind = "sampler2D" if type == "image" else f"texture of type {type}"
                default = SOURCE if name == source_name else None
                samplers[name] = Sampler(default, type=kind, help=help)
            elif type in _SOUNDS:
                columns = max(int(number(entry.get("MAX") or 0)), 0)
                limits.check_count(columns, limits.SIDE, "columns in it")
                samplers[name] = Sampler(Swatch(_SOUNDS[type], columns=columns), help=help)
            elif type in _TYPES:
                uniforms[name] = _uniform(entry, help)
            else:
                raise TimelineError(f"{brief(type)} is not a type. {nearest(type, _TYPES)}")
    return uniforms, samplers


def _imports(description: Mapping[str, Any], path: Path) -> dict[str, Sampler]:
    imported = description.get("IMPORTED") or {}
    if isinstance(imported, list):
        imported = {entry["NAME"]: entry for entry in imported}
    samplers = {}
    for name, entry in imported.items():
        if not isinstance(entry["PATH"], str):
            raise TimelineError(f"{brief(name)} is a cube map, and vfx has only flat textures.")
        file = file_in_project(entry["PATH"], path, project_of(path))
        samplers[_name(name)] = Sampler(File(str(file.absolute())))
    return samplers


def _uniform(entry: Mapping[str, Any], help: str) -> Uniform:
    type = entry["TYPE"]
    choices = _numbers(entry.get("VALUES") or [])
    implied_default = 0 if type == "event" else next(iter(choices), None)
    default = entry.get("DEFAULT", implied_default)
    default = {"true": 1, "false": 0}.get(str(default).lower(), default)
    if choices:
        ends = choices
    elif type != "color" and None not in (entry.get("MIN"), entry.get("MAX")):
        ends = _numbers(entry["MIN"]) + _numbers(entry["MAX"])
    else:
        ends = UNBOUNDED
    return Uniform(
        _TYPES[type],
        default=None if default is None else _numbers(default),
        range=(min(ends), max(ends)),
        color=type == "color",
        labels=dict(zip(map(str, entry.get("LABELS") or ()), choices, strict=False)),
        help=help,
    )


def _passes(description: Mapping[str, Any]) -> list[ProgramPass]:
    persistent_buffers = description.get("PERSISTENT_BUFFERS") or {}  # as version 1 has them
    if isinstance(persistent_buffers, list):
        persistent_buffers = {name: {} for name in persistent_buffers}
    passes = [_pass(entry, persistent_buffers) for entry in description.get("PASSES") or [{}]]
    limits.check_count(len(passes), limits.PASSES, "passes")
    return passes


def _pass(entry: Mapping[str, Any], persistent_buffers: Mapping[str, Any]) -> ProgramPass:
    if not entry.get("TARGET"):
        return ProgramPass()
    target = _name(entry["TARGET"])
    if target in persistent_buffers:
        entry = {"PERSISTENT": True, **persistent_buffers[target], **entry}
    return ProgramPass(
        target,
        width=str(entry.get("WIDTH", "WIDTH")).replace("$", ""),
        height=str(entry.get("HEIGHT", "HEIGHT")).replace("$", ""),
        floats=_is_true(entry.get("FLOAT")),
        persistent=_is_true(entry.get("PERSISTENT")),
    )


def _is_true(raw: object) -> bool:
    """Headers write a flag as a boolean, a number or a string."""
    return str(raw).lower() not in ("none", "false", "0", "0.0")
