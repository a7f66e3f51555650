from pathlib import Path

import pytest

ODD = {
    "a bad tag": (
        "services:\n  web: {kind: gateway, replicas: !!bool x}\n",
        "odd.yaml:2: 'x' is not a valid",
    ),
    "a cycle": ("kind: List\nitems: &i [{kind: List, items: *i}]\n", "odd.yaml:2: *i is inside the value"),
}


@pytest.mark.parametrize(("text", "complaint"), ODD.values(), ids=ODD)
@pytest.mark.parametrize("command", ["validate", "aiops plan"])
def test_it_is_refused_with_its_line(cli, command, text, complaint):
    Path("odd.yaml").write_text(text)
    ran = cli(f"{command} odd.yaml")
    assert ran.code
    assert complaint in ran.out + ran.err
