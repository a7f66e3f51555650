import json

import pytest

from incident_env.cli import main


@pytest.fixture
def learn(tmp_path, monkeypatch, capsys):
    """Run `learn --json` in an empty folder. Gives the report, or else the line that refuses it."""
    monkeypatch.chdir(tmp_path)

    def run(line="", *more, code=0):
        capsys.readouterr()
        assert main(["learn", "--json", *line.split(), *more]) == code, capsys.readouterr().err
        out, err = capsys.readouterr()
        return json.loads(out) if out else err

    return run
