"""How a site is watched: what is sampled, what is lost and what was never instrumented."""

from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from incident_env.aiops.plans.times import Durations
from incident_env.catalog.fields import Part, Positive, Share, as_range
from incident_env.engine.state import TICK_S
from incident_env.world.draws import Draws, key_of

LONGEST_SCRAPE_S = 300.0


def ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the smaller end of a range comes first")
    return ends


def _scrapable(ends_s: tuple[float, float]) -> tuple[float, float]:
    if any(end_s % TICK_S or end_s > LONGEST_SCRAPE_S for end_s in ends_s):
        raise ValueError("it is a multiple of 15s, up to 5m")
    return ordered(ends_s)


# Each is a number, or [low, high] for the site to draw from.
Shares = Annotated[tuple[Share, Share], BeforeValidator(as_range), AfterValidator(ordered)]
Amounts = Annotated[tuple[Positive, Positive], BeforeValidator(as_range), AfterValidator(ordered)]


class Monitoring(Part):
    scrape_interval: Annotated[Durations, AfterValidator(_scrapable)] = (TICK_S, TICK_S)
    noise: Shares = (0.0, 0.0)  # the spread of the logarithm of a sample
    sampled_requests: Amounts | None = None  # a minute, which are traced; as large a share is logged
    gaps: Shares = (0.0, 0.0)  # of the time, in which logs and spans are lost
    untraced: Shares = (0.0, 0.0)  # these five are of the services
    unlogged: Shares = (0.0, 0.0)
    logging_steps: Shares = (0.0, 0.0)
    logging_delays: Shares = (1.0, 1.0)
    logging_calls: Shares = (1.0, 1.0)
    call_metrics: Share = 1.0  # these three are true, false, or the chance that a site has them
    span_statuses: Share = 1.0
    store_spans: Share = 1.0


class Instruments(NamedTuple):
    """One site's draw of its monitoring. The defaults miss nothing."""

    key: int = 0
    scrape_s: float = TICK_S
    noise: float = 0.0
    sampled_requests: float | None = None
    gaps: float = 0.0
    untraced: float = 0.0
    unlogged: float = 0.0
    logging_steps: float = 0.0
    logging_delays: float = 1.0
    logging_calls: float = 1.0
    call_metrics: bool = True
    span_statuses: bool = True
    store_spans: bool = True

    def picks(self, field: str, service: str) -> bool:
        """Whether a service is in the share of them that a field gives."""
        share: float = getattr(self, field)
        return key_of(self.key, field, service) / 2**63 < share


def instruments_of(monitoring: Monitoring, key: int) -> Instruments:
    """Each field has draws of its own, so an edit to one changes no other."""

    def draws(field: str) -> Draws:
        return Draws(key_of(key, field))

    def share(field: str) -> float:
        return draws(field).between(*getattr(monitoring, field))

    def has(field: str) -> bool:
        return bool(draws(field).share() < getattr(monitoring, field))

    first, last = (int(end_s / TICK_S) for end_s in monitoring.scrape_interval)
    sampled = monitoring.sampled_requests
    return Instruments(
        key=key,
        scrape_s=TICK_S * draws("scrape_interval").choice(range(first, last + 1)),
        noise=share("noise"),
        sampled_requests=by_ratio(sampled, draws("sampled_requests")) if sampled else None,
        gaps=share("gaps"),
        untraced=share("untraced"),
        unlogged=share("unlogged"),
        logging_steps=share("logging_steps"),
        logging_delays=share("logging_delays"),
        logging_calls=share("logging_calls"),
        call_metrics=has("call_metrics"),
        span_statuses=has("span_statuses"),
        store_spans=has("store_spans"),
    )


def by_ratio(ends: tuple[float, float], draws: Draws) -> float:
    """A range that spans orders of magnitude is as likely to give each of them."""
    low, high = ends
    return low if low == high else float(f"{low * (high / low) ** draws.share():.3g}")
