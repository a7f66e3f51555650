summary: A consumer fetches too little in each poll to keep up.
signature: Lag grows with no errors, spare CPU and a stable group, whose polls fetch few records.
forms:
  - kinds: [consumer]
    seats: [config, revision]
    levers: {fetch_cut: [0.94, 0.98]}
