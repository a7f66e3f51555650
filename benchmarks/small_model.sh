#!/usr/bin/env bash
# Scores a local GGUF model, served by llama.cpp on loopback, in plain JSON and in JSON-schema mode.
#
#   benchmarks/small_model.sh MODEL.gguf                                       # the classic suite
#   benchmarks/small_model.sh MODEL.gguf --task task_cpu_spike --episodes 1    # or any flags of eval
#
# llama-server and incident-env must be on PATH. MODES, PORT, THREADS and CONTEXT change the defaults below.
set -euo pipefail

fail() {
    echo "error: $1" >&2
    exit 2
}

[[ $# -ge 1 && $1 != -* ]] || fail "usage: $0 MODEL.gguf [flags of incident-env eval]"
gguf=$1
shift
[[ -f $gguf ]] || fail "$gguf: no such file"
[[ $# -ge 1 ]] || set -- --suite classic
for program in llama-server incident-env; do
    command -v "$program" >/dev/null || fail "$program is not on PATH"
done

port=${PORT:-18080} # fixed, because the address is part of the run's id, on which a second run resumes
log=$(mktemp)
llama-server --model "$gguf" --host 127.0.0.1 --port "$port" --ctx-size "${CONTEXT:-8192}" \
    --threads "${THREADS:-2}" --parallel 1 --jinja --offline >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server" || true; rm -f "$log"' EXIT

# Its own log, not a probe of the port, where some other program might answer.
until grep -q "listening on" "$log"; do
    kill -0 "$server" 2>/dev/null || fail "llama-server stopped: $(tail -n 3 "$log" | tr '\n' ' ')"
    sleep 0.2
done

for mode in ${MODES:-json schema}; do
    echo "Mode: $mode" >&2
    OPENAI_API_KEY= incident-env eval --model "openai/$(basename "$gguf" .gguf)" --mode "$mode" \
        --api-base "http://127.0.0.1:$port/v1" --model-arg temperature=0 --model-arg max_tokens=64 \
        --concurrency 1 --timeout 600 "$@"
done
