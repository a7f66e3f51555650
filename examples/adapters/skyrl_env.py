"""An environment for skyrl-gym, on `ChatEnv`. Importing this registers it as `incident_env`.

python examples/adapters/skyrl_env.py train.jsonl --task medium --episodes 1000
"""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import skyrl_gym
from omegaconf import OmegaConf
from skyrl_gym.envs.base_text_env import BaseTextEnv

from incident_env import ChatEnv

ID = "incident_env"
FIGURES = ("score", "success", "recovered")


class IncidentEnv(BaseTextEnv):
    """`ChatEnv` takes its arguments from `env_config` and from the row's `extra_info`, which has the seed."""

    def __init__(self, env_config: Any, extras: Mapping[str, Any]) -> None:
        super().__init__()
        arguments = {
            **OmegaConf.to_container(OmegaConf.create(env_config or {}), resolve=True),
            **extras["extra_info"],
        }
        self._seed = arguments.pop("seed")
        self._env = ChatEnv(**{"agent": "skyrl", **arguments, "mode": "json"})  # SkyRL passes only text.
        self.turns, self._earned = 0, 0.0
        self._result: dict[str, Any] = {}

    def init(self, prompt: Any) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        return self._env.reset(seed=self._seed), {}

    def step(self, action: str) -> dict[str, Any]:
        """The last turn is paid for the whole episode, since one of SkyRL's modes reads no other reward."""
        answers, reward, done, info = self._env.step(action)
        self.turns, self._earned, self._result = self.turns + 1, self._earned + reward, info.get("result", {})
        paid = round(self._earned, 6) if done else 0.0
        return {"observations": [] if done else answers, "reward": paid, "done": done, "metadata": {}}

    def get_metrics(self) -> dict[str, float]:
        return {name: float(self._result.get(name, 0)) for name in FIGURES} | {"turns": self.turns}


def row(task_id: str, seed: int, split: str = "train") -> dict[str, Any]:
    """Its prompt is the one that `init` gives, so that SkyRL can filter rows by length."""
    prompt = ChatEnv(task_id, "json", split=split).reset(seed=seed)
    incident = {"task_id": task_id, "seed": seed, "split": split}
    return {"data_source": task_id, "env_class": ID, "prompt": prompt, "extra_info": incident}


skyrl_gym.register(ID, entry_point=IncidentEnv)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a dataset with a row for each incident.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--task", default="medium")
    parser.add_argument("--split", default="train")
    parser.add_argument("--episodes", type=int, default=1000)
    options = parser.parse_args()
    rows = [row(options.task, seed, options.split) for seed in range(options.episodes)]
    options.out.write_text("".join(f"{json.dumps(each)}\n" for each in rows), "utf-8")
