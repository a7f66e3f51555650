import pytest

from incident_env.evaluation.export.grounding import Grounding, unseen

SHOWN = (
    "Services: cart, cart-db2\n  error_rate: 0.19 (0.0)\n  cpu_pct: 12.5 (28.2)\nERROR pool is full after "
    "250ms"
)


@pytest.mark.parametrize(
    ("reasoning", "expected"),
    [
        ("cart-db2 has error_rate 0.19 (usually 0.0), and `pool is full` after 250ms.", []),
        ("It has error_rate 0.1.", ["error_rate 0.1"]),
        ("It has error_rate 12.5.", ["error_rate 12.5"]),
        ("It has cpu_pct 12.5 (usually 0.0).", ["cpu_pct 12.5 (usually 0.0)"]),
        ("It lost 50 or 2.5 of them.", ["50", "2.5"]),
        ("The log says `disk is full`.", ["`disk is full`"]),
        ("This is a memory_leak in cart-db3.", ["memory_leak", "cart-db3"]),
    ],
)
def test_what_was_not_shown_is_found(reasoning, expected):
    assert unseen(reasoning, SHOWN) == expected


def test_a_step_is_held_to_what_came_before_it():
    def thinking(text):
        return {"role": "assistant", "content": f"<think>\n{text}\n</think>\n\n{{}}"}

    opening = [{"role": "system", "content": "A look takes 30 s."}, {"role": "user", "content": SHOWN}]
    later = {"role": "user", "content": "heap_pct: 97.0"}
    thoughts = ["I see heap_pct 97.0.", "I go on, for 30 s.", "I suspect cart."]
    counts = Grounding()
    counts.add({"messages": [*opening, *map(thinking, thoughts), later, thinking(thoughts[0])]})
    assert counts == Grounding(steps=4, quoting=2, quoting_more_than_names=1, unseen=1)
