#!/usr/bin/env bash
# Fine-tunes a small model on an unedited export of runbook's episodes, and scores it before and after.
#
#   benchmarks/fine_tune.sh FOLDER        # the model is left in FOLDER/model
#
# It needs the extra `trl`, with python and incident-env on PATH. The variables below may be set.
set -euo pipefail

: "${MODEL:=HuggingFaceTB/SmolLM2-135M-Instruct}"
: "${TASKS:=task_cpu_spike task_disk_full}"
: "${TRAIN_EPISODES:=16}" "${TEST_EPISODES:=3}" # of each task
: "${LAYERS:=10}"
export OMP_NUM_THREADS=${THREADS:-1}

if [[ $# -ne 1 || $1 == -* || -e $1 ]]; then
    echo "error: usage: $0 FOLDER, which must not exist yet" >&2
    exit 2
fi
out=$1
root=$(dirname "$0")/..

for task in $TASKS; do
    incident-env eval --agent runbook --task "$task" --episodes "$TRAIN_EPISODES" --out "$out" >&2
done
incident-env export "$out/trajectories.jsonl" --format tools --min-score 0.9 --out "$out/tools.jsonl" >&2
python "$root/examples/sft.py" "$out/tools.jsonl" "$out/model" --model "$MODEL" --layers "$LAYERS" >&2

for model in "$out/model" "$MODEL"; do
    # shellcheck disable=SC2086  # one argument for each task
    python "$root/benchmarks/local_model.py" "$model" $TASKS --episodes "$TEST_EPISODES" --out "$out"
done
