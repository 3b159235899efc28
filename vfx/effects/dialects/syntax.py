"""The variables, functions and statements of GLSL that has no macros, and edits to its tokens.

A position is the index of a token, and a span is a range of positions. Code that this cannot
make sense of is passed over, for the driver's compiler to report.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from vfx.core.errors import TimelineError
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.tokens import tokenize, with_tokens

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDS = frozenset([*_CLOSERS.values(), ""])
_CONTROL = frozenset(["for", "while", "do", "if", "else"])
_NOT_TYPES = _CONTROL | {"return", "case"}
_STORAGE = frozenset(["const", "uniform", "varying", "attribute", "in", "out", "inout", "layout"])
_INTERPOLATION = frozenset(["flat", "smooth", "noperspective", "centroid", "invariant"])
_QUALIFIERS = _STORAGE | _INTERPOLATION | {"highp", "mediump", "lowp", "precise"}
_MOST_DIMENSIONS = 8
Place = Literal["global", "local", "parameter", "member", "struct"]


class Type(NamedTuple):
    """A variable's type, such as `vec2`, `float[3]` or a struct."""

    name: str
    sizes: tuple[range, ...] = ()  # the span inside each pair of square brackets
    members: "tuple[Variable, ...]" = ()

    @property
    def element(self) -> "Type":
        return self._replace(sizes=self.sizes[1:])


@dataclass(eq=False)
class Variable:
    """One declared name. A struct's name counts too, since it has a scope in the same way."""

    name: str
    type: Type
    place: Place
    qualifiers: dict[str, int]  # each one's position
    position: int
    end: int  # the position after its sizes and its initialiser
    initialiser: range | None = None
    scope_end: int = 0
    statement_end: int = 0  # the position of the semicolon after its declaration
    uses: list[int] = field(default_factory=list)

    @property
    def is_output(self) -> bool:
        return "out" in self.qualifiers or "inout" in self.qualifiers


@dataclass(eq=False)
class Function:
    """A function's definition, or its prototype, whose body is empty."""

    name: str
    position: int
    result: Type
    parameters: list[Variable]
    body: range  # with its braces


class Syntax:
    """A parsed listing. `words` holds its tokens, with empty ones past the end."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        lines = listing.code.split("\n")
        self._tokens = [token for row, line in enumerate(lines) for token in tokenize(line, row)]
        self.words = [token.text for token in self._tokens] + [""] * 4
        self.partner: dict[int, int] = {}  # for each bracket, the one that matches it
        self.enclosing: list[int] = []  # for each token, the bracket that it is inside, or -1
        self.variables: list[Variable] = []  # the globals and locals, in order
        self.functions: list[Function] = []
        self.variable_at: dict[int, Variable] = {}  # what the name at a position refers to
        self._scopes: defaultdict[str, list[Variable]] = defaultdict(list)
        self._statement_ends: dict[int, int] = {}
        self._match_brackets()
        position = 0
        while position < len(self._tokens):
            position = self._read(position)

    # Editing

    def replace(self, position: int, text: str) -> None:
        self._tokens[position] = self._tokens[position]._replace(text=text)

    def insert_before(self, position: int, text: str) -> None:
        self.replace(position, text + self._tokens[position].text)

    def insert_after(self, position: int, text: str) -> None:
        self.replace(position, self._tokens[position].text + text)

    def edited(self) -> Listing:
        return with_tokens(self._listing, self._tokens)

    def error(self, position: int, message: str) -> TimelineError:
        return self._listing.error(self._tokens[position].row, message)

    # Spans

    def inside(self, bracket: int) -> range:
        return range(bracket + 1, self.partner[bracket])

    def text(self, span: range) -> str:
        return " ".join(self.words[span.start : span.stop])

    def outermost(self, span: range) -> list[int]:
        """The positions in a span that are not inside any of its brackets."""
        positions = []
        position = span.start
        while position < span.stop:
            positions.append(position)
            position = self._after(position)
        return positions

    def split(self, span: range, separator: str) -> list[range]:
        cuts = [each for each in self.outermost(span) if self.words[each] == separator]
        starts = [span.start, *(cut + 1 for cut in cuts)]
        return list(map(range, starts, [*cuts, span.stop]))

    def statement_end(self, start: int) -> int:
        """The position after the statement that begins at `start`."""
        if start not in self._statement_ends:
            self._statement_ends[start] = self._find_statement_end(start)
        return self._statement_ends[start]

    def _find_statement_end(self, position: int) -> int:
        words = self.words
        while words[position] == "if" and words[position + 1] == "(":
            position = self.statement_end(self._after(position + 1))
            if words[position] != "else":
                return position
            position += 1
        if words[position] in ("for", "while", "switch") and words[position + 1] == "(":
            return self.statement_end(self._after(position + 1))
        if words[position] == "do":
            return self.statement_end(self.statement_end(position + 1))
        if words[position] == "{":
            return self._after(position)
        position = self._find(position, ";")
        return position + 1 if words[position] == ";" else position

    def _after(self, position: int) -> int:
        """The next position, past the whole of a bracket that opens here."""
        return max(self.partner.get(position, 0), position) + 1

    def _find(self, position: int, *wanted: str) -> int:
        """The position of a wanted token, or of whatever ends the expression first."""
        while True:
            word = self.words[position]
            if word in wanted or word in _ENDS or word in _CONTROL:
                return position
            position = self._after(position)

    # Parsing

    def _match_brackets(self) -> None:
        opened = [-1]
        for position, word in enumerate(self.words):
            self.enclosing.append(opened[-1])
            if word in _CLOSERS:
                opened.append(position)
            elif word and word in _ENDS:
                opener = opened.pop()
                if _CLOSERS.get(self.words[opener]) != word:
                    raise self.error(position, f"this {word} matches no opening bracket.")
                self.partner[opener] = position
                self.partner[position] = opener
        if len(opened) > 1:
            message = f"the code ends too soon, and this {self.words[opened[-1]]} is never closed."
            raise self.error(opened[-1], message)

    def _read(self, start: int) -> int:
        """Read a declaration, or else one token. The result is the position to go on from."""
        if not self.words[start].isidentifier():
            return start + 1
        qualifiers, position = self._qualifiers(start)
        is_global = self.enclosing[start] < 0
        if is_global and qualifiers and self.words[position + 1] == "{":
            return self._after(position + 1)  # an interface block
        if not self._declares(position):
            end = max(position, start + 1)
            self._resolve(range(start, end))
            return end
        scope_end = self._scope_end(start)
        type, position = self._type(position, scope_end)
        if self.words[position].isidentifier() and self.words[position + 1] == "(":
            return self._function(type, position)
        place: Place = "global" if is_global else "local"
        declared, end = self._declarators(position, type, place, qualifiers, scope_end)
        self.variables += declared
        return end

    def _qualifiers(self, position: int) -> tuple[dict[str, int], int]:
        qualifiers = {}
        while self.words[position] in _QUALIFIERS:
            qualifiers[self.words[position]] = position
            position += 1
            if self.words[position - 1] == "layout" and self.words[position] == "(":
                position = self._after(position)
        return qualifiers, position

    def _declares(self, position: int) -> bool:
        """Whether a declaration begins here. Nothing else in GLSL has two names in a row."""
        word = self.words[position]
        if word == "struct":
            return "{" in self.words[position + 1 : position + 3]
        if not word.isidentifier() or word in _NOT_TYPES or word == "precision":
            return False
        position += 1
        while self.words[position] == "[":
            position = self._after(position)
        return self.words[position].isidentifier()

    def _scope_end(self, start: int) -> int:
        bracket = self.enclosing[start]
        if bracket < 0:
            return len(self.words)
        if self.words[bracket - 1] in ("for", "while"):
            return self.statement_end(bracket - 1)
        if self.words[start - 1] in (")", "else", "do"):
            return self.statement_end(start)
        return self.partner[bracket]

    def _type(self, position: int, scope_end: int) -> tuple[Type, int]:
        if self.words[position] == "struct" and self._declares(position):
            type, position = self._struct(position, scope_end)
        else:
            struct = self._visible(position)
            type = (
                struct.type if struct and struct.place == "struct" else Type(self.words[position])
            )
            position += 1
        return self._sized(type, position)

    def _sized(self, type: Type, position: int) -> tuple[Type, int]:
        """The type with the array sizes that follow, and the position after them."""
        sizes = []
        while self.words[position] == "[":
            sizes.append(self.inside(position))
            self._resolve(sizes[-1])
            if len(sizes) + len(type.sizes) > _MOST_DIMENSIONS:
                raise self.error(position, f"an array has at most {_MOST_DIMENSIONS} dimensions.")
            position = self._after(position)
        return type._replace(sizes=(*sizes, *type.sizes)), position

    def _struct(self, start: int, scope_end: int) -> tuple[Type, int]:
        brace = self.words.index("{", start)
        members = []
        for span in self.split(self.inside(brace), ";"):
            members += self._typed_names(span, "member", scope_end)
        name = self.text(range(start + 1, brace))
        type = Type(name, (), tuple(members))
        end = self._after(brace)
        struct = Variable(name, type, "struct", {}, start, end, scope_end=scope_end)
        self._scopes[name].append(struct)
        return type, end

    def _function(self, result: Type, position: int) -> int:
        end = self._after(position + 1)
        body = range(end, self._after(end) if self.words[end] == "{" else end)
        parameters = []
        for span in self.split(self.inside(position + 1), ","):
            if self.text(span) not in ("", "void"):
                parameters += self._typed_names(span, "parameter", body.stop - 1)
        self.functions.append(Function(self.words[position], position, result, parameters, body))
        return end

    def _typed_names(self, span: range, place: Place, scope_end: int) -> list[Variable]:
        """A function's parameter, or one line of a struct's members."""
        qualifiers, position = self._qualifiers(span.start)
        if not self.words[position].isidentifier():
            return []
        type, position = self._type(position, scope_end)
        if position >= span.stop:
            return [Variable("", type, place, qualifiers, position, position)]
        return self._declarators(position, type, place, qualifiers, scope_end)[0]

    def _declarators(
        self, position: int, base: Type, place: Place, qualifiers: dict[str, int], scope_end: int
    ) -> tuple[list[Variable], int]:
        """The variables of a list such as `a, b[2], c = 1.0`, and the position after it."""
        declared = []
        while self.words[position].isidentifier():
            type, end = self._sized(base, position + 1)
            variable = Variable(self.words[position], type, place, qualifiers, position, end)
            variable.scope_end = scope_end
            if self.words[end] == "=":
                variable.end = self._find(end, ",", ";")
                variable.initialiser = range(end + 1, variable.end)
                self._resolve(variable.initialiser)
            if place != "member":
                self._scopes[variable.name].append(variable)
            declared.append(variable)
            position = variable.end
            if self.words[position] != "," or place == "parameter":
                break
            position += 1
        for variable in declared:
            variable.statement_end = position
        return declared, position

    def _visible(self, position: int) -> Variable | None:
        """The variable that the name at this position means, as far as the code is read."""
        shadowing = self._scopes.get(self.words[position])
        while shadowing and shadowing[-1].scope_end <= position:
            shadowing.pop()
        return shadowing[-1] if shadowing else None

    def _resolve(self, span: range) -> None:
        for position in span:
            if self.words[position - 1] != "." and (variable := self._visible(position)):
                self.variable_at[position] = variable
                variable.uses.append(position)
