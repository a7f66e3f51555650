# The hard benchmark.
split: test
tasks:
  oncall: 200
