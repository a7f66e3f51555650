"""Play one episode on a running `incident-env serve`, with nothing of ours installed.

python examples/http_client.py http://127.0.0.1:8000
"""

import sys

import httpx

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"

with httpx.Client(base_url=url, timeout=120) as http:  # a server's first reset may wait for its compiler
    start = http.post("/reset", json={"task_id": "task_cpu_spike", "seed": 7}).raise_for_status().json()
    print(start["observation"]["message"])

    for action_type in ("check_metrics", "read_logs", "restart_service", "declare_rca"):
        action = {"action_type": action_type, "target": "auth-service"}
        step = http.post("/step", json={"session_id": start["session_id"], "action": action})
        observation = step.raise_for_status().json()["observation"]
        print(f"\n> {action_type}\n{observation['message']}")

print(f"\nscore {observation['result']['score']:.2f}")
