"""`crane`: what the registry says of an image, which is never what the image does."""

import json

from incident_env.kube.client import Output
from incident_env.kube.software.registry import PUBLIC, look_up, reference_of
from incident_env.shell.inside.arguments import Failure, Options, Unsupported, lines
from incident_env.shell.inside.context import Context
from incident_env.world.pods import CLUSTER_FOUNDED_S


def crane(context: Context, arguments: list[str], stdin: str) -> Output:
    words, cluster = Options(arguments, "platform= insecure").words, context.cluster
    if len(words) != 2 or words[0] not in ("ls", "config", "digest"):
        raise Unsupported("that command", "`ls REPOSITORY`, `config IMAGE` or `digest IMAGE`")
    reference = reference_of(words[1])
    own = cluster.registry.get(reference.repository)
    if not own and reference.repository not in PUBLIC:
        raise Failure(
            f"Error: reading {reference.repository}: NAME_UNKNOWN: repository name not known to registry"
        )
    if words[0] == "ls":
        if not own:
            raise Unsupported("listing the tags of a public image")
        return Output(lines(sorted(own.tags)))
    if not (image := look_up(cluster, words[1])):
        raise Failure(f"Error: fetching {reference}: MANIFEST_UNKNOWN: manifest unknown")
    if words[0] == "digest":
        return Output(f"{reference.digest}\n")
    labels = {"org.opencontainers.image.version": reference.tag}
    labels |= {"org.opencontainers.image.description": image.description} if image.description else {}
    config = {
        "Entrypoint": [image.entrypoint] if image.entrypoint else None,
        "User": str(image.user),
        "Labels": labels,
    }
    created = cluster.stamp(max(image.built_s, 2 * CLUSTER_FOUNDED_S))
    return Output(
        json.dumps({"architecture": "amd64", "os": "linux", "created": created, "config": config}) + "\n"
    )
