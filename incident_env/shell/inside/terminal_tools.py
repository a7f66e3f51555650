"""The programs that reach a cluster's nodes, certificates and images from the agent's terminal."""

from functools import partial

from incident_env.kube.cluster import Cluster
from incident_env.shell.bash.scripts import Tool
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.crane import crane
from incident_env.shell.inside.network.openssl import openssl
from incident_env.shell.inside.nodes import ssh
from incident_env.shell.inside.running import bound


def tools_of(cluster: Cluster) -> dict[str, Tool]:
    return {"ssh": partial(ssh, cluster), **bound(Context(cluster), {"openssl": openssl, "crane": crane})}
