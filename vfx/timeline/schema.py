"""A JSON Schema for timeline files, from the effects' own declarations."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from vfx.effects.base import Effect
from vfx.effects.params import Param
from vfx.effects.registry import effect_classes
from vfx.effects.shader import FragmentShader
from vfx.effects.shader_names import SUFFIXES
from vfx.timeline.reading import FORMAT
from vfx.values.eases import EASES
from vfx.values.kinds import read_switch
from vfx.values.units import Unit

Schema = dict[str, Any]
# Text can be a ramp, an expression or a file. `vfx check` reads those.
_PLAIN = ["number", "string"]
_KEY = {
    "type": "object",
    "properties": {
        "t": {"type": _PLAIN, "description": "The time from the effect's start."},
        "value": {"type": [*_PLAIN, "array"]},
        "ease": {"anyOf": [{"enum": list(EASES)}, {"type": "string", "pattern": "bezier"}]},
    },
    "required": ["t", "value"],
    "additionalProperties": False,
}


def _parameter_schema(param: Param) -> Schema:
    _, takes, _, help = param.row()
    schema: Schema = {"description": f"{help} ({takes})"}
    if param.default is not None:
        schema["default"] = param.default
    if param.words:
        schema["examples"] = list(param.words)
    low, high = param.bounds
    if math.isfinite(low):
        schema["minimum"] = low
    if math.isfinite(high):
        schema["maximum"] = high
    if isinstance(param.kind, Unit):
        items = {"anyOf": [{"type": _PLAIN}, {"$ref": "#/definitions/key"}]}
        return schema | {"type": [*_PLAIN, "array"], "items": items}
    if param.kind.read is read_switch:
        return schema | {"type": "boolean"}
    if param.kind.words:
        return schema | {"enum": list(param.kind.words)}
    return schema | {"type": [*_PLAIN, "array"]}


def _effect_schema(type: Schema, params: Mapping[str, Param], closed: bool) -> Schema:
    """The rule for effects of one type. If it is `closed`, they may have no other parameters."""
    properties = {
        "type": True,
        **{name: _parameter_schema(param) for name, param in params.items()},
    }
    return {
        "if": {"properties": {"type": type}, "required": ["type"]},
        "then": {"properties": properties, "additionalProperties": not closed},
    }


def schema(warn: Callable[[str], object] = lambda _: None) -> Schema:
    """`warn` is told of each plug-in that cannot be loaded."""
    kinds = effect_classes(warn)
    extensions = "|".join(suffix.removeprefix(".") for suffix in SUFFIXES)
    shader = {"type": "string", "pattern": rf"(\.({extensions})|/)$"}
    names = [{"const": name, "description": kind.__doc__} for name, kind in kinds.items()]
    cases = [
        _effect_schema({"const": name}, kind.params, closed=True) for name, kind in kinds.items()
    ]
    effect = {
        "type": "object",
        "properties": {"type": {"anyOf": [*names, shader]}},
        "required": ["type"],
        "allOf": [*cases, _effect_schema(shader, FragmentShader.params, closed=False)],
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A vfx timeline",
        "type": "object",
        "properties": {
            "$schema": {"type": "string"},
            "format": {"const": FORMAT},
            "all": {
                "description": "Values for each effect that has the parameter and does not set it.",
                "type": "object",
                "properties": {
                    name: _parameter_schema(param) for name, param in Effect.params.items()
                },
            },
            "effect": {"type": "array", "items": effect},
        },
        "additionalProperties": False,
        "definitions": {"key": _KEY},
    }
