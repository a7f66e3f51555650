import pytest

from incident_env.kube.api.selectors import (
    label_selector,
    label_selector_text,
    matches,
    node_terms_match,
    selects,
)

LABELS = {"app": "cart", "cores": "4"}


def expression(key, operator, *values):
    return {
        "matchExpressions": [
            {"key": key, "operator": operator} | ({"values": list(values)} if values else {})
        ]
    }


@pytest.mark.parametrize(
    ("selector", "text", "expected"),
    [
        ({"matchLabels": {"app": "cart"}}, "app=cart", True),
        ({"matchLabels": {"tier": ""}}, "tier=", False),
        (expression("app", "In", "web", "cart"), "app in (cart,web)", True),
        (expression("tier", "NotIn", "back"), "tier notin (back)", True),
        (expression("tier", "Exists"), "tier", False),
        (expression("app", "DoesNotExist") | {"matchLabels": {"cores": "4"}}, "!app,cores=4", False),
    ],
)
def test_a_selector_and_its_text_select_the_same(selector, text, expected):
    assert label_selector_text(selector) == text
    assert selects(selector, LABELS) == matches(label_selector(text), LABELS) == expected


def test_no_selector_selects_nothing_and_an_empty_one_everything():
    assert not selects(None, LABELS)
    assert selects({}, {})


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([], False),
        ([{}], False),
        ([expression("cores", "Gt", "3")], True),
        ([expression("cores", "Lt", "4")], False),
        ([expression("app", "Gt", "3")], False),
        ([expression("gpu", "Exists"), expression("app", "Exists")], True),
        ([{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node-1"]}]}], True),
        (
            [
                expression("app", "Exists")
                | {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["node-1"]}]}
            ],
            False,
        ),
    ],
)
def test_a_node_must_meet_the_whole_of_one_term(terms, expected):
    assert node_terms_match(terms, LABELS, "node-1") == expected
