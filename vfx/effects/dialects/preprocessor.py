"""GLSL's preprocessor.

vfx expands a shader's macros itself, so that the code which it bounds and completes is exactly
the code that the driver compiles. No loop or variable can then hide in a macro.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from vfx.core import limits
from vfx.core.errors import TimelineError, brief
from vfx.effects.dialects.arithmetic import value_of
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.tokens import Token, tokenize, with_tokens

_STANDARD = {"__VERSION__": "330", "GL_core_profile": "1", "GL_FRAGMENT_PRECISION_HIGH": "1"}
_STRAY = re.compile(r"""[#\\"'`]""")
# Short Shadertoy shaders make their entry point a macro, which needs a function to expand in.
_ENTRY = "mainImage"
_ENTRY_WRAPPER = "void mainImage_(inout vec4 color_, vec2 at_) { mainImage(color_, at_); }"
_ENTRY_RENAMES = {"mainImage": "mainImage_inner", "mainImage_": "mainImage"}


class _Macro(NamedTuple):
    parameters: dict[str, int] | None  # each one's position; None if it takes no brackets
    body: list[Token]


@dataclass
class _Conditional:
    """An #if whose #endif is still to come."""

    row: int
    active: bool  # whether the present branch is compiled
    decided: bool  # whether no later branch can be


def expand_macros(listing: Listing, predefined: Mapping[str, str]) -> Listing:
    """The code with no directive left. Its conditions may test the `predefined` macros."""
    preprocessor = _Preprocessor(listing, {**_STANDARD, **predefined})
    tokens = list(preprocessor.expand(preprocessor.active_tokens(), preprocessor.macros))
    if _ENTRY in preprocessor.macros:
        wrapper = tokenize(_ENTRY_WRAPPER, len(listing.lines) - 1)
        tokens += preprocessor.expand(wrapper, preprocessor.macros)
        tokens = [each._replace(text=_ENTRY_RENAMES.get(each.text, each.text)) for each in tokens]
    expanded = with_tokens(listing, tokens)
    if stray := _STRAY.search(expanded.code):
        row = expanded.row_at(stray.start())
        raise listing.error(row, f"GLSL does not allow {stray[0]} here.")
    return expanded


def _logical_lines(code: str) -> Iterator[list[Token]]:
    """The tokens of each line, joined to the next line where it ends in a backslash."""
    pieces: list[str] = []
    for row, line in enumerate([*code.split("\n"), ""]):
        line = line.rstrip()
        pieces.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield tokenize("".join(pieces), row + 1 - len(pieces))
            pieces = []


class _Preprocessor:
    def __init__(self, listing: Listing, predefined: Mapping[str, str]) -> None:
        self.macros: dict[str, _Macro] = {}
        # The predefined macros are among these, and in code they are left for the driver.
        self._testable = {
            name: _Macro(None, tokenize(body, 0)) for name, body in predefined.items()
        }
        self._listing = listing
        self._conditionals: list[_Conditional] = []
        self._expanding: set[str] = set()
        self._characters_left = limits.SHADER_BYTES

    def active_tokens(self) -> Iterator[Token]:
        """The code's tokens, less the branches that are off. Directives act as they are passed."""
        for line in _logical_lines(self._listing.code):
            if line and line[0].text == "#":
                if len(line) > 1:
                    self._obey(line[1], line[2:])
            elif self._active:
                yield from line
        if self._conditionals:
            raise self._listing.error(self._conditionals[-1].row, "this #if has no #endif.")

    @property
    def _active(self) -> bool:
        return not self._conditionals or self._conditionals[-1].active

    def _obey(self, directive: Token, rest: list[Token]) -> None:
        name, row = directive.text, directive.row
        if name in ("if", "ifdef", "ifndef"):
            holds = self._active and self._holds(directive, rest)
            self._conditionals.append(_Conditional(row, holds, holds or not self._active))
        elif name in ("elif", "else", "endif"):
            if not self._conditionals:
                raise self._listing.error(row, f"this #{name} has no #if.")
            conditional = self._conditionals.pop()
            if name != "endif":
                holds = not conditional.decided and self._holds(directive, rest)
                self._conditionals.append(_Conditional(row, holds, holds or conditional.decided))
        elif not self._active or name == "pragma":
            return
        elif name == "define":
            macro_name = self._name(directive, rest)
            self.macros[macro_name] = self._testable[macro_name] = self._macro(row, rest[1:])
        elif name == "undef":
            self.macros.pop(self._name(directive, rest), None)
            self._testable.pop(self._name(directive, rest), None)
        elif name == "error":
            message = "".join(" " + each.text if each.spaced else each.text for each in rest)
            raise self._listing.error(row, message.strip())
        else:
            raise self._listing.error(row, f"#{brief(name)} is not a directive that GLSL has.")

    def _name(self, directive: Token, rest: list[Token]) -> str:
        if not rest or not rest[0].text.isidentifier():
            raise self._listing.error(directive.row, f"#{directive.text} needs a name.")
        return rest[0].text

    def _macro(self, row: int, definition: list[Token]) -> _Macro:
        words = [token.text for token in definition]
        if words[:1] != ["("] or definition[0].spaced:
            return _Macro(None, definition)
        if ")" not in words:
            raise self._listing.error(row, "this macro's parameters have no closing bracket.")
        end = words.index(")")
        positions = {name: position for position, name in enumerate(words[1:end:2])}
        return _Macro(positions, definition[end + 1 :])

    def _holds(self, directive: Token, rest: list[Token]) -> bool:
        if directive.text == "else":
            return True
        if directive.text in ("ifdef", "ifndef"):
            return (self._name(directive, rest) in self._testable) == (directive.text == "ifdef")
        written = " ".join(token.text for token in rest)
        tested = re.sub(
            r"\bdefined (?:\( (\w+) \)|(\w+))",
            lambda found: "1" if (found[1] or found[2]) in self._testable else "0",
            written,
        )
        expanded = self.expand(tokenize(tested, directive.row), self._testable)
        value = value_of([0 if t.text.isidentifier() else t.text.rstrip("uU") for t in expanded])
        if value is None:
            raise self._listing.error(directive.row, "this condition cannot be worked out.")
        return bool(value)

    def expand(self, tokens: Iterable[Token], macros: Mapping[str, _Macro]) -> Iterator[Token]:
        """The tokens with each macro replaced, and the replacement read again for more."""
        source = iter(tokens)
        # What comes before the rest of the source, last first. A name marks its macro's end.
        pending: list[Token | str] = []

        def take() -> Token | None:
            while pending:
                item = pending.pop()
                if not isinstance(item, str):
                    return item
                self._expanding.discard(item)
            return next(source, None)

        while token := take():
            macro = macros.get(token.text)
            if macro is None or token.final:
                yield token
                continue
            if token.text in self._expanding:
                yield token._replace(final=True)
                continue
            arguments: list[list[Token]] = []
            if macro.parameters is not None:
                following = take()
                if following is None or following.text != "(":
                    if following:
                        pending.append(following)
                    yield token
                    continue
                arguments = self._arguments(token, len(macro.parameters), iter(take, None))
            replacement = self._replacement(token, macro, arguments, macros)
            self._expanding.add(token.text)
            pending += [token.text, *reversed(replacement)]

    def _arguments(self, name: Token, count: int, tokens: Iterator[Token]) -> list[list[Token]]:
        arguments: list[list[Token]] = [[]]
        depth = 0
        for token in tokens:
            self._charge(name, token)
            if depth == 0 and token.text == ")":
                if len(arguments) != max(count, 1):
                    message = f"the macro {name.text} takes {count} arguments."
                    raise self._listing.error(name.row, message)
                return arguments
            if depth == 0 and token.text == ",":
                arguments.append([])
                continue
            if token.text in ("(", ")"):
                depth += 1 if token.text == "(" else -1
            arguments[-1].append(token)
        raise self._listing.error(name.row, f"the macro {name.text} has no closing bracket.")

    def _replacement(
        self, name: Token, macro: _Macro, arguments: list[list[Token]], macros: Mapping[str, _Macro]
    ) -> list[Token]:
        """The macro's body, with its arguments put in and its ## operators applied."""
        result: list[Token] = []
        words = ["", *(token.text for token in macro.body), ""]
        has_left_side = False
        for before, token, after in zip(words, macro.body, words[2:], strict=False):
            self._charge(name, token)
            if token.text == "##":
                continue
            part = [token._replace(row=name.row)]
            if macro.parameters and token.text in macro.parameters:
                part = arguments[macro.parameters[token.text]]
                if "##" not in (before, after):
                    part = list(self.expand(part, macros))
                for each in part:
                    self._charge(name, each)
            pastes = before == "##" and has_left_side
            if pastes and part:
                part = [self._pasted(name, result.pop(), part[0]), *part[1:]]
            has_left_side = pastes or bool(part)
            result += part
        if result:
            result[0] = result[0]._replace(spaced=name.spaced)
        return result

    def _pasted(self, name: Token, left: Token, right: Token) -> Token:
        joined = left._replace(text=left.text + right.text, final=False)
        self._charge(name, joined)
        if len(tokenize(joined.text, 0)) != 1:
            message = f"the macro {name.text} pastes {brief(joined.text)}, which is not one token."
            raise self._listing.error(name.row, message)
        return joined

    def _charge(self, name: Token, token: Token) -> None:
        """Count a token against the limit, since a few macros can double the code many times."""
        self._characters_left -= len(token.text)
        if self._characters_left < 0:
            raise TimelineError(
                f"{self._listing.lines[name.row]}: its macros expand to more than "
                f"{limits.SHADER_BYTES:,} characters, which is the limit. Use functions instead."
            )
