"""Checks the adapter against the real TRL, which is too large an install for `make integration`.

    python benchmarks/trl_check.py

The network is tiny and untrained, and runbook's replies stand in for its sampling. All else is GRPOTrainer's
own: rendering, parsing, the tool loop, rewards and the optimiser. It needs the extra `trl`.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from datasets import IterableDataset, load_dataset
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from incident_env import Curriculum, GRPOAdapter
from incident_env.cli import main as incident_env
from incident_env.episode.trajectories import DEFAULT_PATH, read_records

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
STAGES = ["task_cpu_spike", "easy"]
STEPS = 4
TURN, END = "<|im_start|>assistant\n", "<|im_end|>"


def demonstrations(folder: Path, tokenizer: Any) -> dict[str, float]:
    """Runbook's episodes as SFTTrainer would render their export, each with its score."""
    for task in STAGES:
        incident_env(["eval", f"--task={task}", f"--episodes={STEPS}", f"--out={folder}"])
    played, export = folder / DEFAULT_PATH.name, folder / "tools.jsonl"
    incident_env(["export", str(played), "--format=tools", f"--out={export}"])
    rows = load_dataset("json", data_files=str(export), split="train", cache_dir=str(folder))
    return {
        tokenizer.apply_chat_template(row["messages"], tools=row["tools"], tokenize=False): record.final_score
        for row, record in zip(rows, read_records(played), strict=True)
    }


def check(folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    tokenizer.chat_template = qwen2_5_chat_template
    scores = demonstrations(folder, tokenizer)
    finished: list[float] = []

    def reply(prompt: str) -> str:
        for text, score in scores.items():
            if text.startswith(prompt):
                return text[len(prompt) :].partition(END)[0]
            if prompt.startswith(text):
                finished.append(score)
                return "Done."
        raise SystemExit(f"GRPOTrainer made a prompt that no exported episode begins with:\n{prompt}")

    def generate(prompts: list[list[int]], *_: object, **options: object) -> tuple[object, None, None]:
        texts = [reply(tokenizer.decode(prompt)) for prompt in prompts]
        if texts[1:] and tokenizer.decode(prompts[0]).count(TURN) == 1:
            texts[1] = "I give up."  # so that the group's rewards differ
        return [tokenizer.encode(text + END) for text in texts], None, None

    curriculum = Curriculum(STAGES, threshold=0.5, window=2)
    adapter = GRPOAdapter(curriculum)
    size = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=16_384, **size))
    model.save_pretrained(folder / "model")
    config = GRPOConfig(
        str(folder),
        max_steps=STEPS,
        num_generations=2,
        per_device_train_batch_size=2,
        max_completion_length=8192,
        shuffle_dataset=False,  # or it would draw 1,000 rows ahead of the curriculum
        bf16=False,
        logging_steps=1,
        save_strategy="no",
    )
    trainer = GRPOTrainer(
        str(folder / "model"),
        args=config,
        processing_class=tokenizer,
        train_dataset=IterableDataset.from_generator(adapter.rows),
        environment_factory=adapter.environment_factory,
    )
    trainer._generate_single_turn = generate
    trainer.train()

    logs = trainer.state.log_history[:STEPS]
    tasks = [task for log in logs for task in STAGES if (log.get(f"rewards/{task}/mean") or 0) > 0]
    checks = {
        "each group was paid its scores": all(
            abs(log["reward"] - score / 2) < 1e-4 for log, score in zip(logs, finished, strict=True)
        ),
        "each step had a gradient": all(log["grad_norm"] > 0 for log in logs),
        "the rows followed the curriculum": [tasks[0], tasks[-1]] == STAGES,
    }
    print(json.dumps({"tasks": tasks, **checks}, indent=2))
    if not all(checks.values()):
        raise SystemExit(1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
