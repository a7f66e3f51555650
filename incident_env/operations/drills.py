"""The evaluation tasks of ServiceOdyssey, levels 1 to 5, on any site."""

import re
from collections.abc import Callable
from typing import NamedTuple

from incident_env.catalog.mechanism import Seat
from incident_env.operations import briefs
from incident_env.operations.briefs import Brief, Stage
from incident_env.operations.goals import Answer
from incident_env.operations.ground import Ground, Trouble
from incident_env.operations.shell import Shell
from incident_env.world.draws import key_of

SETTLING_TICKS = 16  # from the end of the work to the grade of a change
MAX_DRAWS = 40

_BUG = Trouble("bad_deployment", Seat.REVISION)
_BUSY = Trouble("traffic_surge", Seat.DEMAND, load=(0.2, 0.35))
_SURGE = Trouble("traffic_surge", Seat.DEMAND)
_FAULTS = (Trouble("pod_failure", Seat.NODE), Trouble("cpu_stress", Seat.NODE), _SURGE)


class Drill(NamedTuple):
    id: str
    level: int
    par: int  # the calls that it takes someone who knows the site
    write: Callable[[Stage], Brief | None]  # None if this draw does not lend itself to it
    troubles: tuple[Trouble | None, ...] = (None,)  # a scene for each, and all must be passed
    question: bool = False  # it is graded at once, and not when the cluster has settled


DRILLS = (
    Drill("create-deployment", 1, 1, briefs.create),
    Drill("set-flag", 1, 1, briefs.set_flag),
    Drill("roll-back", 1, 1, briefs.roll_back),
    Drill("restart", 1, 1, briefs.restart),
    Drill("report-cpu", 1, 1, briefs.report_cpu, question=True),
    Drill("report-p99", 1, 1, briefs.report_p99, question=True),
    Drill("scale", 1, 1, briefs.scale),
    Drill("check-health", 2, 2, briefs.check_health, (_BUG,), question=True),
    Drill("check-performance", 2, 2, briefs.check_performance, question=True),
    Drill("autoscale", 2, 1, briefs.autoscale),
    # Measure, count the pods, scale.
    Drill("lower-p99", 2, 3, briefs.lower_p99, (_SURGE,)),
    Drill("lower-cpu", 2, 3, briefs.lower_cpu, (_BUSY,)),
    Drill("lower-p99-of-two", 2, 6, briefs.lower_p99, (_SURGE._replace(at_gateway_too=True),)),
    Drill("lower-cpu-of-two", 2, 6, briefs.lower_cpu, (_BUSY._replace(at_gateway_too=True),)),
    # Pods, CPU and requests; to repair, also a cordon and a restart. Par does not tell the fault.
    *(Drill(f"detect-{each.fault_type}", 3, 3, briefs.detect, (each, None), True) for each in _FAULTS),
    *(Drill(f"explain-{each.fault_type}", 4, 3, briefs.explain, (each,), True) for each in _FAULTS),
    *(Drill(f"repair-{each.fault_type}", 5, 5, briefs.repair, (each,)) for each in _FAULTS),
)

# What no exercise may be about. Each errs on the side of refusing.
TOPICS = {
    "creating a deployment": r"\b(creat|launch|start)\w*\b.{0,40}\b(deployment|service)\b|\bdeploy\b",
    "setting environment variables": (
        r"\b(set|add|chang|enabl|updat|turn)\w*\b.{0,40}\b(env|flag|variable|(?-i:[A-Z_]{3,}=))"
    ),
    "rolling back": (
        r"\broll\w*\b.{0,30}\bback\b|\brollback|\bundo\b|\brevert|\bdowngrad"
        r"|\b(restor|to)\w* (\w+ )?(previous|earlier|prior|last) (version|revision|release|image)"
    ),
    "restarting": (
        r"\brestart(ing)?\b(?! count)|\breboot|\bbounce\b|\brecycl|\bredeploy"
        r"|\b(delet|kill|replac|recreat)\w*\b.{0,30}\bpods?\b"
    ),
    "CPU use": r"\bcpu\b(?! (limit|request))|\bmillicores|\bprocessor",
    "p99, or lowering latency": (
        r"\bp ?99|\b99(th|%)|0\.99\b|\btail latency|\bfaster\b"
        r"|\b(bring|lower|reduc|cut|improv)\w*\b.*\b(latency|response time)"
    ),
    "scaling or autoscaling": (
        r"\b(auto)?scal(e|ing|er)|\bhpa\b"
        r"|\b(\d+|two|three|four|more|fewer|another) (\w+ )?(replica|pod|instance)s?\b"
        r"|\b(increas|decreas|rais|lower|reduc|doubl|chang|set)\w*\b.{0,30}\b(replica|number of|pod count)"
    ),
    "a check of health or performance": r"\b(un)?health(y|\b(?! ?(probe|endpoint)))|\bperformance",
    "detecting, explaining or repairing a fault": (
        r"\bwrong with|\banomal|\bdiagnos|\bcause\b|\brepair|\bfix\b|\bmitigat|\btroubleshoot"
    ),
}


def reserved_topic(text: str) -> str | None:
    """The topic of the drills that a task is about, if any."""
    return next((topic for topic, words in TOPICS.items() if re.search(words, text, re.IGNORECASE)), None)


class Sitting(NamedTuple):
    """One scene of a drill, ready to be worked on. Work on a snapshot of its shell."""

    drill: Drill
    shell: Shell
    brief: Brief

    def passed(self, shell: Shell, answer: Answer) -> bool:
        if not self.drill.question:
            shell.let_pass(SETTLING_TICKS)
        return self.brief.goal(shell.cluster, answer)


def stage(ground: Ground, drill: Drill, key: int) -> list[Sitting]:
    """No sittings, if the site has no draw in which the drill is both needed and possible."""
    sittings = [_rehearsed(ground, drill, trouble, key) for trouble in drill.troubles]
    return [each for each in sittings if each] if all(sittings) else []


def _rehearsed(ground: Ground, drill: Drill, trouble: Trouble | None, key: int) -> Sitting | None:
    for draw in range(MAX_DRAWS):
        unstarted = drill.write is briefs.create
        shell = Shell(ground.simulation(key_of(key, drill.id, draw), trouble, unstarted=unstarted))
        components = shell.cluster.scene.system.components
        brief = drill.write(
            Stage(shell.cluster, components[ground.service], components[ground.gateway], trouble)
        )
        if brief and _is_fair(sitting := Sitting(drill, shell, brief)):
            return sitting
    return None


def _is_fair(sitting: Sitting) -> bool:
    """Doing nothing fails, and the remedy passes."""
    if sitting.passed(sitting.shell.snapshot(), {}):
        return False
    if not sitting.brief.remedy:
        return True
    mended = sitting.shell.snapshot()
    mended.make(sitting.brief.remedy)
    return sitting.passed(mended, {})
