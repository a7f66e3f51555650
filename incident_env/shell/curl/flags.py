"""curl's command line."""

import re
from collections.abc import Iterator
from urllib.parse import quote_plus

from incident_env.shell.bash.files import read_file
from incident_env.shell.curl.failure import Misuse
from incident_env.shell.flags import AFTER_DASHES, OPERAND, Dialect, Given, read_flags

_FLAGS = (
    "url= url-query= globoff/g get/G head/I request/X= header/H= "
    "data/d= data-raw= data-binary= data-ascii= data-urlencode= json= "
    "silent/s show-error/S fail/f fail-with-body include/i verbose/v output/o= dump-header/D= write-out/w= "
    "help/h version/V "
    # The rest change nothing here.
    "max-time/m= connect-timeout= retry= retry-delay= retry-max-time= retry-connrefused noproxy= user/u= "
    "user-agent/A= location/L insecure/k no-buffer/N disable/q ipv4/4 compressed http1.1 no-progress-meter"
)
_UNKNOWN, _NO_VALUE = "option {word}: is unknown", "option {word}: requires parameter"
_DIALECT = Dialect(Misuse, (_UNKNOWN, _UNKNOWN), (_NO_VALUE, _NO_VALUE), equals_after_name=False)
_NUMBERS = ("max-time", "connect-timeout", "retry", "retry-delay", "retry-max-time")
_DATA = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json")
_ENCODED = [quote_plus(bytes([byte])) for byte in range(256)]


def curl_flags(arguments: list[str], stdin: str) -> Given:
    """All kinds of data are under "data", as they are sent."""
    flags, unread = Given(), iter([stdin])
    for flag, value in read_flags(arguments, _FLAGS, _DIALECT):
        if (flag, value) == (OPERAND, "-"):
            raise Misuse(_UNKNOWN.format(word=value))
        name = "url" if flag in (OPERAND, AFTER_DASHES) else flag.name
        if name in _NUMBERS and not re.fullmatch(r"[0-9]+\.?[0-9]*+", value):
            raise Misuse(f"option --{name}: expected a proper numerical parameter")
        if name == "json":
            flags.add("header", "Content-Type: application/json")
        if name in (*_DATA, "url-query"):
            value = _datum(name, value, unread)
        flags.add("data" if name in _DATA else name, value)
    return flags


def _datum(flag: str, value: str, stdin: Iterator[str]) -> str:
    if flag in ("data-urlencode", "url-query"):
        name, sign, content = value.partition("=" if "=" in value else "@")
        if not sign:
            name, content = "", value
        text = _file(flag, content, stdin) if sign == "@" else content
        encoded = "".join([_ENCODED[byte] for byte in text.encode(errors="replace")])
        return f"{name}={encoded}" if name else encoded
    if flag == "data-raw" or not value.startswith("@"):
        return value
    text = _file(flag, value[1:], stdin)
    return text if flag in ("data-binary", "json") else text.replace("\r", "").replace("\n", "")


def _file(flag: str, name: str, stdin: Iterator[str]) -> str:
    text = next(stdin, "") if name == "-" else read_file(name)
    if text is None:
        raise Misuse(f"option --{flag}: error encountered when reading a file", 26)
    return text
