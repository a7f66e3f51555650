#!/bin/sh
# HolmesGPT, as it comes from PyPI, as an agent for `eval --command`. The argument is its model, as LiteLLM names it.
#
#   python -m venv holmes && holmes/bin/pip install -r examples/holmes/requirements.txt
#   PATH="$PWD/holmes/bin:$PATH" incident-env eval --command 'sh examples/holmes/investigate.sh MODEL' --suite bench-kubernetes
set -eu
: "${INCIDENT_BRIEFING:?run this through incident-env eval --command, which gives it a simulated cluster}"
model=${1:?name a model, such as openai/gpt-4.1}

# It remembers nothing from one episode to the next, and reads none of your own settings.
HOLMES_CONFIGPATH_DIR=$(mktemp -d)
trap 'rm -rf "$HOLMES_CONFIGPATH_DIR"' EXIT
export HOLMES_CONFIGPATH_DIR ENABLE_TELEMETRY=false ROBUSTA_AI=false LITELLM_LOCAL_MODEL_COST_MAP=True

# What it prints is wrapped for a terminal, so the answer is taken from its file.
holmes ask "$INCIDENT_BRIEFING" --model "$model" --config "$(dirname "$0")/config.yaml" \
    --no-interactive --bash-always-deny --json-output-file "$HOLMES_CONFIGPATH_DIR/answer.json" </dev/null >&2
jq --raw-output .result "$HOLMES_CONFIGPATH_DIR/answer.json"
