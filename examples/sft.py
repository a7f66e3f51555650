"""Fine-tune a model with TRL on `incident-env export --format tools`, as the export was written.

python examples/sft.py sft_data/tools.jsonl models/sft
"""

import argparse

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("export")
parser.add_argument("out")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--layers", type=int, help="train only the last few, which is quicker on a CPU")
parser.add_argument("--learning-rate", type=float, default=5e-4, help="lower it for a larger model")
options = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(options.model)
if not supports_tool_calling(tokenizer):  # SmolLM2's template drops tools. Qwen's has the same turn markers.
    tokenizer.chat_template = qwen2_5_chat_template

model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
if options.layers:
    model.requires_grad_(False)
    model.model.layers[-options.layers :].requires_grad_(True)

gpu = torch.cuda.is_available()
config = SFTConfig(
    options.out,
    max_length=None,  # the default of 1,024 tokens ends inside the manual
    assistant_only_loss=True,
    num_train_epochs=1,
    per_device_train_batch_size=1,
    learning_rate=options.learning_rate,
    bf16=gpu,
    gradient_checkpointing=gpu,
    logging_steps=1,
    save_strategy="no",
)
rows = load_dataset("json", data_files=options.export, split="train")
trainer = SFTTrainer(model, config, train_dataset=rows, processing_class=tokenizer)
trainer.train()
trainer.save_model()
