"""A way round a fault in bashkit: a pipe inside a loop uses up the loop's own input.

It does so when both pipes begin with a loop, a group or a function, whose output the library streams.
Such a loop is made to take in all of its input first.
"""

import re

_STREAMED = re.compile(r"(?:\b(?:done|fi|esac)|[;\n] *\}|\))\s*\|(?!\|)|\w *\( *\)|\bfunction\b")
_TOKEN = re.compile(
    r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+"|(?<!\S)\#[^\n]*+"""
    r"""|(?<!<)<<-?[ ]*+['"]?(?P<end>\w++)['"]?.*?(?:\n\t*+(?P=end)(?=\n|\Z)|\Z)"""
    r"|(?P<piped>(?<!\|)\|\s*+[{(]?\s*+(?:while|until)\s)"
    r"|[;\n&)]\s*+(?:(?P<do>do)|(?P<done>done))(?![^\s;&|)<>`])",
    re.DOTALL,
)
_REDIRECTED = re.compile(r"[ \t]*<")


def with_whole_inputs(script: str) -> str:
    if "|" not in script or not _STREAMED.search(script):
        return script
    ends, loops, is_piped = [], list[int | None](), False  # of each open loop, where its body begins
    for token in _TOKEN.finditer(script):
        if token["piped"]:
            is_piped = True
        elif token["do"]:
            loops.append(token.end() if is_piped else None)
            is_piped = False
        elif token["done"] and loops and (start := loops.pop()) is not None:
            # A loop that can start no pipe keeps its stream, and so may leave an endless one early.
            may_pipe = "|" in script[start : token.start()] or "(" in script[:start]
            if may_pipe and not _REDIRECTED.match(script, token.end()):
                ends.append(token.end())
    parts = (script[start:end] for start, end in zip([0, *ends], [*ends, len(script)], strict=True))
    return " < <(command cat)".join(parts)
