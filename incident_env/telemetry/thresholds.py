"""From where on a thing shows. The text and the compiled features both read these, so they show the same."""

BUSY_WORK = 5.0  # times the usual CPU per request, above which a log says so
MANY_LEAKED = 0.2  # share of the threads or of the pool, likewise
GARBLED_SIZE = 4.0  # of an answer that cannot be used, in multiples of the usual
CHANGES_KEPT_S = 86_400
EVICTING_ABOVE = 0.9  # share of its memory from which a cache makes room for each entry that it lacks
