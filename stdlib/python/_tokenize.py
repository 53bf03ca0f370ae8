"""Splits source into tokens, for the tokenize module. Like that module, it is meant for valid programs."""

import re
import token
from collections.abc import Callable, Iterator

type Place = tuple[int, int]
type Token = tuple[int, str, Place, Place, str]

_DIGITS = r"[0-9](?:_?[0-9])*"
_OPERATORS = "|".join(map(re.escape, sorted([*token.EXACT_TOKEN_TYPES, "<>"], reverse=True)))
_NEXT = re.compile(
    r"[ \t\f]*(?:(?P<COMMENT>#[^\r\n]*)|(?P<NEWLINE>\r?\n|\r|\Z)|(?P<continuation>\\\r?\n)"
    r"""|(?P<STRING>(?i:r?[bft]|[bft]r|[ru])?(?:'''|\"""|'|"))"""
    r"|(?P<NUMBER>0[xX](?:_?[0-9a-fA-F])+|0[bB](?:_?[01])+|0[oO](?:_?[0-7])+"
    rf"|(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?)"
    rf"|(?P<NAME>[\w\x80-\U0010ffff]+)|(?P<OP>{_OPERATORS}|.))"
)


class TokenizerIter:
    def __init__(self, readline: Callable[[], str | bytes], /, *, extra_tokens: bool, encoding: str = "utf-8") -> None:
        self._readline, self._extra, self._encoding = readline, extra_tokens, encoding
        self._lines: list[str] = []
        self._line, self._column = "", 0
        self._tokens = self._file()

    def __iter__(self) -> Iterator[Token]:
        return self

    def __next__(self) -> Token:
        return next(self._tokens)

    def _advance(self) -> bool:
        """Move to the next line, if there is one."""
        try:
            line = self._readline()
        except StopIteration:
            line = ""
        self._line, self._column = line if isinstance(line, str) else line.decode(self._encoding, "replace"), 0
        self._lines.append(self._line)
        return bool(line)

    def _here(self) -> Place:
        return len(self._lines), self._column

    def _error(self, message: str, place: Place, kind: type[SyntaxError] = SyntaxError) -> SyntaxError:
        return kind(message, ("<string>", place[0], place[1] + 1, self._lines[place[0] - 1].rstrip("\n")))

    def _token(self, kind: int, start: Place) -> Token:
        """The token that runs from start to here."""
        lines = "".join(self._lines[start[0] - 1 :])
        text = lines[start[1] : len(lines) - len(self._line) + self._column]
        if kind == token.OP and not self._extra:
            kind = token.EXACT_TOKEN_TYPES.get(text, kind)
        return kind, text, start, self._here(), lines

    def _take(self, kind: int, length: int) -> Token:
        start = self._here()
        self._column += length
        return self._token(kind, start)

    def _file(self) -> Iterator[Token]:
        indents = [0]
        while self._advance():
            text = self._line.lstrip(" \t\f")
            is_blank = text[:1] in "#\r\n"
            if not is_blank:
                margin = self._line[: len(self._line) - len(text)]
                self._column, width = len(margin), len(margin.rpartition("\f")[2].expandtabs())
                if width > indents[-1]:
                    indents.append(width)
                    yield self._token(token.INDENT, (len(self._lines), 0))
                elif width not in indents:
                    message = "unindent does not match any outer indentation level"
                    raise self._error(message, (len(self._lines), len(self._line.rstrip("\n"))), IndentationError)
                while width < indents[-1]:
                    indents.pop()
                    yield self._take(token.DEDENT, 0)
            yield from self._code(token.NL if is_blank else token.NEWLINE)
        for kind in [token.DEDENT] * (len(indents) - 1) + [token.ENDMARKER]:
            yield self._take(kind, 0)

    def _code(self, ending: int | None) -> Iterator[Token]:
        """The rest of a logical line or, without an ending, the expression of a replacement field."""
        depth = 0
        while match := _NEXT.match(self._line, self._column):
            group = match.lastgroup or ""
            text, self._column = match[group], match.start(group)
            if group == "STRING":
                yield from self._string(text)
            elif group in ("NEWLINE", "continuation"):
                kind = token.NL if depth or ending is None else ending
                start = self._here()
                if group == "NEWLINE" and (self._extra or kind == token.NEWLINE):
                    yield kind, text, start, (start[0], start[1] + (len(text) or 1)), self._line
                if group == "NEWLINE" and not depth and ending is not None:
                    return
                if not self._advance():
                    raise self._error("unexpected EOF in multi-line statement", (start[0], -1))
            elif ending is None and not depth and text[0] in ":}":
                return
            elif group == "COMMENT" and not self._extra:
                self._column = match.end()
            else:
                depth = max(0, depth + (text in ("(", "[", "{")) - (text in (")", "]", "}")))
                yield self._take(getattr(token, group), len(text))

    def _string(self, opening: str) -> Iterator[Token]:
        start, prefix = self._here(), opening.rstrip("'\"").lower()
        quote = opening[len(prefix) :]
        if "f" in prefix or "t" in prefix:
            family = "TSTRING" if "t" in prefix else "FSTRING"
            yield self._take(getattr(token, family + "_START"), len(opening))
            yield from self._template(getattr(token, family + "_MIDDLE"), quote, "r" in prefix, start, is_spec=False)
            yield self._take(getattr(token, family + "_END"), len(quote))
        else:
            self._column += len(opening)
            self._skip_text(quote, r"\\[^\r\n]", "", start)
            self._column += len(quote)
            yield self._token(token.STRING, start)

    def _skip_text(self, quote: str, escape: str, stops: str, start: Place) -> None:
        """Move to the closing quote or to one of the stops."""
        text = re.compile(rf"(?:{escape}|(?!{quote}|\\\r?\n)[^\n{stops}])*+")
        while match := text.match(self._line, self._column):
            self._column = match.end()
            if self._line[self._column : self._column + 1] not in "\\\n":
                return
            line, is_continued = len(self._lines), self._line.startswith("\\", self._column)
            if len(quote) == 1 and not is_continued:
                raise self._error(f"unterminated string literal (detected at line {line})", start)
            if not self._advance():
                kind = "triple-quoted string" if len(quote) == 3 else "string"
                raise self._error(f"unterminated {kind} literal (detected at line {line})", start)

    def _template(self, kind: int, quote: str, is_raw: bool, opening: Place, is_spec: bool) -> Iterator[Token]:
        """The text and fields of an f-string or t-string, or of one field's format."""
        escape = r"\\[^\r\n{}]" if is_raw else r"\\N\{[^}\n]*\}|\\[^\r\n{}]"
        while True:
            start = self._here()
            self._skip_text(quote, escape, "{}", opening)
            stop = self._line[self._column]
            if not is_spec and self._line.startswith(("{{", "}}"), self._column):
                self._column += 1
                yield self._token(kind, start)
                self._column += 1
                continue
            if self._here() != start or (is_spec and stop == "}"):
                yield self._token(kind, start)
            if stop == "}" and not is_spec:
                raise self._error("f-string: single '}' is not allowed", self._here())
            if stop != "{":
                return
            yield self._take(token.OP, 1)
            yield from self._code(None)
            if self._line[self._column] == ":":
                yield self._take(token.OP, 1)
                yield from self._template(kind, quote, is_raw, opening, is_spec=True)
            if self._line[self._column] != "}":
                raise self._error("f-string: expecting '}'", self._here())
            yield self._take(token.OP, 1)
