"""The table of every kind."""

from incident_env.kube.api.kinds import Kind
from incident_env.kube.printing import cluster, network, pods, storage, workloads
from incident_env.kube.printing.cells import Table

TABLES: dict[Kind, Table] = pods.TABLES | workloads.TABLES | network.TABLES | storage.TABLES | cluster.TABLES
