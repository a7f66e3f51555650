"""A Transformers model's rate of valid actions and its score on the test split, as `eval` measures them.

    python benchmarks/local_model.py MODEL TASK... --episodes 3 --out FOLDER

The model answers `eval --mode tools` from a loopback port, greedily. It needs the extra `trl`.
"""

import argparse
import json
import operator
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from trl import chat_template_utils as templates

from incident_env.episode.trajectories import DEFAULT_PATH, read_records
from incident_env.llm.schemas import Json

MAX_REPLY_TOKENS = 64  # a declaration takes about 50


class Model:
    """Keeps the attention cache between requests, since each prompt begins as the last one did."""

    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        if not templates.supports_tool_calling(self._tokenizer):
            self._tokenizer.chat_template = templates.qwen2_5_chat_template  # as examples/sft.py does
        templates.add_response_schema(self._tokenizer)
        self._model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self._cache = DynamicCache()
        self._cached: list[int] = []

    def answer(self, request: Json) -> Json:
        messages = [_with_arguments(message, json.loads) for message in request["messages"]]
        prompt = self._tokenizer.apply_chat_template(
            messages, tools=request["tools"], add_generation_prompt=True, return_dict=False
        )
        reply = templates.parse_response(self._tokenizer, self._generate(prompt), prefix=prompt)
        return {"choices": [{"message": _with_arguments(reply, json.dumps), "finish_reason": "stop"}]}

    def _generate(self, prompt: list[int]) -> list[int]:
        shared = sum(takewhile(bool, map(operator.eq, self._cached, prompt[:-1])))
        if stale := self._cache.get_seq_length() - shared:
            self._cache.crop(-stale)
        tokens = torch.tensor([prompt])
        whole = self._model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            cache=self._cache,
            max_new_tokens=MAX_REPLY_TOKENS,
            do_sample=False,
        )[0].tolist()
        self._cached = whole[:-1]
        return list(whole[len(prompt) :])


def _with_arguments(message: Json, convert: Any) -> Json:
    """A template takes a call's arguments as an object, and the wire has them as text."""
    for number, call in enumerate(message.get("tool_calls") or []):
        call.setdefault("id", f"call{number}")
        call["function"]["arguments"] = convert(call["function"]["arguments"])
    return message


def serve(model: Model) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(model.answer(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--episodes", default="3", help="of each task")
    parser.add_argument("--out", type=Path, required=True, help="the records are added there")
    options = parser.parse_args()

    command = [sys.executable, "-m", "incident_env", "eval", "--json", f"--out={options.out}"]
    command += [f"--model=openai/{Path(options.model).name}", f"--api-base={serve(Model(options.model))}"]
    command += ["--mode=tools", "--reward=outcome", "--split=test", f"--episodes={options.episodes}"]
    command += ["--concurrency=1", "--timeout=3600"]
    keyless = os.environ | {"OPENAI_API_KEY": ""}
    runs = {
        json.loads(subprocess.check_output([*command, f"--task={task}"], env=keyless))["run_id"]
        for task in options.tasks
    }
    records = [record for record in read_records(options.out / DEFAULT_PATH.name) if record.run_id in runs]
    valid = ["error" not in step.data for record in records for step in record.steps]
    print(
        f"{options.model}: {sum(valid)} of {len(valid)} actions valid ({fmean(valid):.0%}), "
        f"mean score {fmean(record.final_score for record in records):.3f} and "
        f"{sum(record.result.success for record in records)} successes in {len(records)} test episodes"
    )


if __name__ == "__main__":
    main()
