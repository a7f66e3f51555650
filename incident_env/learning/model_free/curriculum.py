"""A ladder of exercises, from easy to hard and from observing to acting."""

import re
from typing import NamedTuple

from incident_env.learning.roles.interfaces import Situation, Task
from incident_env.learning.roles.skills import words


class Lesson(NamedTuple):
    text: str  # about {0}, and perhaps the second service {1}
    areas: str
    needs: str = ""  # a word of the easier lesson that must have succeeded before it
    acts: bool = False


_LADDER = (
    Lesson("Find the namespace of {0} and the selector of its pods.", "kubectl basics namespace labels"),
    Lesson("List the pods of {0}.", "kubectl basics pods status"),
    Lesson("Find the image and the limits of {0}.", "kubectl basics configuration version image limits"),
    Lesson("Report how much memory {0} uses.", "resources usage memory", "List the pods"),
    Lesson("Report how much memory {0} and {1} use together.", "resources usage memory", "much memory"),
    Lesson("List the histograms that Prometheus has.", "prometheus monitoring metrics"),
    Lesson("Find the series and labels of {0} in Prometheus.", "prometheus monitoring metrics", "histograms"),
    Lesson("Report the p95 latency of {0}.", "prometheus metrics latency", "series"),
    Lesson("Count the requests of {0} by status.", "prometheus metrics errors traffic", "series"),
    Lesson("Try the usual names for {0} with kubectl.", "kubectl labels mistakes", "List the pods"),
    Lesson("Try the usual names for {0} in a query.", "prometheus metrics encoding mistakes", "series"),
    Lesson("List the revisions of {0}.", "kubectl releases rollouts history"),
    Lesson("Annotate {0} with owner=oncall.", "actions changes annotations", "List the pods", True),
    Lesson("Raise the memory limit of {0} by a quarter.", "actions changes resources memory", "limits", True),
    Lesson("Label {0} with reviewed=yes.", "actions changes labels", "Annotate", True),
    Lesson("Find how the requests of {0} are spread over its pods.", "prometheus metrics traffic", "series"),
    Lesson("Find the quota of {0}.", "resources quota capacity"),
    Lesson("Read the latest logs of {0}.", "kubectl logs logging"),
)
_UNREADY = re.compile(r"^\S+ +(\S+) +(\d+)/(?!\2 )\d+ ", re.MULTILINE)


class ModelFreeCurriculum:
    def propose(self, situation: Situation, count: int) -> list[Task]:
        """What failed comes again once, after the exercises that it would build on."""
        done = [work.task.text for work in situation.history if work.verdict.done]
        tried = [work.task.text for work in situation.history]
        tasks = list(situation.queued)
        for task, needs in _candidates(situation):
            before = done + [each.text for each in tasks if each.text not in tried]
            is_open = task.text not in done and tried.count(task.text) < 2 and task not in tasks
            refused = any(task.text in each for each in situation.refused)
            if is_open and not refused and any(needs in text for text in ["", *before]):
                tasks.append(task)
        return tasks[len(situation.queued) :][:count]


def _candidates(situation: Situation) -> list[tuple[Task, str]]:
    """In the order of their turn, each with what it needs."""
    services, state = list(situation.services), "\n".join(each.output for each in situation.running_state)
    ailing = [name for name, _ in _UNREADY.findall(state) if name in services]
    urgent = [(Task(text=f"Read the events of the pods of {name}."), "") for name in ailing]
    lessons = [each for each in _ordered(situation) if not (each.acts and situation.observe_only)]
    return urgent + [
        (Task(text=each.text.format(*services[turn:], *services), acts=each.acts), each.needs)
        for turn in range(len(services))
        for each in lessons
    ]


def _ordered(situation: Situation) -> list[Lesson]:
    """Those on the learning areas come first, or else those on what the documentation speaks of."""
    asked = {word.removesuffix("s") for word in words(" ".join(situation.areas) or situation.documentation)}
    wanted = [each for each in _LADDER if asked & {word.removesuffix("s") for word in words(each.areas)}]
    for lesson in wanted:  # it grows by what each needs
        wanted += [each for each in _LADDER if lesson.needs and lesson.needs in each.text][:1]
    return sorted(_LADDER, key=lambda each: each not in wanted)
