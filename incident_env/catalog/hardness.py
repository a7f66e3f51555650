"""The kinds of hardness that a generated raw incident can have. Each has a dial, which is its chance."""

from typing import Annotated, Literal, get_args

from incident_env.catalog.fields import Folded, Share

OfAnIncident = Literal["report", "false_alarm", "overlap", "reconciler", "disturbance", "blind_spot"]
OfACause = Literal[
    "pair",
    "latent",
    "metastable",
    "partial",
    "intermittent",
    "creeping",
    "cold_start",
    "rival",
    "stacked",
    "hazard",
]
Hardness = Literal[OfAnIncident, OfACause]
Dial = Literal[Hardness, "hint"]  # A hint names the objects to examine.
Dials = dict[Annotated[Dial, Folded], Share]

OF_AN_INCIDENT: tuple[Hardness, ...] = get_args(OfAnIncident)
OF_A_CAUSE: tuple[Hardness, ...] = get_args(OfACause)
DIALS: tuple[Dial, ...] = get_args(Dial)
