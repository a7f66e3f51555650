"""Each role in the form that was asked for."""

from collections.abc import Mapping
from functools import partial

from incident_env.llm.settings import ModelSettings

from .call_log import CallLog
from .model_free.agent import ModelFreeAgent
from .model_free.curator import ModelFreeCurator
from .model_free.curriculum import ModelFreeCurriculum
from .model_free.director import ModelFreeManager
from .prompted.curator import PromptedCurator
from .prompted.players import PromptedAgent, PromptedCurriculum, PromptedManager
from .prompted.voice import Voice
from .roles import Crew
from .settings import Role

MODEL_FREE_CREW = Crew(ModelFreeCurriculum(), ModelFreeManager(), ModelFreeAgent, ModelFreeCurator())


def crew_of(models: Mapping[Role, ModelSettings], call_log: CallLog) -> Crew:
    voices = {role: Voice(role, settings, call_log) for role, settings in models.items()}
    free = MODEL_FREE_CREW
    return Crew(
        PromptedCurriculum(voices["curriculum"]) if "curriculum" in voices else free.curriculum,
        PromptedManager(voices["manager"]) if "manager" in voices else free.manager,
        partial(PromptedAgent, voices["agents"]) if "agents" in voices else free.agents,
        PromptedCurator(voices["curator"]) if "curator" in voices else free.curator,
    )
