"""Commands on a node."""

import math

from incident_env.kube import loop
from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.machines import Machine
from incident_env.shell.bash.host import TIMED_OUT
from incident_env.shell.bash.plain import plain_stages
from incident_env.shell.bash.scripts import run_script
from incident_env.shell.inside.arguments import leading_options
from incident_env.shell.inside.context import Context, Program
from incident_env.shell.inside.programs import PROGRAMS
from incident_env.shell.inside.running import bound
from incident_env.shell.inside.system import daemons, disk
from incident_env.shell.inside.system.kernel import kernel_files

SSH_FAILED = 255

_SSH_VALUES = "BbcDEeFIiJLlmOopQRSWw"
_PROGRAMS: dict[str, Program] = {
    **PROGRAMS,
    **disk.PROGRAMS,
    "systemctl": daemons.systemctl,
    "journalctl": daemons.journalctl,
    "chronyc": daemons.chronyc,
    "timedatectl": daemons.timedatectl,
    "crictl": daemons.crictl,
}


def ssh(cluster: Cluster, arguments: list[str], stdin: str) -> Output:
    before, rest = leading_options(arguments, _SSH_VALUES)
    if not rest:
        return _refusal("usage: ssh [options] [user@]NODE COMMAND...")
    after, words = leading_options(rest[1:], _SSH_VALUES)
    if any(each[:2] in ("-L", "-R", "-D", "-W") for each in (*before, *after)):
        return _refusal("ssh: forwarding is not supported here")
    host = rest[0].rpartition("@")[2]
    machine = next((each for each in cluster.machines.values() if host in (each.name, each.address)), None)
    if not machine:
        return _refusal(f"ssh: Could not resolve hostname {host[:100]}: Name or service not known")
    if not machine.up:
        return _refusal(f"ssh: connect to host {host} port 22: Connection timed out")
    if not (words or stdin):
        return _refusal("ssh: an interactive session is not supported here: give a command")
    command = " ".join(words) or "bash"
    stages = plain_stages(command, {})
    is_tool = len(stages) == 1 and stages[0][0] in _PROGRAMS
    return run_on_node(cluster, machine, stages[0] if is_tool else ["bash", "-c", command], stdin)


def run_on_node(cluster: Cluster, machine: Machine, words: list[str], stdin: str) -> Output:
    context = Context(cluster, machine, root="")
    context.seen = disk.files_under(context)
    told = kernel_files(context, [*words, stdin])
    script = run_script(
        words,
        stdin,
        environment={"HOSTNAME": machine.name, "HOME": "/root", "USER": "root"},
        files={**told, **context.seen},
        tools=bound(context, _PROGRAMS),
        now_unix_s=context.now_unix_s,
        hostname=machine.name,
        keep_files=True,
    )
    stdout, stderr, status = script.output
    left = script.files and {
        path: text for path, text in script.files.items() if path not in told or path in context.seen
    }
    if left is not None and (complaint := disk.keep(context, left)):
        stderr, status = stderr + complaint, 1
    if script.endless or script.slept_s == math.inf:
        stderr, status = f"{stderr}the command was still running, and has been stopped\n", TIMED_OUT
    loop.settle(cluster)
    return Output(stdout, stderr, status)


def _refusal(message: str) -> Output:
    return Output(stderr=f"{message}\n", status=SSH_FAILED)
