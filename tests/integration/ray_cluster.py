"""Two Ray nodes on loopback, for as long as standard input stays open. Prints their address.

Run it with `environment(home)`, which keeps Ray from looking beyond this machine.
"""

import os
import sys

from platformdirs import user_cache_dir

# Loaded by every Python process of the cluster. It stops any look beyond loopback, and notes it for the test.
FENCE = """
import ipaddress, os, socket, sys

def is_local(host):
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host in ("localhost", socket.gethostname())

def fence(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host and not is_local(host):
        with open(os.path.expanduser("~/outside"), "a") as notes:
            print(host, sys.argv[0], file=notes)
        raise OSError(f"{host} is not on loopback")

sys.addaudithook(fence)
"""


def environment(home):
    (home / "fence").mkdir()
    (home / "fence/sitecustomize.py").write_text(FENCE)
    (home / "outside").touch()
    # Even with usage statistics off, a head node asks the clouds' metadata services where it runs,
    # unless it finds this file in its home folder.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": str(home),
        "INCIDENT_ENV_CACHE": os.environ.get("INCIDENT_ENV_CACHE") or user_cache_dir("incident-env"),
        "PYTHONPATH": str(home / "fence"),
        "RAY_TMPDIR": str(home),
        "RAY_AUTH_MODE": "token",  # which the head node makes, and keeps in that home
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports that reporting is off
        # On Linux too. Or Ray swaps 127.0.0.1 for the address from which it would reach a public DNS server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def main():
    from ray._private.accelerators import get_all_accelerator_resource_names
    from ray.cluster_utils import Cluster

    node = {
        "node_ip_address": "127.0.0.1",
        "include_dashboard": False,
        "num_cpus": 1,
        "num_gpus": 0,
        "resources": dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0),
        "object_store_memory": 80 * 2**20,
    }
    cluster = Cluster(initialize_head=True, head_node_args=node | {"no_monitor": True})
    try:
        cluster.add_node(**node)
        print(cluster.address, flush=True)
        os.dup2(2, 1)
        sys.stdin.read()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
