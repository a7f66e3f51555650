"""Sample objects, seeded changes to them, and the steps that a write takes."""

import copy
from pathlib import Path

from incident_env.kube.api import kinds, shapes
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.documents import read_documents
from incident_env.kube.api.objects import labels_of, with_metadata, with_spec
from incident_env.kube.api.validation import validate

SAMPLES = [
    (kinds.BY_NAME[whole["kind"]], whole)
    for whole in read_documents(Path(__file__).with_name("samples.yaml").read_text())
]
UID = "0-0-0"

VALUES = {
    "string": ["", "other", "other", "Not valid!", "a.b", "/x/../y", "None", "a" * 64, "*"],
    "int32": [0, 1, 2, -1, 101, 70000],
    "int64": [0, 1, 60, -1],
    "bool": [True, False],
    "bytes": ["", "AAEC", "not base64"],
    "IntOrString": [0, 1, 8080, -1, 70000, "0%", "50%", "150%", "web", "80"],
    "Quantity": [0, 1, "0.0001", "1500m", "3Gi", "1.1Ki", "12e6", "-1", "1GB", "9Ti"],
    "Time": ["2025-01-01T00:00:00Z", "yesterday"],
    "MicroTime": ["2025-01-01T00:00:00.000001Z"],
    "any": [{}, {"a": 1}],
}
KEYS = ["cpu", "memory", "storage", "app", "example.com/x", "not valid"]
WRONG_TYPES = [None, "text", 7, 1.5, True, [], [None], ["text"], [[]], {}, {"stray": 1}]
# The store owns these, whatever a client writes.
NOT_WRITTEN = {"status", "uid", "resourceVersion", "generation", "generateName", "selfLink", "managedFields"}
NOT_WRITTEN |= {"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}


def sample(kind, name=None):
    return next(whole for of, whole in SAMPLES if of is kind and name in (None, whole["metadata"]["name"]))


def taken_in(kind, written, old=None):
    whole = defaulted(kind, decoded(kind, written, old), old)
    if kind is kinds.JOB and old is None and not whole["spec"]["manualSelector"]:
        whole = _with_generated_selector(whole)
    validate(kind, whole, old)
    return whole


def _with_generated_selector(job):
    own = {"job-name": job["metadata"].get("name", ""), "controller-uid": UID}
    own |= {f"batch.kubernetes.io/{key}": value for key, value in own.items()}
    template, selector = job["spec"]["template"], job["spec"].get("selector", {})
    selector = selector | {
        "matchLabels": {"batch.kubernetes.io/controller-uid": UID} | selector.get("matchLabels", {})
    }
    template = with_metadata(template, labels=own | labels_of(template))
    has_own_labels = labels_of(job) is not labels_of(job["spec"]["template"]) and labels_of(job)
    labels = labels_of(job if has_own_labels else template)
    return with_metadata(with_spec(job, selector=selector, template=template), uid=UID, labels=labels)


def mutated(kind, whole, random, changes=1):
    whole = copy.deepcopy(whole)
    for _ in range(changes):
        holder, key, field = random.choice(list(_places(whole, shapes.Field(kind.name), random)))
        is_there, luck = isinstance(holder, list) or key in holder, random.random()
        if luck < 0.08:
            holder[key] = copy.deepcopy(random.choice(WRONG_TYPES))
        elif is_there and luck < 0.35:
            del holder[key]
        elif isinstance(holder, list) and luck < 0.6:
            holder.append(copy.deepcopy(holder[key]))
        else:
            holder[key] = _invented(field, random)
    return whole


def _places(part, field, random):
    """Each value that is there, and in each struct one field that may not be."""
    member = field._replace(type=field.member)
    if isinstance(part, list):
        children = dict.fromkeys(range(len(part)), member)
    elif not isinstance(part, dict):
        return
    elif fields := shapes.fields_of(field.type):
        skipped = NOT_WRITTEN | ({"apiVersion", "kind"} if "metadata" in fields else set())
        skipped |= {"namespace"} if field.type == "ObjectMeta" else set()
        names = [name for name in fields if name not in skipped]
        children = {name: fields[name] for name in [*part, random.choice(names)] if name in names}
    else:
        children = dict.fromkeys([*part, random.choice(KEYS)], member)
    for key, child in children.items():
        yield part, key, child
        if isinstance(part, list) or key in part:
            yield from _places(part[key], child, random)


def _invented(field, random, depth=0):
    member = field._replace(type=field.member)
    if field.type.startswith(shapes.LIST):
        return [_invented(member, random, depth) for _ in range(random.choice([0, 1, 1, 2]))]
    if field.type.startswith(shapes.MAP):
        return {random.choice(KEYS): _invented(member, random, depth)}
    if shapes.is_struct(field.type):
        return {
            name: _invented(child, random, depth + 1)
            for name, child in shapes.fields_of(field.type).items()
            if name not in NOT_WRITTEN
            and (field.type, name) != ("ObjectMeta", "namespace")
            and depth < 3
            and random.random() < (0.8 if child.required else 0.15)
        }
    return copy.deepcopy(
        random.choice(field.choices if field.choices and random.random() < 0.6 else VALUES[field.type])
    )


def written_patches():
    """Each as its kind, the sample's name, the patch and its type."""
    entries = read_documents(Path(__file__).with_name("updates.yaml").read_text())[0]
    return [
        (kinds.BY_NAME[kind], name, patch, how[0] if how else "strategic")
        for kind, name, patch, *how in entries
    ]


def with_variables(variables):
    return {"spec": {"template": {"spec": {"containers": [{"name": "cart", **variables}]}}}}


def shuffling_patch(random):
    """Adds, changes, deletes and reorders the variables of the Deployment `cart`."""
    names = random.sample(["REDIS_ADDR", "PORT", "PASSWORD", "A", "B", "C"], random.randint(1, 6))
    deleted = [{"name": name, "$patch": "delete"} for name in names if random.random() < 0.3]
    order = [{"name": name} for name in names if not any(each["name"] == name for each in deleted)]
    changed = [each | {"value": "new", "valueFrom": None} for each in order if random.random() < 0.6]
    return with_variables(
        {"env": changed + deleted} | ({"$setElementOrder/env": order} if random.random() < 0.5 else {})
    )
