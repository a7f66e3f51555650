"""The forms that names and other short texts must have. Each rule returns its complaints."""

import ipaddress
import re
from collections.abc import Callable, Sequence

Rule = Callable[[str], Sequence[str]]

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(\.{_LABEL})*"
_QUALIFIED = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "must start and end with an alphanumeric character"


def _rule(pattern: str, longest: int, complaint: str, *examples: str) -> Rule:
    fits = re.compile(pattern).fullmatch
    shown = " or ".join(f"'{example}', " for example in examples)
    complaint = f"{complaint} (e.g. {shown}regex used for validation is '{pattern}')"

    def rule(text: str) -> Sequence[str]:
        too_long = (f"must be no more than {longest} characters",) if len(text) > longest else ()
        return too_long if fits(text) else (*too_long, complaint)

    return rule


subdomain = _rule(
    _SUBDOMAIN,
    253,
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, "
    f"'-' or '.', and {_ENDS}",
    "example.com",
)
wildcard_subdomain = _rule(
    rf"\*\.{_SUBDOMAIN}",
    253,
    "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, "
    "which must consist of "
    "lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
    "*.example.com",
)
service_name = _rule(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    63,
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic "
    "character, and end with an alphanumeric character",
    "my-name",
    "abc-123",
)
label_value = _rule(
    f"({_QUALIFIED})?",
    63,
    f"a valid label must be an empty string or consist of alphanumeric characters, "
    f"'-', '_' or '.', and {_ENDS}",
    "MyValue",
    "my_value",
    "12345",
)
header_name = _rule(
    "[-A-Za-z0-9]+",
    2**20,
    "a valid HTTP header must consist of alphanumeric characters or '-'",
    "X-Header-Name",
)
percent = _rule(
    "[0-9]+%", 20, "a valid percent string must be a numeric string followed by an ending '%'", "1%", "93%"
)
_label = _rule(
    _LABEL,
    63,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and {_ENDS}",
    "my-name",
    "123-abc",
)
_name_part = _rule(
    _QUALIFIED,
    63,
    f"must consist of alphanumeric characters, '-', '_' or '.', and {_ENDS}",
    "MyName",
    "my.name",
    "123-abc",
)
_config_key = _rule(
    "[-._a-zA-Z0-9]+",
    253,
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    "key.name",
    "KEY_NAME",
    "key-name",
)
_is_port_alphabet = re.compile("[-a-z0-9]+").fullmatch
_has_letter = re.compile("[a-z]").search


def label(text: str) -> Sequence[str]:
    complaints = _label(text)
    if complaints and "." in text and not subdomain(text):
        return (*complaints[:-1], "must not contain dots")
    return complaints


def qualified(text: str) -> Sequence[str]:
    """A name with an optional prefix, as the key of a label has it."""
    prefix, slash, name = text.rpartition("/")
    if "/" in prefix:
        optional = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
        return [f"a qualified name {_name_part('')[0]} {optional}"]
    of_prefix = (subdomain(prefix) if prefix else ("must be non-empty",)) if slash else ()
    of_name = _name_part(name) if name else ("must be non-empty", *_name_part(name))
    if not (of_prefix or of_name):
        return ()
    return [*(f"prefix part {each}" for each in of_prefix), *(f"name part {each}" for each in of_name)]


def config_key(text: str) -> Sequence[str]:
    if text in (".", ".."):
        return [f"must not be '{text}'"]
    return [*_config_key(text), "must not start with '..'"] if text.startswith("..") else _config_key(text)


def path_segment(text: str) -> Sequence[str]:
    if text in (".", ".."):
        return [f"may not be '{text}'"]
    return [f"may not contain '{character}'" for character in "/%" if character in text]


def variable_name(text: str) -> Sequence[str]:
    if text.isascii() and text.isprintable() and "=" not in text:
        return ()
    return [
        "a valid environment variable name must consist only of printable ASCII characters other than '='"
    ]


def port_name(text: str) -> Sequence[str]:
    faults = (
        (len(text) > 15, "must be no more than 15 characters"),
        (
            not _is_port_alphabet(text),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (not _has_letter(text), "must contain at least one letter (a-z)"),
        ("--" in text, "must not contain consecutive hyphens"),
        (text.strip("-") != text, "must not begin or end with a hyphen"),
    )
    return [complaint for is_wrong, complaint in faults if is_wrong]


def ip(text: str) -> Sequence[str]:
    try:
        ipaddress.ip_address(text.replace("%", "?"))  # Python would take a zone after the percent sign.
    except ValueError:
        return ["must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"]
    return ()


def cidr(text: str) -> Sequence[str]:
    address, _, bits = text.partition("/")
    if ip(address) or not re.fullmatch("[0-9]{1,3}", bits) or int(bits) > (128 if ":" in address else 32):
        return ["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"]
    return ()


def domain_path(text: str) -> Sequence[str]:
    """The name of a controller."""
    if not all(parts := text.partition("/")):
        return ['must be a domain-prefixed path (such as "acme.io/foo")']
    return subdomain(parts[0])


def inner_path(text: str) -> Sequence[str]:
    """A path that stays within a volume."""
    return ["must be a relative path"] * text.startswith("/") + ["must not contain '..'"] * (
        ".." in text.split("/")
    )


search_domain = _rule(
    rf"_?{_LABEL}(\._?{_LABEL})*".replace("[-a-z0-9]", "[-_a-z0-9]"),
    253,
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, "
    f"'_', '-' or '.', and {_ENDS}",
    "example.com",
)
