"""Godot's .tres files: the values of a material, and any shader that is inside one."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vfx.core.errors import TimelineError, brief, located
from vfx.effects.dialects.constants import evaluate, width_of
from vfx.effects.dialects.listing import Listing, file_in_project, project_of, text_of
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.swatches import Gradient, Swatch
from vfx.values.tracks import File

_STRING = r'"(?:[^"\\]|\\.)*"'
_HEADING = rf'\[(?P<section>\w+)(?P<attributes>(?:{_STRING}|[^\]"\n])*)\]'
_PROPERTY = rf"(?P<key>[\w/]+)[ \t]*=[ \t]*(?P<value>{_STRING}|[^\n]*)"
_ENTRY = re.compile(rf"(?ms)^[ \t]*(?:{_HEADING}|{_PROPERTY})")
Section = dict[str, str]


def _parse_sections(text: str) -> dict[tuple[str, str], Section]:
    """Each section's attributes and properties, by its kind and its id."""
    sections = {}
    section: Section = {}
    for entry in _ENTRY.finditer(text):
        if entry["section"]:
            attributes = re.findall(rf"(\w+)\s*=\s*({_STRING}|\S+)", entry["attributes"])
            section = {name: value.strip('"') for name, value in attributes}
            sections[entry["section"], section.get("id", "")] = section
        else:
            section[entry["key"]] = entry["value"].strip()
    return sections


class Resource:
    """A Godot material or shader in a .tres file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = text_of(path)
        self._sections = _parse_sections(self._text)
        self._main = self._sections.get(("resource", ""), {})
        type = self._sections.get(("gd_resource", ""), {}).get("type", "")
        if type not in ("ShaderMaterial", "Shader", "VisualShader"):
            raise TimelineError(
                f"{path} is not a Godot ShaderMaterial. Save the material as a .tres file."
            )

    def _linked(self, value: str) -> Section:
        """The section that a value refers to, or an empty one."""
        found = re.fullmatch(r'(Ext|Sub)Resource\(\s*"?([^\s")]+)"?\s*\)', value)
        return self._sections.get((f"{found[1].lower()}_resource", found[2]), {}) if found else {}

    def _file(self, section: Section) -> Path:
        with located(str(self.path)):
            return file_in_project(section["path"], self.path, project_of(self.path))

    def shader(self) -> Listing | Path:
        """Return the shader's code if it is in this file, or else the file that holds it."""
        section = self._main if "code" in self._main else self._linked(self._main.get("shader", ""))
        if "path" in section:
            return self._file(section)
        if "code" not in section:
            raise TimelineError(f"{self.path} holds no shader code. Name the .gdshader file.")
        line = self._text.count("\n", 0, self._text.index(section["code"])) + 1
        unescaped = re.sub(r'\\(["\\])', r"\1", section["code"][1:-1])
        return Listing.of(self.path, unescaped, line)

    def applied(self, program: Program) -> Program:
        """Return the program with the material's values as its defaults."""
        uniforms = dict(program.uniforms)
        samplers = dict(program.samplers)
        notes = []
        for key, value in self._main.items():
            group, _, name = key.partition("/")
            if group not in ("shader_parameter", "shader_param") or value == "null":
                continue
            with located(f"{self.path}: {name}"):
                if name in uniforms:
                    old = uniforms[name]
                    size = width_of(old.type) * max(old.length, 1)
                    uniforms[name] = replace(old, default=evaluate(value)[:size] or (0,))
                elif name in samplers:
                    texture = self._texture(self._linked(value))
                    samplers[name] = replace(samplers[name], default=texture)
                    kind = self._linked(value).get("type", brief(value))
                    if texture is None:
                        notes.append(f"{name} is a {kind} in the material, which vfx cannot make.")
                    elif texture == Swatch("noise"):
                        notes.append(f"vfx's own noise stands in for the {kind} of {name}.")
                else:
                    notes.append(f"the material sets {name}, which the shader does not have.")
        return replace(
            program,
            uniforms=uniforms,
            samplers=samplers,
            notes=(*program.notes, *notes),
            other_files=program.other_files | {self.path},
        )

    def _texture(self, section: Section) -> File | Swatch | None:
        kind = section.get("type", "")
        if "path" in section and not section["path"].endswith((".tres", ".res")):
            return File(str(self._file(section).absolute()))
        if kind.startswith("NoiseTexture"):
            return Swatch("noise")
        stops = self._linked(section.get("gradient", ""))
        if kind.startswith("GradientTexture") and stops and "path" not in stops:
            with suppress(TimelineError):
                return _gradient_swatch(section, stops)
        return None


def _gradient_swatch(texture: Section, stops: Section) -> Swatch | None:
    """A GradientTexture, with Godot's defaults for what the file leaves out. None if malformed."""
    fill_from = texture.get("fill_from", "0, 0")
    fill_to = texture.get("fill_to", "1, 0")
    gradient = Gradient(
        offsets=evaluate(stops.get("offsets", "[0, 1]")),
        colors=evaluate(stops.get("colors", "[0, 0, 0, 1, 1, 1, 1, 1]")),
        stepped=stops.get("interpolation_mode") == "1",
        fill=int(evaluate(texture.get("fill", "0"))[0]),
        ends=evaluate(f"[{fill_from}, {fill_to}]"),
    )
    has_color_for_each_stop = 0 < len(gradient.colors) == 4 * len(gradient.offsets)
    if has_color_for_each_stop and len(gradient.ends) == 4:
        return Swatch("gradient", gradient)
    return None
