"""A command line as a list of pipelines."""

import re
from dataclasses import dataclass, field

from incident_env.shell.bash.screen import MAX_PROGRAMS
from incident_env.shell.bash.words import (
    BadSyntax,
    Part,
    Word,
    joined,
    read_quoted,
    read_word,
    unsupported,
)

_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;|[|;&()\n]")
_REDIRECT = re.compile(r"(\d|&(?=>))?(<<<|<<-|<<|>>|>&|[<>]\(?)", re.ASCII)
_COMPOUNDS = {
    **dict.fromkeys(("for", "while", "until", "select"), "a loop"),
    **dict.fromkeys(("if", "case", "[["), "a conditional"),
    "function": "a function",
    "{": "a command group",
    "!": "negation",
}


@dataclass
class Redirect:
    source: str  # a file descriptor, or & for both outputs
    operator: str
    word: Word  # of a here-document: its delimiter, and then its text


@dataclass
class Command:
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)


@dataclass
class Pipeline:
    after: str  # the operator that joins it to the one before: ";", "&&" or "||"
    commands: list[Command] = field(default_factory=list)


def parse(text: str) -> list[Pipeline]:
    pipelines = _Parser(text).read()
    if sum(len(pipeline.commands) for pipeline in pipelines) > MAX_PROGRAMS:
        raise BadSyntax(f"a command may hold at most {MAX_PROGRAMS} programs")
    return pipelines


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._pipelines: list[Pipeline] = []
        self._command: Command | None = None  # that is being read
        self._joiner = ";"  # the operator before the next command
        self._documents: list[Redirect] = []  # whose text begins on the next line

    def read(self) -> list[Pipeline]:
        while self._skip_blanks() < len(self._text):
            if redirect := self._take(_REDIRECT):
                self._read_redirect(redirect[1], redirect[2])
            elif operator := self._take(_OPERATOR):
                self._end_command(operator[0])
            else:
                self._read_word()
        self._read_documents()
        if self._command is None and self._joiner != ";":
            raise BadSyntax("syntax error: unexpected end of file")
        return self._pipelines

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _skip_blanks(self) -> int:
        self._take(_BLANKS)
        return self._at

    def _current(self) -> Command:
        if self._command is None:
            if self._joiner != "|":
                self._pipelines.append(Pipeline(self._joiner))
            self._command = Command()
            self._pipelines[-1].commands.append(self._command)
        return self._command

    def _read_word(self) -> None:
        word, self._at = read_word(self._text, self._at)
        command = self._current()
        if not command.words and word[0].text in _COMPOUNDS and word == (Part(word[0].text),):
            raise unsupported(f"{_COMPOUNDS[word[0].text]} (`{word[0].text}')")
        command.words.append(word)

    def _read_redirect(self, source: str | None, operator: str) -> None:
        if operator.endswith("("):
            raise unsupported("process substitution")
        word, self._at = read_word(self._text, self._skip_blanks())
        if not word:
            raise _unexpected(self._text[self._at : self._at + 1].strip() or "newline")
        redirect = Redirect(source or ("0" if operator[0] == "<" else "1"), operator, word)
        self._current().redirects.append(redirect)
        if operator in ("<<", "<<-"):
            self._documents.append(redirect)

    def _end_command(self, operator: str) -> None:
        if operator == "\n":
            self._read_documents()
            if self._command is None:
                return
        if operator == "(" and self._command is None:
            raise unsupported("a subshell")
        if self._command is None or operator in ("(", ")", ";;"):
            raise _unexpected(operator)
        if operator == "&":
            raise unsupported("a background job (quote a URL that has `&')")
        if operator == "|&":
            self._command.redirects.append(Redirect("2", ">&", (Part("1"),)))
        self._command, self._joiner = None, {"\n": ";", "|&": "|"}.get(operator, operator)

    def _read_documents(self) -> None:
        """As in bash, the end of the text closes one that lacks its delimiter."""
        for document in self._documents:
            delimiter, body = joined(document.word, {}), ""
            for line in self._text[self._at :].splitlines(keepends=True):
                self._at += len(line)
                content = (line.lstrip("\t") if document.operator == "<<-" else line).removesuffix("\n")
                if content == delimiter:
                    break
                body += f"{content}\n"
            is_literal = any(part.quoted for part in document.word)
            document.word = (Part(body, quoted=True),) if is_literal else tuple(read_quoted(body, 0)[0])
        self._documents = []


def _unexpected(token: str) -> BadSyntax:
    return BadSyntax(f"syntax error near unexpected token `{token}'")
