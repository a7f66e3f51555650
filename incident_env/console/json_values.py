"""Values as a browser can read them."""

import json
from typing import Any

import orjson

Json = dict[str, Any]


def to_json(value: object) -> bytes:
    """NaN becomes null, and a lone surrogate in a model's reply an escape."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None)).encode()
