"""litellm, imported when first needed: that takes seconds, and by default it fetches files from GitHub."""

import functools
import os
import threading
import warnings
from typing import Any

_importing = threading.Lock()  # episodes run in threads, and litellm's modules import each other in circles


def load_litellm() -> Any:
    with _importing:
        return _imported()


@functools.cache
def _imported() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    import litellm

    litellm.suppress_debug_info = True  # or every failure prints advice on standard output
    warnings.filterwarnings("ignore", "Item .* `ReadOnly` qualifier")  # pydantic, about litellm's own types
    return litellm
