"""Whether a socket keeps its episode while its client reads and sends nothing, and so answers no ping.

python benchmarks/silence.py [SECONDS]
"""

import json
import sys
import tempfile
import time

from socket_load import Client, Exchange, answer
from sockets import serving

SILENCE_S = 600

RESET = {"type": "reset", "data": {"task_id": "task_cpu_spike", "seed": 7}}
LOOK = {"type": "step", "data": {"action_type": "read_logs", "target": "auth-service"}}


def main() -> None:
    silence_s = float(sys.argv[1]) if len(sys.argv) > 1 else SILENCE_S
    messages = (
        Exchange.of(json.dumps(message), f'"step":{step},', steps=1)
        for step, message in enumerate([RESET, LOOK, LOOK])
    )
    with (
        tempfile.TemporaryDirectory() as out,
        serving("-m", "incident_env", "serve", "--port=0", f"--out={out}") as server,
    ):
        client = Client(server.port, messages)
        with client.socket:
            answer(client)
            answer(client)
            time.sleep(silence_s)
            answer(client)
    print(f"After {silence_s:g} s of silence, the episode went on with its second step.")


if __name__ == "__main__":
    main()
