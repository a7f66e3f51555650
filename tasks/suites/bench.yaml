# The benchmark. Each task takes the seeds from 0 up.
split: test
tasks:
  medium: 50
  hard: 50
  expert: 25
  kafka: 25
  cicd: 25
  postmortem: 25
