"""How kernels are compiled."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from incident_env.engine.kernel_cache import CacheEntry, entry_for

_Function = TypeVar("_Function", bound=Callable[..., object])

# Kernels allocate nothing, so Numba's reference counting is off: it would cost more than the physics.
# Nor do they use fastmath or the C library, so every machine computes the same bits.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_cache_entries: list[CacheEntry] = []


def kernel(function: _Function) -> _Function:
    """Compile a function that only other kernels call."""
    return cast(_Function, _dispatcher(function, no_cpython_wrapper=True))


def inlined(function: _Function) -> _Function:
    """Compile a kernel into each of its callers: for those that run inside a loop."""
    return cast(_Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def entry_point(function: _Function) -> _Function:
    """Compile a kernel that Python calls too, and keep its machine code."""
    entry = entry_for(function)
    with _numba_settings(CACHE_DIR=str(entry.folder) if entry else ""):
        dispatcher = _dispatcher(function, cache=entry is not None, nogil=True)
    load_or_compile = dispatcher.compile

    def compile_with_our_settings(signature: object) -> object:
        # Our loops are short and stride over records, so vector code for them is a third slower.
        settings = _numba_settings(LOOP_VECTORIZE=0, DISABLE_JIT=0)
        with settings, entry.checked() if entry else contextlib.nullcontext():
            try:
                return load_or_compile(signature)
            except OSError:  # The disk had no room for the machine code, which Numba still has in memory.
                return load_or_compile(signature)

    dispatcher.compile = compile_with_our_settings
    if entry:
        _cache_entries.append(entry)
    return cast(_Function, dispatcher)


def direct(entry: _Function) -> _Function:
    """An entry point for a caller whose argument types never vary.

    Working out the types of a dozen record arrays takes Numba longer than a step's physics, so this does it
    on the first call only.
    """
    compiled = None

    def call(*arguments: object) -> object:
        nonlocal compiled
        if compiled is None:
            compiled = cast(Any, entry).compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(_Function, call)


@cache
def announce_first_compile() -> None:
    """Say why the first episode on this machine is about to take a while."""
    if not any(entry.is_filled() for entry in _cache_entries):
        print("incident-env: compiling the simulator; this takes about two minutes, once.", file=sys.stderr)


def _dispatcher(function: Callable[..., object], **options: bool) -> Any:
    """Kernels ignore NUMBA_DISABLE_JIT, because they rely on how Numba treats records and integers."""
    with _numba_settings(DISABLE_JIT=0):
        return numba.njit(**options, **_OPTIONS)(function)


@contextlib.contextmanager
def _numba_settings(**settings: object) -> Iterator[None]:
    """Change global settings for a moment, so that the user's own Numba code is left alone."""
    with global_compiler_lock, contextlib.ExitStack() as restoring:
        for name, value in settings.items():
            restoring.callback(setattr, numba.config, name, getattr(numba.config, name))
            setattr(numba.config, name, value)
        yield
