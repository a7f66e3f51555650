import time

import pytest

PATIENCE_S = 300  # the first episode of a fresh install waits for the compiler


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            pytest.fail("it never happened")
        time.sleep(0.01)
