"""Real processes that write side by side, and are killed."""

import signal
import subprocess
import sys

import pytest

from incident_env.knowledge.notes import Notebook
from incident_env.knowledge.skill import Skill
from incident_env.knowledge.store import SkillStore

pytestmark = pytest.mark.integration

PRELUDE = """
import os, resource, signal, sys
from pathlib import Path
from incident_env.knowledge.notes import Notebook
from incident_env.knowledge.skill import Skill
from incident_env.knowledge.store import SkillStore
store, notebook = SkillStore(Path(sys.argv[1])), Notebook(Path(sys.argv[1], "notes.md"))
"""

WRITER = """
print(flush=True)
sys.stdin.read()
for number in range(15):
    name = f"{os.getpid()}-{number}"
    notebook.add([name], "run", "origin")
    store.put(Skill(name, "d", "b"))
    with store.locked():
        [count] = [skill for skill in store.skills() if skill.name.startswith("count")]
        store.put(Skill(f"count{int(count.body) + 1}", "d", str(int(count.body) + 1)))
        store.delete(count.name)
"""

# The kernel kills it when a file has grown to 100 bytes, which is in the middle of a write.
DOOMED = """
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


def start(code, folder):
    command = [sys.executable, "-B", "-c", PRELUDE + code, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_parallel_writers_lose_nothing(tmp_path):
    store = SkillStore(tmp_path, pytest.fail)
    store.put(Skill("count0", "d", "0"))
    with start(WRITER, tmp_path) as a, start(WRITER, tmp_path) as b, start(WRITER, tmp_path) as c:
        for writer in (a, b, c):
            writer.stdout.readline()
        for writer in (a, b, c):
            writer.stdin.close()
        while a.poll() is None:
            assert sum(skill.name.startswith("count") for skill in store.skills()) == 1
    names = {f"{writer.pid}-{number}" for writer in (a, b, c) for number in range(15)}
    assert {skill.name for skill in store.skills()} == names | {"count45"}
    assert {note.text for note in Notebook(tmp_path / "notes.md").notes(pytest.fail)} == names


@pytest.mark.parametrize(
    "write",
    ["store.put(Skill('a', 'd', 'new ' * 99))", "notebook.add(['new ' * 99], 'run', 'origin')"],
)
def test_a_kill_in_mid_write_loses_nothing_and_blocks_nobody(tmp_path, write):
    store, notebook = SkillStore(tmp_path, pytest.fail), Notebook(tmp_path / "notes.md")
    before = [Skill("a", "d", "old"), Skill("b", "d", "old")]
    for skill in before:
        store.put(skill)
    notebook.add(["old"], "run", "origin")
    with start(DOOMED + write, tmp_path) as writer:
        assert writer.wait() == -signal.SIGXFSZ
    assert [draft.stat().st_size for draft in tmp_path.rglob("*.partial")] == [100]
    assert store.skills() == before

    store.put(Skill("a", "d", "later"))
    notebook.add(["later"], "run", "origin")
    assert [note.text for note in notebook.notes(pytest.fail)] == ["old", "later"]
    assert (store.skills()[0].body, list(tmp_path.rglob("*.partial"))) == ("later", [])
