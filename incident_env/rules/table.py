"""Every number in the rules. The kernels, the judge and the agent's manual all read them here."""

# Simulated seconds that an action takes, while the incident goes on.
LOOK_S = 30
REMEDY_S = 60
WAIT_S = 120

QUOTA = 4  # times its usual pods that a service may have. Without one, sheer numbers would drown most faults

# Shaped rewards.
METRICS_EVIDENCE = 0.08
LOGS_EVIDENCE = 0.10  # traces and changes pay the same
QUERY_EVIDENCE = 0.18
WEAK_SIGNAL = 0.05
EARLY_REPEAT = -0.08
LATE_REPEAT = -0.20  # past half the step limit
CLEARED_CAUSE = 0.30
WRONG_SERVICE = -0.30
RIGHT_DECLARATION_FLOOR = 0.50
RIGHT_DECLARATION_CEILING = 0.99
WRONG_DECLARATION = -0.40  # times the share that was not found
OUT_OF_STEPS = -0.40

# The score is found x (UNRECOVERED + (1 - UNRECOVERED) x recovered) x care x pace.
SERVICE_ONLY_CREDIT = 0.5  # for the right service with the wrong fault type
UNRECOVERED = 0.5
KINDS_OF_LOOK = 2  # that a declared service needs before its cause is cleared
THIN_EVIDENCE_CARE = 0.5
NEEDLESS_REMEDY_CARE = 0.8  # each, on a cause's service
WRONG_SERVICE_CARE = 0.7  # each, anywhere else
SLOWEST_PACE = 0.8  # at the step limit; pace is 1 up to half of it

# After the declaration the system is left alone, and users' objectives must hold all through this window.
RECOVERY_FROM_S = 120
RECOVERY_UNTIL_S = 720
DRAINED_BY_S = 1800  # With its causes gone, a queue has this long to work off what has piled up.
