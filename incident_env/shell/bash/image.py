"""Which of bashkit's own programs and files a shell keeps.

The others read the real clock or real randomness, wait in real time, list things in the order of a hash
table, or describe a machine that is not in the simulation.
"""

import hashlib
import re
from collections.abc import Collection
from functools import cache, lru_cache

from bashkit import Bash, FileSystem

from incident_env.shell.bash.host import Stopped

_KEPT = """
    : [ arch base32 base64 basename bash bc cat chgrp chmod chown cksum clear cmp column comm cp cut diff
    dirname echo env envsubst expand expr false fold groups head hexdump hostname id join kill less ln md5sum
    mkdir more mv nice nl nohup nproc numfmt od paste patch printenv printf pwd read readlink realpath rev rm
    rmdir seq sh sha1sum sha256sum sha512sum sort split strings tac tee test touch tr tree true uname unexpand
    uniq unlink wc which whoami xargs xxd yes
"""
KEPT = frozenset(_KEPT.split())

# These are part of the language, or options of a program that is kept, so no program of ours can stand in.
_UNREPEATABLE = {
    "$SECONDS (use `date +%s`)": r"\$\{?SECONDS\b|\(\([^()\n]{0,80}\bSECONDS\b",
    "$SRANDOM (use $RANDOM)": r"\bSRANDOM\b",
    "printf's %(...)T (use `date`)": r"%[-\d.]{0,9}\([^()\n]{0,80}\)T",
    "prompt expansion": r"\$\{\w{1,80}@P\}",
    "HISTTIMEFORMAT": r"\bHISTTIMEFORMAT=",
    "timing a command": r"\btime +-[pvf]\b|\bTIMEFORMAT=|sh -c ['\"](?:[^'\"]{0,200}[;&] *)?time ",
    "starting the library's own programs": r"bashkit builtin",
    "/dev/tcp (use `nc -z`)": r"/dev/(?:tcp|udp)/",
    "coproc": r"(?:^|[\s;&({'\"])coproc\s",
    "sorting at random": r"\bsort(?: +-[^\s|;&]{1,40}){0,9} +(?:-[a-zA-Z]{0,9}R|--random-sort|--sort=random)",
}
_ANY_UNREPEATABLE = re.compile("|".join(f"({pattern})" for pattern in _UNREPEATABLE.values()))

_NOISE = hashlib.shake_128(b"urandom").digest(8192)
_FIXED_FILES = {
    "/dev/random": _NOISE,
    "/dev/urandom": _NOISE,
    "/proc/uptime": b"86400.00 86400.00\n",
    "/proc/sys/kernel/random/uuid": b"3f2b8c1e-7d4a-4e96-b05c-9a1d6e2f8c47\n",
}


def refuse_unrepeatable(script: str) -> None:
    if found := _ANY_UNREPEATABLE.search(script):
        name = list(_UNREPEATABLE)[(found.lastindex or 1) - 1]
        raise Stopped(f"{name} is not supported in this shell")


@cache
def not_kept() -> frozenset[str]:
    """Asked of the library, so that a program which it gains is off until it has been looked at."""
    return frozenset(Bash().ls("/bin")) - KEPT


def cover_system_files(bash: Bash, programs: frozenset[str], own_files: Collection[str]) -> None:
    for directory in ("/bin", "/usr/bin"):
        bash.mount(directory, _launchers(programs), read_only=True)
    for path, content in _FIXED_FILES.items():
        if path not in own_files:
            bash.mount(path, _single_file(content), read_only=True)


@lru_cache(maxsize=16)
def _launchers(programs: frozenset[str]) -> FileSystem:
    """With the library's own /bin, `/bin/date` would run its `date` in place of ours."""
    directory = _empty()
    for name in KEPT | programs:
        if "/" not in name:
            directory.write_file(f"/{name}", f'#!/bin/sh\n{name} "$@"\n'.encode())
            directory.chmod(f"/{name}", 0o755)
    return directory


@cache
def _single_file(content: bytes) -> FileSystem:
    """One whose root is a file, so that it can be mounted over a file."""
    file_system = _empty()
    file_system.remove("/")
    file_system.write_file("/", content)
    return file_system


def _empty() -> FileSystem:
    file_system = FileSystem()
    for entry in file_system.read_dir("/"):
        file_system.remove(f"/{entry['name']}", recursive=True)
    return file_system
