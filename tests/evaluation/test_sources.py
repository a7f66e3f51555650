import importlib
import sys

import pytest

from incident_env.evaluation.sources import source_hash

FILES = {
    "oncall/__init__.py": "import json\n",
    "oncall/agent.py": "def act():\n    from thresholds import HIGH\n",
    "oncall/draft.py": "def unfinished(\n",
    "thresholds.py": "import oncall, units\nHIGH = 90\n",
    "units.py": "",
    "plots.py": "import oncall\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("oncall")
    yield tmp_path
    del sys.modules["oncall"]


@pytest.mark.parametrize("edited", FILES)
def test_it_follows_what_the_agent_imports_and_nothing_else(project, edited):
    before = source_hash("oncall")
    (project / edited).write_text(FILES[edited] + "# edited\n")
    assert (source_hash("oncall") == before) == (edited == "plots.py")


def test_a_module_without_source_has_no_hash():
    assert source_hash("sys") is None
