"""Good inputs with a few things wrong. These reach much further into a parser than random text does."""

import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

ODD_CHARACTERS = [
    "\0",
    "\t",
    "\n",
    "\r",
    "\x85",
    "\xa0",
    "\ufeff",
    "\u00b2",
    "\u0663",
    "\u0130",
    "\U0001f525",
]
ODD_NUMBERS = ["0", "-1", "0.5", "1e-320", "1e999", "nan", "9" * 20, "9" * 400, "9" * 5000]
YAML_VALUES = [
    *(
        "~",
        "''",
        "x",
        "true",
        ".nan",
        ".inf",
        "-.inf",
        "2024-01-01",
        "2024-13-01",
        "0001-01-01T00:00:00+14:00",
    ),
    *("[]", "{}", "[[]]", "[x]", "[1, 2]", "[~]", "[{}]", "{x: y}", "{1: 2}", "{~: ~}", "{x: []}", "{[]: x}"),
    *("!!bool x", "!!int ''", "!!float x", "!!timestamp x", "!!binary eA==", "!!set {x}", "!!omap [x: y]"),
    *(
        "!x y",
        "&a [*a]",
        "*a",
        "{<<: 1}",
        "{<<: {x: y}}",
        "=",
        "1:2:3",
        "0x" + "f" * 4000,
        '"\\0"',
        '"\\ud800"',
    ),
    *("1.0e+308", "1e9h", "0s", "100%", *ODD_NUMBERS),
]

_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)
_VALUE = re.compile(r"(?<=: )(?:\[[^][\n]*\]|\{[^{}\n]*\}|[^][{},\n]+)|(?<=[-,] )[\w-]+|[\w-]+(?=:)")


def fuzzing(times):
    """Some times as many examples as the profile in force asks for."""
    examples = round(times * settings.default.max_examples)
    return settings(max_examples=examples, suppress_health_check=list(HealthCheck))


@st.composite
def mutants(draw, samples, words=()):
    """One of the samples, with some of its words and signs dropped, repeated, moved or replaced."""
    random = draw(st.randoms(use_true_random=True))  # Hypothesis's own choices would crowd at the start.
    pieces = _PIECE.findall(random.choice(samples))
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces) + 1)
        others = random.choice([pieces or [""], words or [""], ODD_CHARACTERS, ODD_NUMBERS])
        repeats = random.choice([0, 1, 1, 1, 1, 2, 100])
        pieces[at : at + random.choice([0, 1, 1, 2])] = [random.choice(others)] * repeats
    return "".join(pieces)


@st.composite
def _with_other_values(draw, samples):
    random = draw(st.randoms(use_true_random=True))
    text = random.choice(samples)
    for _ in range(random.choice([1, 1, 2])):
        if values := list(_VALUE.finditer(text)):
            old, new = random.choice(values), random.choice([*YAML_VALUES, random.choice(values)[0]])
            text = text[: old.start()] + new + text[old.end() :]
    return text


def yaml_mutants(samples):
    """Most are still YAML, with a key or a value of the wrong type or size."""
    return _with_other_values(samples) | _with_other_values(samples) | mutants(samples, "[]{}:,-&*!|>'\"#?%")
