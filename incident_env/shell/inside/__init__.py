"""The programs inside simulated pods and on nodes. They answer from the state of the cluster."""
