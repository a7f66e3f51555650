summary: A service has trouble for a minute or two, which ends by itself and does not come back.
harmless: true
target: {kinds: [service]}
variants:
  stall:
    steps: [{passing: {levers: {stall: [0.1, 0.3]}, lasts_s: [60, 150]}}]
  errors:
    steps: [{passing: {levers: {exception: [0.05, 0.2]}, lasts_s: [60, 150]}}]
  delay:
    steps: [{passing: {levers: {network_delay: [0.1, 0.25]}, lasts_s: [60, 150]}}]
  loss:
    steps: [{passing: {levers: {network_loss: [0.05, 0.15]}, lasts_s: [60, 150]}}]
  busy:
    steps: [{passing: {levers: {cpu_work: [3, 6]}, lasts_s: [60, 120]}}]
  garbled:
    steps: [{passing: {levers: {bad_payload: [0.08, 0.2]}, lasts_s: [60, 150]}}]
  locks:
    target: {kinds: [database]}
    steps: [{passing: {levers: {lock_wait: [0.08, 0.2]}, lasts_s: [60, 120]}}]
