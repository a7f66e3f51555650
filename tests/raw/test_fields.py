import pytest

from incident_env.raw.fields import is_right

APP = {"name": "app", "env": [{"name": "PORT"}, {"name": "GOGC"}], "ports": [{"containerPort": 80}]}
WHOLE = {
    "spec": {"containers": [APP, {"name": "proxy", "env": [{"name": "GOGC"}]}], "ports": [{"name": "http"}]},
    "webhooks": [{"name": "sizes.policy.example"}],
    "data": {"cart.new_path": "on"},
}


@pytest.mark.parametrize(
    ("fields", "right", "wrong"),
    [
        (
            ["spec.ports.targetPort", "spec.ports"],
            ["spec.ports[0].targetPort", "spec.ports.http.targetPort", "targetPort", "/spec/ports/0"],
            ["spec.ports[0].port", "spec", "spec.selector", ""],
        ),
        (
            ["spec.containers.app.env.GOGC"],
            ["spec.containers[0].env[1].value", "env.GOGC", "GOGC", "containers[*].env[name=GOGC]"],
            [
                "spec.containers[0].env[0].value",
                "spec.containers[1].env[0]",
                "spec.containers[0].env",
                "env[7]",
            ],
        ),
        (["spec.containers.env.GOGC"], ["spec.containers.proxy.env[0]"], ["spec.containers.app.env.PORT"]),
        (["spec.containers.app.env.GONE"], ["spec.containers[0].env.GONE"], ["spec.containers[0].env.PORT"]),
        (
            ["spec.containers.app.image"],
            ["image", "containers[0].image"],
            [
                "containers[1].image",
                "spec.replicas limits.memory containers.image",
                "spec.ports.containers.image",
            ],
        ),
        (
            ["webhooks.clientConfig"],
            ["webhooks[0].clientConfig.caBundle", "webhooks[sizes.policy.example].clientConfig"],
            ["webhooks[0].failurePolicy", "webhooks[0]"],
        ),
        (
            ["data.cart.new_path"],
            ["data['cart.new_path']", r"data.cart\.new_path"],
            ["data.user.new_path", "data"],
        ),
    ],
)
def test_which_paths_are_right(fields, right, wrong):
    assert [each for each in right + wrong if is_right(each, fields, WHOLE)] == right
