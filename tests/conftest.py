import gc
import os
from pathlib import Path

from hypothesis import settings

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
gc.set_threshold(50_000)  # or the collector keeps walking all that litellm and Numba have loaded

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
# `pytest tests/fuzz --hypothesis-profile=long` tries other inputs each time, and many more.
settings.register_profile("long", deadline=None, database=None, max_examples=1500)
settings.load_profile("seeded")

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))
]
