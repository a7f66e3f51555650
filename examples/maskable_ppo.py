"""Train MaskablePPO on the array form, with weights that are shared across services.

pip install sb3-contrib
python examples/maskable_ppo.py --task easy --minutes 10
"""

import argparse
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

ARRAY = "incident_env:IncidentResponseArray-v0"
WIDTH, LANES, TEST_EPISODES = 64, 256, 1000


class Lanes(VecEnv):
    """SB3 wants a reset in the step that ends an episode, so the end is reported one step late."""

    def __init__(self, envs: Any) -> None:
        self.envs, self.over = envs, np.zeros(envs.num_envs, bool)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        seen, self.info = self.envs.reset(seed=self._seeds[0])
        return seen

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        seen, rewards, terminated, truncated, self.info = self.envs.step(self.actions)
        dones, self.over = self.over, terminated | truncated
        seen["episode"][self.over] = -1  # so that the critic can tell that nothing more will come
        return seen, rewards, dones, [{} for _ in dones]

    def env_method(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return self.info["action_mask"]

    def get_attr(self, name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def set_attr(self, name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(name)

    def env_is_wrapped(self, wrapper: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.envs.close()


class Graph(BaseFeaturesExtractor):
    """Each service hears from its callers and its callees. Out come the logits, and then a value."""

    def __init__(self, space: Any, general: int, own: int) -> None:
        (services, features), on_calls = space["services"].shape, space["calls"].shape[-1]
        super().__init__(space, general + services * own + 1)
        self.embed = nn.Linear(features + space["episode"].shape[0] + 2 * on_calls, WIDTH)
        self.mix = nn.Sequential(
            nn.Linear(4 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH), nn.ReLU()
        )
        self.own, self.whole = nn.Linear(WIDTH, own), nn.Linear(WIDTH, general + 1)

    def forward(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        calls, graph = seen["calls"], seen["calls"][..., 0]
        episode = seen["episode"][:, None].expand(-1, graph.shape[1], -1)
        nodes = self.embed(torch.cat([seen["services"], episode, calls.amax(1), calls.amax(2)], -1)).relu()
        everyone = nodes.amax(1, keepdim=True).expand_as(nodes)
        nodes = self.mix(torch.cat([nodes, graph @ nodes / 2, graph.mT @ nodes / 2, everyone], -1))
        whole = self.whole(nodes.mean(1))
        return torch.cat([whole[:, :-1], self.own(nodes).flatten(1), whole[:, -1:]], 1)


class Part(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features[:, self.columns]


class Policy(MaskableMultiInputActorCriticPolicy):
    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net, self.value_net = Part(slice(-1)), Part(slice(-1, None))


def test_score(model: MaskablePPO, task: str) -> float:
    """The first episode of each lane, which is one of each of the test split's first seeds."""
    envs = gymnasium.make_vec(ARRAY, TEST_EPISODES, task_id=task, split="test", num_incidents=TEST_EPISODES)
    (seen, info), scores = envs.reset(seed=0), np.full(TEST_EPISODES, np.nan)
    while np.isnan(scores).any():
        actions, _ = model.predict(seen, deterministic=True, action_masks=info["action_mask"])
        seen, rewards, terminated, truncated, info = envs.step(actions)
        scores = np.where(np.isnan(scores) & (terminated | truncated), rewards, scores)
    return float(scores.mean())


def main(task: str, minutes: float, seed: int) -> None:
    envs: Any = gymnasium.make_vec(ARRAY, LANES, task_id=task, reward="shaped", num_incidents=8192)
    general = sum(isinstance(target, str) for _, target, _ in envs.action_labels)
    own = sum(target == 0 for _, target, _ in envs.action_labels)
    network = {
        "features_extractor_class": Graph,
        "features_extractor_kwargs": {"general": general, "own": own},
    }
    model = MaskablePPO(
        Policy,
        Lanes(envs),
        learning_rate=2e-3,
        n_steps=16,
        batch_size=1024,
        n_epochs=2,
        gae_lambda=0.8,
        ent_coef=0.01,
        seed=seed,
        policy_kwargs=network | {"net_arch": [], "ortho_init": False},
    )
    started = time.monotonic()
    while time.monotonic() - started < 60 * minutes:
        model.learn(200_000, reset_num_timesteps=False)
        print(f"{model.num_timesteps:,} steps: test score {test_score(model, task):.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="easy")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
