"""Secrets inside the configuration files that a ConfigMap holds."""

import pytest

from incident_env.catalog.importing.secrets import without_secrets


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "db:\n  password: |\n    hunter2\n    more\n  host: db\n",
            "db:\n  password: redacted\n  host: db\n",
        ),
        ("<db><password>hunter2</password></db>", "<db><password>redacted</password></db>"),
        ("user: app\npass: hunter2\n", "user: app\npass: redacted\n"),
        (
            "bypass: cache\n<password>${PASSWORD}</password>",
            "bypass: cache\n<password>${PASSWORD}</password>",
        ),
    ],
)
def test_a_file_loses_its_secrets_and_nothing_else(text, kept):
    whole = {"kind": "ConfigMap", "data": {"settings": text}}
    assert without_secrets(whole, {}, lambda *_: "")["data"]["settings"] == kept
