"""Whether a short text holds a secret. That goes by shape, so a password in plain words gets through."""

import os
import re

_MIN_SECRET_CHARS = 8
_WORDS = r"(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|(?:api|access|private|secret)[ _-]?key)"
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD)$")

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY",
    "an API key": (
        r"\b(?:sk-[\w-]{16,}|(?:[sr]k_(?:live|test)|gsk|hf|gh[pousr]|github_pat)_\w{16,}|glpat-[\w-]{16,}"
        r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,})"
    ),
    "a token": r"\beyJ[\w-]{8,}\.[\w-]{8,}|(?i:\b(?:bearer|basic)) (?=\S*[\d=])[\w.~+/=-]{12,}",
    "a password in a URL": r"://[^\s/:@]*:[^\s/@]+@",
    "a password or key with its value": (
        rf"(?i:{_WORDS}[\"']?(?: ?= ?\S{{3,}}|(?:: ?| is | was )(?=\S*[a-z])(?=\S*[\d!@#$%^&*])\S{{6,}})"
        r"|pass(?:word|wd|phrase)[\"']?: ?\S{3,})"
    ),
    "a random key": r"\b(?=\w*[a-z])(?=\w*[A-Z])(?=(?:[A-Za-z]*\d){3})[A-Za-z0-9]{32,}",
}


def secret_in(text: str) -> str | None:
    """The kind of secret, in words."""
    for name, value in os.environ.items():
        if len(value) >= _MIN_SECRET_CHARS and value in text and _SECRET_VARIABLE.search(name):
            return f"the value of {name}"
    return next((kind for kind, shape in _SHAPES.items() if re.search(shape, text)), None)
