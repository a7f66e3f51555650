summary: A consumer tries the same unprocessable message again and again.
signature: Its queue grows while its CPU idles; callers see nothing wrong.
forms:
  - kinds: [consumer]
    seats: [offset]
    levers: {stuck: [0.97, 1]}
runbook:
  signs: [redelivery]
  remedies: [skip_offset]
