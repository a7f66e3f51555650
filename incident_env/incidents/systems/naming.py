"""Names for a generated system. A name tells a service's kind at most, never its place or its health."""

from incident_env.world.draws import Draws

_SUBJECTS = """
account address alert approval archive asset auction audit badge balance basket billing booking bundle
calendar campaign carrier catalog category channel chat checkout claim comment consent contact content
contract coupon courier credit currency customer delivery device discount dispatch dispute document driver
email entitlement estimate event expense export fare feed fleet forecast fraud fulfilment gift history
identity image inbox inventory invoice itinerary journal label ledger licence listing locale location
loyalty manifest media member merchant message meter offer order package parcel partner payment payout
payroll permit playlist policy preference pricing product profile promotion purchase quota quote ranking
rating receipt referral refund rental report reservation review reward risk roster route schedule search
seat seller session settlement shipment statement stock subscription supplier survey tariff tax tenant
ticket tracking transfer trip vendor venue video voucher wallet warehouse warranty wishlist
""".split()  # noqa: SIM905
_QUALIFIERS = "b2b bulk core eu global guest local retail shared team us vip".split()  # noqa: SIM905
_AUDIENCES = ("admin", "api", "app", "kiosk", "mobile", "partner", "public", "shop", "support", "web")
_DOORS = ("bff", "edge", "frontend", "gateway", "ingress", "proxy")
# The ways in which a company may name each kind. It keeps to one.
_HABITS = {
    "service": ("{}", "{}-service", "{}-svc", "{}-api", "{}service"),
    "consumer": ("{}-worker", "{}-consumer", "{}-processor"),
    "database": ("{}-db", "{}-{runtime}", "{runtime}-{}", "{}-store"),
    "cache": ("{}-cache", "{}-{runtime}", "{runtime}-{}"),
    "broker": ("kafka-{}", "{}-kafka", "{}-broker"),
    "pipeline": ("{}-pipeline", "{}-ci", "ci-{}"),
    "runner": ("{}-runners", "runners-{}", "{}-agents"),
    "secret": ("{}-token", "{}-key", "{}-credentials"),
    "action": ("{}-action", "action-{}", "setup-{}"),
}
_CODE = {
    "cpp": "{Subject}Handler::{verb}",
    "dotnet": "{Subject}Controller.{verb}Async",
    "go": "{package}.(*Server).{verb}",
}
_VERBS = ("Apply", "Build", "Load", "Merge", "Resolve", "Validate")


class Naming:
    """Never gives the same subject or gateway twice."""

    def __init__(self, draws: Draws, size: int) -> None:
        self._draws = draws
        self._habits = {kind: draws.choice(habits) for kind, habits in _HABITS.items()}
        self._gateways: set[str] = set()
        subjects: dict[str, float] = {}
        while len(subjects) < size:
            subject = draws.choice(_SUBJECTS)
            subjects[f"{draws.choice(_QUALIFIERS)}-{subject}" if subject in subjects else subject] = (
                draws.share()
            )
        # Later ones are more often qualified. Unshuffled, that would tell of a service's layer.
        self._subjects = sorted(subjects, key=subjects.__getitem__)

    def subject(self) -> str:
        """What a service is about, such as `invoice` or `retail-invoice`."""
        return self._subjects.pop()

    def gateway(self) -> str:
        while (name := f"{self._draws.choice(_AUDIENCES)}-{self._draws.choice(_DOORS)}") in self._gateways:
            pass
        self._gateways.add(name)
        return name

    def service(self, kind: str, subject: str, runtime: str) -> str:
        return self._habits["service" if kind == "job" else kind].format(subject, runtime=runtime)

    def code(self, subject: str, runtime: str) -> str:
        """Where its stack traces point."""
        verb = self._draws.choice(_VERBS)
        return _CODE.get(runtime, "{Subject}Handler.{lower_verb}").format(
            Subject=camel_case(subject), package=subject.replace("-", ""), verb=verb, lower_verb=verb.lower()
        )


def camel_case(subject: str) -> str:
    return subject.title().replace("-", "")
