"""Train MaskablePPO on the array form, with weights that are shared across services.

pip install sb3-contrib
python examples/maskable_ppo.py --task easy --seed 0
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
WIDTH, MESSAGE = 64, 8
LANES, INCIDENTS, TEST_EPISODES, ROUNDS = 256, 16_384, 1000, 20


class Lanes(VecEnv):
    """The vector form as SB3 wants it. It pays the score, and `shaping` times the shaped rewards."""

    def __init__(self, envs: Any) -> None:
        self.envs, self.shaping = envs, 0.0
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        seen, self.info = self.envs.reset(seed=self._seeds[0])
        return seen

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        seen, rewards, terminated, truncated, self.info = self.envs.step(self.actions)
        scores = self.info["final_info"]["result"]["score"] if "final_info" in self.info else 0.0
        return seen, scores + self.shaping * rewards, terminated | truncated, [{}] * self.num_envs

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
    """Each service hears from its callers, its callees and everyone. Out come the logits, then a value."""

    def __init__(self, space: Any, labels: list[Any]) -> None:
        super().__init__(space, len(labels) + 1)
        general = sum(isinstance(target, str) for _, target, _ in labels)
        declares = torch.tensor([bool(fault_type) for _, target, fault_type in labels if target == 0])
        inputs = sum(space[part].shape[-1] for part in ("services", "episode", "calls", "calls"))
        self.embed, self.say = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, MESSAGE)
        self.near, self.again = nn.Linear(WIDTH + 2 * MESSAGE, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.far, self.far_again = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.own = nn.Linear(WIDTH, len(declares))
        self.whole = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, general + 1))
        self.own.weight.data *= 0.1
        self.own.bias.data = -2.0 * declares  # half of all actions declare, and would end it before any look

    def forward(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        calls, graph = seen["calls"], seen["calls"][..., 0]
        real = seen["services"].any(-1, keepdim=True)  # and not padding
        episode = seen["episode"][:, None].expand(-1, graph.shape[1], -1)
        inputs = torch.cat([seen["services"], episode, calls.sum(1) / 2, calls.sum(2) / 2], -1)
        nodes = self.embed(4 * inputs / (1 + inputs.abs())).relu() * real
        said = self.say(nodes)
        heard = self.near(torch.cat([nodes, graph @ said, graph.mT @ said], -1))
        nodes = nodes + (heard + self.far(nodes.sum(1, keepdim=True) / 2)).relu() * real
        nodes = nodes + (self.again(nodes) + self.far_again(nodes.sum(1, keepdim=True) / 3)).relu() * real
        whole = self.whole(nodes.mean(1))
        return torch.cat([whole[:, :-1], self.own(nodes).flatten(1), whole[:, -1:]], 1)


class Columns(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features[:, self.columns]


class Policy(MaskableMultiInputActorCriticPolicy):
    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net, self.value_net = Columns(slice(-1)), Columns(slice(-1, None))


def mean_score(model: MaskablePPO, envs: Any) -> float:
    """Over the first episode of each lane, which is one of each of the pool's incidents."""
    (seen, info), scores = envs.reset(seed=0), np.full(envs.num_envs, np.nan)
    while np.isnan(scores).any():
        actions, _ = model.predict(seen, deterministic=True, action_masks=info["action_mask"])
        seen, rewards, terminated, truncated, info = envs.step(actions)
        scores = np.where(np.isnan(scores) & (terminated | truncated), rewards, scores)
    return float(scores.mean())


def main(task: str, steps: int, seed: int, save: str | None) -> None:
    torch.set_num_threads(1)  # the network is too small for more
    torch.distributions.Distribution.set_default_validate_args(False)
    envs: Any = gymnasium.make_vec(
        ARRAY, LANES, task_id=task, reward="shaped", num_incidents=INCIDENTS, autoreset_mode="SameStep"
    )
    test = gymnasium.make_vec(ARRAY, TEST_EPISODES, task_id=task, split="test", num_incidents=TEST_EPISODES)
    lanes, left = Lanes(envs), 1.0
    network = {"features_extractor_class": Graph, "features_extractor_kwargs": {"labels": envs.action_labels}}
    model = MaskablePPO(
        Policy,
        lanes,
        learning_rate=lambda _: 3e-3 * min(2 * left, 1.0),
        n_steps=16,
        batch_size=512,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.5,
        vf_coef=1.0,
        seed=seed,
        policy_kwargs=network | {"net_arch": [], "ortho_init": False},
    )
    for done in range(ROUNDS):
        # With little entropy, it settles on one fault type for good. Shaped rewards get it started, and
        # are gone by half-time, so that it ends up trained on the score alone.
        left = 1.0 - (done + 0.5) / ROUNDS
        model.ent_coef, lanes.shaping = 0.3 * left**1.5, max(left - 0.5, 0.0)
        model.learn(steps // ROUNDS, reset_num_timesteps=False)
        spent = f"{model.num_timesteps:,} steps, {time.process_time():.0f} s of CPU"
        print(f"{spent}: test score {mean_score(model, test):.3f}", flush=True)
    if save:
        model.policy.save(save)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="easy")
    parser.add_argument("--steps", type=int, default=4_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", metavar="FILE", help="where to keep the policy")
    main(**vars(parser.parse_args()))
