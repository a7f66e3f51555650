"""Each role in the form that was asked for."""

from collections.abc import Mapping
from functools import partial

from incident_env.learning.call_log import CallLog
from incident_env.learning.model_free.agent import ModelFreeAgent
from incident_env.learning.model_free.curator import ModelFreeCurator
from incident_env.learning.model_free.curriculum import ModelFreeCurriculum
from incident_env.learning.model_free.orders import ModelFreeManager
from incident_env.learning.prompted.curator import PromptedCurator
from incident_env.learning.prompted.players import PromptedAgent, PromptedCurriculum, PromptedManager
from incident_env.learning.prompted.prompter import Prompter
from incident_env.learning.roles.interfaces import Team
from incident_env.learning.settings import Role
from incident_env.llm.settings import ModelSettings

MODEL_FREE_TEAM = Team(ModelFreeCurriculum(), ModelFreeManager(), ModelFreeAgent, ModelFreeCurator())


def team_of(models: Mapping[Role, ModelSettings], call_log: CallLog) -> Team:
    prompters = {role: Prompter(role, settings, call_log) for role, settings in models.items()}
    free = MODEL_FREE_TEAM
    return Team(
        PromptedCurriculum(prompters["curriculum"]) if "curriculum" in prompters else free.curriculum,
        PromptedManager(prompters["manager"]) if "manager" in prompters else free.manager,
        partial(PromptedAgent, prompters["agents"]) if "agents" in prompters else free.agents,
        PromptedCurator(prompters["curator"]) if "curator" in prompters else free.curator,
    )
