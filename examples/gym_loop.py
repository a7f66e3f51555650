"""Play a curriculum of tasks in a plain Gymnasium loop. Put your own policy in the runbook agent's place.

python examples/gym_loop.py
"""

import gymnasium

from incident_agents.runbook import RunbookAgent
from incident_env import Curriculum, Observation, SampledTasks

curriculum = Curriculum(["easy", {"easy": 1, "medium": 3}], threshold=0.8, window=5)
env = SampledTasks(gymnasium.make("incident_env:IncidentResponse-v0"), curriculum)

for seed in range(10):
    agent, stage = RunbookAgent(), curriculum.stage
    text, info = env.reset(seed=seed)
    while "result" not in info:
        action = agent.act(Observation(text, info["data"]))
        text, reward, terminated, truncated, info = env.step(action)
    print(f"seed {seed}, stage {stage}: score {info['result']['score']:.2f}")
