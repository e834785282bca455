"""The one style of a script. It keeps comments, parentheses, and the choice of `G` or `always`."""

import re
from dataclasses import dataclass, field

from smtl.syntax.builder import COMPARISON_SPELLINGS
from smtl.syntax.line_breaking import Break, Word, lines_of
from smtl.syntax.parser import as_span, read
from smtl.syntax.tokens import Token
from smtl.syntax.words import LETTER_OPERATORS

_SIGNS = {
    **{"&&": "&", "∧": "&", "||": "|", "∨": "|", "¬": "!"},
    **{"=>": "->", "→": "->", "<=>": "<->", "↔": "<->"},
    **COMPARISON_SPELLINGS,
}
_OPERAND_ENDS = {"NAME", "NUMBER", "DURATION", "STRING", "TRUTH", "RPAR", "RSQB", "RBRACE"}
_CLAUSES = {"_ON", "_FOR", "_HAVING", "_TOP", "_FROM", "_WITH", "_INTO", "_BY"}
_INFIXES = {
    "_WHERE": Break.SET,
    "_EXCEPT": Break.SET,
    "_GIVEN": Break.GIVEN,
    "IFF": Break.IFF,
    "IMPLIES": Break.IMPLIES,
    "_OR": Break.OR,
    "_AND": Break.AND,
    "UNTIL": Break.UNTIL,
    "COMPARE": Break.COMPARE,
    "PLUS": Break.SUM,
    "MINUS": Break.SUM,
    "TIMES": Break.PRODUCT,
    "POWER": Break.POWER,
}


def format_script(text: str, name: str = "<input>") -> str:
    """`text` in the one style. It parses to the same tree, and formatting it changes nothing."""
    tokens = read("script", as_span(text, name))[1]
    ends = [0, *(token.end for token in tokens)]
    starts = [*(token.start for token in tokens), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    writer = _Writer()
    for place, token in enumerate(tokens):
        writer.gaps[-1].append(gaps[place])
        writer.add(token, tokens[place + 1].type if place + 1 < len(tokens) else "")
    writer.gaps[-1].append(gaps[-1])
    writer.end_statement()
    ending = "\r\n" if "\r\n" in text else "\n"
    return "".join(line + ending for line in writer.lines())


@dataclass
class _Writer:
    """Makes words of tokens. `gaps[i]` holds the spaces and comments that go before `words[i]`."""

    words: list[Word] = field(default_factory=list)
    gaps: list[list[str]] = field(default_factory=lambda: [[]])
    starts: list[int] = field(default_factory=lambda: [0])  # of statements
    opened: list[tuple[int, str]] = field(default_factory=list)  # brackets, and what they are for
    binding: list[int] = field(default_factory=list)  # the depth of each quantifier before its `:`
    last_type: str = ""
    last_role: str = ""

    def add(self, token: Token, following: str) -> None:
        if token.type == "_SEMICOLON" and not self.opened:
            self.end_statement()
        elif token.type == "_COMMA" and following == "RBRACE":
            return
        else:
            role = self._role(token)
            word = Word(_spelled(token), self._is_spaced(token), self._break(token, role))
            word.starts_line = self.last_type == "_COMMA" and self._is_in_defined_branches()
            self._append(word, is_glued_back=token.type in ("_COMMA", "_SEMICOLON"))
            if token in ("(", "[", "{"):
                self.opened.append((len(self.words) - 1, role))
            elif token in (")", "]", "}"):
                self.words[self.opened.pop()[0]].closer = len(self.words) - 1
            elif token.type == "QUANTIFIER":
                self.binding.append(len(self.opened))
            elif role == "scope":
                self.binding.pop()
            self.last_type, self.last_role = token.type, role

    def end_statement(self) -> None:
        if len(self.words) > self.starts[-1]:
            self._append(Word(";", is_spaced=False), is_glued_back=True)
            self.starts.append(len(self.words))
        self.last_type = self.last_role = ""

    def lines(self) -> list[str]:
        lines: list[str] = []
        above = [self._attach_comments(place) for place in range(len(self.gaps))]
        for start, end in zip(self.starts, [*self.starts[1:], None], strict=True):
            for line in above[start]:
                if line or (lines and lines[-1]):
                    lines.append(line)
            if end:
                self.words[start].above = []
                lines += lines_of(self.words, start, end)
        return lines[:-1] if lines and not lines[-1] else lines

    def _append(self, word: Word, is_glued_back: bool) -> None:
        """Comments go after a comma and before an operator, as line breaks do."""
        if is_glued_back:
            self.gaps.insert(-1, [])
        else:
            if self.last_role == "infix":
                self.gaps[-2] += self.gaps[-1]
                self.gaps[-1] = []
            self.gaps.append([])
        self.words.append(word)

    def _attach_comments(self, place: int) -> list[str]:
        """Returns the whole lines of the gap before a word, the blank ones too."""
        pieces = re.split(r"\r\n?|\n", "".join(self.gaps[place]))
        lines = ["".join(piece.partition("#")[1:]).rstrip() for piece in pieces]
        if place:
            self.words[place - 1].beside = lines.pop(0)
        if place < len(self.words):
            del lines[-1:]  # the word's own line
            self.words[place].above = [line for line in lines if line]
        return lines

    def _role(self, token: Token) -> str:
        """What a token is for, where its type does not tell."""
        follows_operand = self.last_type in _OPERAND_ENDS and self.last_role in ("", "branches")
        if token.type in _INFIXES and follows_operand:
            return "infix"
        if token.type in ("SHIFT", "WINDOW", "UNTIL"):
            return "prefix"
        if token == ":" and self.binding and self.binding[-1] == len(self.opened):
            return "scope"
        if token in ("!", "¬", "-"):
            return "sign"
        if token == "[" and self.last_type in ("WINDOW", "UNTIL"):
            return "prefix" if self.last_role == "prefix" else "bounds"
        if token == "{":
            is_milestones = self._is_in("milestones") and len(self.words) - self.starts[-1] == 3
            return "branches" if self.last_type == "CASE" or is_milestones else ""
        return self.opened[-1][1] if token in ("]", "}") else ""

    def _is_spaced(self, token: Token) -> bool:
        last = self.words[-1].text if self.last_type else "("
        if token in (",", ";", ":", "..", ")", "]", "[") or last in ("(", "[", ".."):
            return False
        if token == "}" or last == "{":
            return self.opened[-1][1] == "branches"
        is_called = self.last_type in ("NAME", "RSQB") and not self.last_role
        if token == "(" and (is_called or self.last_role == "prefix"):
            return False
        return not (self.last_role == "sign" or (last in ",;" and self._is_in_bounds()))

    def _break(self, token: Token, role: str) -> Break | None:
        if role == "infix":
            return _INFIXES[token.type]
        if self.last_type == "_COMMA":
            return None if self.binding and self.binding[-1] == len(self.opened) else Break.COMMA
        if self.last_role == "scope":
            return Break.SCOPE
        place = len(self.words) - self.starts[-1]
        if self.opened or place < 2:
            return None
        if token.type == "_AGAINST":
            return Break.BASELINE
        if token.type in _CLAUSES:
            return Break.CLAUSE
        return Break.BODY if self.last_type == "_EQUALS" else None

    def _is_in(self, *statements: str) -> bool:
        return self.words[self.starts[-1]].text in statements

    def _is_in_defined_branches(self) -> bool:
        is_outermost = len(self.opened) == 1 and self.opened[0][1] == "branches"
        return is_outermost and self._is_in("value", "milestones")

    def _is_in_bounds(self) -> bool:
        return bool(self.opened) and self.words[self.opened[-1][0]].text == "["


def _spelled(token: Token) -> str:
    if token.type == "STRING" and not set(token) & set('"\\'):
        return f'"{token[1:-1]}"'
    if (
        token.type in ("NAME", "AGGREGATE", "STRING", "NUMBER", "DURATION")
        or token in LETTER_OPERATORS
    ):
        return str(token)
    return _SIGNS.get(token, token.lower())
