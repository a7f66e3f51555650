import errno
import tempfile
from pathlib import Path

import grimp
import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from incident_env.engine import jit, kernel_cache

PACKAGE = Path(jit.__file__).parent.parent


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("INCIDENT_ENV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(jit, "_cache_entries", [])
    return tmp_path / "cache"


def was_loaded():
    """Whether a new process would find `double` in the cache. Either way it has to work."""
    compiled = jit.entry_point(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


def test_a_kernels_key_covers_every_module_that_it_imports():
    def file_of(module):
        stem = PACKAGE.parent / module.replace(".", "/")
        return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")

    graph = grimp.build_graph("incident_env", cache_dir=None)
    users = graph.find_modules_that_directly_import("incident_env.engine.jit")
    for module in users:
        imported = {file_of(each) for each in graph.find_upstream_modules(module) | {module}}
        assert imported <= kernel_cache.sources_of(file_of(module)), module
    assert len(users) > 10


@pytest.mark.parametrize(
    "statement",
    [
        "from ours.deep.limits import LIMIT",
        "from ours.deep import (\n    other,\n    limits,\n)",
        "import ours.deep.limits as limits",
        "def late():\n    from .deep import limits",
    ],
)
def test_an_edit_to_a_constant_two_imports_away_changes_the_key(statement, tmp_path, monkeypatch):
    def key(limit, unrelated):
        sources = {"kernels": "from ours.rules import rule", "rules": statement, "deep/__init__": ""}
        sources |= {"deep/limits": f"LIMIT = {limit}", "server": f"PORT = {unrelated}"}
        for name, text in sources.items():
            (package / f"{name}.py").write_text(text)
        for remembering in (kernel_cache.source_digest, kernel_cache._source):
            remembering.cache_clear()
        return kernel_cache.source_digest(package / "kernels.py")

    (package := tmp_path / "ours").joinpath("deep").mkdir(parents=True)
    monkeypatch.setattr(kernel_cache, "_PACKAGE", package)
    kernel_cache._file_of.cache_clear()
    assert key(1, 80) == key(1, 81) != key(2, 81)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda content: b""),
        ("*.nbc", lambda content: content[: len(content) // 2]),
        ("*.nbc", lambda content: content[:500] + bytes(1000) + content[1500:]),
        ("checksum", lambda content: b"\xff"),
    ],
    ids=["empty", "truncated", "zeroed", "the checksum itself"],
)
def test_damaged_machine_code_is_compiled_again(root, pattern, damage):
    assert not was_loaded()
    (path,) = root.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [was_loaded(), was_loaded()] == [False, True]


def test_an_unusable_cache_falls_back_on_the_temporary_folder(root, tmp_path):
    root.write_text("a file, where a folder is wanted")
    assert [was_loaded(), was_loaded()] == [False, True]
    assert list(tmp_path.glob("incident-env-*/**/*.nbc"))


def test_a_read_only_cache_is_still_used(root, monkeypatch):
    assert not was_loaded()
    is_writable = kernel_cache._is_writable
    monkeypatch.setattr(kernel_cache, "_is_writable", lambda folder: folder != root and is_writable(folder))
    assert was_loaded()


def test_only_the_first_compile_is_announced(capsys):
    compiled = jit.entry_point(double)
    jit.announce_first_compile.__wrapped__()
    assert "compiling" in capsys.readouterr().err
    compiled(1)
    jit.announce_first_compile.__wrapped__()
    assert not capsys.readouterr().err


def test_a_kernel_runs_though_the_disk_has_no_room_for_it(monkeypatch):
    def full(*_):
        attempts.append(1)
        raise OSError(errno.ENOSPC, "No space left on device")

    attempts = []
    monkeypatch.setattr(IndexDataCacheFile, "save", full)
    assert not was_loaded()
    assert attempts


def test_kernels_are_compiled_though_the_users_own_are_not(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    assert not was_loaded()
    assert numba.njit(double) is double
