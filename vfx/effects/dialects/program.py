"""The description of a user's shader, which is the same whatever its dialect."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vfx.effects.dialects.listing import Listing, find_words
from vfx.effects.dialects.swatches import Swatch
from vfx.values.curves import UNBOUNDED, Bounds
from vfx.values.tracks import File


@dataclass(frozen=True)
class Uniform:
    """A number, vector, matrix or array that a shader takes."""

    type: str  # GLSL's, or "point" for a place that vfx turns into pixels
    length: int = 0  # if it is an array
    default: tuple[float, ...] | None = None
    range: Bounds = UNBOUNDED
    color: bool = False
    labels: Mapping[str, float] = field(default_factory=dict)
    help: str = ""
    measure: str = ""  # "point" or "length", for a uniform of vfx's own dialect that has that unit
    in_pixels: bool = False  # its default is in px


@dataclass(frozen=True)
class Sampler:
    """A texture that a shader takes, and how it is sampled."""

    default: File | Swatch | None = None
    edge: str = "clamp"
    nearest: bool = False
    mipmaps: bool = False
    screen: bool = False  # it shows what the shader is drawn over, and not what it draws
    y_up: bool = False
    fixed: bool = False  # the user cannot set it
    has_own_settings: bool = (
        False  # a Shadertoy gives its settings, which then hold whatever it shows
    )
    type: str = "sampler2D"
    help: str = ""
    note: str = ""  # what the user should know of its default; it follows the sampler's name


class ProgramPass(NamedTuple):
    """One run of the shader. With no target it draws the result."""

    target: str = ""
    width: str = "WIDTH"  # an expression of WIDTH, HEIGHT and the uniforms
    height: str = "HEIGHT"
    floats: bool = False
    persistent: bool = False
    program: "Program | None" = None  # its own code, if it is a Shadertoy's Buffer tab


@dataclass(frozen=True, eq=False)
class Program:
    """A shader's code, its inputs and its passes."""

    dialect: str
    prelude: str  # in shaders/dialects/, or "warp" or "paint" for one of vfx's own
    fragment: Listing
    uniforms: Mapping[str, Uniform]
    samplers: Mapping[str, Sampler]
    vertex: Listing | None = None
    macros: Mapping[str, object] = field(default_factory=dict)  # for the prelude
    passes: tuple[ProgramPass, ...] = (ProgramPass(),)
    y_up: bool = False
    blend: str = "mix"  # one of Godot's modes, or "opaque" where alpha usually means nothing
    about: str = ""
    notes: tuple[str, ...] = ()
    other_files: frozenset[Path] = frozenset()  # files that it read or looked for, beside its code
    aliases: Mapping[str, str] = field(default_factory=dict)  # its channels' names in its code

    @cached_property
    def buffer_tabs(self) -> Mapping[str, "Program"]:
        """The programs that draw a Shadertoy's buffers, by the buffers' names."""
        return {each.target: each.program for each in self.passes if each.program}

    @property
    def tabs(self) -> list["Program"]:
        """This program, and those of its buffers."""
        return [self, *self.buffer_tabs.values()]

    @property
    def files(self) -> frozenset[Path]:
        """Every file whose change means that the shader must be read again."""
        files = self.other_files.union(*(tab.fragment.files | tab.other_files for tab in self.tabs))
        return files | self.vertex.files if self.vertex else files

    @cached_property
    def needed_samplers(self) -> frozenset[str]:
        """The samplers whose pixels or whose size its own code may ask for."""
        asks_sizes = self.mentions("iChannelResolution")
        return frozenset(self.aliases if asks_sizes else ()) | {
            *filter(self._own_code_reads, self.samplers)
        }

    def reads(self, name: str) -> bool:
        """Whether any of its tabs reads a uniform or a sampler."""
        return any(tab._own_code_reads(name) for tab in self.tabs)

    def _own_code_reads(self, name: str) -> bool:
        if any(name in tab.aliases for tab in self.buffer_tabs.values()):
            return False  # it is a channel of one of its buffers
        is_own = name in self.uniforms or name in self.samplers
        return is_own and self.mentions(self.aliases.get(name, name))

    @cached_property
    def _code_without_uniforms(self) -> str:
        code = self.fragment.code + (self.vertex.code if self.vertex else "")
        return re.sub(r"\buniform\s[^;]*", "", code)

    @cached_property
    def has_budget(self) -> bool:
        """Whether it has loops whose turns are counted."""
        return self.mentions("vfx_spend")

    @cached_property
    def discards(self) -> bool:
        return self.mentions("discard")

    def mentions(self, pattern: str) -> bool:
        """Whether a word of its code matches `pattern`, outside the declarations of uniforms."""
        return bool(find_words(pattern, self._code_without_uniforms))
