"""The seeds of episodes that are given none. They have 53 bits, so that any reader of JSON keeps them."""

import numpy as np

from incident_env.world.draws import key_of

SEED_BITS = 53


def drawn_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**SEED_BITS))


def seed_after(seed: int) -> int:
    return key_of("after", seed) >> (63 - SEED_BITS)
