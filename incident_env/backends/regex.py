"""An agent's regular expressions run on RE2, in time that grows only with the text."""

from typing import Any

import re2


class BadPattern(Exception):
    """With RE2's reason."""


def compile_pattern(
    pattern: str | bytes,
    max_bytes: int,
    *,
    ignore_case: bool = False,
    longest: bool = False,
    within_lines: bool = False,
) -> Any:
    """`max_bytes` bounds it once it is compiled."""
    options = re2.Options()
    options.max_mem, options.log_errors = max_bytes, False
    options.case_sensitive, options.longest_match = not ignore_case, longest
    options.never_nl = within_lines
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        (reason,) = error.args
        raise BadPattern(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None
