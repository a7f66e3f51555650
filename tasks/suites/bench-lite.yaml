# The first episodes of each task of bench.
split: test
tasks:
  medium: 7
  hard: 7
  expert: 4
  kafka: 4
  cicd: 4
  postmortem: 4
