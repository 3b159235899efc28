"""The Interactive Shader Format, versions 1 and 2: GLSL under a JSON comment."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vfx.core import limits
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing, project_of, text_of, within
from vfx.effects.dialects.program import Pass, Program, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE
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
_IMAGES = ("image", "audio", "audioFFT", "cube")


def read(path: Path, text: str, header: re.Match[str]) -> Program:
    try:
        # Hosts forgive a comma before a closing bracket, so published files have them.
        forgiven = re.sub(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])', lambda m: m[1] or " ", header[1])
        described = json.JSONDecoder(strict=False).raw_decode(forgiven)[0]
    except json.JSONDecodeError as error:
        line = text.count("\n", 0, header.start(1)) + error.lineno
        raise TimelineError(f"{path}:{line}: its header is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise TimelineError(f"{path}: its header nests too deeply.") from None
    try:
        with located(str(path)):
            uniforms, samplers = _inputs(described, path)
            passes = _passes(described)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        what = (
            f"an entry has no {error}" if isinstance(error, KeyError) else "an entry is malformed"
        )
        raise TimelineError(f"{path}: in its header, {what}.") from None

    partners = [path.with_suffix(suffix) for suffix in (".vs", ".vert")]
    partner = next(filter(Path.is_file, partners), None)
    fragment, own_uniforms, own_samplers = inputs(Listing.of(path, text))
    images = dict.fromkeys([*samplers, *(each.target for each in passes if each.target)])
    declared = [f"uniform {each.type} {name};" for name, each in uniforms.items()]
    declared += [f"uniform sampler2D {name};" for name in images]
    macros: dict[str, object] = {"VFX_DECLARED": " ".join(declared)}
    for name in images:  # what hosts declare for each image, and old shaders lean on
        size = f"IMG_SIZE({name})"
        macros[f"_{name}_imgSize"], macros[f"_{name}_flip"] = size, "false"
        macros[f"_{name}_imgRect"] = f"vec4(0.0, 0.0, {size})"
    if passes[-1].target:
        macros |= {"VFX_SHOWN": passes[-1].target, "VFX_SHOWING": len(passes)}
        passes.append(Pass())
    return Program(
        f"ISF {2 if 'ISFVSN' in described else 1}",
        "isf",
        fragment,
        own_uniforms | uniforms,
        {name: replace(each, y_up=True) for name, each in (own_samplers | samplers).items()},
        Listing.of(partner, text_of(partner)) if partner else None,
        macros,
        tuple(passes),
        y_up=True,
        about=" ".join(str(described.get("DESCRIPTION") or "").split()),
        others=frozenset(partners[:1]),
    )


def _name(raw: object) -> str:
    """It goes into the code, so it must be a name and nothing more."""
    if not (isinstance(raw, str) and re.fullmatch(r"[A-Za-z_]\w*", raw.strip(), re.ASCII)):
        raise TimelineError(f"{brief(raw)} in its header is not a name that GLSL allows.")
    return raw.strip()


def _numbers(raw: Any) -> tuple[float, ...]:
    return tuple(float(each) if isinstance(each, bool) else number(each) for each in items(raw))


def _inputs(
    described: Mapping[str, Any], path: Path
) -> tuple[dict[str, Uniform], dict[str, Sampler]]:
    uniforms, samplers, entries = {}, {}, described.get("INPUTS") or []
    limits.check_count(len(entries), limits.UNIFORMS, "inputs")
    pictures = [entry["NAME"] for entry in entries if entry["TYPE"] == "image"]
    main = next((name for name in ("inputImage", "startImage", *pictures) if name in pictures), "")
    for entry in entries:
        name, type, help = _name(entry["NAME"]), entry["TYPE"], str(entry.get("LABEL") or "")
        with located(name):
            if type in _IMAGES:
                kind = "sampler2D" if type == "image" else f"texture of type {type}"
                samplers[name] = Sampler(SOURCE if name == main else None, type=kind, help=help)
            elif type in _TYPES:
                uniforms[name] = _uniform(entry, help)
            else:
                raise TimelineError(f"{brief(type)} is not a type. {nearest(type, _TYPES)}")
    imported = described.get("IMPORTED") or {}
    if isinstance(imported, list):
        imported = {entry["NAME"]: entry for entry in imported}
    for name, entry in imported.items():
        if not isinstance(entry["PATH"], str):
            raise TimelineError(f"{brief(name)} is a cube map, and vfx has only flat textures.")
        file = within(entry["PATH"], path, project_of(path))
        samplers[_name(name)] = Sampler(File(str(file.absolute())))
    return uniforms, samplers


def _uniform(entry: Mapping[str, Any], help: str) -> Uniform:
    type, values = entry["TYPE"], _numbers(entry.get("VALUES") or [])
    default = entry.get("DEFAULT", 0 if type == "event" else values[0] if values else None)
    default = {"true": 1, "false": 0}.get(str(default).lower(), default)
    ranged = type != "color" and None not in (entry.get("MIN"), entry.get("MAX"))
    ends = values or (_numbers(entry["MIN"]) + _numbers(entry["MAX"]) if ranged else UNBOUNDED)
    return Uniform(
        _TYPES[type],
        default=None if default is None else _numbers(default),
        range=(min(ends), max(ends)),
        color=type == "color",
        labels=dict(zip(map(str, entry.get("LABELS") or ()), values, strict=False)),
        help=help,
    )


def _passes(described: Mapping[str, Any]) -> list[Pass]:
    kept = described.get("PERSISTENT_BUFFERS") or {}  # version 1
    kept = {name: {} for name in kept} if isinstance(kept, list) else kept
    passes = []
    for entry in described.get("PASSES") or [{}]:
        target = _name(entry["TARGET"]) if entry.get("TARGET") else ""
        entry = {"PERSISTENT": target in kept, **kept.get(target, {}), **entry}
        width, height = (
            str(entry.get(side, side)).replace("$", "") for side in ("WIDTH", "HEIGHT")
        )
        floats, persistent = (
            str(entry.get(flag)).lower() not in ("none", "false", "0", "0.0")
            for flag in ("FLOAT", "PERSISTENT")
        )
        passes.append(Pass(target, width, height, floats, persistent) if target else Pass())
    limits.check_count(len(passes), limits.PASSES, "passes")
    return passes
