"""Where a shader writes its int and float variables, and which of them are constants."""

from bisect import bisect_left

from vfx.effects.dialects.arithmetic import value_of
from vfx.effects.dialects.syntax import Syntax, Variable

ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="])
_BUILT_IN_WRITERS = ("modf", "frexp", "uaddCarry", "usubBorrow", "umulExtended", "imulExtended")
# The preludes define these as nothing, so one could stand between a name and its operator.
_VANISHING = ("varying", "attribute")


def is_number(variable: Variable) -> bool:
    return variable.type.name in ("int", "float") and not variable.type.sizes


class Dataflow:
    """What is certain about a shader's numbers. Whatever may be a write counts as one."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._writers = {*_BUILT_IN_WRITERS}
        for function in syntax.functions:
            if any(parameter.is_output for parameter in function.parameters):
                self._writers.add(function.name)
        self._writes: dict[Variable, list[int]] = {}
        self._values: dict[Variable, float] = {}
        for variable in syntax.variables:
            if variable.initialiser and is_number(variable) and self._is_fixed(variable):
                value = self.value(variable.initialiser)
                if value is not None:
                    self._values[variable] = (
                        float(value) if variable.type.name == "float" else value
                    )

    def value(self, span: range) -> float | None:
        """The value of an expression, if it is the same on every pixel and frame."""
        words: list[str | float] = []
        for position in span:
            variable = self._syntax.variable_at.get(position)
            if variable is None:
                words.append(self._syntax.words[position])
            elif variable in self._values:
                words.append(self._values[variable])
            else:
                return None
        return value_of(words)

    def count_writes(self, variable: Variable, span: range) -> int:
        if variable not in self._writes:
            self._writes[variable] = [use for use in variable.uses if self._may_write(use)]
        writes = self._writes[variable]
        return bisect_left(writes, span.stop) - bisect_left(writes, span.start)

    def _is_fixed(self, variable: Variable) -> bool:
        if "const" in variable.qualifiers:
            return True
        if variable.place != "local":
            return False
        syntax = self._syntax
        # A switch can jump past a declaration, which leaves the variable with no value.
        header = syntax.partner.get(syntax.enclosing[variable.position] - 1, 0)
        if syntax.words[header - 1] == "switch":
            return False
        return not self.count_writes(variable, range(len(syntax.words)))

    def _may_write(self, position: int) -> bool:
        words = self._syntax.words
        left, right = position - 1, position + 1
        while words[left] == "(" and words[right] == ")":
            if words[left - 1] in self._writers:
                return True
            if words[left - 1] in ("if", "while", "switch"):
                return False
            left, right = left - 1, right + 1
        if words[right] in ASSIGNMENTS or words[right] in ("++", "--", ".", *_VANISHING):
            return True
        if words[left] in ("++", "--", *_VANISHING):
            return True
        is_argument = words[left] in ("(", ",") and words[right] in (")", ",")
        return is_argument and words[self._syntax.enclosing[left + 1] - 1] in self._writers
