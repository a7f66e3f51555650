"""Other people's servers, each on a free port of loopback."""

import contextlib
import socket
import subprocess
import time

import httpx
import pytest


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@contextlib.contextmanager
def serving(command, address, ready_path, environment=None):
    """Gives a client once the server answers."""
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment) as server,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
    ):
        try:
            eventually(lambda: server.poll() is not None or client.get(ready_path).is_success)
            assert server.poll() is None, f"{command[0]} has exited"
            yield client
        finally:
            server.terminate()


def eventually(holds):
    for _ in range(600):
        with contextlib.suppress(httpx.TransportError):
            if holds():
                return
        time.sleep(0.1)
    pytest.fail("the server did not get there in a minute")
