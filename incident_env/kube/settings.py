"""A service's config, as config maps.

The physics knows a config only by its number. Each number is a config map of its own, and two differ in one
setting, whose name and values have nothing to do with whether the change does harm.
"""

from collections.abc import Mapping

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.patches import merged
from incident_env.kube.cluster import Cluster, Object
from incident_env.kube.kind import edit_of
from incident_env.kube.visit import Visit
from incident_env.world.names import mark
from incident_env.world.system import Component

_PROFILES = ("FEATURE_PROFILE", "FLAG_SET", "RUNTIME_PROFILE", "SETTINGS_BUNDLE", "TUNING_PROFILE")


def configs(cluster: Cluster, component: Component) -> range:
    """The numbers of those that are kept."""
    return range(int(cluster.first_specs.item(component.index, Spec.CONFIG)) + 1)


def map_name(cluster: Cluster, component: Component, config: int) -> str:
    return f"{component.name}-config-v{2 + (mark(cluster.scene.key, component.name) >> 28) % 40 + config}"


def _profile(cluster: Cluster, component: Component, config: int) -> tuple[str, str]:
    bits = mark(cluster.scene.key, component.name) >> 34
    return _PROFILES[bits % len(_PROFILES)], f"prod-{(bits >> 4) % 300 + 7 * config + 100}"


def map_data(cluster: Cluster, component: Component, config: int) -> dict[str, str]:
    packages = cluster.site.packages
    addresses = {
        f"{callee.name.upper().replace('-', '_')}_ADDR": f"{callee.name}:{packages[callee].port}"
        for callee in component.dependencies
    }
    return dict([("LOG_LEVEL", "info"), _profile(cluster, component, config)]) | addresses


def sources(template: Object) -> list[str]:
    """The config maps that its container reads."""
    return [each["configMapRef"]["name"] for each in template["spec"]["containers"][0].get("envFrom", ())]


def maps_for(visit: Visit, component: Component) -> dict[str, Mapping[str, str]]:
    """The data of each config map that a service may read: its own, and those that operators have made."""
    cluster, namespace = visit.cluster, visit.cluster.site.namespace
    own = {
        map_name(cluster, component, each): map_data(cluster, component, each)
        for each in configs(cluster, component)
    }
    made: Object = {name: {} for space, name in cluster.created.get("configmaps", ()) if space == namespace}
    return {
        name: merged({"data": data}, edit_of(visit, "configmaps", namespace, name)).get("data", {})
        for name, data in (own | made).items()
    }


def config_in(
    visit: Visit, component: Component, template: Object, maps: Mapping[str, Mapping[str, str]]
) -> float:
    """The config that a template's environment amounts to. One that is none of those kept changes nothing."""
    environment = {key: value for name in sources(template) for key, value in maps.get(name, {}).items()}
    environment |= {
        each["name"]: each.get("value", "") for each in template["spec"]["containers"][0].get("env", ())
    }
    for config in configs(visit.cluster, component):
        if _profile(visit.cluster, component, config) in environment.items():
            return float(config)
    return visit.spec(component)[Spec.CONFIG]
