"""Train a model with TRL's GRPO. It must be able to call tools, as the one that sft.py leaves can.

python examples/grpo.py models/sft models/grpo --task easy
"""

import argparse

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from incident_env import GRPOAdapter

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("out")
parser.add_argument("--task", nargs="+", default=["easy"])
parser.add_argument("--updates", type=int, default=100, help="optimiser steps, each on one incident")
parser.add_argument("--group", type=int, default=8, help="rollouts of an incident")
parser.add_argument("--max-steps", type=int, help="of an episode, if not the task's own")
parser.add_argument("--prompt", default="full", help="full or short, as in the export that it was tuned on")
parser.add_argument("--max-tokens", type=int, default=24_576, help="of an episode after its briefing")
options = parser.parse_args()

# Shaped, since the scores of a weak model's group may all be 0.
adapter = GRPOAdapter(options.task, reward="shaped", prompt=options.prompt, max_steps=options.max_steps)
gpu = torch.cuda.is_available()
config = GRPOConfig(
    options.out,
    max_steps=options.updates,
    num_generations=options.group,
    per_device_train_batch_size=1,
    gradient_accumulation_steps=options.group,
    max_tool_calling_iterations=adapter.max_steps,
    max_completion_length=options.max_tokens,  # which counts the observations too
    bf16=gpu,
    activation_checkpointing=gpu,
    logging_steps=1,
    save_strategy="no",
)
trainer = GRPOTrainer(
    options.model,
    args=config,
    train_dataset=Dataset.from_list(list(adapter.rows(options.updates))),
    environment_factory=adapter.environment_factory,
)
trainer.train()
trainer.save_model()
