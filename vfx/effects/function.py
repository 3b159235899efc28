"""One function of an effect's GLSL file, and all that the engine infers from its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from vfx.core.errors import RenderError
from vfx.effects import glsl
from vfx.values import text

_CHANNELS = {"Warp": 0, "float": 1, "vec2": 2, "vec4": 4}
_FORMS = "Warp {0}(Name e, vec2 p), or vec4 {0}(Name e, vec2 p, vec4 under)"
# Stands before each member of `e`, so that a parameter may be named like a word of GLSL.
MEMBER = "m_"

# For each place where a Warp is made, the members of `e` that multiply one of its parts.
Factors = tuple[frozenset[str], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """One function of an effect's GLSL, with what the engine must know of it."""

    name: str
    code: str  # with no comments, and no function that this one does not call
    struct: str  # the type of `e`
    channels: int  # in its result; 0 for a warp
    takes_under: bool
    takes_field: bool  # its last argument is the result of `field`, which may be interpolated
    members: tuple[str, ...]  # of `e` that it reads
    defined: frozenset[str]  # the names at the code's top level
    called: frozenset[str]
    spread: Factors
    light: Factors

    @property
    def warps(self) -> bool:
        return self.channels == 0

    @property
    def gathers(self) -> bool:
        """Whether it reads other pixels of the picture than its own."""
        return "source" in self.called and "source" not in self.defined

    @property
    def reads_filter(self) -> bool:
        """Whether what it draws depends on `filter`, through common.glsl's helpers or by itself."""
        return "NEAREST" in self.code or not self.called.isdisjoint({"cover", "thinnest"})

    @property
    def has_budget(self) -> bool:
        """Whether it has loops that count against the budget of a user's shader."""
        return "vfx_spend" in self.called


def may_be_nonzero(factors: Factors, value_of: Callable[[str], object]) -> bool:
    """Whether a warp's spread or light can be other than 0, given the values of `e`."""
    return any(all(value_of(name) != 0 for name in product) for product in factors)


@lru_cache(maxsize=256)
def function_of(source: str, name: str) -> Function:
    code = glsl.uncommented(source)
    statements = list(glsl.statements(code))
    definition = next((each.text for each in statements if each.function == name), "")
    head = re.match(rf"(\w+)\s+{name}\s*\(([^)]*)\)", definition)
    forms = _FORMS.format(name)
    if not head:
        raise RenderError(f"Its shader has no function {name}. Write {forms}.")
    if head[1] not in _CHANNELS:
        raise RenderError(
            f"Its function {name} returns {head[1]}. Return one of {', '.join(_CHANNELS)}."
        )
    arguments = [each.split() for each in head[2].split(",")]
    if not 2 <= len(arguments) <= 4:
        raise RenderError(f"Its function {name} has the wrong arguments. Write {forms}.")
    struct, takes_field = arguments[0][-2], len(arguments) == 4

    entries = {name, "field"} if takes_field else {name}
    for statement in statements:
        if not statement.function:
            entries.update(re.findall(r"\w+", statement.text))
    used = glsl.reached(code, entries)
    code = glsl.without(code, [s for s in statements if s.function and s.function not in used])

    variables = set(re.findall(rf"\b{struct}\s+(\w+)", code))
    member = rf"(?<![\w.])({'|'.join(sorted(variables))})\s*\.\s*(\w+)"
    return Function(
        name=name,
        code=re.sub(member, rf"\1.{MEMBER}\2", code),
        struct=struct,
        channels=_CHANNELS[head[1]],
        takes_under=len(arguments) > 2,
        takes_field=takes_field,
        members=tuple(sorted({found[2] for found in re.finditer(member, code)})),
        defined=frozenset(glsl.top_names(code)),
        called=frozenset(re.findall(r"(?<![\w.])(\w+)\s*\(", code)),
        spread=_factors(code, member, "spread", 1),
        light=_factors(code, member, "light", 2),
    )


def _factors(code: str, member: str, part: str, position: int) -> Factors:
    """What multiplies one part of each Warp. Where that is not plain to see, nothing does."""
    unknown: frozenset[str] = frozenset()
    if re.search(rf"\.\s*{part}\b", re.sub(member, "", code)):
        return (unknown,)
    products = []
    for call in re.finditer(r"\bWarp\s*\(", code):
        arguments = text.split(_up_to_closing_bracket(code[call.end() :]))
        term = arguments[position] if len(arguments) == 3 else "?"
        if re.fullmatch(r"[0.]+", term):
            continue
        outermost = _without_brackets(term)
        is_product = re.fullmatch(r"[\w\s.*]+", outermost)
        factors = outermost.split("*") if is_product else []
        found = (re.fullmatch(member, factor.strip()) for factor in factors)
        products.append(frozenset(each[2] for each in found if each))
    return tuple(products)


def _up_to_closing_bracket(code: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[()]", code):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            return code[: bracket.start()]
    return code


def _without_brackets(term: str) -> str:
    """The term with all that stands in brackets taken out."""
    while (shorter := re.sub(r"\([^()]*\)", "", term)) != term:
        term = shorter
    return term
