# The benchmark of Kubernetes faults.
split: test
tasks:
  kubernetes: 200
