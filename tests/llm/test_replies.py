import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.episode.json_text import MAX_NESTING, read_json
from incident_env.llm.replies import one_line

ACTION = {"action_type": "read_logs", "target": "a"}
TEXT = json.dumps(ACTION)
DRAFT = json.dumps({"action_type": "restart_service", "target": "b"})


@pytest.mark.parametrize(
    ("reply", "reasoning"),
    [
        (TEXT, ""),
        (f"\ufeff{json.dumps(ACTION, indent=2)}\r\n", "\ufeff"),
        (f"```json\n{TEXT}\n```", ""),
        (f"Logs first.\n```\n{TEXT}\n```\nGood luck!", "Logs first."),
        (f"<think>Maybe {DRAFT}</think>\n{TEXT}", f"Maybe {DRAFT}"),
        (f"The template opened the tag.</think>{TEXT}", "The template opened the tag."),
        (f"Not {DRAFT} but {TEXT}", f"Not {DRAFT} but"),
        (f'{TEXT} given {{"cpu_pct": 99}}', ""),
        (f'A 5" gap and a stray {{ brace: {TEXT}', 'A 5" gap and a stray { brace:'),
        (f'{{"action_type": "rea {TEXT}', '{"action_type": "rea'),
        (f'{{"action": {TEXT}}}', '{"action":'),
    ],
)
def test_the_action_is_found_with_what_led_up_to_it(reply, reasoning):
    assert read_json(reply, "action_type") == (ACTION, reasoning)


def test_braces_quotes_and_tags_in_a_string_are_text():
    action = ACTION | {"why": 'a } and a \\" and {"action_type": 1}', "more": {"deep": [{"a": 1}]}}
    assert read_json(f"So: {json.dumps(action)}", "action_type").value == action
    tagged = ACTION | {"why": "</think>"}
    assert read_json(json.dumps(tagged), "action_type").value == tagged


def test_an_object_without_the_key_is_better_than_none():
    assert read_json('Here: {"action": "logs"}', "action_type").value == {"action": "logs"}


@pytest.mark.parametrize(
    "reply",
    ["", "I would read the logs.", "[1, 2]", TEXT[:-1], f"<think>{DRAFT}", f"<think>{DRAFT}</think>Unsure."],
)
def test_no_action_is_made_up(reply):
    assert read_json(reply, "action_type").value is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('{}[]":,\\ a1\n'))
def test_no_prose_before_an_action_hides_it(prose):
    assert read_json(f"{prose}\n{TEXT}", "action_type").value == ACTION


@pytest.mark.parametrize(
    "unit", ["{", '{"', '{"a":', '{"a":"', '{"\\"', '{"a":1}', '{"a":[', "</think>", "{ "]
)
def test_degenerate_replies_take_linear_work(unit, monkeypatch):
    parsed_chars, loads = [], json.loads
    monkeypatch.setattr(
        json, "loads", lambda text, **how: parsed_chars.append(len(text)) or loads(text, **how)
    )
    reply = unit * 30_000 + "}" * 30_000 + TEXT
    assert read_json(reply, "action_type").value == ACTION
    assert sum(parsed_chars) <= (2 * MAX_NESTING + 1) * len(reply)


def test_one_line_has_no_escape_and_a_limit():
    assert one_line("a\x1b[31m\n b\ud800", 20) == "a [31m b"
    assert one_line("word " * 100, 20) == "word word word wo..."
