"""The Kubernetes faults of a plan. A plan that has any is played on a cluster, behind its ingress."""

from typing import NamedTuple

from incident_env.aiops.plans.plan import Parameters, Plan
from incident_env.aiops.plans.targets import Target
from incident_env.catalog.cluster_fault import Variant
from incident_env.catalog.fields import fold
from incident_env.catalog.loader import Catalog
from incident_env.errors import InputError, check_name
from incident_env.raw.places import Place, RawSite
from incident_env.world.draws import Draws

LONGEST_S = 86_400.0  # A cluster keeps its whole history, so its memory grows with the plan.


class ClusterChange(NamedTuple):
    name: str  # of the variant
    variant: Variant
    place: Place


def is_of_kubernetes(catalog: Catalog, behavior: str, parameters: Parameters) -> bool:
    """A name that a fault type has too means the Kubernetes fault only with a `variant`."""
    known = catalog.files()
    return behavior in known["Kubernetes fault"] and (
        "variant" in parameters or behavior not in known["fault type"]
    )


def needs_a_cluster(catalog: Catalog, plan: Plan) -> bool:
    behaviors = [each.behaviors for each in plan.faults] + [each.behaviors for each in plan.campaigns]
    return any(is_of_kubernetes(catalog, *each) for named in behaviors for each in named.items())


def changes_at(
    catalog: Catalog, site: RawSite, behavior: str, parameters: Parameters, target: Target
) -> list[ClusterChange]:
    """The ways in which it can strike a service."""
    if not is_of_kubernetes(catalog, behavior, parameters):
        raise InputError("a plan that has Kubernetes faults can have no others: give it a plan of its own")
    fault = catalog.cluster_fault(behavior)
    if fault.harmless:
        raise InputError("it is a harmless change, and no fault")
    for name in parameters:
        check_name("parameter", name, ("variant", "peer"))
    variants, peer = fault.variants, fold(parameters.get("peer"))
    if "variant" in parameters:
        name = check_name("variant", str(fold(parameters["variant"])), variants)
        variants = {name: variants[name]}
    return [
        ClusterChange(name, variant, place)
        for name, variant in variants.items()
        for place in site.places(variant.target or fault.target)
        if Target(place.service) == target and peer in (None, place.peer and place.peer.name)
    ]


def drawn_change(changes: list[ClusterChange], draws: Draws) -> ClusterChange:
    """Each variant is as likely, however many peers it could have."""
    name = draws.choice(list(dict.fromkeys(each.name for each in changes)))
    return draws.choice([each for each in changes if each.name == name])
