# The first incidents of bench-oncall, for a quick or a cheap run.
split: test
tasks:
  oncall: 30
