"""Starting every variable at zero.

WebGL does so, and many shaders count on it. Desktop drivers leave such a variable undefined.
"""

from collections.abc import Iterable
from functools import cache
from itertools import repeat

from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.dataflow import Dataflow
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.syntax import Syntax, Type, Variable

_SET_ELSEWHERE = frozenset(["uniform", "varying", "attribute", "in", "out", "const"])
_SIMPLE_ZEROS = {
    "float": "0.0",
    "int": "0",
    "uint": "0u",
    "bool": "false",
    "Warp": "moved(vec2(0.0))",  # the struct of vfx's own dialect
}
_LONGEST_LIST = 1_024  # A longer array is cleared by a loop.
_MOST_ZEROS = 250_000


def zero_variables(listing: Listing) -> Listing:
    """The code with a zero for each variable that has no initialiser, and each `out` parameter."""
    syntax = Syntax(listing)
    zeros = _Zeros(syntax)
    for variable in syntax.variables:
        if variable.initialiser is None and not _SET_ELSEWHERE & variable.qualifiers.keys():
            zeros.initialise(variable)
    for function in syntax.functions:
        outputs = [each for each in function.parameters if each.name and "out" in each.qualifiers]
        if function.body:
            statements = [zeros.clearing(each, each.name, each.type) for each in outputs]
            syntax.insert_after(function.body.start, "".join(statements))
    return zeros.edited()


class _Zeros:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._length_of = cache(Dataflow(syntax).value)  # Many variables may share one type.
        self._count = 0
        self._after_declarations: dict[int, list[str]] = {}

    def initialise(self, variable: Variable) -> None:
        syntax = self._syntax
        if syntax.words[variable.statement_end] != ";":
            return
        if zero := self._expression(variable, variable.type):
            syntax.insert_after(variable.end - 1, f" = {zero}")
            return
        statements = self.clearing(variable, variable.name, variable.type)
        if not statements or syntax.words[syntax.enclosing[variable.position]] == "(":
            return
        if variable.place == "global":  # where only an initialiser can run code
            name = f"vfx_clear{variable.position}"
            statements = f" bool {name}() {{{statements} return true; }} bool {name}_ = {name}();"
        self._after_declarations.setdefault(variable.statement_end, []).append(statements)

    def edited(self) -> Listing:
        for semicolon, statements in self._after_declarations.items():
            self._syntax.insert_after(semicolon, "".join(statements))
        return self._syntax.edited()

    def clearing(self, variable: Variable, part: str, type: Type) -> str:
        """The statements that set `part` of a variable to zero."""
        if zero := self._expression(variable, type):
            return f" {part} = {zero};"
        if not type.sizes:
            members = type.members
            return "".join(self.clearing(variable, f"{part}.{m.name}", m.type) for m in members)
        index = f"vfx_i{part.count('[')}"
        body = self.clearing(variable, f"{part}[{index}]", type.element)
        if not body or not type.sizes[0]:
            return ""
        return f" for (int {index} = 0; {index} < {part}.length(); {index}++) {{{body} }}"

    def _expression(self, variable: Variable, type: Type) -> str | None:
        """A zero of this type, if one can be written as an expression."""
        self._count += 1
        if self._count > _MOST_ZEROS:
            message = f"its variables hold more than {_MOST_ZEROS:,} values. Use smaller ones."
            raise self._syntax.error(variable.position, message)
        if type.sizes:
            length = self._length_of(type.sizes[0])
            if not isinstance(length, int) or not 0 < length <= _LONGEST_LIST:
                return None
            constructor = type.name + "[]" * len(type.sizes)
            parts: Iterable[Type] = repeat(type.element, length)
        elif type.members:
            constructor = type.name
            parts = (member.type for member in type.members)
        elif width_of(type.name) > 1:  # a vector or a matrix
            return f"{type.name}(0)"
        else:
            return _SIMPLE_ZEROS.get(type.name)
        zeros = []
        for part in parts:
            zero = self._expression(variable, part)
            if not zero or not type.name:
                return None
            zeros.append(zero)
        return f"{constructor}({', '.join(zeros)})"
